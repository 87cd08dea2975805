"""The examples of plug-ins that run with a plan: a function, a filter kind and a pruning rule."""

from pathlib import Path

import pytest

import _crosswind
import crosswind
from strategies import database_of, nodes_under, reference_answers

BUILT = Path(_crosswind.__file__).parents[1] / "examples/plugins"
TABLES = {
    "t": """select i as id, i - i % 100 as run, 'word ' || i as word, i % 50 - 25 as signed
            from generate_series(0, 4999) as s(i)""",
    "u": """select k, 'word ' || k as name
            from (select i % 2 * 4000 + i * 3 as k from generate_series(0, 59) as s(i)) as keys""",
}
JOINS = [
    "select count(*), sum(signed) from t, u where id = k",
    "select count(*), sum(signed) from t, u where word = name",
    "select count(*) from u where not exists (select 1 from t where run = k)",
]
REMAINDERS = [
    "select count(*), sum(id) from t where id % 1000 = 250",
    "select count(*), sum(id) from t where run % 700 = 0",
    "select count(*), sum(id) from t where signed % 60 = -7",
    "select count(*) from t where run % 700 = 0 and signed < 0",
]


@pytest.fixture(scope="module")
def database():
    return database_of(TABLES, partition_rows=100)


def loaded(database, name, **settings):
    connection = database.connect(**settings)
    connection.sql(f"load '{BUILT}/lib{name}.so'")
    return connection


def counters_of_t(result):
    nodes = nodes_under(result.profile["plan"]["root"])
    return next(node["counters"] for node in nodes if node.get("table") == "t")


def kinds(result):
    return [each["kinds"] for each in result.profile["plan"]["join_filters"]]


@pytest.mark.parametrize("executor", ["push", "pull", "jit"])
def test_edit_distance(database, executor):
    query = "select {}(word, 'world 42'), count(*) from t group by 1"
    [expected] = reference_answers(TABLES, [query.format("levenshtein")])
    with loaded(database, "edit_distance", executor=executor) as con:
        assert sorted(con.sql(query.format("edit_distance")).fetchall(), key=str) == expected
        with pytest.raises(crosswind.Error, match=r'"edit_distance" failed: a text is longer'):
            con.sql("select edit_distance(repeat(word, 200), 'x') from t")


def test_similarity(database):
    with database.connect() as con:
        con.load(Path(__file__).parents[2] / "examples/plugins/similarity.py")
        best = con.sql("select name from u order by similarity(name, 'ward 4003') desc limit 1")
        assert best.fetchall() == [("word 4003",)]


def test_ranges_filter(database):
    with loaded(database, "ranges_filter") as con:
        expected = reference_answers(TABLES, JOINS)
        for sip in ["transfer", "lookahead", "bloom"]:
            con.sql(f"set sip = '{sip}'")
            assert [con.sql(query).fetchall() for query in JOINS] == expected
        result = con.sql(JOINS[0])
        assert kinds(result) == ["minmax+ranges"]
        assert counters_of_t(result)["skipped_by_join"] == 46
        assert kinds(con.sql(JOINS[1])) == ["minmax+bloom+in_list"]
        con.sql("set disabled_filters = 'ranges'")
        assert kinds(con.sql(JOINS[0])) == ["minmax+bitmap"]


@pytest.mark.parametrize("pruning", ["both", "plan", "run"])
def test_modulo_pruning(database, pruning):
    with loaded(database, "modulo_pruning", pruning=pruning) as con:
        answers = [con.sql(query).fetchall() for query in REMAINDERS]
        assert answers == reference_answers(TABLES, REMAINDERS)
        assert counters_of_t(con.sql(REMAINDERS[0]))["partitions_read"] == 5
        assert counters_of_t(con.sql(REMAINDERS[0]))["skipped_by_modulo"] > 0
        assert counters_of_t(con.sql(REMAINDERS[1]))["partitions_matching"] == 8
        con.sql("set disabled_pruning = 'modulo'")
        assert "skipped_by_modulo" not in counters_of_t(con.sql(REMAINDERS[0]))
