"""Runs a sweep, one workload at a time."""

import os
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crosswind.answers.judge import Judge
from crosswind.engines.host import Host
from crosswind.progress import showing_progress, tracked
from crosswind.sweep.bench import Bench
from crosswind.sweep.job import Job, Turn
from crosswind.sweep.provenance import describe, plugin_digests
from crosswind.sweep.results import (
    Results,
    Trial,
    mixing_error,
    open_results,
    provenance_to_keep,
    read_journal,
)
from crosswind.sweep.size import size_of
from crosswind.sweep.spec import SpecSource, to_spec
from crosswind.workload import Workload


@dataclass(frozen=True)
class Sweep:
    """A finished sweep. Its trials are in the order in which they ran."""

    folder: Path
    trials: list[Trial]
    provenance: dict[str, Any]

    @property
    def failures(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status != "ok"]


def run_sweep(spec: SpecSource, folder: str | os.PathLike[str], *, progress: bool = False) -> Sweep:
    """Runs the trials of `spec`, a TOML file or a dictionary, that `folder` does not hold yet."""
    folder = Path(folder)
    with showing_progress(progress):
        job = Job(to_spec(spec))
        provenance = provenance_to_keep(folder, describe(job))
        size_of(job, folder, len(read_journal(folder)[0])).require_room()
        with open_results(folder, provenance) as results:
            for workload in job.cases:
                if turns := [
                    turn for turn in job.turns(workload) if turn.key not in results.trials
                ]:
                    run_workload(job, workload, turns, results)
    return Sweep(folder, list(results.trials.values()), results.provenance)


def run_workload(job: Job, workload: Workload, turns: list[Turn], results: Results) -> None:
    limits, build = job.spec.limits, results.provenance["identity"]["build"]
    with ExitStack() as resources:
        hosts = {
            store: resources.enter_context(Host(contender.engine, limits=limits, build=build))
            for store, contender in job.stores.items()
        }
        load(job, workload, hosts, results)
        judge = resources.enter_context(Judge(workload, limits, job.spec.plugins))
        bench = Bench(job, hosts, judge, results)
        pending = deque(turns)
        with tracked(turns, describe_turn, timed=True) as shown:
            for turn in shown:
                while pending and pending[0] is turn:
                    # A host that starts anew would load a file that has been edited meanwhile.
                    if plugin_digests(job) != results.provenance["identity"]["plugins"]:
                        raise mixing_error(results.folder, ["plugins"])
                    bench.advance(pending)


def load(job: Job, workload: Workload, hosts: dict[str, Host], results: Results) -> None:
    """Opens the workload in every host, and records what from."""
    provenance, loads = results.provenance, {}
    hashes = workload.file_hashes()
    if provenance["files"].setdefault(workload.label, hashes) != hashes:
        raise mixing_error(results.folder, ["data"])
    with tracked(list(hosts), lambda store: f"loading {workload.label} into {store}") as pending:
        for store in pending:
            loaded = hosts[store].load(replace(workload, layout=job.stores[store].layout))
            loads[store] = {
                "load_seconds": loaded.load_seconds,
                "stored_bytes": loaded.stored_bytes,
            }
            provenance["counters"] |= hosts[store].missing_counters
    workload.require_unchanged()
    provenance["loads"][workload.label] = loads
    results.save_provenance()


def describe_turn(turn: Turn) -> str:
    case = turn.block[0]
    return f"{case.workload.label} {turn.contender.label if turn.contender.streams else case.query}"
