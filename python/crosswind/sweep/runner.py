"""Runs a sweep's trials.

One workload is open at a time, and each engine opens it once, so that all configurations of one
layout share one copy of the data. For each query every contender warms up, and then they take
turns: a slow spell of the machine falls on all alike. Each turn has its own seeded order, so that
nobody always follows the same neighbour.
"""

import json
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from crosswind.answers.reference import reference_answer
from crosswind.answers.sameness import Reference, find_difference
from crosswind.engines.engine import Session
from crosswind.errors import CancelledError, Error
from crosswind.progress import tracked
from crosswind.sweep.provenance import describe
from crosswind.sweep.results import Results, Trial, open_results
from crosswind.sweep.spec import Case, Contender, Spec, cases_of, contenders_of
from crosswind.workload import Workload


@dataclass(frozen=True)
class Entrant:
    contender: Contender
    session: Session


def run_sweep(spec: Spec, folder: Path) -> None:
    """Runs the trials of `spec` that `folder` does not hold yet."""
    contenders = contenders_of(spec)
    cases = cases_of(spec)
    for workload in cases:
        for contender in contenders:
            contender.layout.check(workload.tables)
    with open_results(folder, describe(spec, contenders, cases)) as results:
        for workload, listed in cases.items():
            unfinished = [
                case
                for case in listed
                if any(
                    new_trial(case, contender, repeat).key not in results.trials
                    for contender in contenders
                    for repeat in range(spec.repeats)
                )
            ]
            if unfinished:
                run_workload(spec, workload, unfinished, contenders, results)


def run_workload(
    spec: Spec, workload: Workload, cases: list[Case], contenders: list[Contender], results: Results
) -> None:
    with tracked(cases, lambda case: f"reference answer to {case.query}") as pending:
        references = [reference_answer(workload, case.query, case.text) for case in pending]
    with ExitStack() as resources:
        entrants = enter(workload, contenders, results, resources)
        work = list(zip(cases, references, strict=True))
        with tracked(work, lambda item: f"{workload.label} {item[0].query}") as remaining:
            for case, reference in remaining:
                run_case(spec, case, reference, entrants, results)


def enter(
    workload: Workload, contenders: list[Contender], results: Results, resources: ExitStack
) -> list[Entrant]:
    """Loads and opens the workload in each engine and layout."""
    stores = {
        " ".join([one.engine.name, *one.layout.words]): (one.engine, one.layout)
        for one in contenders
    }
    loads, engines = {}, {}
    with tracked(list(stores), lambda name: f"loading {workload.label} into {name}") as pending:
        for name in pending:
            kind, layout = stores[name]
            loads[name] = kind.load_once(replace(workload, layout=layout))
    results.provenance["loads"][workload.label] = {
        name: {"load_seconds": loaded.load_seconds, "stored_bytes": loaded.stored_bytes}
        for name, loaded in loads.items()
    }
    results.save_provenance()
    for name, (kind, layout) in stores.items():
        engines[kind, layout] = kind(loads[name].folder, resources)
    return [
        Entrant(one, engines[one.engine, one.layout].session(one.settings)) for one in contenders
    ]


def run_case(
    spec: Spec, case: Case, reference: Reference, entrants: list[Entrant], results: Results
) -> None:
    for entrant in entrants:
        with suppress(Error):  # The timed trials meet the same failure, and record it.
            if entrant.session.plan is not None:
                plan = entrant.session.plan(case.text)
                results.attach(file_names("plans", case, entrant.contender), plan)
            for _ in range(spec.warmups):
                entrant.session.run(case.text)
    order = Random(f"{case.query} {case.seed}")
    for repeat in range(spec.repeats):
        for entrant in order.sample(entrants, len(entrants)):
            trial = new_trial(case, entrant.contender, repeat)
            if trial.key not in results.trials:
                measure(trial, case, reference, entrant, results)
                results.add(trial)


def measure(
    trial: Trial, case: Case, reference: Reference, entrant: Entrant, results: Results
) -> None:
    try:
        run = entrant.session.run(case.text)
    except Error as error:
        trial.status = "timeout" if isinstance(error, CancelledError) else "error"
        trial.message = str(error)
        return
    trial.total_ms = run.total_ms
    trial.message = find_difference(run.answer, reference, rounds=entrant.contender.engine.rounds)
    trial.status = "ok" if trial.message is None else "wrong"
    if run.profile is not None:
        trial.plan_ms = run.profile["plan_ms"]
        trial.compile_ms = run.profile["compile_ms"]
        trial.run_ms = run.profile["run_ms"]
        trial.peak_bytes = run.profile["peak_memory_bytes"]
        names = file_names("profiles", case, entrant.contender, f"-repeat{trial.repeat}")
        results.attach(names, json.dumps(run.profile))


def new_trial(case: Case, contender: Contender, repeat: int) -> Trial:
    return Trial(
        workload=case.workload.name,
        sf=case.workload.scale_factor,
        query=case.query,
        query_seed=case.seed,
        engine=contender.engine.name,
        configuration=contender.label,
        axes=contender.axes,
        repeat=repeat,
    )


def file_names(kind: str, case: Case, contender: Contender, suffix: str = "") -> list[str]:
    return [
        kind,
        case.workload.label,
        contender.label,
        f"{case.query}-seed{case.seed}{suffix}.json",
    ]
