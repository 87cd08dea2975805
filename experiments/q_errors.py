"""The q-errors of each estimator and of DuckDB, on every connected sub-join of up to five tables.

    python experiments/q_errors.py [WORKLOAD ...] [--sf 1] [--estimators hybrid,metadata]

Each sub-join is given to each engine as `select * from ...`, and the estimate at the top of its
plan is held against DuckDB's count. Counts are kept in the cache folder. It exits with 1 unless
`hybrid` has a lower median and a lower 95th percentile than DuckDB on each workload.
"""

import argparse
import json
import sys
import threading
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
from sub_joins import sub_joins

import crosswind
from crosswind import cache
from crosswind.duckdb_connection import connect_duckdb
from crosswind.engines.duck import DATABASE_FILE, DuckDB
from crosswind.engines.native import Crosswind
from crosswind.workload import Workload, find_workload

MOST_TABLES = 5
SECONDS_TO_COUNT = 10
Rows = dict[str, float]  # By sub-join.


def count(connection: duckdb.DuckDBPyConnection, clauses: str) -> float | None:
    timer = threading.Timer(SECONDS_TO_COUNT, connection.interrupt)
    timer.start()
    try:
        return float(connection.sql(f"select count(*) {clauses}").fetchall()[0][0])
    except (duckdb.InterruptException, duckdb.OutOfMemoryException):
        return None
    finally:
        timer.cancel()


def true_rows(workload: Workload, database: Path, batch: list[str]) -> Rows:
    """Of those that can be counted in time."""

    def build(folder: Path) -> None:
        with connect_duckdb(database, read_only=True) as connection:
            counts = {clauses: count(connection, clauses) for clauses in batch}
        (folder / "counts.json").write_text(json.dumps(counts))

    key = cache.digest(workload.fingerprint, str(SECONDS_TO_COUNT), *batch)
    name = f"counts/{workload.label}-{key}"
    counts = json.loads((cache.entry(name, build) / "counts.json").read_text())
    return {clauses: rows for clauses, rows in counts.items() if rows is not None}


def duckdb_estimate(connection: duckdb.DuckDBPyConnection, clauses: str) -> float:
    [node] = json.loads(
        connection.sql(f"explain (format json) select * {clauses}").fetchall()[0][1]
    )
    while node["name"].strip() == "PROJECTION" or "Estimated Cardinality" not in node["extra_info"]:
        if node["name"].strip() == "EMPTY_RESULT":
            return 0
        [node] = node["children"]
    return float(node["extra_info"]["Estimated Cardinality"])


def crosswind_estimate(connection: crosswind.Connection, clauses: str) -> float:
    return float(json.loads(connection.plan(f"select * {clauses}"))["root"]["estimated_rows"])


def estimates(
    workload: Workload, database: Path, queries: list[str], estimators: list[str]
) -> dict[str, Rows]:
    with connect_duckdb(database, read_only=True) as peer:
        found = {
            "duckdb": dict(zip(queries, map(partial(duckdb_estimate, peer), queries), strict=True))
        }
    for estimator in estimators:
        with crosswind.connect(Crosswind.load_once(workload).folder, estimator=estimator) as own:
            found[estimator] = {clauses: crosswind_estimate(own, clauses) for clauses in queries}
    return found


def q_error(estimate: float, truth: float) -> float:
    """Fewer rows than one count as one."""
    ratio = max(estimate, 1) / max(truth, 1)
    return max(ratio, 1 / ratio)


def median_and_tail(estimated: Rows, truth: Rows) -> list[float]:
    errors = [q_error(estimated[clauses], rows) for clauses, rows in truth.items()]
    return [float(error) for error in np.percentile(errors, [50, 95])]


def compare(workload: Workload, estimators: list[str]) -> bool:
    """Prints a table. Whether `hybrid`, if it is among them, beats DuckDB on the joins."""
    database = DuckDB.load_once(workload).folder / DATABASE_FILE
    joins = sub_joins(workload, MOST_TABLES)
    groups = {
        str(size): true_rows(workload, database, [each for each in joins if joins[each] == size])
        for size in sorted(set(joins.values()))
    }
    truth = {clauses: rows for group in groups.values() for clauses, rows in group.items()}
    joined = groups["any"] = {clauses: rows for clauses, rows in truth.items() if joins[clauses]}
    found = estimates(workload, database, list(truth), estimators)
    print(f"\n{workload.label}: median / 95th percentile")
    print(f"{len(joins) - len(truth)} sub-joins are left out, not counted in time.\n")
    print("| Joins | Queries |", " | ".join(found), "|")
    print("|---" * (len(found) + 2) + "|")
    for label, group in groups.items():
        cells = [
            "{:,.2f} / {:,.2f}".format(*median_and_tail(each, group)) for each in found.values()
        ]
        print(f"| {label} | {len(group)} |", " | ".join(cells), "|", flush=True)
    return "hybrid" not in found or all(
        np.less(median_and_tail(found["hybrid"], joined), median_and_tail(found["duckdb"], joined))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=["tpch", "tpch-skew", "tpcds"])
    parser.add_argument("--sf", type=float, default=1)
    parser.add_argument("--estimators", default="hybrid,metadata,sample,true")
    options = parser.parse_args()
    wins = [
        compare(find_workload(name, options.sf), options.estimators.split(","))
        for name in options.workloads
    ]
    return 0 if all(wins) else 1


if __name__ == "__main__":
    sys.exit(main())
