"""Saves the plan of each query of a workload, runs it on each executor, and checks it by DuckDB."""

import json

import _crosswind
import crosswind
from crosswind.answers.reference import References
from crosswind.answers.sameness import find_difference
from crosswind.engines.native import Crosswind

EXECUTORS = ["push", "pull", "jit"]


def replay_failures(workload, in_turn=False):
    """`in_turn` gives each query one executor, for a third of the time."""
    folder, references = Crosswind.load_once(workload).folder, References(workload)
    queries = workload.queries(0)
    with crosswind.connect(folder) as planning:
        plans = {name: planning.plan(query) for name, query in queries.items()}
    # Planning afresh here would give other plans.
    with crosswind.connect(folder, planner="syntactic", sip="off") as connection:
        for number, (name, query) in enumerate(queries.items()):
            if not references.has(query):
                references.compute(query)
            # As a tool would leave it that has loaded and written it.
            plan = json.dumps(json.loads(plans[name]), indent=1, sort_keys=True)
            for executor in [EXECUTORS[number % len(EXECUTORS)]] if in_turn else EXECUTORS:
                connection.sql(f"set executor = {executor}")
                if fault := fault_of(connection.run(plan), plan, references.read(query)):
                    yield f"{name} on {executor}: {fault}"


def fault_of(result, plan, reference):
    if _crosswind.plan_fingerprint(result.profile_json) != _crosswind.plan_fingerprint(plan):
        return "another plan ran"
    return find_difference(result.to_arrow(), reference)
