"""Each algorithm for joins and groupings gives DuckDB's answer, and says how it went about it."""

import pytest

import crosswind
from crosswind.answers.reference import compute_reference
from crosswind.answers.sameness import find_difference
from crosswind.duckdb_connection import connect_duckdb

# `wide` ascends in both tables, and spans over 2^63. `sale` has more rows than one task copies.
TABLES = {
    "item": (
        "id int primary key, wide bigint, maybe int, kind int, name varchar",
        """select (i * 2)::int as id, (i * 2 - 24000) * 300000000000001 as wide,
                  case when i % 7 > 0 then (i * 37 % 5000)::int end as maybe,
                  (i % 3)::int as kind, 'the item with number ' || i % 9000 as name
           from range(24000) t(i)""",
    ),
    "sale": (
        "item int, wide bigint, maybe int, kind int, price decimal(9, 2)",
        """select (i * 3 // 5)::int as item, (i * 3 // 5 - 24000) * 300000000000001 as wide,
                  case when i % 5 > 0 then (i * 91 % 70000)::int end as maybe,
                  case when i % 11 > 0 then (i % 4)::int end as kind,
                  (i % 997 * 0.25)::decimal(9, 2) as price
           from range(70000) t(i)""",
    ),
}
CONFIGURATIONS = [
    {"executor": "push", "threads": 2, "morsel_size": 3001},
    {"executor": "pull", "threads": 1, "batch_size": 50},
    {"executor": "jit", "threads": 2},
]
MERGE = "hash_join,nested_loops"
STREAMING = "hash_aggregate,group_join"
GROUP_JOIN = "hash_aggregate,streaming_aggregate"
SUMS = "count(*), count(id), sum(price), min(name)"
IN_ORDER = {"build": "in order", "probe": "in order"}


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("algorithms")
    with connect_duckdb(":memory:") as judge, crosswind.connect() as ours:
        for table, (columns, rows) in TABLES.items():
            judge.execute(f"create table {table} as {rows}")
            judge.execute(f"copy {table} to '{folder}/{table}.parquet'")
            ours.sql(f"create table {table} ({columns}) with (partition_rows = 20001)")
            ours.sql(f"copy {table} from '{folder}/{table}.parquet'")
        yield judge, ours


def nodes_under(node):
    return [node, *(below for one in node["inputs"] for below in nodes_under(one))]


def checked_nodes(engines, query, disabled, **settings):
    """The operators of the last run, once all have given the right answer."""
    judge, ours = engines
    reference = compute_reference(judge, query)
    assert reference.count > 0
    for configuration in CONFIGURATIONS:
        chosen = {**configuration, **settings, "disabled_algorithms": disabled}
        ours.sql(";".join(f"set {name} = '{value}'" for name, value in chosen.items()))
        result = ours.sql(query)
        ours.sql(";".join(f"reset {name}" for name in chosen))
        assert find_difference(result.to_arrow(), reference) is None, configuration
    return nodes_under(result.profile["plan"]["root"])


def the(operator, nodes):
    (node,) = (node for node in nodes if node["operator"] == operator)
    return node


@pytest.mark.parametrize(
    ("query", "sorts"),
    [
        (f"select {SUMS} from sale s join item i on s.wide = i.wide and i.kind = 1", 0),
        (f"select {SUMS} from item i left join sale s on s.wide = i.wide and s.kind = i.kind", 0),
        (f"select {SUMS} from sale s full join item i on s.item = i.id and price > 3", 0),
        ("select count(*), sum(a.price) from sale a join sale b using (wide)", 0),
        (f"select {SUMS} from sale s left join item i on s.item = i.maybe", 1),
        (f"select {SUMS} from sale s full join item i on s.maybe = i.maybe", 2),
        ("select sum(price) from sale where maybe in (select maybe from item)", 2),
        ("select sum(id) from item i where not exists (select 1 from sale where maybe = id)", 1),
    ],
)
def test_a_merge_join_gets_its_inputs_in_order(engines, query, sorts):
    nodes = checked_nodes(engines, query, MERGE, pushdown="off")
    assert IN_ORDER.items() <= the("MergeJoin", nodes)["choices"].items()
    assert sum(node["operator"] == "Sort" for node in nodes) == sorts


def test_nested_loops_hash_nothing(engines):
    query = "select id, maybe in (select maybe from sale where price = 1) from item where id < 99"
    nodes = checked_nodes(engines, query, "hash_join,merge_join")
    assert the("NestedLoopJoin", nodes)["choices"]["table"] == "list"


@pytest.mark.parametrize(
    ("query", "disabled", "table"),
    [
        ("select item, sum(price) from sale group by item", "", "runs, clustered"),
        ("select item, sum(price) from sale group by item", "streaming_aggregate", "direct"),
        ("select kind, item, count(*) from sale group by 1, 2", "", "hashed, clustered"),
        ("select kind, maybe, count(*) from sale group by 1, 2", STREAMING, "runs, clustered"),
        ("select kind, sum(price) from sale group by 1", STREAMING, "runs, clustered"),
        (
            "select maybe / 7::double, name, count(*) from item group by 1, 2",
            STREAMING,
            "hashed, compared, clustered",
        ),
    ],
)
def test_a_grouping_streams_only_if_the_plan_says_so(engines, query, disabled, table):
    grouping = the("Aggregate", checked_nodes(engines, query, disabled))
    assert grouping["choices"]["table"] == table
    assert ("algorithm" in grouping) == ("clustered" in table)


@pytest.mark.parametrize(
    "query",
    [
        "select id, name, sum(price), count(*) from item join sale on item = id group by 1, 2",
        "select item, max(name || price) from item join sale on item = id group by 1",
        "select max(price) from item i join sale s on s.maybe = i.maybe group by id, id % 7",
        """select id, name, count(*), count(s.kind), sum(price), min(coalesce(price, id))
           from item left join sale s on s.maybe = id and price < 200 group by id, name""",
    ],
)
def test_a_group_join_groups_by_the_built_row(engines, query):
    nodes = checked_nodes(
        engines, query, GROUP_JOIN, pushdown="off", disabled_rewrites="group_before_join"
    )
    assert the("Aggregate", nodes)["choices"]["table"] == "direct, by built row"


@pytest.mark.parametrize("executor", ["push", "pull", "jit"])
def test_a_saved_plan_says_that_its_tables_have_lost_their_order(executor):
    query = "select a.k, count(*), sum(b.k) from a join b on a.k = b.k group by 1 order by 1"
    with crosswind.connect(executor=executor, pushdown="off") as ours:
        for table in "ab":
            ours.sql(f"create table {table} as select k from generate_series(1, 50) t(k)")
        ours.sql(f"set disabled_algorithms = '{MERGE},{STREAMING}'")
        plan = ours.plan(query)
        ours.sql("insert into a values (7), (3); insert into b values (7), (null)")
        result = ours.run(plan)
    pairs = dict.fromkeys(range(1, 51), 1) | {3: 2, 7: 4}
    assert result.fetchall() == [(k, count, k * count) for k, count in pairs.items()]
    nodes = nodes_under(result.profile["plan"]["root"])
    assert the("MergeJoin", nodes)["choices"] == {
        "table": "sorted",
        "build": "out of order, so sorted",
        "probe": "out of order, so searched",
    }
    assert the("Aggregate", nodes)["choices"]["input"] == "out of order, so not streamed"
