"""Checks that bundles reproduce plans. As a script, it does so for the 121 TPC queries."""

import argparse
import json
import sys

import crosswind
from crosswind.diff import plan_fingerprint
from crosswind.engines.native import Crosswind
from crosswind.workload import find_workload

FORMS = {"statistics": {}, "samples": {"samples": True}, "anonymous": {"anonymous": True}}


def shown(connection, query):
    """The plan's choices and estimates, and the fallbacks in making it."""
    profile = connection.sql(f"explain {query}").profile
    plan = profile["plan"]
    return plan_fingerprint(json.dumps(plan)), plan, profile["optimizer"]["fallbacks"]


def reopened(connection, queries, form, schema):
    text = connection.bundle(queries, **FORMS[form])
    return crosswind.open_bundle(text, schema=schema if form == "anonymous" else None), len(text)


def reproduces(workload, folder, forms=FORMS, **settings):
    queries = workload.queries(0)
    differing = []
    with crosswind.connect(folder, **settings) as connection:
        originals = {name: shown(connection, query) for name, query in queries.items()}
        for form in forms:
            bundled, size = reopened(connection, queries, form, workload.schema)
            own = [name for name in queries if shown(bundled, queries[name]) != originals[name]]
            print(
                f"{workload.label}, {form}: {len(queries) - len(own)} of {len(queries)} plans "
                f"reproduced from {size:,} bytes",
                *own,
            )
            differing += own
    return not differing


def check_bundles(folder, sf):
    workloads = [find_workload(name, sf) for name in ("tpch", "tpcds")]
    return all([reproduces(one, Crosswind.load_once(one).folder) for one in workloads])  # noqa: C419


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sf", type=float, default=1)
    sys.exit(0 if check_bundles(None, parser.parse_args().sf) else 1)
