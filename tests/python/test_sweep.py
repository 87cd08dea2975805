"""Sweeps and their reports."""

import dataclasses

import pyarrow as pa
import pytest

from crosswind import cache
from crosswind.demo import run_demo
from crosswind.engines.native import Crosswind
from crosswind.errors import UsageError
from crosswind.report import wording
from crosswind.report.comparison import compare, read_comparisons
from crosswind.report.page import write_report
from crosswind.sweep import provenance
from crosswind.sweep.results import read_provenance, read_trials
from crosswind.sweep.runner import run_sweep
from crosswind.sweep.spec import make_spec, read_spec

SPEC = """
workload = "o'shop"
peers = ["duckdb"]
repeats = 2
[settings]
threads = 2
[axes]
planner = ["bottomup", "topdown"]
"""


def test_a_users_workload_through_the_command(command, shop, tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC)
    assert "4 of 4 answers are right" in command("sweep", "spec.toml", "--out", "out").stdout
    command("report", "out")
    out = tmp_path / "out"
    trials = read_trials(out)
    assert len(trials) == 12
    assert {(trial["engine"], trial["planner"], trial["status"]) for trial in trials} == {
        ("crosswind", "bottomup", "ok"),
        ("crosswind", "topdown", "ok"),
        ("duckdb", None, "ok"),
    }
    assert [trial["repeat"] for trial in trials[:6]] == [0, 0, 0, 1, 1, 1]
    assert len(list(out.glob("plans/*/*/*.json"))) == 4
    assert len(list(out.glob("profiles/*/*/*.json"))) == 8
    assert read_provenance(out)["loads"]["o'shop"].keys() == {"crosswind", "duckdb"}
    assert "4 of 4 answers are right" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("repeat = 3", "did you mean 'repeats'"),
        ("repeats = 0", "repeats: .* greater than 0"),
        ("sf = 'big'", "sf.0: .* number"),
        ("seeds = [1, 1]", "listed twice"),
        ("queries = ['q23']", "unknown query 'q23'"),
        ("peers = ['hyperr']", "did you mean 'hyper'"),
        ("[axes]\nplaner = ['topdown']", "did you mean 'planner'"),
        ("[axes]\nplanner = ['bottomup', 'topdwn']", "did you mean .topdown"),
        ("[axes]\nthreads = []", "at least 1"),
        ("[axes]\nthreads = [1, '1']", "listed twice"),
        ("[settings]\nthreads = 0", "threads must be"),
        ("[settings]\nthreads = 1\n[axes]\nthreads = [2]", "both"),
        ("[axes", "line 2"),
    ],
)
def test_a_bad_spec_is_refused_before_anything_runs(tmp_path, text, cause):
    (tmp_path / "spec.toml").write_text(f"workload = 'tpch'\n{text}\n")
    with pytest.raises(UsageError, match=cause):
        run_sweep(read_spec(tmp_path / "spec.toml"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_killed_sweep_resumes(shop, tmp_path):
    spec, out = make_spec(workload=str(shop), axes={"threads": [1, 2]}), tmp_path / "out"
    run_sweep(spec, out)
    unbroken = read_trials(out)
    lines = (out / "journal.jsonl").read_text().splitlines(keepends=True)
    (out / "journal.jsonl").write_text("".join(lines[:3]) + lines[3][:40])
    (out / "trials.parquet").unlink()

    run_sweep(spec, out)
    resumed = read_trials(out)
    assert resumed[:3] == unbroken[:3]
    for column in ("query", "threads", "repeat", "status"):
        assert [trial[column] for trial in resumed] == [trial[column] for trial in unbroken]
    run_sweep(spec, out)
    assert read_trials(out) == resumed


@pytest.mark.parametrize("changed", ["spec", "build", "data", "queries"])
def test_a_change_is_never_mixed_into_old_results(shop, tmp_path, monkeypatch, changed):
    spec, out = make_spec(workload=str(shop), repeats=1), tmp_path / "out"
    run_sweep(spec, out)
    before = read_trials(out)
    if changed == "spec":
        spec = make_spec(workload=str(shop), repeats=2)
    elif changed == "build":
        monkeypatch.setattr(provenance, "build_digest", lambda: "another")
    elif changed == "data":
        (shop / "data/item.csv").write_text("id,name\n1,a\n2,b\n3,c\n")
    else:
        (shop / "queries/dearest.sql").write_text("select 1")
    with pytest.raises(UsageError, match=f"in: {changed}\\."):
        run_sweep(spec, out)
    assert read_trials(out) == before


def test_the_demo_keeps_off_other_results(shop, tmp_path):
    run_sweep(make_spec(workload=str(shop), repeats=1), tmp_path / "out")
    with pytest.raises(UsageError, match="another folder"):
        run_demo(0.01, tmp_path / "out")
    assert len(read_trials(tmp_path / "out")) == 2


def test_a_wrong_answer_is_a_result_and_has_no_time(shop, tmp_path, monkeypatch):
    honest = Crosswind.session

    def lying(engine, settings):
        session = honest(engine, settings)
        return dataclasses.replace(
            session,
            run=lambda text: dataclasses.replace(session.run(text), answer=pa.table({"item": [1]})),
        )

    monkeypatch.setattr(Crosswind, "session", lying)
    run_sweep(make_spec(workload=str(shop), peers=["duckdb"], repeats=1), tmp_path / "out")
    [comparison] = read_comparisons(tmp_path / "out")
    assert [trial["status"] for _, trial in comparison.failures] == ["wrong", "wrong"]
    assert comparison.common == []
    assert "0 of 2 answers are right" in write_report(tmp_path / "out").read_text()


def test_timeouts_and_errors_are_results(command, tmp_path):
    (tmp_path / "spec.toml").write_text(
        """workload = "tpch"\nsf = 0.01\nqueries = ["q9"]\nrepeats = 1
           [axes]\ntimeout = ["none", 1e-6]\nmemory_limit = ["1GB", 1]"""
    )
    assert (
        "1 of 4 answers are right" in command("sweep", "spec.toml", "--out", "out", code=1).stdout
    )
    statuses = {
        (t["timeout"], t["memory_limit"]): t["status"] for t in read_trials(tmp_path / "out")
    }
    assert statuses["none", "1"] == "error"
    assert statuses["1e-06", "1GB"] == "timeout"


def test_both_peers_on_each_thread_count(shop, tmp_path):
    pytest.importorskip("tableauhyperapi")
    spec = make_spec(
        workload=["tpch", str(shop)],
        sf=0.01,
        peers=["duckdb", "hyper"],
        repeats=1,
        warmups=0,
        axes={"threads": [1, 2]},
    )
    run_sweep(spec, tmp_path / "out")
    comparisons = read_comparisons(tmp_path / "out")
    assert [comparison.failures for comparison in comparisons] == [[]] * 4
    for comparison in comparisons:
        threads = comparison.title.split(", ")[1]
        labels = [standing.label for standing in comparison.standings]
        assert labels == [threads, f"duckdb {threads}", f"hyper {threads}"]


def test_names_stay_text_in_the_report(shop, tmp_path):
    (shop / "queries/<script>$\\bad{$.sql").write_text("select 1")
    run_sweep(make_spec(workload=str(shop), peers=["duckdb"], repeats=1), tmp_path / "out")
    page = write_report(tmp_path / "out").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;$\\bad{$" in page


def test_statistics():
    times = {  # total ms of each repeat of two queries; jit spends 10 of them compiling
        "jit": ([11, 12, 99], [18, 18, 18]),
        "hyper": ([1, 1, 1], [400, 400, 400]),
        "duckdb": ([4, 4, 4], [64, 64, 64]),
    }
    trials = [
        {"query": query, "query_seed": 0, "configuration": label, "status": "ok"}
        | {"total_ms": ms, "compile_ms": 10}
        for label, queries in times.items()
        for query, repeats in zip("ab", queries, strict=True)
        for ms in repeats
    ]
    contenders = [
        {"label": "jit", "engine": "crosswind", "axes": {}, "settings": {"executor": "jit"}},
        *({"label": peer, "engine": peer, "axes": {}, "settings": {}} for peer in list(times)[1:]),
    ]
    comparison = compare("title", trials, contenders, {})
    [jit] = comparison.ours
    assert comparison.baseline.label == "duckdb"
    assert comparison.speedups(jit) == {"a": 2, "b": 8}
    assert wording.findings(comparison) == [
        "Crosswind is 4.00× as fast as duckdb in the geometric mean and 6.80× in total, "
        "leaving out compilation."
    ]


def test_a_cache_entry_appears_whole_or_not_at_all():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("test/entry", interrupted)
    folder = cache.entry("test/entry", lambda into: (into / "whole").touch())
    assert cache.entry("test/entry", interrupted) == folder
    assert [file.name for file in folder.iterdir()] == ["whole"]
