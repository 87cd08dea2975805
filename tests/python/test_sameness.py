"""The answer check must accept every right answer and no wrong one."""

import itertools
from collections import Counter
from random import Random

import pytest

from crosswind import Error
from crosswind.answers.reference import compute_reference, load, save
from crosswind.answers.sameness import find_difference
from crosswind.duckdb_connection import connect_duckdb

SCORES = "(values ('ann', 5), ('bob', 7), ('cy', 7), ('di', 7), ('ed', 9)) t (name, score)"


@pytest.fixture(scope="module")
def duck():
    with connect_duckdb(":memory:") as connection:
        yield connection


@pytest.fixture
def difference(duck, tmp_path):
    def check(query, answer, **options):
        save(compute_reference(duck, query), tmp_path / "answer.arrow")
        reference = load(tmp_path / "answer.arrow")
        return find_difference(duck.sql(answer).to_arrow_table(), reference, **options)

    return check


@pytest.mark.parametrize(
    ("ending", "names", "right"),
    [
        ("", "ed di cy bob ann", True),
        ("", "ed di cy bob bob", False),
        ("", "ed di cy bob", False),
        ("order by score", "ann di bob cy ed", True),
        ("order by score", "bob ann cy di ed", False),
        ("order by -t.score, 1", "ed bob cy di ann", True),
        ("order by -t.score, 1", "ed cy bob di ann", False),
        ("order by NAME desc limit 2", "ed di", True),
        ("order by score limit 3", "ann di cy", True),
        ("order by score limit 3", "ann di di", False),
        ("order by score limit 3", "ann di ed", False),
        ("order by score limit 3", "bob cy di", False),
        ("order by score limit 1 + 1 offset 3", "bob ed", True),
        ("order by score limit 2 offset 3", "ann ed", False),
        ("order by score offset 4", "ed", True),
        ("limit 2", "ed ann", True),
        ("limit 2", "ed zoe", False),
        ("order by score limit 0", "", True),
        ("order by score offset 9", "ann", False),
    ],
)
def test_order_and_ties(difference, ending, names, right):
    answer = f"select unnest({names.split()}::varchar[])"
    assert (difference(f"select name from {SCORES} {ending};", answer) is None) == right


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    [
        ("1e6::double", "1e6::double + 0.0009", True),
        ("1e6::double", "1e6::double + 0.0011", False),
        ("0::double", "1e-300::double", False),
        ("0::double", "-0.0::double", True),
        ("'nan'::double", "'nan'::double", True),
        ("'nan'::double", "null::double", False),
        ("'inf'::double", "'inf'::double", True),
        ("'inf'::double", "1e308::double", False),
        ("null::int", "0", False),
        ("null", "null::varchar", True),
        ("''", "null::varchar", False),
        ("1.50::decimal(9, 2)", "1.5::decimal(38, 1)", True),
        ("1.5", "1.5::double", True),
        ("123456789012.01", "123456789012.02", False),
        ("9007199254740993", "9007199254740992", False),
        ("7::hugeint", "7::smallint", True),
        ("date '2020-01-01'", "timestamp '2020-01-01'", True),
        ("date '2020-01-01'", "timestamp '2020-01-01 00:00:01'", False),
        ("true", "false", False),
        ("1", "'1'", False),
        ("1", "1, 1", False),
        ("1::double / 3", "0.333333", False),
    ],
)
def test_values(difference, expected, answer, right):
    assert (difference(f"select {expected}", f"select {answer}") is None) == right


def test_a_peer_may_round_to_its_own_precision(difference):
    assert difference("select 1::double / 3", "select 0.333333", rounds=True) is None
    assert difference("select 1::double / 3", "select 0.333331", rounds=True) is not None


def test_keys_that_differ_by_rounding_are_ties(difference):
    query = "select * from (values (1, 0.3::double), (2, 0.1::double + 0.2)) t (a, b) order by b"
    assert difference(query, "values (2, 0.3::double), (1, 0.3::double)") is None


def test_close_neighbours_do_not_stretch_the_tolerance(difference):
    query = "select 1e12::double + 500 * range from range(100)"
    assert difference(query, "select 1e12::double from range(100)") is not None


def test_ties_far_beyond_the_limit(difference):
    query = "select range from range(50000) order by range // 40000 limit 1"
    assert difference(query, "select 39999") is None
    assert difference(query, "select 40000") is not None


def test_the_difference_names_the_row(difference):
    found = difference(f"from {SCORES} order by all limit 2", "values ('ann', 5), ('bob', 8)")
    assert found == "1 of 2 rows differ; row 2 is (bob, 8), where the reference has (bob, 7)"


@pytest.mark.parametrize("query", ["create table t (a int)", "select 1; select 2"])
def test_only_one_select_has_a_reference(duck, query):
    with pytest.raises(Error, match="one SELECT"):
        compute_reference(duck, query)


def test_agrees_with_brute_force(duck):
    """An answer is right exactly if some sorted order of the rows has it in the LIMIT's window."""
    random, verdicts = Random(1), Counter()
    for _ in range(60):
        rows = [(random.randint(0, 2), random.randint(0, 1)) for _ in range(5)]
        offset, limit = random.randint(0, 2), random.randint(1, 3)
        values = ", ".join(map(str, rows))
        query = f"from (values {values}) t (a, b) order by a limit {limit} offset {offset}"
        reference = compute_reference(duck, query)
        allowed = {
            order[offset : offset + limit]
            for order in itertools.permutations(rows)
            if all(left[0] <= right[0] for left, right in itertools.pairwise(order))
        }
        for answer in [*allowed, tuple(sorted(random.choices(rows, k=limit)))]:
            table = duck.sql(f"values {', '.join(map(str, answer))}").to_arrow_table()
            verdict = find_difference(table, reference) is None
            assert verdict == (answer in allowed), (query, answer)
            verdicts[verdict] += 1
    assert verdicts[False] > 20


def test_intervals_compare_by_their_length(difference):
    assert difference("select interval '1 day'", "select interval '24 hours'") is None
    assert difference("select interval '1 day'", "select interval '25 hours'") is not None
