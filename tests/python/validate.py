"""`make validate`: checks TPC-H at SF1 under every planner, executor, thread count and kernel set.

It runs our templates with four seeds, and then the wording that DuckDB 1.1.3 has built in.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import _crosswind
from crosswind import cache
from crosswind.cli import show_results
from crosswind.sweep.results import clear_results
from crosswind.sweep.runner import run_sweep
from crosswind.sweep.spec import make_spec
from crosswind.workload import find_workload

EVERY_STRATEGY = {"planner": ["bottomup", "topdown"], "executor": ["push", "pull", "jit"]}

WRITE_QUERIES = """
import duckdb, pathlib, sys
for number, text in duckdb.sql("from tpch_queries()").fetchall():
    pathlib.Path(sys.argv[1], f"q{number}.sql").write_text(text)
"""


def kernel_sets():
    return next(setting.choices for setting in _crosswind.all_settings() if setting.name == "simd")


def build_reworded_workload(folder):
    """That release is the last to hold the text. Only the text is kept."""
    tpch, package = find_workload("tpch", 1), folder / "package"
    for name in ("data", "queries"):
        (folder / name).mkdir()
    (folder / "schema.sql").write_text(tpch.schema)
    for file in tpch.files.values():
        (folder / "data" / file.name).hardlink_to(file.resolve())
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", package, "duckdb==1.1.3"]
    subprocess.run([sys.executable, *install], check=True)
    subprocess.run(
        [sys.executable, "-c", WRITE_QUERIES, folder / "queries"], cwd=package, check=True
    )
    shutil.rmtree(package)


def main(folder):
    key = find_workload("tpch", 1).fingerprint
    reworded = cache.entry(f"workloads/{key}/tpch-reworded", build_reworded_workload)
    spec = make_spec(
        workload=["tpch", str(reworded)],
        seeds=[0, 1, 2, 3],
        repeats=1,
        warmups=0,
        axes=EVERY_STRATEGY | {"threads": [1, 2, 8], "simd": kernel_sets()},
    )
    clear_results(folder)
    run_sweep(spec, folder)
    return 0 if show_results(folder) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
