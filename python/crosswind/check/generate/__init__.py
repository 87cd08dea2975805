"""Seeded tables and queries. The modules call each other as SQL's clauses contain each other.

Two rules hold throughout:

- A query has one right answer. Whatever depends on an order gets a total one, and a result that
  engines may round differently is `Kind.INEXACT`, which nothing reads but the final result.
- An operation cannot fail on the tables' values unless its node names a `Hazard`. Each value
  carries a bound on its magnitude, from which that is known.
"""
