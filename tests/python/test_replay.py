"""Saved plans, from Python and the command. tests/engine/ has their assumptions, and pins."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import crosswind
from crosswind import Function
from crosswind.hosted.native import CrosswindDriver
from replaying import replay_failures


def test_tpch_plans_survive_on_three_executors(tpch):
    assert list(replay_failures(tpch, in_turn=True)) == []


def test_a_plan_reads_the_frame_that_is_registered_now(connection):
    connection.register("frame", pa.table({"a": [1, 2]}))
    plan = connection.plan("select sum(a), count(*) from frame where a > ?", [1])
    connection.register("frame", pa.table({"a": [1, 5, 7]}))
    assert connection.run(plan).fetchall() == [(12, 2)]
    connection.register("frame", pa.table({"a": [1.5]}))
    with pytest.raises(crosswind.Error, match="is BIGINT, but that is now DOUBLE"):
        connection.run(plan)


def test_a_plan_calls_the_function_that_is_registered_now(connection):
    def times(factor):
        connection.register("f", Function(lambda x: pc.multiply(x, factor), ["bigint"], "bigint"))

    connection.sql("create table t as select * from generate_series(1, 9) s(i)")
    times(2)
    plan = connection.plan("select count(*) from (select i, 2 as x from t) s where i < f(x)")
    evaluated = [connection.plan(query) for query in ("select f(2)", "values (f(2))")]
    assert [connection.run(each).fetchall() for each in evaluated] == [[(4,)], [(4,)]]
    times(3)
    assert connection.run(plan).fetchall() == [(5,)]
    for each in evaluated:
        with pytest.raises(crosswind.Error, match="what plug-in functions give"):
            connection.run(each)


def test_a_measurement_is_not_fooled_by_a_pin():
    driver = CrosswindDriver(None, 0)
    driver.database.connect().sql("pin plan for select 1")
    for settings, is_pinned in [({}, False), ({"pinned_plans": "use"}, True)]:
        profile = driver.session(settings).connection.sql("select 1").profile
        assert ("pinned_plan" in profile) == is_pinned


def test_the_command_saves_a_plan_that_another_process_runs(command, tpch_folder):
    query = "select count(*) as n from nation join region on n_regionkey = r_regionkey"
    command("sql", tpch_folder, "-c", query, "--save-plan", "plan.json")
    ran = command("sql", tpch_folder, "--plan", "plan.json", "--format", "csv")
    assert ran.stdout.split() == ['"n"', "25"]
    assert "cannot be run" in command("sql", "--plan", "plan.json", code=1).stderr
