"""Bundles reproduce plans without the data, at other sizes too, and hold only what the docs say."""

import json
import random
import re
from pathlib import Path

import pyarrow as pa
import pytest

import crosswind
from bundled_plans import FORMS, reopened, reproduces, shown
from crosswind.diff import run_diff

SCHEMA = """
create table kinds (kind_id integer primary key, label varchar, weight double);
create table people (
  person_id integer primary key, kind_id integer references kinds, nickname varchar,
  salary bigint, born date, town varchar default 'DEFAULT-MARK'
) with (partition_rows = 1000, search = nickname);
create table unrelated (hidden_column integer);
create view earners as select person_id, kind_id, salary from people where salary > 500;
"""
ROWS = """
insert into kinds values (1, 'TINY-MARK-A', 0.5), (2, 'TINY-MARK-B', 777.125),
  (3, 'TINY-MARK-C', 2);
insert into people
  select i, case when i % 2 = 0 then 1 else 1 + i % 3 end,
         case when i % 1000 = 500 then 'm-MIDDLE-MARK'
              when i % 2 = 0 then 'a' || i else 'z' || i end,
         i * 7 % 1000, date '2000-01-01' + (i % 365)::integer,
         case when i % 5 = 0 then 'UNREAD-MARK' else 'x' end
  from generate_series(1, 3000) as g(i);
insert into people values (3001, 3, 'zzz-LONE-MARK', 918273645, date '2077-07-17', 'x');
delete from people where person_id between 10 and 20;
"""
QUERIES = [
    "select label, sum(salary) from earners join kinds using (kind_id) where weight < 9 group by 1",
    "select born, count(*) from people where nickname like 'a1%' group by born",
    "select salary from people where nickname = 'a1234'",
    "select count(*), count(nickname) from people",
    "select a.person_id from people a join people b using (kind_id) where a.person_id > 2500",
]
ROW_MARKS = [
    "TINY-MARK",
    "777.125",
    "MIDDLE-MARK",
    "LONE-MARK",
    "9182736",
    "2077-07",
    "UNREAD-MARK",
]
GOLDEN = Path(__file__).parent / "bundles"


@pytest.fixture(scope="module")
def database():
    made = crosswind.Database()
    made.connect().sql(SCHEMA + ROWS)
    return made


@pytest.fixture(scope="module")
def text(database):
    return database.connect().bundle(QUERIES)


@pytest.fixture(scope="module")
def tpch_bundle(tpch, tpch_folder):
    return crosswind.connect(tpch_folder).bundle(tpch.queries(0))


def rows_of(connection, query):
    return shown(connection, query)[1]["root"]["estimated_rows"]


def fallbacks_of(connection, query):
    return "\n".join(shown(connection, query)[2])


def test_the_tpch_plans_are_reproduced_in_each_form(tpch, tpch_folder):
    assert reproduces(tpch, tpch_folder)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"estimator": "sample", "planner": "topdown"},
        {"estimator": "metadata", "sip": "transfer"},
        {"estimator": "true"},
        {"estimation_error": 300, "seed": 5, "pruning": "run"},
    ],
    ids=str,
)
def test_settings_deletes_views_and_search_filters_are_reproduced(database, form, settings):
    connection = database.connect(**settings)
    bundled, _ = reopened(connection, QUERIES, form, SCHEMA)
    assert [shown(bundled, query)[:2] for query in QUERIES] == [
        shown(connection, query)[:2] for query in QUERIES
    ]


def test_values_that_a_plan_shows_are_held_unless_it_is_anonymous():
    schema = "create table t (hot bigint, id bigint); create table few (label varchar);"
    connection = crosswind.connect()
    connection.sql(f"""{schema} insert into few values ('MARK');
        insert into t select case when i % 2 = 0 then 5 else i end, i
          from generate_series(1, 60000) g(i);
        set workers = 4; set redistribution = 'plan'""")
    skewed = "select sum(a.id + b.hot) from t a join t b on a.hot = b.id"
    queries = [skewed, "select max(label) from few"]
    assert '"heavy"' in connection.plan(skewed)
    named, _ = reopened(connection, queries, "statistics", schema)
    assert [named.plan(query) for query in queries] == [connection.plan(query) for query in queries]
    anonymous, _ = reopened(connection, queries, "anonymous", schema)
    for query in queries:
        assert "withholds values" in fallbacks_of(anonymous, query)
    assert "MARK" not in connection.bundle(queries, anonymous=True)
    assert named.sql("select count(*) > 0 from system.settings").fetchall() == [(True,)]


def test_frequent_keys_that_no_plan_shows_are_not_held():
    connection = crosswind.connect()
    connection.sql("""create table t as select i, case when i % 5 = 0 then 'm-MARK'
          when i % 2 = 0 then 'a' || i else 'z' || i end as hot from generate_series(1, 60000) g(i);
        set workers = 4; set redistribution = 'plan'""")
    for query in [
        "select hot, count(*) from t group by hot",
        "select count(*) from t a where exists (select 1 from t b where b.hot = a.i::varchar)",
    ]:
        held = connection.bundle(query)
        assert json.loads(held)["values"], "planning asked for them"
        assert "MARK" not in held
        assert shown(crosswind.open_bundle(held), query) == shown(connection, query)


def test_only_the_pins_that_the_queries_find_are_held(connection):
    query = "select max(s) from t"
    connection.sql(f"""create table t (s varchar); create schema other; set search_path = other;
        create table t as select 'MARK' as s; pin plan for {query}""")
    assert crosswind.open_bundle(connection.bundle(query)).plan(query) == connection.plan(query)
    with pytest.raises(crosswind.Error, match="cannot hold pinned plan 1"):
        connection.bundle(query, anonymous=True)
    connection.sql("reset search_path")
    assert "MARK" not in connection.bundle(query)
    connection.sql("set search_path = other; set pinned_plans = 'ignore'")
    assert json.loads(connection.bundle(query))["pins"] == []


def test_a_plan_that_would_differ_is_refused(connection):
    connection.sql("create table t as select 1 as k; create table u (k integer)")
    with pytest.raises(crosswind.Error, match="q1: now gives another plan each time"):
        connection.bundle("select now()")
    # The bundle has one table of the two. That it withholds the maximum is no excuse.
    query = "select (select max(k) from t), table_name from information_schema.tables"
    with pytest.raises(crosswind.Error, match="does not come out the same"):
        connection.bundle(query, anonymous=True)


@pytest.mark.parametrize("form", FORMS)
def test_the_order_within_shards_outlasts_withheld_bounds(connection, form):
    schema = "create table t (k integer) with (partition_rows = 8) segmented by hash(k);"
    connection.sql(schema + "insert into t select * from generate_series(1, 2000); set workers = 3")
    query = "select a.k, count(*) from t a join t b on a.k % 7 = b.k group by 1"
    assert shown(reopened(connection, query, form, schema)[0], query) == shown(connection, query)


def test_frames_temporary_tables_other_schemas_and_pins_are_reproduced():
    connection = crosswind.connect()
    connection.register("frame", pa.table({"k": range(100), "s": ["é" * 40] * 100}))
    connection.sql("""create schema shop; set search_path = shop; create table nothing (k integer);
        create table t (k integer, s varchar, d decimal(20, 3), i interval) segmented by (k);
        insert into t select i, repeat('é', 50) || i, i, interval '1 day'
          from generate_series(1, 99) g(i);
        create temporary table few as select k from t where k < 5""")
    query = "select * from t join frame using (k) join few using (k) left join nothing using (k)"
    pinned = "select t.s from t join shop.t u using (k) where u.k < 9"
    connection.sql(
        "pin plan $1", [connection.plan(pinned.replace("select", "select /*+ Build(t) */"))]
    )
    bundled = crosswind.open_bundle(connection.bundle([query, pinned]))
    assert "pinned_plan" in bundled.sql(f"explain {pinned}").profile
    assert [shown(bundled, one) for one in (query, pinned)] == [
        shown(connection, one) for one in (query, pinned)
    ]


@pytest.mark.parametrize("estimator", ["hybrid", "sample", "true"])
def test_no_row_is_held_unless_asked(database, estimator):
    connection = database.connect(estimator=estimator)
    held = connection.bundle([*QUERIES, "select distinct salary from people"])
    assert [mark for mark in [*ROW_MARKS, "DEFAULT-MARK", "unrelated"] if mark in held] == []
    assert "2000-01-01" in held, "the bounds of full partitions are held"
    assert "TINY-MARK-B" in connection.bundle(QUERIES, samples=True)


def test_an_anonymous_bundle_is_numbers_and_digests(database):
    held = json.loads(database.connect(hints="Rows(people 5)").bundle(QUERIES[1], anonymous=True))
    assert "people" not in str(held.pop("settings"))
    words = set(re.findall(r'"([^"]*)"', json.dumps(held)))
    assert {word for word in words if not re.fullmatch("[0-9a-f]{16}", word)} <= {
        *["format", "crosswind bundle", "version", "form", "anonymous", "queries", "fingerprint"],
        *["tables", "digest", "external", "rows", "deleted", "statistics", "column", "read"],
        *["distinct", "sorted", "dictionary", "nulls", "ascends", "cardinalities"],
    }
    assert [mark for mark in ROW_MARKS if mark in str(held)] == []


def test_an_anonymous_bundle_needs_its_schema(database):
    held = database.connect().bundle(QUERIES, anonymous=True)
    for arguments, message in [
        ({}, "holds no schema"),
        ({"schema": SCHEMA.replace("bigint", "integer")}, "lacks its table of 3001 rows"),
        ({"schema": SCHEMA, "scale": 2}, "cannot be scaled"),
    ]:
        with pytest.raises(crosswind.Error, match=message):
            crosswind.open_bundle(held, **arguments)
    bundled = crosswind.open_bundle(held, schema=SCHEMA, planner="topdown")
    assert fallbacks_of(bundled, QUERIES[0]) == ""
    assert "cardinalities asked for" in fallbacks_of(
        bundled, "select born from people where salary = 3"
    )


def test_what_was_not_recorded_is_a_fallback(database, text):
    bundled = crosswind.open_bundle(text)
    assert [fallbacks_of(bundled, query) for query in QUERIES] == [""] * len(QUERIES)
    assert "metadata was used" in fallbacks_of(
        bundled, "select 1 from people where nickname like '%7'"
    )
    assert "no search filters" in fallbacks_of(bundled, "select 1 from people where nickname = 'b'")
    assert "no bounds for people.town" in fallbacks_of(bundled, "select town from people")
    assert rows_of(bundled, "select 1 from people where person_id > 2000") == pytest.approx(
        1000, 0.1
    )
    other = "select 1 from people where town like 'U%'"
    sampled, _ = reopened(database.connect(), QUERIES, "samples", SCHEMA)
    assert shown(sampled, other) == shown(database.connect(), other)
    bundled.sql("set estimator = 'true'")
    assert fallbacks_of(bundled, QUERIES[0]) != ""


def test_hints_and_other_settings_work_as_on_the_data(tpch, tpch_folder, tpch_bundle):
    query = tpch.queries(0)["q3"]
    hinted = query.replace("select", "select /*+ Build(lineitem) Rows(customer orders 7) */", 1)
    for text, settings in [(hinted, {}), (query, {"planner": "syntactic", "sip": "off"})]:
        on_data = shown(crosswind.connect(tpch_folder, **settings), text)
        assert shown(crosswind.open_bundle(tpch_bundle, **settings), text) == on_data


def test_nothing_runs_and_the_maker_is_left_as_it_was(database, text):
    bundled = crosswind.open_bundle(text)
    for statement in [
        "select count(*) from people",
        "explain analyze select * from kinds",
        "insert into kinds values (4, '', 1)",
        "create table more (a integer)",
        "drop view earners",
    ]:
        with pytest.raises(crosswind.Error, match="a bundle and no data"):
            bundled.sql(statement)
    with pytest.raises(crosswind.Error, match="a bundle and no data"):
        bundled.run(bundled.plan(QUERIES[3]))
    assert bundled.tables().keys() == {"earners", "kinds", "people"}
    maker = database.connect()
    with pytest.raises(crosswind.Error, match=r"q2: .*nowhere"):
        maker.bundle([QUERIES[0], "select * from nowhere"])
    large = crosswind.open_bundle(text, scale=1000)
    for query in QUERIES[2:4]:
        assert maker.run(large.plan(query)).fetchall() == maker.sql(query).fetchall()


def test_scaling_grows_keys_and_leaves_categories_and_dates(tpch, tpch_bundle):
    small = crosswind.open_bundle(tpch_bundle)
    large = crosswind.open_bundle(tpch_bundle, scale=100_000, fixed=["nation", "region"])
    for query, growth in [
        ("select l_orderkey from lineitem", 100_000),
        ("select distinct l_partkey from lineitem", 100_000),
        ("select distinct c_name from customer", 100_000),
        ("select o_orderdate from orders join lineitem on o_orderkey = l_orderkey", 100_000),
        ("select distinct l_shipdate from lineitem", 1),
        ("select distinct l_returnflag, l_quantity from lineitem", 1),
        ("select distinct c_nationkey from customer", 1),
        ("select n_name from nation", 1),
    ]:
        assert rows_of(large, query) / rows_of(small, query) == pytest.approx(growth, 0.1), query
    assert rows_of(large, "select 1 from part where p_partkey <= 100000000") == pytest.approx(
        1e8, 0.01
    )
    assert [name for name, query in tpch.queries(0).items() if not large.plan(query)] == []
    uneven = crosswind.open_bundle(tpch_bundle, scale={"orders": 10, "*": 0.5})
    assert rows_of(uneven, "select o_orderkey from orders") == 150_000
    assert rows_of(uneven, "select p_partkey from part") == 1000


@pytest.mark.parametrize(
    ("scale", "message"),
    [
        (0, "above 0"),
        (float("nan"), "above 0"),
        (1e300, "at most"),
        ("big", "is a number"),
        ({"peple": 2}, 'did you mean "people"'),
    ],
)
def test_a_bad_scale_is_refused(text, scale, message):
    with pytest.raises(crosswind.Error, match=message):
        crosswind.open_bundle(text, scale=scale)


def test_a_damaged_or_foreign_file_is_refused(database, text, tmp_path):
    for content, message in [
        ("", "not JSON"),
        (text[:-99], "cut short"),
        ("[" * 100_000, "nested over"),
        (database.connect().plan("select 1"), 'lacks "format"'),
        (text.replace('"version": 1', '"version": 2'), "has version 2"),
        (text.replace("[3]", "[99999999999]"), r"tables\[0\].rows\[0\] is not a whole number"),
        (
            text.replace("[3]", str([1] * 5000)).replace(
                '"statistics": [', '"statistics": [' + "0," * 1000
            ),
            "partitions times columns",
        ),
        (text.replace('"bottomup"', '"mine"'), "the bundle's planner"),
    ]:
        (tmp_path / "bad.json").write_text(content)
        with pytest.raises(crosswind.Error, match=message):
            crosswind.open_bundle(tmp_path / "bad.json")


def test_any_changed_number_gives_a_plan_or_an_error(text):
    draw = random.Random(0)
    numbers = list(re.finditer(r"(?<![\w.])\d[\d.]*", text[text.index('"tables"') :]))
    outcomes = set()
    for number in draw.choices(numbers, k=60):
        start, end = (text.index('"tables"') + place for place in number.span())
        changed = (
            text[:start] + draw.choice(["0", "1", "7", "-1", "4294967295", "1e49"]) + text[end:]
        )
        try:
            bundled = crosswind.open_bundle(changed, scale=draw.choice([1, 1, 3]))
            outcomes.add(all(map(bundled.plan, QUERIES)))
        except crosswind.Error as error:
            outcomes.add(type(error))
    assert outcomes == {True, crosswind.Error}


@pytest.mark.parametrize("form", ["statistics", "anonymous"])
def test_version_1_still_opens(form):
    schema = SCHEMA if form == "anonymous" else None
    bundled = crosswind.open_bundle(GOLDEN / f"version-1-{form}.json", schema=schema)
    assert rows_of(bundled, "select person_id from people") == 2990
    assert all(map(bundled.plan, QUERIES))


def test_the_command_makes_shows_and_diffs(command, tpch, tpch_folder, tmp_path):
    query = tpch.queries(0)["q3"]
    command("bundle", "--db", tpch_folder, "-c", query, "--set", "sip=off", "--out", "b.json")
    assert "'q1' has its recorded plan" in command("bundle", "b.json").stdout
    assert "above 0" in command("bundle", "b.json", "--scale", "orders=0", code=2).stderr
    [compared] = run_diff("set:", "set:sip=bloom", db=tmp_path / "b.json").queries
    assert compared.changes
    assert not compared.failure
