"""Runs a spec's queries on one side, and times them on two."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Self

from crosswind.answers.judge import Judge, UncheckedError
from crosswind.engines.engine import kept_in_cache
from crosswind.engines.host import Run
from crosswind.engines.native import Crosswind
from crosswind.errors import Error
from crosswind.gate.builds import identify
from crosswind.gate.decision import Sample
from crosswind.gate.outcome import Build
from crosswind.progress import tracked
from crosswind.settings import Settings, resolve_settings
from crosswind.sides import Live
from crosswind.sweep.job import Job
from crosswind.sweep.spec import Spec
from crosswind.workload import Workload


@dataclass(frozen=True)
class Query:
    """One text under one crossing of the axes."""

    text: str
    settings: Settings
    workload: Workload  # with its layout

    def is_same_as(self, other: "Query") -> bool:
        """A setting that is given its default changes nothing."""
        settings = [resolve_settings(query.settings) for query in (self, other)]
        return self.workload == other.workload and settings[0] == settings[1]


class Judges(ExitStack):
    """One for each workload. The sides share them, so that no reference is sought twice."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self._spec = spec
        self._judges: dict[str, Judge] = {}

    def of(self, workload: Workload) -> Judge:
        if workload.label not in self._judges:
            judge = Judge(workload, self._spec.limits, self._spec.plugins)
            self._judges[workload.label] = self.enter_context(judge)
        return self._judges[workload.label]


class Runner:
    """One side. It has one process at a time. Making it refuses a bad spec, and runs nothing."""

    def __init__(self, side: Live, spec: Spec, judges: Judges) -> None:
        self.side, self._limits, self._judges = side, spec.limits, judges
        self.queries = queries_of(spec, side.settings)
        self.build: Build | None = None
        self._resources = ExitStack()
        self._folders: dict[Workload, Path] = {}
        self._open: Workload | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def prepare(self) -> None:
        """Builds the side and has it load its databases, as far as the cache lacks them."""
        self._host = self._resources.enter_context(self.side.host(self._limits))
        self.build = identify(self._host.install)
        workloads = list(dict.fromkeys(query.workload for query in self.queries.values()))
        with tracked(workloads, lambda workload: f"loading {workload.label}") as pending:
            for workload in pending:
                loaded = Crosswind.load_once(workload, self._host.install, owner=self.build.digest)
                self._folders[workload] = loaded.folder
                self._resources.enter_context(kept_in_cache(loaded.folder))

    def is_same_as(self, other: "Runner") -> bool:
        if not (self.build and other.build and self.build.digest == other.build.digest):
            return False
        return all(query.is_same_as(other.queries[name]) for name, query in self.queries.items())

    def start(self, name: str) -> None:
        """A fresh process, on the database of that query."""
        self._open = self.queries[name].workload
        self._host.open(self._folders[self._open])

    def run(self, name: str, changed: Settings | None = None, *, profile: bool = True) -> Run:
        query = self._ready_for(name)
        return self._host.run(query.text, query.settings | (changed or {}), profile=profile)

    def verified(self, name: str, run: Run) -> Run:
        query = self.queries[name]
        return self._judges.of(query.workload).verified(run, query.text)

    def plan(self, name: str) -> str:
        query = self._ready_for(name)
        return self._host.plan(query.text, query.settings)

    def _ready_for(self, name: str) -> Query:
        if self.queries[name].workload != self._open:
            self.start(name)
        return self.queries[name]


class TimingError(Error):
    """A query that had been right failed when it was timed. It may be neither side's doing."""

    def __init__(self, culprit: Runner | None, name: str, message: str) -> None:
        super().__init__(message)
        self.culprit, self.name = culprit, name


def queries_of(spec: Spec, overrides: Settings) -> dict[str, Query]:
    """By a name that stays the same when the spec gains queries, seeds or values of an axis.

    An axis that is overridden stays in the names, so that the other side has the same ones.
    """
    free = {name: values for name, values in spec.axes.items() if name not in overrides}
    job = Job(spec.model_copy(update={"settings": spec.settings | overrides, "axes": free}))
    contenders = {tuple(contender.axes.values()): contender for contender in job.contenders}
    crossings = itertools.product(*spec.axes.values())
    queries = {}
    for (workload, cases), values in itertools.product(job.cases.items(), crossings):
        axes = dict(zip(spec.axes, values, strict=True))
        contender = contenders[tuple(axes[name] for name in free)]
        laid_out = replace(workload, layout=contender.layout)
        for case in cases:
            choices = ({"parameters": case.seed} if case.seed else {}) | axes
            words = [workload.label, case.query, *(f"{key}={choices[key]}" for key in choices)]
            queries[" ".join(words)] = Query(case.text, contender.settings, laid_out)
    return queries


class PairSampler:
    """Each call starts a process of each side, in which the two take turns at every query.

    A process's time is the least of its runs. Interference only ever adds, so on short queries the
    least varies less from process to process than the median does.
    """

    def __init__(self, base: Runner, new: Runner, spec: Spec) -> None:
        self._base, self._new, self._spec = base, new, spec
        self._orders = itertools.cycle([(base, new), (new, base)])
        self._random = Random(spec.order_seed)
        self._count = itertools.count(1)

    def __call__(self, names: list[str]) -> Sample:
        order, number, sample = next(self._orders), next(self._count), {}
        for _, group in itertools.groupby(names, lambda name: self._new.queries[name].workload):
            shuffled = list(group)
            self._random.shuffle(shuffled)
            with ThreadPoolExecutor() as pool:  # Starting takes longer than most queries.
                list(pool.map(start_for_timing, order, [shuffled[0]] * 2))
            with tracked(shuffled, lambda name: f"pair {number}: {name}", timed=True) as pending:
                for name in pending:
                    times = self._take_turns(name, order)
                    sample[name] = (min(times[self._base]), min(times[self._new]))
        return sample

    def _take_turns(self, name: str, order: tuple[Runner, Runner]) -> dict[Runner, list[float]]:
        """Strict turns: a run that followed one of its own side would find warmer caches."""
        runs: dict[Runner, list[Run]] = {runner: [] for runner in order}
        for runner in order * (self._spec.warmups + self._spec.repeats):
            runs[runner].append(run := runner.run(name, profile=False))
            if run.status != "ok":
                break
        # Answers are checked after the turns, and the new side's first: its faults weigh more.
        return {
            runner: [time_of(runner, name, run) for run in runs[runner]][self._spec.warmups :]
            for runner in (self._new, self._base)
        }


def start_for_timing(runner: Runner, name: str) -> None:
    try:
        runner.start(name)
    except Error as error:
        raise TimingError(runner, name, f"{runner.side.label} did not start: {error}") from error


def time_of(runner: Runner, name: str, run: Run) -> float:
    """Only a right answer has a time."""
    when = f"while it was timed on {runner.side.label}"
    try:
        run = runner.verified(name, run)
    except UncheckedError as error:
        raise TimingError(None, name, f"{when}, {error}") from error
    if run.status != "ok" or run.total_ms is None:
        raise TimingError(runner, name, f"{run.status} {when}: {run.message}")
    return run.total_ms
