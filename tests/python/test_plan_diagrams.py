"""Grids of parameters in a sweep, and what a report makes of plans and estimates."""

import datetime

import pytest

from crosswind.errors import UsageError
from crosswind.report import analyse, write_report
from crosswind.report.effort import efforts_of
from crosswind.report.q_errors import Survey
from crosswind.sweep import run_sweep
from crosswind.sweep.parameters import filled
from crosswind.sweep.spec import cases_of, make_spec

pytest_plugins = ["browser"]

NAME = "<img src=x onerror=alert(1)> $\\bad{"
QUERY = """select count(*) from orders, customer
           where o_custkey = c_custkey and o_totalprice < $price and c_acctbal < $balance"""


def cases(**fields):
    [found] = cases_of(make_spec(workload="tpch", sf=0.01, **fields)).values()
    return {case.query: case.text for case in found}


def test_a_value_is_only_ever_a_constant():
    text = "select 1-$n, $s, '%${s}%', $n2, '$', \"$n\" -- it's $s\n/*+ Rows(a $n) */"
    assert filled(text, {"n": -1, "s": "a'; --"}) == (
        "select 1- -1, 'a''; --', '%a''; --%', $n2, '$', \"$n\" -- it's $s\n/*+ Rows(a -1) */"
    )


def test_a_query_takes_the_parameters_that_it_names():
    span = {"from": datetime.date(1995, 1, 1), "to": datetime.date(1995, 1, 5), "steps": 2}
    found = cases(queries=["q1", "q3"], parameters={"date": span})
    assert list(found) == ["q1", "q3 date=1995-01-01", "q3 date=1995-01-05"]
    assert "date '1995-01-05'" in found["q3 date=1995-01-05"]
    assert "'BUILDING'" in found["q3 date=1995-01-05"]
    span = {"from": 1, "to": 100, "steps": 3, "log": True}
    found = cases(sql={"q": "select $x"}, parameters={"x": span})
    assert list(found.values()) == ["select 1", "select 10", "select 100"]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"y": [1]}, r"no query of this sweep has \$y"),
        ({"x": []}, "one or more values"),
        ({"x": [1, "a"]}, "all numbers or all texts"),
        ({"x": {"from": 1, "to": 2}}, "from, to and steps"),
        ({"x": {"from": 0, "to": 2, "steps": 2, "log": True}}, "above 0"),
        ({"x": range(200), "z": range(200)}, "40,000 points"),
    ],
)
def test_a_bad_grid_is_refused(parameters, cause):
    with pytest.raises(UsageError, match=cause):
        cases(sql={"q": "select $x, $z"}, parameters=parameters)


@pytest.mark.parametrize("execute", [True, False])
def test_no_second_statement_gets_to_run(execute, tmp_path):
    spec = {"workload": "tpch", "sf": 0.01, "sql": {"q": "select 1; drop table region"}}
    with pytest.raises(UsageError, match="one SELECT"):
        run_sweep(spec | {"execute": execute}, tmp_path)


def test_a_diagram_shows_where_the_build_side_turns(tmp_path, open_page):
    spec = {"workload": "tpch", "sf": 0.01, "execute": False, "repeats": 1, "warmups": 0}
    spec |= {"sql": {NAME: QUERY}, "settings": {"cost_model": "cout", "pushdown": "off"}}
    spec["parameters"] = {"price": [900_000, 20_000], "balance": [-900, 0.5, 10_000]}
    assert run_sweep(spec, tmp_path).failures == []
    analysis = analyse(tmp_path)
    [diagram] = analysis.diagrams["tpch"]
    assert (diagram.query, diagram.x.name, diagram.x.values) == (NAME, "$price", [20_000, 900_000])
    turned = [one.place for one in diagram.points if "[orders" in one.plan]
    assert turned == [{"$price": 20_000, "$balance": 10_000}]
    [effort] = efforts_of(analysis.comparisons[0], analysis.files)
    assert (effort.counts["pairs"], effort.fallbacks) == (6, [])

    page = open_page(write_report(tmp_path))
    assert f"{NAME} has {len(diagram.regions)} plans" in page.inner_text("h1")
    assert "none was run" in page.inner_text(".verdict")
    assert "[orders" in page.inner_text(".diagram-1 table")
    page.locator("[data-query]").first.click()
    assert "Scan orders" in page.inner_text("dialog .tree")


def survey_of(connection, query):
    plan = connection.sql(query).profile["plan"]
    survey = Survey(plan, "q")
    survey.visit(plan["root"])
    return survey


def test_q_errors_are_of_true_counts_only(connection):
    connection.sql("""create table a as select i, i as j from generate_series(1, 5000) t(i);
                      create table b as select i from generate_series(1, 10) t(i);
                      set sip = 'bloom'""")
    query = "select a.j from a, b where a.i = b.i"
    assert survey_of(connection, query).lacks_counts
    connection.sql("set profile = 'thorough'; set hints = 'Rows(a b 40)'")
    misses = sorted(survey_of(connection, query).misses)
    assert [(one.joins, one.q_error) for one in misses] == [(0, 1), (0, 1), (1, 4)]
    assert survey_of(connection, f"{query} limit 1").misses == []
