"""`workers = N` with no scheduler: Crosswind's own cluster, in processes of its own."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import _crosswind
import crosswind
from crosswind.check.coverage import DISTRIBUTION, ON_WORKERS, features_of
from crosswind.cluster import link
from faults import CheckedQueries, local_workers, semaphores_of
from test_sweep_faults import assert_nothing_is_left

# It has no main guard, and says so if it is run twice.
SCRIPT = """
import sys
import crosswind

print("started", flush=True)
connection = crosswind.connect()
connection.sql("create table t as select * from generate_series(1, 100) as g(n)")
print([name for name in ("dask", "crosswind.cluster.link") if name in sys.modules], flush=True)
connection.sql("set workers = 1")
result = connection.sql("select sum(n) from t")
print(*result.texts(0), len(result.profile["plan"]["cluster"]), "dask" in sys.modules, flush=True)
input()
"""


@pytest.fixture(scope="module")
def queries(tpch, tpch_folder):
    with crosswind.connect(tpch_folder, workers=2, threads=1, timeout="2min") as connection:
        queries = CheckedQueries(tpch, connection)
        assert len(queries.run("q3")["plan"]["cluster"]) == 2
        assert len(local_workers()) == 2
        connection.sql("set workers = 3")
        plan = queries.run("q3")["plan"]
        assert (len(plan["cluster"]), plan["retries"]) == (3, [])
        yield queries
    assert local_workers() == []


def cluster_processes():
    liaison = local_workers()[0].parent()
    return [liaison, *liaison.children(recursive=True)]


def test_connections_share_the_cluster(queries, tpch, tpch_folder):
    workers = local_workers()
    with crosswind.connect(tpch_folder, workers=2) as other:
        plan = CheckedQueries(tpch, other).run("q9")["plan"]
    assert [worker["name"] for worker in plan["cluster"]] == ["local-0", "local-1"]
    assert local_workers() == workers


def test_a_check_sees_what_workers_did(queries):
    features = features_of(queries.run("q3"), queries.connection.setting, replayed=False)
    seen = {name for heading, name in features if heading == DISTRIBUTION}
    assert {"Exchange merge", "grouping in two phases"} <= seen <= set(ON_WORKERS)


def test_it_binds_and_connects_to_loopback_only(queries):
    queries.run("q9")
    sockets = [each for process in cluster_processes() for each in process.net_connections()]
    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) >= 7
    hosts = {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}
    assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}


def test_the_token_is_kept_secret(queries):
    news = link._links[""]._mailbox.news
    places = [str(queries.run("q3")), repr(news)]
    places += [str((each.cmdline(), each.environ())) for each in cluster_processes()]
    scratch = Path(local_workers()[0].environ()["TMPDIR"])
    places += [str(file.read_bytes()) for file in scratch.rglob("*") if file.is_file()]
    assert len(news.token) > 40
    assert [place for place in places if news.token in place] == []


def test_a_wrong_token_is_refused(queries, tpch_folder):
    [worker, *_] = link._links[""]._mailbox.news.endpoints
    members = [_crosswind.Member(worker.name, worker.address)]
    with crosswind.connect(tpch_folder, workers=1) as stranger:
        stranger._native.use_workers(_crosswind.Cluster(members, _crosswind.Credentials("guess")))
        with pytest.raises(crosswind.Error, match="refused the cluster's token"):
            stranger.sql(queries.texts["q6"])


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_a_lost_worker_costs_a_retry(queries, fault):
    victim = local_workers()[0]
    # Stopped, it holds the query up until the fault comes.
    victim.suspend()
    signals = [fault] if fault == signal.SIGSTOP else [fault, signal.SIGCONT]
    threading.Timer(0.2, lambda: [os.kill(victim.pid, each) for each in signals]).start()
    assert queries.run("q9")["plan"]["retries"]
    assert not victim.is_running()
    assert len(local_workers()) == 3


def test_a_script_needs_no_main_guard_and_leaves_nothing_when_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as script:
        lines = [script.stdout.readline() for _ in range(3)]
        assert lines == ["started\n", "[]\n", "5050 1 False\n"]
        [worker] = local_workers(script.pid)
        semaphores = semaphores_of(worker)
        assert list(Path("/dev/shm").glob(semaphores))
        folder = Path(worker.environ()["TMPDIR"])
        worker.suspend()
        script.kill()
    # The temporary database of a killed process is no part of the cluster.
    for other in set(scratch.iterdir()) - {folder}:
        shutil.rmtree(other)
    assert_nothing_is_left(scratch)
    assert list(Path("/dev/shm").glob(semaphores)) == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_is_refused_and_does_no_harm(queries):
    def try_workers():
        with pytest.raises(crosswind.Error, match="start it by 'spawn'"):
            queries.run("q6")

    fork = multiprocessing.get_context("fork").Process(target=try_workers, daemon=True)
    fork.start()
    fork.join(30)
    assert fork.exitcode == 0
    assert queries.run("q6")["plan"]["retries"] == []


def test_a_lost_cluster_is_started_anew(queries):
    workers = local_workers()
    workers[0].parent().kill()
    psutil.wait_procs(workers, timeout=0.5)
    queries.connection.sql("set workers = 1")
    queries.run("q3")
    assert set(local_workers()).isdisjoint(workers) and local_workers()


def test_too_many_workers_are_refused(tpch, tpch_folder):
    with pytest.raises(crosswind.Error, match="a local cluster has at most"):
        crosswind.connect(tpch_folder, workers=4096).sql(tpch.queries(0)["q6"])


def test_without_dask_the_error_names_the_extra(tpch, tpch_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(crosswind.Error, match=r"pip install 'crosswind\[cluster\]'"):
        crosswind.connect(tpch_folder, scheduler="127.0.0.1:0").sql(tpch.queries(0)["q6"])
