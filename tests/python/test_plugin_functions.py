"""Scalar functions in Python: their answers, the rows that they are handed, and their faults."""

import gc
import time
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import crosswind
from crosswind import Function
from strategies import database_of, nodes_under

TABLES = {
    "t": """select i as id, nullif(i % 10, 9) as x, 'a long label ' || i % 7 as label,
            'a long text ' || i as text from generate_series(0, 2999) as s(i)""",
    "u": "select i * 2 as k from generate_series(0, 3) as s(i)",
}
# With `{}` for a call of `inverse`, or what it computes. It fails on zero, which none lets through.
QUERIES = [
    "select id, {x} from t where x <> 0 or x is null",
    "select count(*) from t where {x} > 20 and x <> 0",
    "select count(*) from t where {x} > 20 or x = 0",
    "select count(*) from t where {x} between 20 and 50 and 10 / (x + 1) < 10",
    "select case when x = 0 then -1 else {x} end, count(*) from t group by 1",
    "select sum({x}) filter (where x > 0), count(coalesce(id, {x})) from t",
    "select k, count(id) from u left join t on x = k and x > 0 and {k} > id group by k",
    "select count(*) from t join (select * from u where k > 0 offset 0) u on id = {k}",
    "select id from t where exists (select 1 from u where k = x and k > 0 and {k} > id)",
    "select id, rank() over (order by {x}) from t where x > 0 and id < 50",
    "select case when id >= 0 then {four} else {zero} end from t where id < 3",
    """with recursive r(x) as (select 3::bigint union select {x} from r where x > 0)
       select * from r""",
]
ARGUMENTS = {"x": "x", "k": "k", "four": "4", "zero": "0"}


def inverse(x):
    assert x.null_count == 0
    return pc.divide_checked(100, x)


@pytest.fixture(scope="module")
def database():
    return database_of(TABLES, partition_rows=500)


@pytest.fixture
def con(database):
    with database.connect(threads=2, morsel_size=500) as connection:
        connection.register("inverse", Function(inverse, ["bigint"], "bigint"))
        yield connection


def rows(con, query):
    return sorted(con.sql(query).fetchall(), key=str)


def handed(result):
    """The rows that each function was handed, by the operator that called it."""
    return {
        (node["operator"], name.removeprefix("rows_into_")): count
        for node in nodes_under(result.profile["plan"]["root"])
        for name, count in node.get("counters", {}).items()
        if name.startswith("rows_into_")
    }


@pytest.mark.parametrize("executor", ["push", "pull", "jit"])
def test_it_answers_and_fails_as_a_built_in_does(con, executor):
    for query in QUERIES:
        con.sql("set executor = 'push'")
        expected = rows(con, query.format_map({n: f"(100 / {x})" for n, x in ARGUMENTS.items()}))
        con.sql(f"set executor = '{executor}'")
        called = query.format_map({n: f"inverse({x})" for n, x in ARGUMENTS.items()})
        assert rows(con, called) == expected, query
    for query in [
        "select inverse(x) from t",
        "select count(*) from t where inverse(x) > 0 or x = 1",
        "select count(*) from t where id < 30 and inverse(x) > 0 and inverse(x + 1) > 0",
        "select inverse(0)",
    ]:
        with pytest.raises(crosswind.Error, match=r'function "inverse" failed.*divide by zero'):
            con.sql(query)


def test_a_row_that_one_function_rejects_raises_nothing_in_another(con):
    con.register("positive", Function(lambda x: pc.greater(x, 0), ["bigint"], "boolean", cost=999))
    query = "select count(*) from t where id < 40 and inverse(x) > 20 and positive(x)"
    assert rows(con, query) == [(16,)]


@pytest.mark.parametrize("never_fails", [False, True])
@pytest.mark.parametrize(("first", "second"), [("half", "tenth"), ("tenth", "half")])
def test_conjuncts_go_by_declared_cost(con, first, second, never_fails):
    bodies = {"half": lambda id: pc.less(id, 1500), "tenth": lambda id: pc.less(id, 300)}
    for name, cost in [(first, 1), (second, 1e6)]:
        function = Function(bodies[name], ["bigint"], "bool", cost=cost, never_fails=never_fails)
        con.register(name, function)
    result = con.sql("select count(*) from t where half(id) and tenth(id)")
    assert result.fetchall() == [(300,)]
    left = {"half": 1500, "tenth": 300}[first]
    assert handed(result) == {("Scan", first): 3000, ("Scan", second): left}


def test_pushdown_by_cost_keeps_a_costly_function_above_a_join(con):
    con.sql("set pushdown = 'cost'; set sip = 'off'; set sip_costing = 'after'")
    for cost, place in [(0.001, {("Scan", "odd"): 2700}), (1e6, {("Filter", "odd"): 4})]:
        con.register("odd", Function(lambda x: pc.equal(x, 2), ["bigint"], "bool", cost=cost))
        assert handed(con.sql("select count(*) from t, u where id = k and odd(x)")) == place


def test_it_is_called_once_for_each_entry_of_a_dictionary(con):
    seen = []
    con.register("shout", Function(lambda s: seen.extend(s) or pc.utf8_upper(s), ["text"], "text"))
    assert rows(con, "select count(distinct shout(label)) from t") == [(7,)]
    assert len(seen) == 7


def test_the_profile_says_that_jit_did_not_compile_it(con):
    con.sql("set executor = 'jit'")
    assert "not compiled" in con.sql("select sum(inverse(id + 1)) from t").profile_json


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("boolean", True),
        ("smallint", -3),
        ("real", 0.5),
        ("decimal(30, 2)", Decimal("1.25")),
        ("decimal(5, 2)", Decimal("1.25")),
        ("date", date(2020, 2, 29)),
        ("timestamp", datetime(2020, 2, 29, 1, 2, 3)),
        ("varchar", "longer than twelve bytes, é"),
    ],
)
def test_values_travel_both_ways(con, kind, value):
    con.register("same", Function(lambda x: x.to_pylist(), [kind], kind))
    query = f"select same(case when k = 0 then '{value}'::{kind} end) from u where k < 4"
    assert set(rows(con, query)) == {(value,), (None,)}


def test_it_may_give_null(con):
    body = lambda ids: [id if id % 3 else None for id in ids.to_pylist()]  # noqa: E731
    con.register("gappy", Function(body, ["bigint"], "bigint"))
    query = "select count(gappy(id)), count(*) filter (where gappy(id) is null) from t"
    assert rows(con, query) == [(2000, 1000)]
    assert rows(con, "select k from u where k not in (select gappy(id) from t)") == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: [1], "gave 1 values for 4 rows"),
        (lambda x: ["1"] * len(x), "gave string where INTEGER was declared"),
        (lambda x: [0.5] * len(x), "0.5"),
        (lambda x: [2**40] * len(x), "INTEGER"),
        (lambda x: None, "a value for each row"),
        (lambda: 1, "TypeError"),
    ],
)
def test_a_wrong_result_names_the_function(con, body, message):
    con.register("bad", Function(body, ["bigint"], "integer"))
    with pytest.raises(crosswind.Error, match=f'function "bad".*{message}'):
        con.sql("select bad(k) from u")
    assert rows(con, "select count(*) from u") == [(4,)]


def test_a_bad_definition_is_refused(con):
    for name in ["abs", "sum", "rank", "coalesce", "select", "extract", "Mine", "1st", "a b", ""]:
        with pytest.raises(crosswind.Error, match=f'cannot be called "{name}"'):
            con.register(name, Function(inverse, ["bigint"], "bigint"))
    for parameters, cost, message in [
        (["bigintt"], 1, r"test_plugin_functions\.inverse: .* not a type"),
        (["decimal"], 1, "precision"),
        ([], 1, "needs a parameter"),
        (["bigint"], -1, "needs a cost"),
    ]:
        with pytest.raises(crosswind.Error, match=message):
            con.register("mine", Function(inverse, parameters, "bigint", cost=cost))
    with pytest.raises(crosswind.Error, match=r"there is inverse\(BIGINT\)"):
        con.sql("select inverse(text) from t")
    with pytest.raises(crosswind.Error, match="CLUSTER BY cannot call a plug-in"):
        con.sql("create temporary table c (x bigint) cluster by (inverse(x))")


def test_a_view_finds_the_function_of_the_connection_that_reads_it(database, con):
    con.sql("create view v as select inverse(k + 1) as i from u where k = 4")
    assert rows(con, "select * from v") == [(20,)]
    with database.connect() as other:
        with pytest.raises(crosswind.Error, match='"inverse" does not exist'):
            other.sql("select * from v")
        other.register("inverse", Function(pc.negate, ["bigint"], "bigint"))
        assert rows(other, "select * from v") == [(-5,)]


def test_a_saved_plan_finds_it_by_name_and_signature(database, con):
    plan = con.plan("select inverse(k + 1) from u where k = 4")
    with database.connect() as other:
        with pytest.raises(crosswind.Error, match="inverse"):
            other.run(plan)
        other.register("inverse", Function(inverse, ["bigint"], "bigint"))
        result = other.run(plan)
    gc.collect()
    assert result.fetchall() == [(20,)]
    assert "inverse(" in result.profile_json


def test_true_counts_are_taken_again_when_it_is_replaced(con):
    con.sql("set estimator = 'true'")
    for body, count in [(lambda k: pc.less(k, 3), 2), (lambda k: pc.less(k, 5), 3)]:
        con.register("small", Function(body, ["bigint"], "boolean"))
        scan = con.sql("select k from u where small(k)").profile["plan"]["root"]
        assert scan["estimated_rows"] == scan["rows"] == count


def test_results_and_arguments_outlive_the_connection(con):
    kept = []
    con.register("keep", Function(lambda s: kept.append(s) or s, ["varchar"], "varchar"))
    result = con.sql("select keep(text || '!') from t where id = 5")
    con.close()
    gc.collect()
    assert "keep(" in result.profile_json
    assert kept[-1] == pa.array(["a long text 5!"])


def test_it_can_be_stopped_and_cannot_use_its_own_connection(con):
    def interrupted(x):
        raise KeyboardInterrupt

    con.register("stop", Function(interrupted, ["bigint"], "bigint"))
    with pytest.raises(KeyboardInterrupt):
        con.sql("select count(*) from t where stop(id) > 0 or x = 1")
    con.register("nested", Function(lambda x: con.sql("select 1"), ["bigint"], "bigint"))
    with pytest.raises(crosswind.Error, match=r'function "nested".*connection'):
        con.sql("select nested(id) from t")
    con.register("slow", Function(lambda x: time.sleep(0.02) or x, ["bigint"], "bigint"))
    con.sql("set batch_size = 1; set timeout = '50ms'")
    with pytest.raises(crosswind.CancelledError):
        con.sql("select slow(id) from t")
    con.register("slow", Function(lambda x: time.sleep(0.02) or 1 / 0, ["bigint"], "bigint"))
    con.sql("reset batch_size")
    with pytest.raises(crosswind.CancelledError):
        con.sql("select slow(id) > 0 or slow(x) > 0 from t")
