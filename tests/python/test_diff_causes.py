"""Whether a diff blames the right part of planning for a change of joins."""

import json

import pytest

from crosswind.diff import render, run_diff
from crosswind.diff.causes import SIDES, Costing, Judgement, Suspects
from crosswind.diff.inquiry import Witness, causes_of
from crosswind.diff.plans import Figures
from crosswind.engines.host import Host

QUERY = """select sum(l_tax) from lineitem, orders, customer "<b>|"
           where l_orderkey = o_orderkey and o_custkey = c_custkey and c_nationkey = 3"""
MANY = 'Rows("<b>|" 10000000)'


@pytest.fixture(scope="module")
def host(tpch_folder):
    with Host() as opened:
        opened.open(tpch_folder)
        yield opened


def cheaper(cause):
    return {(one.estimates, one.cost_model): one.cheaper for one in cause.costs}


@pytest.mark.parametrize(
    ("after", "kind"),
    [
        ({"planner": "syntactic"}, "search"),
        ({"disabled_algorithms": "hash_join"}, "search"),
        ({"hints": MANY}, "estimates"),
        ({"hints": "Leading(lineitem orders)"}, "hints"),
    ],
    ids=str,
)
def test_the_one_thing_that_differs_is_the_cause(host, after, kind):
    sides = Witness(host, {"pushdown": "off"}), Witness(host, {"pushdown": "off"} | after)
    [cause], [mirrored] = causes_of(QUERY, *sides), causes_of(QUERY, *reversed(sides))
    assert (cause.kind, mirrored.kind) == (kind, kind)
    own = "after" if kind == "estimates" else "before"
    assert list(cheaper(cause).values()) == ["before", own, "before", own]
    [search] = sides[0].trace(QUERY, "")["optimizer"]["searches"]
    assert cause.costs[0].cost.before == pytest.approx(search["cost"])


def test_the_cost_model_is_the_cause_where_it_ranks_the_plans_otherwise(host):
    fixed = {"pushdown": "off", "hints": "Rows(lineitem orders 1)"}
    [cause] = causes_of(QUERY, Witness(host, fixed), Witness(host, fixed | {"cost_model": "cout"}))
    assert cause.kind == "cost model"
    assert list(cheaper(cause).values()) == ["before", "before", "after", "after"]


def test_rewrites_are_the_cause_where_the_join_graphs_differ(host):
    query = "select count(*) from lineitem, orders where l_orderkey = o_orderkey"
    kept = Witness(host, {"disabled_rewrites": "remove_needless_joins"})
    [cause] = causes_of(query, Witness(host, {}), kept)
    assert (cause.kind, cause.costs) == ("rewrites", [])
    assert "after has {lineitem, orders}" in cause.reason


@pytest.mark.parametrize(
    ("by_estimates", "by_model", "kind"),
    [
        (3, 1.5, "estimates"),
        (1.5, 3, "cost model"),
        (3, 3, "estimates or cost model"),
        (1.5, 1.5, "estimates and cost model"),
    ],
)
def test_when_both_differ_the_cause_is_what_turns_the_ranking(by_estimates, by_model, kind):
    lights = [(estimates, model) for model in SIDES for estimates in SIDES]
    befores = [1, by_estimates, by_model, by_estimates * by_model]
    costs = [Costing(*one, Figures(cost, 2)) for one, cost in zip(lights, befores, strict=True)]
    suspects = Suspects(search=True, rewrites=False, hinted=[], grouped=[])
    assert Judgement(costs, suspects).verdict()[0] == kind


def test_another_install_is_given_row_counts(host):
    [cause] = causes_of(QUERY, Witness(host, {}), Witness(host, {"hints": MANY}, "elsewhere"))
    assert cause.kind == "estimates"
    assert list(cheaper(cause).values()) == ["before", "after", "before", "after"]


def test_every_format_shows_the_cause_and_the_costs(tpch_folder):
    diff = run_diff("set:", f"set:hints={MANY}", sql=QUERY, db=tpch_folder, repeats=0)
    [cause] = diff.queries[0].causes
    assert cause.kind == "estimates"
    for format in ("text", "markdown", "html"):
        text = render(diff, format)
        assert "Cause: estimates" in text and f"{cause.costs[1].cost.before:,.0f}" in text
        assert format == "text" or "<b>|" not in text.partition("```")[0]
    assert len(json.loads(render(diff, "json"))["queries"][0]["causes"][0]["costs"]) == 4


def test_saved_plans_tell_only_whether_their_estimates_differ(host, tmp_path):
    for name, settings in {"a": {}, "b": {"planner": "syntactic"}, "c": {"hints": MANY}}.items():
        (tmp_path / name).write_text(host.plan(QUERY, {"pushdown": "off"} | settings))
    alike, unlike = (render(run_diff(tmp_path / "a", tmp_path / name)) for name in "bc")
    assert "Cause: unknown" in alike and "The estimates agree" in alike
    assert "→ 10,000,000 rows" in unlike and "cannot be asked" in unlike
