"""The gate from its sides to its files. Where time matters, the installs have a made-up clock."""

import json
import lzma
import sys
import venv
from xml.etree import ElementTree

import pytest

from crosswind import build_info
from crosswind.answers.judge import Judge
from crosswind.errors import Error, UsageError
from crosswind.gate import Rule, Verdict, run_gate, write_baseline
from crosswind.gate.counters import count_work
from crosswind.gate.runner import queries_of
from crosswind.revisions import site_packages
from crosswind.sweep.spec import to_spec

TPCH = {"workload": "tpch", "sf": 0.01, "queries": ["q6", "q9"]}
HOSTILE = "<b>[x](y)|&"

START_UP = """
import os, time, crosswind
plain_sql, now, calls = crosswind.Connection.sql, 0, 0
time.perf_counter = lambda: now

def sql(self, text):
    global now, calls
    now += 0.01
    if {!r} in text:
        calls += 1
        {}
    return plain_sql(self, text)

crosswind.Connection.sql = sql
"""


@pytest.fixture
def install(tmp_path):
    """An env: side on whose clock a query takes 10 ms. `statement` runs before `takings`."""

    def make(name, statement="pass", before="avg(price)"):
        venv.create(tmp_path / name, symlinks=True)
        site = site_packages(tmp_path / name)
        (site / "changed.py").write_text(START_UP.format(before, statement))
        (site / "changed.pth").write_text("\n".join([*filter(None, sys.path), "import changed\n"]))
        return f"env:{tmp_path / name}"

    return make


def verdicts(outcome):
    return {
        (check.stage, check.name.removeprefix("o'shop ")): check.verdict for check in outcome.checks
    }


def test_counters_count_what_their_names_say(connection):
    connection.sql("create table big as select i % 10 as k from generate_series(1, 1000) g(i)")
    connection.sql("create table small as select i % 5 as k from generate_series(1, 20) g(i)")
    connection.sql("set sip = 'off'; set pushdown = 'off'; set threads = 1")
    for tables in ("big join small", "small join big"):
        counters = count_work(connection.sql(f"select k from {tables} using (k)").profile)
        assert counters.pop("rows_produced") >= 1020 + 2000
        assert counters.pop("pairs_enumerated") > 0
        assert counters == {
            "rows_scanned": 1020,
            "rows_built": 20,
            "rows_probed": 1000,
            "partitions_read": 2,
        }


def test_a_worse_plan_fails_by_counters_alone_and_links_its_diff(tmp_path):
    outcome = run_gate(TPCH | {"peers": ["duckdb"]}, "set:", "set:planner=syntactic", tmp_path)
    (failure,) = outcome.having(Verdict.FAIL)
    assert (failure.stage, failure.name) == ("counters", "tpch-sf0.01 q9")
    assert "rows_built" in failure.message
    assert "join order" in (tmp_path / failure.diff).read_text().lower()
    assert outcome.detectable is None
    assert "peers are left out" in outcome.notes[0]
    assert f"[plan diff]({failure.diff})" in (tmp_path / "gate.md").read_text()
    junit = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("4", "1")
    assert failure.diff in junit.find("testsuite[@name='counters']/testcase/failure").text


def test_the_command_writes_a_baseline_and_holds_a_side_to_it(command, tmp_path):
    (tmp_path / "spec.toml").write_text('workload = "tpch"\nsf = 0.01\nqueries = ["q9"]')
    gate = ("gate", "spec.toml", "--base", "counters.json", "--out", "out")
    command(*gate, "--update")
    shown = command(*gate, "--new", "set:planner=syntactic", code=1).stdout
    assert "fail: counters of tpch-sf0.01 q9" in shown
    (page,) = (tmp_path / "out/plan-diffs").iterdir()
    assert page.name in shown
    assert "join order" in page.read_text().lower()

    outcome = run_gate(TPCH, tmp_path / "counters.json", "set:", tmp_path / "out")
    assert [check.verdict for check in outcome.by_stage()["counters"]] == ["inconclusive", "pass"]
    assert not page.exists()
    assert ElementTree.parse(tmp_path / "out/junit.xml").getroot().get("skipped") == "1"


def test_a_baseline_has_the_same_bytes_whatever_the_machine_offers(tmp_path):
    spec = TPCH | {"queries": ["q9", "q18", "q21"]}
    write_baseline(spec, tmp_path / "a.json")
    write_baseline(spec, tmp_path / "b.json", "set:simd=portable,threads=3,memory_limit=1GB")
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    plans = [lzma.decompress((tmp_path / f"{name}.plans.xz").read_bytes()) for name in "ab"]
    assert plans[0] == plans[1]


def test_a_slower_install_fails_on_time(shop, install, tmp_path):
    spec = {"workload": shop, "repeats": 1}
    base, new = install("base"), install("new", "now += 0.0012")
    outcome = run_gate(spec, base, new, tmp_path / "out", Rule(pairs=5))
    failure, mean = outcome.having(Verdict.FAIL)
    assert (failure.stage, failure.name) == ("time", "o'shop takings")
    assert failure.timing.pairs == [pytest.approx((10, 11.2))] * 5
    assert (mean.name, mean.timing.slowdown) == ("geometric mean", pytest.approx(1.12**0.5 - 1))
    assert "dearest" not in (tmp_path / "out" / failure.diff).read_text()
    assert "dearest" in (tmp_path / "out" / mean.diff).read_text()
    assert json.loads((tmp_path / "out/gate.json").read_text())["detectable"] == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("statement", "finding"),
    [("text = text.replace('sum', 'max')", "wrong: "), ("os.abort()", "crash: ")],
)
def test_a_wrong_answer_or_a_crash_fails(shop, install, tmp_path, statement, finding):
    (shop / "queries/takings.sql").rename(shop / f"queries/{HOSTILE}.sql")
    outcome = run_gate({"workload": shop}, "set:", install("new", statement), tmp_path)
    (failure,) = outcome.having(Verdict.FAIL)
    assert (failure.stage, failure.name) == ("answers", f"o'shop {HOSTILE}")
    assert failure.message.startswith(finding)
    assert verdicts(outcome)["counters", "dearest"] is Verdict.PASS
    assert "<b>[x]" not in (tmp_path / failure.diff).read_text()
    assert r"\<b\>\[x\](y)\|\&" in (tmp_path / "gate.md").read_text()
    failed = ElementTree.parse(tmp_path / "junit.xml").find(".//testcase[failure]")
    assert failed.get("name") == "o'shop <b>[x](y)|&"


def test_a_side_with_a_wrong_answer_is_no_yardstick(shop, install, tmp_path):
    spec, broken = {"workload": shop}, install("old", "text = 'select 1'")
    outcome = run_gate(spec, broken, "set:", tmp_path, time=False)
    assert outcome.verdict is Verdict.INCONCLUSIVE
    skipped = ElementTree.parse(tmp_path / "junit.xml").find(".//testcase[skipped]")
    assert skipped.get("name") == "o'shop takings"
    assert outcome.base_build.digest != outcome.new_build.digest
    with pytest.raises(Error, match="takings: wrong"):
        write_baseline(spec, tmp_path / "counters.json", broken)
    assert not (tmp_path / "counters.json").exists()


@pytest.mark.parametrize(
    ("statement", "status"), [("os.abort()", "crash"), ("text = 'select 1'", "wrong")]
)
def test_a_failure_that_comes_only_when_timed_fails(shop, install, tmp_path, statement, status):
    new = install("new", f"if calls == 3: {statement}")
    outcome = run_gate({"workload": shop, "queries": "takings"}, "set:", new, tmp_path)
    (failure,) = outcome.having(Verdict.FAIL)
    assert failure.message.startswith(f"{status} while it was timed")


def test_each_side_loads_its_own_database(shop, install, tmp_path):
    new = install("new", "text = 'select 1'", before="copy ")
    outcome = run_gate({"workload": shop}, "set:", new, tmp_path, time=False)
    assert [check.stage for check in outcome.having(Verdict.FAIL)] == ["answers"] * 2


def test_a_side_that_cannot_load_gives_a_verdict(shop, install, tmp_path):
    spec, broken = {"workload": shop}, install("broken", "os.abort()", before="copy ")
    assert run_gate(spec, "set:", broken, tmp_path).verdict is Verdict.FAIL
    assert run_gate(spec, broken, "set:", tmp_path).verdict is Verdict.INCONCLUSIVE
    assert "cannot load" in (tmp_path / "junit.xml").read_text()


def test_an_answer_without_a_reference_is_inconclusive(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(Judge, "_find_reference", lambda *_: Error("no answer in 600 s"))
    outcome = run_gate({"workload": shop}, "set:", "set:sip=auto", tmp_path)
    assert {check.verdict for check in outcome.checks} == {Verdict.INCONCLUSIVE}
    assert outcome.notes == ["Both sides are the same build with the same settings."]
    recorded = json.loads((tmp_path / "gate.json").read_text())["new_build"]
    assert recorded["commit"] == build_info()["commit"]


def test_a_query_that_only_the_baseline_has_is_inconclusive(shop, tmp_path):
    spec, baseline = {"workload": shop}, tmp_path / "counters.json"
    write_baseline(spec, baseline)
    chosen = run_gate(spec | {"queries": "takings"}, baseline, "set:", tmp_path)
    assert chosen.verdict is Verdict.PASS
    assert chosen.notes == ["The spec leaves out 1 of the baseline's queries."]
    (shop / "queries/dearest.sql").unlink()
    outcome = run_gate(spec, baseline, "set:", tmp_path)
    assert verdicts(outcome)["counters", "dearest"] is Verdict.INCONCLUSIVE


def test_a_side_overrides_an_axis():
    spec = to_spec(TPCH | {"queries": "q6", "axes": {"sip": ["off", "bloom"], "threads": [1]}})
    assert {name: query.settings for name, query in queries_of(spec, {"sip": "auto"}).items()} == {
        f"tpch-sf0.01 q6 sip={value} threads=1": {"sip": "auto", "threads": 1}
        for value in ("off", "bloom")
    }


def test_each_crossing_is_compared_and_a_side_may_have_its_own_layout(shop, tmp_path):
    spec = {"workload": shop, "queries": "takings", "axes": {"executor": ["push", "pull"]}}
    outcome = run_gate(spec, "set:", "set:partition_rows=2", tmp_path, time=False)
    failures = outcome.having(Verdict.FAIL)
    assert [check.name.split()[-1] for check in failures] == ["executor=push", "executor=pull"]
    assert all("partitions_read 2 → 4" in check.message for check in failures)


def test_bad_usage_is_refused_before_anything_is_touched(tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"precious": true}')
    out = tmp_path / "out"
    for message, attempt in {
        "not a counter baseline": lambda: run_gate(TPCH, other, "set:", out),
        "is not a counter baseline": lambda: write_baseline(TPCH, other),
        "is a .json file": lambda: write_baseline(TPCH, "git:HEAD"),
        "new side must be": lambda: run_gate(TPCH, "set:", str(other), out),
        "holds only counters": lambda: run_gate(TPCH, other, "set:", out, counters=False),
    }.items():
        with pytest.raises(UsageError, match=message):
            attempt()
    assert list(tmp_path.iterdir()) == [other]
    assert other.read_text() == '{"precious": true}'
