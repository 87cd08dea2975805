"""Plug-ins from files: the examples, what is refused, and sweeps."""

import json
import re
import shutil
from pathlib import Path

import pytest

import crosswind
from crosswind import PluginError
from crosswind.errors import UsageError
from crosswind.gate.runner import queries_of
from crosswind.native import cmake_prefix
from crosswind.sides import parse_side
from crosswind.sweep import run_sweep
from crosswind.sweep.spec import to_spec

EXAMPLES = Path(__file__).parents[2] / "examples/plugins"
# For each: the settings under which it works, and those that it must make a difference to.
PLANNING = {
    "most_selective.cpp": ({"planner": "most_selective"}, {}),
    "quickpick.py": ({"planner": "quickpick"}, {"planner": "syntactic"}),
    "magic_numbers.cpp": ({"estimator": "magic_numbers"}, {}),
    "textbook.py": ({"estimator": "textbook"}, {}),
    "rows_touched.cpp": ({"cost_model": "rows_touched"}, {}),
    "least_memory.py": ({"cost_model": "least_memory"}, {}),
    "lists_to_ranges.cpp": ({}, {"disabled_rewrites": "lists_to_ranges"}),
    "pair_cut.cpp": (
        {"planner": "topdown", "disabled_rules": "bushy_cut"},
        {"planner": "topdown", "disabled_rules": "bushy_cut,pair_cut"},
    ),
    "best_filter.cpp": ({"sip": "best_filter"}, {"sip": "off"}),
    "tenfold.cpp": ({"pushdown": "tenfold"}, {"pushdown": "always"}),
}
LISTED = "select count(*) from part where p_size in (5, 3, 4) and p_partkey in (1, 3, 9, 27, 81)"


def file_of(example):
    file = EXAMPLES / example
    return file if file.suffix == ".py" else cmake_prefix() / f"examples/plugins/lib{file.stem}.so"


@pytest.fixture(scope="module")
def database(tpch_folder):
    return crosswind.Database(tpch_folder)


@pytest.fixture(scope="module")
def answers(tpch, database):
    queries = [tpch.queries(0)[name] for name in ("q5", "q7", "q10", "q13", "q21")]
    return {query: database.connect().sql(query).fetchall() for query in [*queries, LISTED]}


@pytest.mark.parametrize("example", PLANNING)
def test_an_example_changes_plans_and_no_answer(example, database, answers):
    ours, other = (database.connect(plugins=file_of(example), **each) for each in PLANNING[example])
    assert {query: ours.sql(query).fetchall() for query in answers} == answers
    assert any(ours.plan(query) != other.plan(query) for query in answers)


def test_workers_need_none_of_them(database, answers):
    settings = {name: value for ours, _ in PLANNING.values() for name, value in ours.items()}
    settings |= {"disabled_rewrites": "lists_to_ranges,fetch_late", "workers": 2}
    with database.connect(plugins=list(map(file_of, PLANNING)), **settings) as con:
        for query, rows in answers.items():
            result = con.sql(query)
            assert result.fetchall() == rows
            assert len(result.profile["plan"]["cluster"]) == 2


def edited_library(file, pattern, replacement):
    library, count = re.subn(pattern, replacement, file_of("best_filter.cpp").read_bytes())
    assert count > 0
    file.unlink(missing_ok=True)  # As a linker does.
    file.write_bytes(library)


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (rb"headers \w{4}", b"headers xxxx", r"version mismatch: it was built for .*headers xxxx"),
        (rb"built for: ", b"built by:  ", "it has no entry point"),
        (rb"15filterable_keys", b"15filterable_kiss", r"it uses crosswind::filterable_kiss.*link"),
        (rb"\A.ELF", b"text", "it is not a shared library"),
        (rb"(?s)\A(.{5000}).*", rb"\1", "the file has been cut short"),
    ],
)
def test_a_bad_library_is_refused(connection, tmp_path, pattern, replacement, message):
    edited_library(tmp_path / "libbad.so", pattern, replacement)
    with pytest.raises(PluginError, match=f"cannot load plug-in .*libbad.so: {message}"):
        connection.sql(f"load '{tmp_path}/libbad.so'")


def test_a_rebuilt_library_is_loaded_anew(connection, tmp_path):
    for word in (b"most", b"MOST"):
        edited_library(tmp_path / "libmine.so", rb"most(?= selective filter)", word)
        connection.load(tmp_path / "libmine.so")
        listed = "select description from system.strategies where name = 'best_filter'"
        assert word.decode() in connection.sql(listed).fetchall()[0][0]


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("    raise KeyError('late')", r"KeyError: 'late' \(.*mine.py, line \d+\)"),
        ("    con.register('hybrid', Textbook())", 'a plug-in cannot be called "hybrid"'),
        ("del register", "it has no entry point"),
        ("def", "SyntaxError"),
    ],
)
def test_a_bad_python_file_adds_nothing(connection, tmp_path, ending, message):
    (tmp_path / "mine.py").write_text(file_of("textbook.py").read_text() + ending)
    with pytest.raises(PluginError, match=f"cannot load plug-in .*mine.py: {message}"):
        connection.load(tmp_path / "mine.py")
    with pytest.raises(crosswind.Error, match="no value"):
        connection.sql("set estimator = 'textbook'")


@pytest.mark.parametrize("name", ["libnone.so", "none.py"])
def test_a_missing_file_is_named(connection, name):
    with pytest.raises(PluginError, match=f"(?i)/{name}: .*no such file"):
        connection.load(name)


def test_a_sweep_checks_and_records_its_plugins_and_notices_a_change(tmp_path):
    mine, spec = Path(shutil.copy(file_of("textbook.py"), tmp_path)), tmp_path / "spec.toml"
    functions = [str(file_of(name)) for name in ("similarity.py", "edit_distance.cpp")]
    text = f"""
        workload = "tpch"
        sf = 0.01
        repeats = 1
        plugins = {["textbook.py", *functions]}
        sql.q = '''select edit_distance(n_name, nullif(r_name, 'ASIA')) from nation, region
                   where n_regionkey = r_regionkey and similarity(n_name, r_name) > 0.3'''
    """
    spec.write_text(text + 'axes.estimator = ["hybrid", "textbok"]')
    with pytest.raises(UsageError, match='did you mean "textbook"'):
        run_sweep(spec, tmp_path / "out")
    spec.write_text(text + 'axes.estimator = ["hybrid", "textbook"]')
    assert [trial.status for trial in run_sweep(spec, tmp_path / "out").trials] == ["ok", "ok"]
    recorded = json.loads((tmp_path / "out/provenance.json").read_text())["identity"]["plugins"]
    assert list(recorded) == [str(mine), *functions]
    mine.write_text(mine.read_text().replace("1 / 3", "1 / 4"))
    with pytest.raises(UsageError, match="differ from this sweep in: plugins"):
        run_sweep(spec, tmp_path / "out")


def test_a_side_of_a_gate_may_name_a_plugin_of_the_spec():
    file = str(file_of("best_filter.cpp"))
    spec = to_spec({"workload": "tpch", "sf": 0.01, "queries": "q5", "plugins": file})
    [query] = queries_of(spec, parse_side("set:sip=best_filter", spec.plugins).settings).values()
    assert query.settings == {"sip": "best_filter", "plugins": file}
    with pytest.raises(UsageError, match="no value"):
        parse_side("set:sip=best_filter")
