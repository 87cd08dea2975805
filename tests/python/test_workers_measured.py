"""Exchanges in diffs and in the gate's counters, on workers inside this process."""

import json
from random import Random

import pytest

import _crosswind
import crosswind
from crosswind.diff import diff_plans, plan_fingerprint, render
from crosswind.gate import Verdict
from crosswind.gate.counters import Work, compare_work, count_work, counting_settings
from crosswind.operators import operators_of
from strategies import database_of
from test_diff_changes import PLAIN, TABLES, TWO, named
from test_diff_properties import check_pair, disguised

JOIN = TWO.format("sale, shop")
ITEMS = "select item, count(*) as n from sale group by item"


@pytest.fixture(scope="module")
def profile():
    database, credentials = database_of(TABLES, partition_rows=1000), _crosswind.Credentials("t")
    workers = [_crosswind.Worker("127.0.0.1", 0, credentials, 1 << 26) for _ in range(3)]

    def run(query, **settings):
        members = [_crosswind.Member(str(i), one.address) for i, one in enumerate(workers)]
        with database.connect(
            **PLAIN | {"workers": 3, "threads": 1, "heavy_keys": "hash"} | settings
        ) as connection:
            connection._native.use_workers(_crosswind.Cluster(members, credentials))
            return connection.sql(query).profile

    return run


def test_a_changed_exchange_is_named_with_its_bytes(profile):
    diff = diff_plans(profile(JOIN, redistribution="plan"), profile(JOIN))
    chosen = (
        "sale: hash on shop or stay, decided when running (stay); "
        "shop: hash on id or broadcast, decided when running (broadcast)"
    )
    assert named(diff) == [("exchange", "sale ⋈ shop", "shop: broadcast", chosen)]
    (change,) = diff.changes
    assert (change.measure, change.rows.before, change.rows.after) == ("rows sent", 20, 20)
    assert 0 < change.bytes_sent.before < diff.before.bytes_sent
    assert all(" B → " in render(diff, form) for form in ("text", "markdown", "html"))


def test_another_choice_when_running_is_a_change(profile):
    before, after = profile(JOIN), profile(JOIN)
    for operator in operators_of(after):
        if "movement" in operator["choices"]:
            operator["choices"]["movement"] = "hash"
    (change,) = diff_plans(before, after).changes
    assert (change.kind, change.after.count("(hash)")) == ("exchange", 2)


@pytest.mark.parametrize(
    ("query", "exchanges", "consequences"),
    [
        (ITEMS, ["hash on item"], ["in two phases"]),
        ("select count(*) from sale where price < item", ["gather"], ["in two phases"]),
        (
            "select id from sale order by id limit 3",
            ["merge on id"],
            ["on each worker, then on one"],
        ),
        ("select id from sale limit 3", ["gather"], ["on each worker, then on one"]),
        ("select id from sale order by id", ["range on id"], []),
    ],
)
def test_what_comes_with_an_exchange_is_its_consequence(profile, query, exchanges, consequences):
    diff = diff_plans(profile(query, workers=0), profile(query))
    assert [(one.kind, one.before, one.after) for one in diff.changes] == [
        ("exchange", "none", text) for text in exchanges
    ]
    found = [one.after for one in diff.changes[0].consequences if one.before == "in one step"]
    assert found == consequences
    assert all(operator.partner is not None for operator in diff.before.operators)
    assert "Workers: 0 → 3" in render(diff)


def test_exchanges_follow_from_a_build_side(profile):
    (change,) = diff_plans(profile(JOIN), profile(TWO.format("shop, sale"))).changes
    assert change.kind == "build side"


def test_more_workers_alone_are_no_change(profile):
    two, three = profile(JOIN, workers=2), profile(JOIN)
    assert diff_plans(two, three).changes == []
    assert plan_fingerprint(two) == plan_fingerprint(three)


def test_exchanges_leave_the_rest_of_tpch_aligned(tpch, tpch_folder):
    database, random = crosswind.Database(tpch_folder), Random(0)
    alone, running, planned, other = (
        database.connect(
            **{
                "planner": "syntactic",
                "pushdown": "off",
                "sip": "off",
                "workers": 4,
                "heavy_keys": "hash",
                "disabled_algorithms": "streaming_aggregate,group_join",
            }
            | settings
        )
        for settings in ({"workers": 0}, {}, {"redistribution": "plan"}, {"planner": "topdown"})
    )
    for query in tpch.queries(0).values():
        plans = [connection.plan(query) for connection in (alone, running, planned, other)]
        diff = diff_plans(plans[0], plans[1])
        assert {change.kind for change in diff.changes} == {"exchange"}
        assert all(operator.partner is not None for operator in diff.before.operators)
        assert diff_plans(plans[1], json.dumps(disguised(plans[1], random))).changes == []
        for plan in plans[:3]:
            check_pair(plan, plans[3])
        check_pair(plans[1], plans[2])


def test_the_gate_counts_what_is_sent_and_that_repeats(profile):
    def work(query, **settings):
        pinned = settings | counting_settings({"workers": 3} | settings)
        return Work("text", count_work(profile(query, **pinned)), None)

    first, *others = (work(ITEMS) for _ in range(4))
    assert others == [first] * 3
    assert first.counters["rows_sent"] == 1000  # Each worker has all 500 items, and keeps a third.
    check = compare_work("q", work(ITEMS, compression="zstd"), first, 0.05)
    assert (check.verdict, check.message.split()[0]) == (Verdict.FAIL, "bytes_sent")
    scan = "select id from sale"
    assert compare_work("q", work(scan, workers=0), work(scan), 0.05).verdict is Verdict.PASS
