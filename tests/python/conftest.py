import signal
import subprocess
import sysconfig
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import crosswind
from crosswind.engines.native import Crosswind
from crosswind.sweep.results import read_trials
from crosswind.sweep.runner import run_sweep
from crosswind.sweep.spec import make_spec
from crosswind.workload import find_workload


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keeps the tests out of the user's cache and shell history."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROSSWIND_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def tpch():
    return find_workload("tpch", 0.01)


@pytest.fixture(scope="session")
def tpch_folder(tpch):
    return Crosswind.load_once(tpch).folder


@pytest.fixture
def check_sweep(tmp_path):
    """Runs each query once per configuration, and checks that every answer is right."""

    def check(expected_trials, workload="tpch", sf=0.01, **fields):
        run_sweep(make_spec(workload=workload, sf=sf, repeats=1, warmups=0, **fields), tmp_path)
        trials = read_trials(tmp_path)
        failures = [
            "{query} seed {query_seed} {configuration}: {message}".format_map(trial)
            for trial in trials
            if trial["status"] != "ok"
        ]
        assert failures == []
        assert len(trials) == expected_trials

    return check


@pytest.fixture
def connection():
    with crosswind.connect() as opened:
        yield opened


@pytest.fixture(scope="session")
def endless_query():
    """Minutes of work on TPC-H at SF0.01, in little memory."""
    return """select count(*) from lineitem a, lineitem b, orders c
              where a.l_extendedprice + b.l_extendedprice > c.o_totalprice"""


@pytest.fixture(scope="session")
def program():
    return Path(sysconfig.get_path("scripts")) / "crosswind"


@pytest.fixture
def command(program, tmp_path):
    """Runs the installed command in the test's own folder, and checks its exit code."""

    def run(*arguments, code=0, stdin=""):
        finished = subprocess.run(
            [program, *map(str, arguments)],
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert finished.returncode == code, finished.stdout + finished.stderr
        assert "Traceback" not in finished.stderr
        return finished

    return run


@pytest.fixture
def shop(tmp_path):
    """A user's workload folder, with one CSV and one Parquet file."""
    folder = tmp_path / "o'shop"
    (folder / "data").mkdir(parents=True)
    (folder / "queries").mkdir()
    (folder / "schema.sql").write_text(
        """create table item (id integer primary key, name varchar);
           create table sale (item integer references item (id), price decimal(9, 2));"""
    )
    (folder / "data/item.csv").write_text('id,name\n1,"nut, large"\n2,bolt\n3,\n')
    sales = {
        "item": pa.array([1, 2, 2, 3], pa.int32()),
        "price": pa.array(map(Decimal, "1323"), pa.decimal128(9, 2)),
    }
    pq.write_table(pa.table(sales), folder / "data/sale.parquet")
    (folder / "queries/takings.sql").write_text(
        "select name, sum(price), avg(price) from item join sale on id = item group by name; -- é"
    )
    (folder / "queries/dearest.sql").write_text("select item from sale order by price desc limit 1")
    return folder


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A background job starts with Ctrl-C ignored, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
