"""Each kind of change is found and named, and what is only a label is not."""

import json

import pytest

from crosswind.diff import diff_plans, plan_fingerprint, render
from crosswind.errors import UsageError
from strategies import database_of, nodes_under

TABLES = {
    "sale": """select i as id, i % 100 as shop, i % 500 as item, i % 7 as price,
               'note ' || i as note from generate_series(1, 20000) as t(i)""",
    "shop": "select i as id, i % 10 as city from generate_series(0, 99) as t(i)",
    "item": "select i as id, i % 5 as size from generate_series(0, 499) as t(i)",
}
TWO = "select sum(price) from {} where shop = shop.id and city = 3"
THREE = "select sum(price) from {} where shop = shop.id and item = item.id and city = 3"
PLAIN = {"planner": "syntactic", "pushdown": "off", "disabled_rewrites": "fetch_late"}


@pytest.fixture(scope="module")
def profile():
    database = database_of(TABLES, partition_rows=1000)

    def run(query, **settings):
        with database.connect(**PLAIN | settings) as connection:
            return connection.sql(query).profile

    return run


def named(diff):
    return [(one.kind, one.subject, one.before, one.after) for one in diff.changes]


def find(plan, operator):
    return next(node for node in nodes_under(plan["root"]) if node["operator"] == operator)


def test_a_plan_does_not_differ_from_itself_or_its_next_run(profile):
    first, second = (profile(THREE.format("sale, shop, item")) for _ in range(2))
    assert diff_plans(first, first).changes == []
    assert diff_plans(first, second).changes == []
    assert diff_plans(first["plan"], json.dumps(second)).changes == []


@pytest.mark.parametrize("sip", ["off", "auto", "minmax", "bloom", "transfer"])
def test_a_swapped_build_side_is_one_change(profile, sip):
    diff = diff_plans(
        *(profile(TWO.format(each), sip=sip) for each in ("sale, shop", "shop, sale"))
    )
    assert named(diff) == [("build side", "sale ⋈ shop", "builds shop", "builds sale")]
    (change,) = diff.changes
    assert (change.measure, change.rows.before) == ("rows built", 10)
    assert change.rows.after >= 2000
    assert change.time_ms.after > 0


def test_a_build_side_has_its_join_filters_as_consequences(profile):
    sides = (profile(TWO.format(each), sip="bloom") for each in ("sale, shop", "shop, sale"))
    (change,) = diff_plans(*sides).changes
    assert {(one.subject, one.before, one.after) for one in change.consequences} >= {
        ("join filters on sale", "shop from shop", "none"),
        ("join filters on shop", "none", "id from sale"),
    }


def test_a_build_side_swapped_in_the_json_is_one_change(profile):
    before, after = (profile(THREE.format("sale, shop, item"))["plan"] for _ in range(2))
    find(after, "HashJoin")["build"] = "left"
    assert [change.kind for change in diff_plans(before, after).changes] == ["build side"]


def test_join_order(profile):
    diff = diff_plans(
        *(profile(THREE.format(o), sip="off") for o in ("sale, shop, item", "sale, item, shop"))
    )
    assert named(diff) == [
        ("join order", "{sale, item, shop}", "sale ⋈ shop ⋈ item", "sale ⋈ item ⋈ shop")
    ]
    assert diff.changes[0].rows.increase == 20000 - 2000


def test_algorithm(profile):
    hashed = profile("select count(*) from shop, item where shop.id = item.id", sip="off")
    looped = profile("select count(*) from shop, item where shop.id = item.id", sip="off")
    join = find(looped["plan"], "HashJoin")
    join["residual"] = join.pop("keys")
    assert named(diff_plans(hashed, looped)) == [
        ("algorithm", "item ⋈ shop", "inner hash join", "inner nested-loop join")
    ]


def test_a_kind_of_join_is_an_algorithm(profile):
    query = "select count(*) from sale where shop in (select id from shop group by id)"
    semi = profile(query, sip="off", disabled_rewrites="semi_to_inner")
    ((kind, _, before, after),) = named(diff_plans(semi, profile(query, sip="off")))
    assert (kind, before, after) == ("algorithm", "semi hash join of sale", "inner hash join")


def test_top_k_is_an_algorithm(profile):
    query = "select price from sale order by price limit 3"
    diff = diff_plans(profile(query, disabled_rewrites="limit_to_top_k"), profile(query))
    assert ("algorithm", "sale", "Sort", "Sort limit=3") in named(diff)


def test_a_hash_table_chosen_at_run_time_is_an_algorithm(profile):
    before, after = (profile(TWO.format("sale, shop")) for _ in range(2))
    for side, table in ((before, "dense"), (after, "hashed")):
        find(side["plan"], "HashJoin")["choices"]["table"] = table
    assert named(diff_plans(before, after)) == [
        ("algorithm", "sale ⋈ shop", "dense table", "hashed table")
    ]
    assert plan_fingerprint(before) == plan_fingerprint(after)


def test_moved_predicate(profile):
    query = TWO.format("sale, shop")
    diff = diff_plans(profile(query), profile(query, disabled_rewrites="push_down_predicates"))
    assert named(diff) == [("predicate", "city = 3", "in Scan shop", "in Filter over shop")]
    assert (diff.changes[0].rows.before, diff.changes[0].rows.after) == (10, 100)


def test_derived_predicate(profile):
    query = "select count(*) from sale, shop where shop = shop.id and shop.id < 5"
    diff = diff_plans(profile(query, sip="off"), profile(query, sip="off", pushdown="always"))
    assert ("predicate", "shop < 5", "absent", "in Scan sale") in named(diff)


def test_moved_aggregate(profile):
    query = """select city, sum(price), count(*) from sale, shop where shop = shop.id
               group by city having count(*) > 1 order by 3, 2, 1"""
    diff = diff_plans(profile(query, sip="off"), profile(query, sip="off", pushdown="always"))
    assert named(diff) == [("aggregate", "partial Aggregate", "absent", "over sale")]
    assert diff.changes[0].rows.before == 20000 > diff.changes[0].rows.after


def test_join_filter(profile):
    diff = diff_plans(*(profile(TWO.format("sale, shop"), sip=sip) for sip in ("off", "bloom")))
    assert named(diff) == [("join filter", "sale", "none", "shop from shop")]
    assert (diff.changes[0].rows.before, diff.changes[0].rows.after) == (20000, 2000)


def test_transfer_passes_are_one_change(profile):
    query = THREE.format("sale, shop, item")
    ((kind, subject, before, _),) = named(
        diff_plans(profile(query, sip="off"), profile(query, sip="transfer"))
    )
    assert (kind, subject, before) == ("join filter", "transfer passes", "none")


@pytest.mark.parametrize(("pruning", "when"), [("run", ""), ("plan", " in the plan")])
def test_pruning(profile, pruning, when):
    query = "select sum(price) from sale where id <= 1500"
    diff = diff_plans(profile(query, pruning="off"), profile(query, pruning=pruning))
    after = f"reads 2 of 20 partitions, pruned by filter{when}"
    assert named(diff) == [("pruning", "sale", "reads 20 of 20 partitions", after)]
    assert diff.changes[0].rows.increase == -18000


def test_sharing(profile):
    query = """with takings as {} (select shop, sum(price) as total from sale group by shop)
               select count(*) from takings, shop where shop = shop.id and total > city"""
    diff = diff_plans(*(profile(query.format(how), sip="off") for how in ("materialized", "")))
    assert named(diff) == [
        ("sharing", "sale", "computed once and stored", "computed where it is read")
    ]


def test_an_unknown_operator_is_compared_by_its_fields(profile):
    def with_sample(kind):
        plan = profile(TWO.format("sale, shop"))["plan"]
        inputs = find(plan, "HashJoin")["inputs"]
        inputs[1] = {"id": 99, "operator": "Sample", "kind": kind, "inputs": [inputs[1]]}
        return plan

    plain, system = profile(TWO.format("sale, shop")), with_sample("system")
    assert named(diff_plans(plain, system)) == [
        ("operator", "system Sample", "absent", "over shop")
    ]
    assert named(diff_plans(system, with_sample("bernoulli"))) == [
        ("operator", "shop", "Sample kind=system", "Sample kind=bernoulli")
    ]


SELF_JOIN = "select count(*) from {} where a.city = b.id and a.id < 50 and b.city > 2"
UNION = "select sum(id) from (select id from {} union all select id from {}) as u"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (THREE.format("sale, shop, item"), THREE.format("item, shop, sale")),
        (SELF_JOIN.format("shop a, shop b"), SELF_JOIN.format("shop b, shop a")),
        (
            "select count(*) from sale s, shop where shop = shop.id and price > city and item < 9",
            "select count(*) from sale t, shop where 9 > item and city < price and shop.id = shop",
        ),
        (
            UNION.format("shop where city = 1", "shop where city = 2"),
            UNION.format("shop where city = 2", "shop where city = 1"),
        ),
    ],
)
def test_labels_and_the_order_of_operands_are_no_changes(profile, one, other):
    before, after = (profile(query, planner="bottomup", sip="bloom") for query in (one, other))
    assert named(diff_plans(before, after)) == []
    assert plan_fingerprint(before) == plan_fingerprint(after)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("where a.city < b.city", "where b.city < a.city"),
        ("where a.id = b.id", "where a.id = b.city"),
        ("where a.city = 1", "where a.city = 2"),
        ("order by a.city, b.city", "order by b.city, a.city"),
        ("order by a.city", "order by a.city desc"),
        ("limit 3", "limit 4"),
    ],
)
def test_a_small_difference_is_not_missed(profile, one, other):
    query = "select a.city, b.city from shop a, shop b "
    before, after = profile(query + one), profile(query + other)
    assert diff_plans(before, after).changes
    assert plan_fingerprint(before) != plan_fingerprint(after)


def test_plans_that_did_not_run_give_estimates_and_say_so(profile):
    before, after = (profile(TWO.format(each))["plan"] for each in ("sale, shop", "shop, sale"))
    for node in nodes_under(after["root"]):
        del node["rows"]
    diff = diff_plans(before, after)
    assert (diff.measured, diff.changes[0].time_ms) == (False, None)
    assert "20,000 estimated rows built" in render(diff)


def test_a_plan_without_terms_is_compared_by_text_and_says_so(profile):
    before, after = (profile(TWO.format("sale, shop"))["plan"] for _ in range(2))
    del after["terms"], after["relations"]
    assert diff_plans(before, after).changes == []
    find(after, "HashJoin")["build"] = "left"
    assert "compared by text" in render(diff_plans(before, after))


def plan_text(root, version=1):
    return f'{{"version": {version}, "root": {root}}}'


def leaf(fields):
    return plan_text(f'{{"id": 7, "operator": "Scan", "inputs": [], {fields}}}')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 1,', "line 1, column 15"),
        ("[]", 'lacks "version" or "root"'),
        (plan_text("{}", version=2), "has version 2, and this build reads version 1"),
        (plan_text("3"), 'a root lacks "id"'),
        (leaf('"estimated_rows": "many"'), "operator 7: type must be number"),
        (leaf('"build": "left"'), "operator 7: it cannot build"),
        (leaf('"shared": 3'), "cannot read shared sub-plan 3"),
        (leaf(f'"keys": {"[" * 100000}{"]" * 100000}'), "nested over 4 deep"),
    ],
    ids=range(8),
)
def test_what_is_no_plan_is_refused(profile, text, message):
    with pytest.raises(UsageError, match=f"the second side .*{message}"):
        diff_plans(profile("select 1"), text)


def test_depth_is_no_obstacle_and_size_has_a_limit():
    def chain(length, table):
        limits = (f'{{"id": {i + 1}, "operator": "Limit", "inputs": [' for i in range(length))
        scan = f'{{"id": 0, "operator": "Scan", "table": "{table}", "inputs": []}}'
        return plan_text("".join(limits) + scan + "]}" * length)

    assert render(diff_plans(chain(10000, "a"), chain(10000, "a"))).endswith("the same.")
    assert len(diff_plans(chain(3000, "a"), chain(3000, "b")).changes) == 2
    with pytest.raises(UsageError, match="over 50000 operators"):
        plan_fingerprint(chain(50000, "a"))


@pytest.mark.parametrize(
    ("disabled", "name"),
    [("hash_join,nested_loops", "merge"), ("hash_join,merge_join", "nested-loop")],
)
def test_another_join_algorithm_is_one_change_with_its_sorts(profile, disabled, name):
    query = TWO.format("sale, shop")
    before, after = profile(query), profile(query, disabled_algorithms=disabled)
    diff = diff_plans(before, after)
    assert named(diff) == [("algorithm", "sale ⋈ shop", "inner hash join", f"inner {name} join")]
    sorts = [one for one in diff.changes[0].consequences if one.subject == "Sort"]
    assert [one.after for one in sorts] == ["over sale"] * (name == "merge")
    assert plan_fingerprint(before) != plan_fingerprint(after)


def test_another_grouping_algorithm_is_one_change(profile):
    query = "select id, count(*) from sale group by id"
    before, after = (
        profile(query, disabled_algorithms=name, disabled_rewrites="remove_needless_groupings")
        for name in ("streaming_aggregate", "hash_aggregate")
    )
    changes = named(diff_plans(before, after))
    assert changes == [("algorithm", "sale", "hash aggregate", "streaming aggregate")]
    assert plan_fingerprint(before) != plan_fingerprint(after)
