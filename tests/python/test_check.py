"""`crosswind check` passes the engine, and catches and shrinks each kind of planted fault."""

import os
import signal
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

import _crosswind
import crosswind
from crosswind.check.configurations import draw_configuration, drawn_settings, rule_for
from crosswind.check.database import Field, Table
from crosswind.check.engines import Crosswind, DuckDB, Ending, Outcome
from crosswind.check.generate.scope import Query
from crosswind.check.generate.values import INTEGER
from crosswind.check.isolation import Isolated
from crosswind.check.judge import Case, Engines, Trial, Verdict
from crosswind.check.obedience import HintedPlan
from crosswind.check.run import Options, Tally, cases_of_round, check_round, script_of
from crosswind.check.tree import Hazard, Node

TABLES = (Table("t", (Field("a", INTEGER),), (("0",), ("2",), ("1",))),)
ALL_DRAWN = drawn_settings({"workers": "3"})


class LosesRows(Crosswind):
    """Under `pull`, a left join loses the first row of the result."""

    def run(self, query, configuration):
        outcome = super().run(query, configuration)
        if "left join" in query and configuration.get("executor") == "pull" and outcome.rows:
            return replace(outcome, rows=outcome.rows.slice(1))
        return outcome


class Misbehaves(Crosswind):
    """Does what the configuration's `fault` says."""

    def run(self, query, configuration):
        match configuration.get("fault"):
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                time.sleep(600)
            case "internal":
                return Outcome(Ending.INTERNAL_ERROR, message="internal error: planted")
            case "refuse":
                return Outcome(Ending.ERROR, message="this is not supported")
            case "divide":
                return Outcome(Ending.ERROR, message="division by zero")
            case "unguarded":
                return super().run("select a from t", {})
            case "reverse":
                return super().run(f"{query} desc", {})
        return super().run(query, {})


@pytest.fixture(scope="module")
def duckdb():
    with closing(Isolated(DuckDB, "duckdb")) as engine:
        yield engine


@pytest.fixture(scope="module")
def verdict(duckdb):
    with closing(Isolated(Misbehaves, "crosswind")) as faulty:

        def judge(node, fault=None, **query):
            case = Case(TABLES, Query(node, {}, 3, **query), [{"fault": fault}])
            return Trial(Engines(faulty, duckdb), case).finding.verdict

        yield judge


def test_a_seeded_slice_is_right(command):
    report = command("check", "--queries", 1000, "--seed", 7).stdout
    total, with_rows = report.splitlines()[-1].split()[:3:2]
    assert total == "1,000"
    assert int(with_rows) >= 450
    assert report.endswith(" 0 failed.\n")
    never_fired = report.splitlines()[-2]
    assert not any(words in never_fired for words in ["hint Leading", "any_", "replayed"])


def test_jobs_change_nothing_and_settings_can_be_pinned(command):
    arguments = ["check", "--queries", 260, "--set", "executor=pull", "--set", "threads=1"]
    one, two = (command(*arguments, "--jobs", count).stdout for count in (1, 2))
    assert one == two
    assert "      0  push\n" in one
    assert "push; jit" in one.splitlines()[-2]


@pytest.mark.parametrize("arguments", [["--set", "executor=steam"], ["--queries", 0]])
def test_bad_usage_is_refused(command, arguments):
    command("check", *arguments, code=2)


def test_a_planted_wrong_answer_is_caught_and_shrunk(duckdb):
    options = Options(40, pinned={"executor": "pull"})
    with closing(Isolated(LosesRows, "crosswind")) as faulty:
        failure = check_round(Engines(faulty, duckdb), options, 0).failures[0]
    assert failure.finding.verdict is Verdict.WRONG
    assert "left join" in failure.script
    assert failure.script.count("\nset ") == 1 and "set executor = 'pull'" in failure.script
    assert len(failure.script) < 700
    assert len(script_of(dict(cases_of_round(options, 0))[failure.number])) > 10_000
    with crosswind.connect() as connection:
        assert connection.sql(failure.script).row_count > 0


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("crash", Verdict.CRASH),
        ("internal", Verdict.INTERNAL_ERROR),
        ("refuse", Verdict.UNJUSTIFIED_ERROR),
        ("divide", Verdict.UNJUSTIFIED_ERROR),
        ("reverse", Verdict.WRONG),
        (None, Verdict.SAME),
    ],
)
def test_each_fault_has_its_verdict(verdict, fault, expected):
    node = Node("select a from t order by a", orders_result=True)
    assert verdict(node, fault, order=("a",)) is expected


@pytest.mark.parametrize(
    "hint",
    [
        "Leading((t1 t3) t2)",
        "Build(t1)",
        "MergeJoin(t1 t2)",
        "Filters(t1 t2 bloom)",
        "Rows(t3 1000)",
        "StreamingAggregate(t1)",
    ],
)
def test_a_hint_that_the_plan_does_not_show_is_caught(connection, hint):
    connection.sql("create table t (a) as values (1), (2); set sip = off")
    profile = connection.sql(
        """select /*+ Leading(t1 t2 t3) Build(t2) HashJoin(t1 t2) HashAggregate() */ distinct t1.a
           from t t1, t t2, t t3 where t1.a = t2.a and t2.a = t3.a"""
    ).profile
    assert list(HintedPlan(profile).disobeyed()) == []
    profile["optimizer"]["hints"].append(hint)
    assert list(HintedPlan(profile).disobeyed()) == [hint]


def test_a_refused_hint_is_counted_and_the_query_still_judged(duckdb):
    case = Case(TABLES, Query(Node("select a from t"), {}, 3), [{"hints": "Build(t)"}])
    with closing(Isolated(Crosswind, "crosswind")) as engine:
        trial = Trial(Engines(engine, duckdb), case)
    assert trial.finding.verdict is Verdict.SAME
    assert Tally(features=Counter(dict.fromkeys(trial.features, 100))).refuses_too_often


def test_a_users_plugin_joins_the_draw():
    file = Path(__file__).parents[2] / "examples/plugins/quickpick.py"
    cases = cases_of_round(Options(40, pinned={"plugins": str(file)}), 0)
    assert "quickpick" in {each.get("planner") for _, case in cases for each in case.configurations}


def test_a_hang_is_an_outcome():
    with closing(Isolated(Misbehaves, "crosswind", patience=3)) as faulty:
        assert faulty.run((), "select 1", {"fault": "hang"}).ending is Ending.HANG
        assert faulty.run((), "select 1", {}).rows.num_rows == 1


def test_an_error_is_legal_only_where_the_order_of_evaluation_decides(verdict):
    quotient = Node("1 / a", hazard=Hazard.DIVISION)
    every_row = Node("select {0} from t", (quotient,))
    assert verdict(every_row, items=(quotient,)) is Verdict.BOTH_FAIL
    assert verdict(every_row, "unguarded", items=(quotient,)) is Verdict.MISSED_ERROR
    assert verdict(every_row, "unguarded") is Verdict.ONLY_DUCKDB_FAILS
    spared = Node("select {0} from t where a > 0", (quotient,))
    assert verdict(spared, "divide", items=(quotient,)) is Verdict.UNJUSTIFIED_ERROR
    assert verdict(spared, "divide") is Verdict.ONLY_WE_FAIL


@pytest.mark.parametrize("setting", ALL_DRAWN, ids=lambda setting: setting.name)
def test_every_setting_is_drawn(setting):
    random = Random(0)
    drawn = {
        draw_configuration(random, [setting]).get(setting.name, setting.default) for _ in range(300)
    }
    assert len({setting.parse(value) for value in drawn}) > 1 or len(setting.choices) == 1
    assert set(setting.choices) <= {name for value in drawn for name in value.split(",")}


def test_distributed_settings_are_drawn_only_on_workers():
    def names(**pinned):
        cases = cases_of_round(Options(20, pinned=pinned), 0)
        return {name for _, case in cases for drawn in case.configurations for name in drawn}

    assert not names() & {"workers", "scheduler", "redistribution", "compression"}
    assert names(workers="3") >= {"redistribution", "compression"}


def test_a_new_number_needs_a_rule():
    setting = SimpleNamespace(name="novelty", kind=_crosswind.SettingKind.INTEGER)
    with pytest.raises(crosswind.InternalError, match="novelty"):
        rule_for(setting)
