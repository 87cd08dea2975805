"""Joins with hundreds of predicates and columns, for which planning takes shortcuts."""

from itertools import combinations

import pytest

import crosswind
from crosswind.answers.reference import compute_reference
from crosswind.answers.sameness import find_difference
from crosswind.duckdb_connection import connect_duckdb

COUNT = 26


@pytest.fixture(scope="module")
def engines():
    with connect_duckdb(":memory:") as judge, crosswind.connect() as ours:
        for table in range(COUNT):
            # Rows with equal `i` agree on every pair of columns that is joined, but for a few.
            columns = ", ".join(
                f"i + {table + other} + case i when {table * other} then {table} else 0 end"
                f" as c{other}"
                for other in range(COUNT)
            )
            rows = f"select {columns} from generate_series({table}, 400) as s(i)"
            for engine in (judge, ours):
                engine.sql(f"create table t{table} as {rows}")
        yield judge, ours


@pytest.mark.parametrize("planner", ["bottomup", "topdown"])
def test_a_clique_with_a_column_for_each_edge(engines, planner):
    judge, ours = engines
    tables = ", ".join(f"t{table}" for table in range(COUNT))
    edges = " and ".join(f"t{a}.c{b} = t{b}.c{a}" for a, b in combinations(range(COUNT), 2))
    query = f"select t3.c3 % 5, sum(t9.c9) from {tables} where {edges} and t1.c2 < 300 group by 1"
    ours.sql(f"set planner = '{planner}'")
    result = ours.sql(query)
    assert len(result.fetchall()) == 5
    assert find_difference(result.to_arrow(), compute_reference(judge, query)) is None
    assert "linearized" in result.profile["optimizer"]["fallbacks"][0]


def test_names_are_still_checked_after_hundreds_of_lookups(engines):
    _, ours = engines
    many = " + ".join(["t0.c1"] * 250)
    with pytest.raises(crosswind.Error, match='"c2" is ambiguous'):
        ours.sql(f"select {many}, c2 from t0, t1")
    with pytest.raises(crosswind.Error, match='no column "c99"'):
        ours.sql(f"select {many}, t1.c99 from t0, t1")
