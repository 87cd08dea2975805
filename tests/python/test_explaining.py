"""What a trace of planning shows, in a profile and in EXPLAIN."""

import json

import pytest

from strategies import database_of

TABLES = {
    "sale": "select i as id, i % 100 as shop, i % 500 as item from generate_series(1, 20000) t(i)",
    "shop": "select i as id, i % 10 as city from generate_series(0, 99) t(i)",
    "item": "select i as id, i % 5 as size from generate_series(0, 499) t(i)",
}
QUERY = """select sale.id from sale, shop, item
           where shop = shop.id and item = item.id and city = 3 and size < 4"""


@pytest.fixture(scope="module")
def database():
    return database_of(TABLES, partition_rows=10_000)


@pytest.fixture
def explain(database):
    def run(options, **settings):
        with database.connect(**settings) as connection:
            [(text,)] = connection.sql(f"explain ({options}) {QUERY}").fetchall()
            assert connection.setting("trace") == settings.get("trace", "")
        return json.loads(text)["optimizer"] if "json" in options else text

    return run


def test_only_what_is_asked_for_is_traced(explain):
    plain = explain("format json")
    assert plain["counters"]["pairs"] == 4 and plain["search_ms"] > 0
    assert "searches" not in plain and all("plan" not in one for one in plain["passes"])
    both = explain("format json, rewrites", trace="searches")
    assert len(both["searches"]) == 1
    assert all(("plan" in one) == one["changed"] for one in both["passes"])


def test_a_star_marks_what_a_rewrite_changed(explain):
    steps = dict(part.split("\n", 1) for part in explain("rewrites").split("After ")[1:])
    assert "\n*" not in steps["bind"]
    starred = [line for line in steps["push_down_predicates"].splitlines() if line[:1] == "*"]
    assert any(line.endswith("predicates: city = 3") for line in starred)
    assert not any("Scan" in line for line in starred)


@pytest.mark.parametrize("planner", ["bottomup", "topdown"])
def test_the_loser_is_the_other_order_at_its_cost(explain, planner):
    settings = {"planner": planner, "cost_model": "cout", "branch_and_bound": "off"}
    [search] = explain("format json, alternatives", **settings)["searches"]
    top, first = search["joins"]
    assert sorted(first["left"] + first["right"]) == ["sale", "shop"]
    assert search["cost"] == pytest.approx(top["rows"] + first["rows"])
    other = next(one for one in top["losers"] if ["shop"] in (one["left"], one["right"]))
    assert other["cost"] == pytest.approx(top["rows"] + 16_000, rel=0.05)
    rows = [line.split() for line in explain("alternatives", **settings).splitlines()]
    assert ["chosen", f"{top['cost']:.0f}", "hash_join"] in [row[:3] for row in rows]
    assert ["lost", f"{other['cost']:.0f}"] in [row[:2] for row in rows]


def test_a_pruned_alternative_has_a_bound_below_its_cost(explain):
    def other_order(bounds):
        found = explain("format json, alternatives", planner="topdown", branch_and_bound=bounds)
        losers = found["searches"][0]["joins"][0]["losers"]
        return next(one for one in losers if ["shop"] in (one["left"], one["right"]))

    assert other_order("on")["least_cost"] <= other_order("off")["cost"]
