"""Planners, estimators and cost models in Python."""

import datetime
import gc
import math
import signal
import sys
import weakref
from decimal import Decimal

import pytest

import crosswind
from crosswind import PluginError

SCHEMA = """
    create table a (x integer, d date, p decimal(5, 2)); create table b (x integer, y integer);
    create table c (y integer, s varchar);
    insert into a values (1, '2020-01-01', 1.5), (2, '2020-01-03', null), (3, '2020-01-05', 2.5);
    insert into b values (1, 1), (2, 1), (2, 2), (4, 2); insert into c values (1, 'u'), (2, 'v')"""
CHAIN = "select count(*) from a, b, c where a.x = b.x and b.y = c.y"
METHODS = {
    "planner": (crosswind.Planner, "plan"),
    "estimator": (crosswind.Estimator, "rows"),
    "cost_model": (crosswind.CostModel, "cost"),
}


@pytest.fixture
def con(connection):
    connection.sql(SCHEMA)
    return connection


def use(con, setting, function):
    base, method = METHODS[setting]
    con.register("mine", type("Mine", (base,), {method: staticmethod(function)})())
    con.sql(f"set {setting} = 'mine'")


def joins_of(result):
    def below(node):
        own = [node] if node["operator"].endswith("Join") else []
        return own + [join for child in node.get("inputs", []) for join in below(child)]

    return below(result.profile["plan"]["root"])


@pytest.mark.parametrize(("tree", "first"), [((("a", "b"), "c"), 3), (("a", ("c", "b")), 4)])
def test_a_planners_tree_is_run(con, tree, first):
    use(con, "planner", lambda search: tree)
    con.sql("set sip = 'off'; set pushdown = 'off'")
    assert [join["rows"] for join in joins_of(con.sql(CHAIN))] == [3, first]


def test_a_search_answers_only_during_its_call(con):
    kept = []

    def plan(search):
        kept.append(search)
        assert search.rows("b") == 4
        assert search.can_join("a", ["b", "c"]) and not search.can_join("a", "c")
        assert 0 < search.cost(("a", "b")) < search.cost((("a", "b"), "c")) < math.inf
        assert search.cost((("a", "c"), "b")) == math.inf
        return ("a", "b"), "c"

    use(con, "planner", plan)
    con.sql(CHAIN)
    con.close()
    assert sorted(each.text for each in kept[0].predicates) == ["b.x = a.x", "b.y = c.y"]
    with pytest.raises(PluginError, match="answers only"):
        kept[0].rows("a")


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ((("a", "c"), "b"), "gave an illegal plan: it joins a with c, which no predicate"),
        (("a", "b"), "gave an illegal plan: it leaves out c"),
        ((("a", "b"), "a"), "gave an illegal plan: it has a twice"),
        (None, "gave an illegal plan"),
        (("a", "b", "c"), "failed: TypeError: a join tree is"),
        (("a", "z"), "failed: ValueError: there is no relation 'z'"),
    ],
)
def test_an_illegal_tree_is_refused(con, tree, message):
    use(con, "planner", lambda search: tree)
    with pytest.raises(PluginError, match=f'planner "mine" {message}'):
        con.sql(CHAIN)


def test_a_planner_need_not_know_of_hints(con):
    use(con, "planner", lambda search: (("a", "b"), "c"))
    con.sql("set sip = 'off'; set pushdown = 'off'")
    result = con.sql(f"/*+ Leading(b c) */ {CHAIN}")
    assert [join["rows"] for join in joins_of(result)] == [3, 4]
    assert "mine found no plan that obeys the hints" in result.profile["optimizer"]["fallbacks"][0]


def test_a_planner_keeps_to_the_budget_and_the_timeout(con):
    def plan(search):
        while True:
            search.rows("a")

    use(con, "planner", plan)
    result = con.sql(f"set search_budget = 50; {CHAIN}")
    assert result.fetchall() == [(3,)]
    assert "past search_budget for mine" in result.profile["optimizer"]["fallbacks"][0]
    with pytest.raises(crosswind.CancelledError):
        con.sql(f"set search_budget = 10000000000; set timeout = '10ms'; {CHAIN}")


def test_an_estimator_sees_the_query_and_is_believed(con):
    seen = {}

    def rows(join):
        seen[join.names] = join
        return 777 if len(join.relations) == 2 else None

    use(con, "estimator", rows)
    result = con.sql(
        "select * from a t left join b on t.x = b.x where date '2020-01-02' < d and p in (1.5, 2.5)"
    )
    assert joins_of(result)[0]["estimated_rows"] == 777
    assert seen[frozenset({"t", "b"})].non_inner == ("left",)
    [relation] = seen[frozenset({"t"})].relations
    assert (relation.table, relation.table_rows) == ("a", 3)
    date, price = sorted(relation.predicates, key=lambda each: each.columns[0].name)
    assert (date.operator, date.values) == (">", (datetime.date(2020, 1, 2),))
    assert date.columns[0].max == datetime.date(2020, 1, 5)
    assert (price.operator, price.values) == ("in", (Decimal("1.5"), Decimal("2.5")))
    assert price.columns[0].null_share == pytest.approx(1 / 3)


def test_the_text_of_a_predicate_can_be_run(con):
    con.sql("""
        create table "order" ("group" integer, s varchar, r real, t timestamp, i interval);
        insert into "order" values (1, 'u', 0.1, '2020-01-01 10:00', interval '1 day'),
            (2, 'v', 1.1, '2021-01-01 11:00', interval '13 months'), (4, 'w', 'inf', null, null)""")
    seen, other = [], con.database.connect()
    use(con, "estimator", lambda join: seen.extend(join.relations))
    for alias, predicate in [
        ('"My ""C"" "', "s not like '%u%' or s ilike '%W%'"),
        ("", '"group" & 1 = 0 and ~"group" << 1 < -6'),
        ("", "r = 0.1::real or r = 'inf'::real"),
        ("", "t + i * 2 > '2022-01-01' and t::time > '10:30'"),
        ("", "i = interval '390 days' or t - timestamp '2020-01-01' < interval '1 hour'"),
    ]:
        seen.clear()
        expected = con.sql(f'select s from "order" {alias} where {predicate}').fetchall()
        where = " and ".join(f"({each.text})" for each in seen[0].predicates)
        assert other.sql(f"select s from {seen[0].from_item} where {where}").fetchall() == expected
        assert 0 < len(expected) < 3


def test_only_a_table_that_other_connections_see_has_a_from_item(con, tmp_path):
    con.sql(f"create temporary table t as select * from b; copy b to '{tmp_path}/b.parquet'")
    seen = []
    use(con, "estimator", lambda join: seen.extend(join.relations))
    con.sql(f"select * from b, t, read_parquet('{tmp_path}/b.parquet') f")
    assert {(each.name, each.table_rows, each.from_item) for each in seen} == {
        ("b", 4, "main.public.b as b"),
        ("t", 4, None),
        ("f", 4, None),
    }


@pytest.mark.parametrize("planner", ["bottomup", "topdown", "greedy"])
def test_the_largest_cost_still_leaves_a_plan(con, planner):
    use(con, "cost_model", lambda join: sys.float_info.max)
    assert con.sql(f"set planner = '{planner}'; {CHAIN}").fetchall() == [(3,)]


@pytest.mark.parametrize(("name", "side"), [("a", "left"), ("b", "right")])
def test_a_cost_model_picks_the_build_side(con, name, side):
    use(con, "cost_model", lambda join: (join.build.names != (name,)) + (join.algorithm != "hash"))
    [join] = joins_of(con.sql("select * from a left join b on a.x = b.x"))
    assert join["build"] == side


@pytest.mark.parametrize("setting", ["estimator", "cost_model"])
@pytest.mark.parametrize("number", [-1, math.nan, math.inf, "7"])
def test_a_bad_number_is_refused(con, setting, number):
    use(con, setting, lambda join: number)
    with pytest.raises(PluginError, match=f'{setting} "mine"'):
        con.sql(CHAIN)


@pytest.mark.parametrize("setting", METHODS)
def test_an_exception_is_the_cause(con, setting):
    use(con, setting, lambda _: 1 / 0)
    message = rf'{setting} "mine" failed: ZeroDivisionError.*test_plugins_python.py, line'
    with pytest.raises(PluginError, match=message) as raised:
        con.sql(CHAIN)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert con.sql(f"reset all; {CHAIN}").fetchall() == [(3,)]


def test_a_planner_is_not_blamed_for_the_cost_model(con):
    use(con, "planner", lambda search: search.cost(("a", "b")))
    use(con, "cost_model", lambda join: 1 / 0)
    with pytest.raises(PluginError, match=r'^cost_model "mine"'):
        con.sql(CHAIN)


@pytest.mark.parametrize("setting", METHODS)
def test_ctrl_c_stays_ctrl_c(con, setting):
    use(con, setting, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        con.sql(CHAIN)


def test_a_plugin_may_use_another_connection_but_not_its_own(con):
    other = con.database.connect()
    use(con, "estimator", lambda join: other.sql(CHAIN).fetchall()[0][0] * 100)
    assert joins_of(con.sql(f"set pushdown = 'off'; {CHAIN}"))[0]["estimated_rows"] == 300
    for call in (lambda _: con.sql("select 1"), lambda _: con.close()):
        use(con, "estimator", call)
        with pytest.raises(PluginError, match="cannot use the connection that is calling it"):
            con.sql(CHAIN)


def test_a_plugin_that_keeps_its_connection_is_collected():
    class Keeper(crosswind.Estimator):
        def rows(self, join):
            return None

    con, keeper = crosswind.connect(), Keeper()
    keeper.con = con
    con.register("keeper", keeper)
    gone = weakref.ref(con)
    del con, keeper
    gc.collect()
    assert gone() is None


def test_names_are_checked_and_belong_to_one_connection(con):
    class Mine(crosswind.Estimator):
        """my guesses"""

        def rows(self, join):
            return None

    for name, message in [("hybrid", "built in"), ("My Own", "lower-case")]:
        with pytest.raises(PluginError, match=message):
            con.register(name, Mine())
    with pytest.raises(TypeError, match="instance"):
        con.register("mine", Mine)
    with pytest.raises(TypeError, match="a plug-in must be a"):
        con.register("mine", Mine().rows)
    con.register("mine", Mine())
    listed = "select kind, description, active from system.strategies where name = 'mine'"
    assert con.sql(listed).fetchall() == [("estimator", "my guesses", False)]
    assert con.database.connect().sql(listed).fetchall() == []
