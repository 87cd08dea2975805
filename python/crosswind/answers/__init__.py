"""Checking answers: what DuckDB says that a query returns, and whether another answer agrees."""
