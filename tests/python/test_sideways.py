"""Each strategy of sideways information passing: its answers, and its counters."""

import itertools

import pytest

import crosswind
from strategies import database_of, nodes_under, reference_answers

STRATEGIES = ["off", "minmax", "bloom", "lookahead", "transfer", "auto"]
KINDS = ["minmax", "in_list", "bitmap", "bloom"]

# Sales come in the order of their days. A `code` is a sparse copy of the `id`.
TABLES = {
    "shop": "select i as id, i % 10 as region from generate_series(0, 99) as s(i)",
    "item": """select i as id, i * 1000000007000 as code, 'item number ' || i as name,
               i / 7.0::float8 as weight, i % 50 as colour from generate_series(0, 4999) as s(i)""",
    "day": "select i as id, i / 30 as month from generate_series(0, 599) as s(i)",
    "stock": """select i % 5000 as item, i / 5000 * 5 as shop, i % 11 as level
                from generate_series(0, 99999) as s(i)""",
    "sale": """select i as id, i / 200 as day, nullif(i % 101, 100) as shop, item,
               item::bigint * 1000000007000 as code, 'item number ' || item as name,
               item / 7.0::float8 as weight, 'ticket number ' || i as ticket
               from (select i, (i::bigint * 7919 % 6007)::int as item
                     from generate_series(0, 119999) as s(i)) as t""",
}

STAR = """select count(*), sum(sale.id) from sale, item, shop, day
    where item = item.id and shop = shop.id and day = day.id and colour = 3 and region < 9"""
CHAIN = """select count(*), sum(level) from sale, stock, item, shop, day
    where sale.item = stock.item and sale.shop = stock.shop and stock.item = item.id
      and stock.shop = shop.id and day = day.id and colour < 9 and region = 5 and month % 2 = 0"""
QUERIES = [
    STAR,
    CHAIN,
    *(
        f"select count(*), sum(sale.id) from sale join item using ({key}) where colour = 3"
        for key in ["code", "name", "weight", "code, name"]
    ),
    "select count(*) from sale a, sale b where a.ticket = b.ticket and b.item = 5",
    """select count(*), count(level) from sale left join stock using (item, shop), day
       where day = day.id and month = 4""",
    """select count(*) from sale, item where item = item.id and colour = 1
       and not exists (select 1 from stock where stock.item = sale.item and level = 0)""",
    """select sum(n) from item, (select item, count(*) as n from sale group by item
       union all select item, level from stock) as u where u.item = id and colour = 2""",
    """select count(*) from sale, stock, shop where sale.item = stock.item
       and stock.level = shop.region and shop.id = sale.shop and sale.day < 20""",
]


@pytest.fixture(scope="module")
def database():
    return database_of(TABLES, partition_rows=4000)


@pytest.fixture(scope="module")
def answers():
    return reference_answers(TABLES, QUERIES)


def plan_of(database, query, **settings):
    with database.connect(threads=1, pushdown="off", **settings) as connection:
        return connection.sql(query).profile["plan"]


def scan_of(plan, table):
    return next(node for node in nodes_under(plan["root"]) if node.get("table") == table)


def counts_in(plan, table):
    """Of the tests of join filters in a table's scan."""
    target = scan_of(plan, table)["id"]
    return [
        test for one in plan["join_filters"] for test in one["tests"] if test["target"] == target
    ]


@pytest.mark.parametrize("sip", STRATEGIES)
@pytest.mark.parametrize("executor", ["push", "pull", "jit"])
def test_every_strategy_gives_the_same_answers(database, answers, sip, executor):
    with database.connect(sip=sip, executor=executor) as connection:
        assert [connection.sql(query).fetchall() for query in QUERIES] == answers


@pytest.mark.parametrize("sip", ["lookahead", "transfer"])
def test_any_kinds_give_the_same_answers(database, answers, sip):
    for count in range(1, len(KINDS) + 1):
        for disabled in itertools.combinations(KINDS, count):
            with database.connect(sip=sip, disabled_filters=",".join(disabled)) as connection:
                assert [connection.sql(query).fetchall() for query in QUERIES] == answers


@pytest.mark.parametrize("sip", STRATEGIES)
@pytest.mark.parametrize("key", ["i::float8", "i::real", "'key ' || lpad(i::text, 6, '0')"])
def test_pruning_by_bounds_leaves_no_partial_group(sip, key):
    # Each key has two rows. The first partition is pruned, and a 5 keeps the second from that.
    # There are too many wanted keys for a list, so a Bloom filter passes some of the others.
    high = f"select {key} from generate_series(100000, 179999) as s(i)"
    low = f"select {key} from (values (5)) as s(i)"
    wanted = f"select {key} as k from generate_series(5, 15000, 3) as s(i)"
    with crosswind.connect(sip=sip, threads=1) as connection:
        connection.sql(f"""create table pairs with (partition_rows = 80000) as select k from (
            select *, 1 from ({high}) as a union all select *, 2 from ({low}) as b
            union all select *, 3 from ({high}) as c union all select *, 4 from ({low}) as d
            ) as parts(k, place) order by place""")
        connection.sql(f"create table wanted as {wanted}")
        query = """select count(*) from wanted
            join (select k from pairs group by k having 1 / (count(*) - 1) > 0) as g using (k)"""
        assert connection.sql(query).fetchall() == [(1,)]


def test_off_makes_no_filter(database):
    plan = plan_of(database, STAR, sip="off")
    assert plan["join_filters"] == []
    assert scan_of(plan, "sale")["rows"] == 120_000


def test_minmax_keeps_the_rows_between_the_bounds(database):
    query = "select count(*) from sale, day where day = day.id and month in (2, 4)"
    plan = plan_of(database, query, sip="minmax")
    assert [one["kinds"] for one in plan["join_filters"]] == ["minmax"]
    assert scan_of(plan, "sale")["rows"] == 3 * 30 * 200
    assert scan_of(plan_of(database, query, sip="bloom"), "sale")["rows"] == 2 * 30 * 200


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize(
    "keys", ["item = item.id", "sale.name = item.name", "sale.weight = item.weight"]
)
def test_each_kind_alone_drops_rows(database, kind, keys):
    others = ",".join(other for other in KINDS if other != kind)
    query = f"select count(*) from sale, item where {keys} and colour = 3"
    plan = plan_of(database, query, sip="bloom", disabled_filters=others)
    (made,) = plan["join_filters"]
    if kind == "bitmap" and "id" not in keys:
        assert made["kinds"] == ""
    else:
        assert (made["kinds"], made["keys"]) == (kind, 100)
        assert made["tests"][-1]["rows_out"] == scan_of(plan, "sale")["rows"] < 4000


def test_only_lookahead_pauses_a_filter_that_drops_little(database):
    query = "select count(*) from sale, shop where shop = shop.id and region <> 5"
    fixed = counts_in(plan_of(database, query, sip="bloom"), "sale")[-1]
    assert (fixed["pauses"], fixed["rows_passed_over"]) == (0, 0)
    paused = counts_in(plan_of(database, query, sip="lookahead"), "sale")[-1]
    assert paused["first_paused_after"] <= 4000
    assert paused["rows_passed_over"] > 10 * paused["rows_in"]


def test_only_lookahead_learns_which_filter_drops_more(database):
    # Half of all sales are on odd days, but none of the first 50,000 is on one of these.
    query = """select count(*) from sale, item, day where item = item.id and day = day.id
        and colour % 3 = 1 and (day.id % 2 = 1 and day.id > 250 or day.id = 0) and sale.id % 2 = 0
        and sale.id < 50000"""

    def rows_tested(sip):
        plan = plan_of(database, query, sip=sip, disabled_filters="minmax", pruning="off")
        return sum(test["rows_in"] for test in counts_in(plan, "sale") if test["kinds"] == "bitmap")

    assert rows_tested("lookahead") <= rows_tested("bloom")


def test_transfer_with_exact_filters_leaves_no_dangling_row(database):
    plan = plan_of(database, CHAIN, sip="transfer", disabled_filters="bloom")
    with database.connect(sip="off") as connection:
        for table in TABLES:
            key = "(stock.item * 100 + stock.shop)" if table == "stock" else f"{table}.id"
            used = CHAIN.replace("count(*), sum(level)", f"count(distinct {key})")
            assert connection.sql(used).fetchall() == [(scan_of(plan, table)["rows"],)]


def test_auto_transfers_only_where_a_build_side_gains(database):
    assert plan_of(database, STAR)["transfer"] == []
    useless = "select count(*) from sale a, sale b where a.id = b.id"
    assert plan_of(database, useless)["join_filters"] == []
    # A subquery under OR must be built, so no join filter can reach it.
    marked = """select count(*) from item where colour = 3
        and (weight < 5 or exists (select 1 from sale where sale.item = item.id))"""
    plan = plan_of(database, marked)
    assert [one["table"] for one in plan["transfer"]] == ["item"]
    assert scan_of(plan, "sale")["rows"] < 2500


def test_a_thorough_profile_has_the_rows_that_estimates_are_of(database):
    for sip in ["lookahead", "transfer"]:
        sale = scan_of(plan_of(database, STAR, sip=sip, profile="thorough"), "sale")
        assert sale["rows"] < sale["rows_before_filters"] == sale["estimated_rows"] == 120_000


@pytest.mark.parametrize("trees", ["bushy", "left_deep"])
def test_transfer_leaves_the_same_rows_in_any_join_order(database, trees):
    exact = {"sip": "transfer", "disabled_filters": "bloom"}
    best = plan_of(database, CHAIN, **exact)
    orders = set()
    for seed in range(20):
        plan = plan_of(database, CHAIN, planner="random", seed=seed, join_trees=trees, **exact)
        orders.add(tuple(node.get("table") for node in nodes_under(plan["root"])))
        assert all(scan_of(plan, name)["rows"] == scan_of(best, name)["rows"] for name in TABLES)
    assert len(orders) >= 8


@pytest.mark.parametrize("planner", ["bottomup", "topdown", "greedy", "syntactic", "random"])
def test_a_left_deep_tree_builds_only_tables(database, answers, planner):
    with database.connect(planner=planner, join_trees="left_deep", pushdown="off") as connection:
        assert [connection.sql(query).fetchall() for query in QUERIES] == answers
        root = connection.sql(CHAIN).profile["plan"]["root"]
    joins = [node for node in nodes_under(root) if node["operator"] == "HashJoin"]
    built = [join["inputs"][join["build"] == "right"]["operator"] for join in joins]
    assert built == ["Scan"] * 4


def test_a_bushy_tree_that_stands_in_for_a_left_deep_one_is_reported(database):
    query = """select count(*) from (shop a join shop b on a.id = b.region)
        full join (day c join day d on c.id = d.month) on a.id = c.id"""
    with database.connect(join_trees="left_deep") as connection:
        (fallback,) = connection.sql(query).profile["optimizer"]["fallbacks"]
    assert "no left-deep tree" in fallback


def test_the_syntactic_planner_follows_the_text(database):
    def probes_first(node):
        if node["operator"] == "Scan":
            return [node["table"]]
        inputs = node["inputs"][::-1] if node.get("build") == "left" else node["inputs"]
        return [table for child in inputs for table in probes_first(child)]

    # Nothing links the item to the shop, so the shop waits for the sales.
    query = STAR.replace("sale, item, shop, day", "item, shop, sale, day")
    plan = plan_of(database, query, planner="syntactic")
    assert probes_first(plan["root"]) == ["item", "sale", "shop", "day"]
