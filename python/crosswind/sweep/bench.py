"""Takes the turns on one workload.

Each database has a host, which all configurations on it share. While a query runs this process
sleeps; it checks and writes while the engines wait.

Turns that follow each other on one host go to it as a series. If its process is lost, the runs
before the guilty one are lost with it. They are taken again, and the guilty turn's fate is kept
until its place in the order comes.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from crosswind.answers.judge import Judge
from crosswind.engines.host import Host
from crosswind.engines.native import Crosswind
from crosswind.errors import Error
from crosswind.files import file_name
from crosswind.hosted.driver import Request, Run
from crosswind.sweep.job import Job, Turn
from crosswind.sweep.results import Results, Trial
from crosswind.sweep.spec import Case, Contender

LONGEST_SERIES = 48


class Step(NamedTuple):
    turn: Turn
    is_warmup: bool


@dataclass(frozen=True)
class Attempt:
    """What came of a step: its checked runs, each with its stream and case."""

    runs: list[tuple[int, Case, Run]]
    round_ms: float | None = None
    lost_process: bool = False
    note: str = ""  # to go before each message


@dataclass
class Seat:
    """A host, and what its present process has been through."""

    host: Host
    warmups: dict[object, int] = field(default_factory=dict)  # by cell
    turns: set[Turn] = field(default_factory=set)


class Bench:
    def __init__(self, job: Job, hosts: dict[str, Host], judge: Judge, results: Results) -> None:
        self._job, self._judge, self._results = job, judge, results
        self._seats = {store: Seat(host) for store, host in hosts.items()}
        self._plans: dict[str, str | None] = {}
        self._planned_block: list[Case] | None = None
        self._fates: dict[Turn, Attempt] = {}
        self._warmup_ms: dict[Turn, float] = {}
        self._to_take_alone = 0

    def advance(self, pending: deque[Turn]) -> None:
        """Works on the first turns, and removes those that it finishes."""
        first = pending[0]
        if first in self._fates:
            self._finish(pending.popleft(), self._fates.pop(first))
            return
        self._save_plans(first.block)
        seat = self._seat_of(first.contender)
        steps = self._steps(pending, seat)
        turns = {step.turn for step in steps}
        seat.turns |= turns
        for (turn, is_warmup), attempt in self._attempts(steps, seat.host):
            runs = [run for *_, run in attempt.runs]
            if any(run.over_cap for run in runs) and len(seat.turns) > 1:
                # The memory may be what another query took, or left in the caches.
                self._to_take_alone = max(self._to_take_alone, len(turns))
                seat.host.stop()
            elif is_warmup:
                seat.warmups[turn.cell] = seat.warmups.get(turn.cell, 0) + 1
                ms = attempt.round_ms or runs[0].total_ms or 0.0
                self._warmup_ms[turn] = self._warmup_ms.get(turn, 0.0) + ms
                if attempt.lost_process or any(run.status == "wrong" for run in runs):
                    self._fates.setdefault(turn, replace(attempt, note="in a warm-up: "))
            elif attempt.lost_process:
                self._fates.setdefault(turn, attempt)
            else:
                self._finish(pending.popleft(), self._fates.pop(turn, attempt))

    def _seat_of(self, contender: Contender) -> Seat:
        seat = self._seats[contender.store]
        if not seat.host.running:
            seat.warmups, seat.turns = {}, set()
        return seat

    def _steps(self, pending: deque[Turn], seat: Seat) -> list[Step]:
        first, steps, cells = pending[0], [], set()
        for turn in itertools.islice(pending, 1 if self._to_take_alone else LONGEST_SERIES):
            is_beside = turn.block is first.block and self._seats[turn.contender.store] is seat
            if not is_beside or turn in self._fates:
                break
            if turn.cell not in cells:
                cells.add(turn.cell)
                warmups = self._job.spec.warmups - seat.warmups.get(turn.cell, 0)
                steps += [Step(turn, is_warmup=True)] * warmups
            steps.append(Step(turn, is_warmup=False))
        return steps

    def _attempts(self, steps: list[Step], host: Host) -> Iterator[tuple[Step, Attempt]]:
        """Of the first step at least, unless a later one loses the process."""
        turn = steps[0].turn
        if turn.contender.streams is not None:
            streams = self._job.streams(turn)
            texts = [[self._statement(case) for case in stream] for stream in streams]
            runs, round_ms = host.run_round(texts, turn.contender.settings)
            checked = [
                (number, case, self._checked(run, case, turn))
                for number, stream in enumerate(streams)
                for case, run in zip(stream, runs[number], strict=True)
            ]
            yield steps[0], Attempt(checked, round_ms, lost_process=not host.running)
            return
        [case] = turn.block
        requests = [
            Request(self._statement(case), step.turn.contender.settings, profile=not step.is_warmup)
            for step in steps
        ]
        for number, run in host.run_series(requests):
            checked = [(0, case, self._checked(run, case, turn))]
            yield steps[number], Attempt(checked, lost_process=not host.running)

    def _statement(self, case: Case) -> str:
        return case.text if self._job.spec.execute else f"explain {case.text}"

    def _checked(self, run: Run, case: Case, turn: Turn) -> Run:
        if not self._job.spec.execute:
            return run
        return self._judge.checked(run, case.text, rounds=turn.contender.engine.rounds)

    def _save_plans(self, block: list[Case]) -> None:
        if block is self._planned_block:
            return
        self._planned_block = block
        ours = (contender for contender in self._job.contenders if contender.engine is Crosswind)
        for contender, case in itertools.product(ours, block):
            name = plan_name(case, contender)
            try:
                plan = self._seat_of(contender).host.plan(case.text, contender.settings)
            except Error:  # The query's run meets the same failure, and records it.
                plan = None
            self._plans[name] = self._results.attach(name, plan)

    def _finish(self, turn: Turn, attempt: Attempt) -> None:
        self._results.add([self._record(turn, attempt, *each) for each in attempt.runs])
        self._warmup_ms.pop(turn, None)
        self._to_take_alone = max(self._to_take_alone - 1, 0)

    def _record(self, turn: Turn, attempt: Attempt, stream: int, case: Case, run: Run) -> Trial:
        trial, phases = turn.trial(case, stream), run.phases
        trial.status, trial.message = run.status, run.message and attempt.note + run.message
        trial.total_ms, trial.counters = run.total_ms, run.counters
        trial.start_ms, trial.round_ms = run.start_ms, attempt.round_ms
        trial.started, trial.warmup_ms = run.started, self._warmup_ms.get(turn, 0.0)
        trial.plan_ms = phases.get("plan_ms")
        trial.compile_ms = phases.get("compile_ms")
        trial.run_ms = phases.get("run_ms")
        trial.peak_bytes = phases.get("peak_memory_bytes")
        if workers := run.plan_list("cluster"):
            trial.peak_bytes = sum(each["peak_memory_bytes"] for each in [phases, *workers])
            trial.bytes_sent = sum(worker["bytes_sent"] for worker in workers)
            trial.retries = len(run.plan_list("retries"))
        trial.plan_file = self._plans.get(plan_name(case, turn.contender))
        suffix = "" if trial.stream is None else f"-stream{trial.stream}"
        name = f"profiles/{stem(case, turn.contender)}-repeat{trial.repeat}{suffix}.json"
        trial.profile_file = self._results.attach(name, run.profile_text)
        return trial


def plan_name(case: Case, contender: Contender) -> str:
    return f"plans/{stem(case, contender)}.json"


def stem(case: Case, contender: Contender) -> str:
    names = (case.workload.label, contender.label, case.query)
    return f"{'/'.join(map(file_name, names))}-seed{case.seed}"
