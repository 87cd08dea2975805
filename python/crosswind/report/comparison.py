"""The statistics of a result folder: who is how much faster than whom, and who was wrong.

A query's time is the median of its trials, from SQL text to last row. Only `executor = 'jit'` is
judged without its compile time, which is shown beside it. A time counts only if every trial gave
the right answer, and means and totals cover the queries that every contender has a time for.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from crosswind.sweep.results import read_provenance, read_trials
from crosswind.workload import workload_label

Row = dict[str, Any]
OURS = "crosswind"


@dataclass(frozen=True)
class Outcome:
    """All trials of one query by one contender."""

    trials: list[Row]
    without_compile: bool

    @property
    def failure(self) -> Row | None:
        return next((trial for trial in self.trials if trial["status"] != "ok"), None)

    @cached_property
    def ms(self) -> float:
        return float(
            median(
                trial["total_ms"] - (trial["compile_ms"] if self.without_compile else 0)
                for trial in self.trials
            )
        )

    def median_of(self, column: str) -> float:
        return float(median(trial[column] for trial in self.trials))


@dataclass(frozen=True)
class Standing:
    """One contender's outcomes, by query. Its figures cover the `common` queries."""

    label: str
    is_peer: bool
    without_compile: bool
    axes: Row
    outcomes: dict[str, Outcome]
    common: list[str]

    @property
    def right_answers(self) -> int:
        return sum(outcome.failure is None for outcome in self.outcomes.values())

    @property
    def mean_ms(self) -> float:
        return geometric_mean(self.outcomes[query].ms for query in self.common)

    @property
    def total_ms(self) -> float:
        return sum(self.outcomes[query].ms for query in self.common)

    @property
    def peak_bytes(self) -> int:
        trials = (trial for outcome in self.outcomes.values() for trial in outcome.trials)
        return max((trial["peak_bytes"] or 0 for trial in trials), default=0)

    def phase_ms(self, phase: str) -> float:
        return sum(self.outcomes[query].median_of(f"{phase}_ms") for query in self.common)

    def time_of(self, query: str) -> float | None:
        outcome = self.outcomes.get(query)
        return None if outcome is None or outcome.failure else outcome.ms


@dataclass(frozen=True)
class Comparison:
    """The contenders on one workload, among which times can be compared."""

    title: str
    queries: list[str]
    standings: list[Standing]
    loads: dict[str, Row]

    @property
    def common(self) -> list[str]:
        return self.standings[0].common

    @property
    def ours(self) -> list[Standing]:
        return [standing for standing in self.standings if not standing.is_peer]

    @cached_property
    def baseline(self) -> Standing:
        """The peer with the better geometric mean, or else the first configuration."""
        peers = [standing for standing in self.standings if standing.is_peer]
        if peers and self.common:
            return min(peers, key=lambda peer: peer.mean_ms)
        return self.standings[0]

    @property
    def failures(self) -> list[tuple[str, Row]]:
        return [
            (query, outcome.failure)
            for standing in self.standings
            for query, outcome in standing.outcomes.items()
            if outcome.failure is not None
        ]

    def speedup(self, standing: Standing, query: str) -> float | None:
        theirs, ours = self.baseline.time_of(query), standing.time_of(query)
        return None if theirs is None or ours is None else theirs / ours

    def mean_speedup(self, standing: Standing) -> float:
        return self.baseline.mean_ms / standing.mean_ms

    def total_speedup(self, standing: Standing) -> float:
        return self.baseline.total_ms / standing.total_ms

    def speedups(self, standing: Standing) -> dict[str, float]:
        theirs, ours = self.baseline.outcomes, standing.outcomes
        return {query: theirs[query].ms / ours[query].ms for query in self.common}

    def worst(self, standing: Standing) -> tuple[str, float]:
        return min(self.speedups(standing).items(), key=lambda item: item[1])


def read_comparisons(folder: Path) -> list[Comparison]:
    """One comparison per workload, and per thread count where peers ran on several."""
    provenance = read_provenance(folder)
    spec = provenance["identity"]["spec"]
    by_threads = bool(spec["peers"]) and "threads" in spec["axes"]
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for trial in read_trials(folder):
        label = workload_label(trial["workload"], trial["sf"])
        groups[label, f"{label}, threads={trial['threads']}" if by_threads else label].append(trial)
    return [
        compare(title, trials, provenance["contenders"], provenance["loads"][label])
        for (label, title), trials in groups.items()
    ]


def compare(title: str, trials: list[Row], contenders: list[Row], loads: Row) -> Comparison:
    seeded = len({trial["query_seed"] for trial in trials}) > 1
    cells: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        query = f"{trial['query']} seed {trial['query_seed']}" if seeded else trial["query"]
        cells[query][trial["configuration"]].append(trial)
    labels = {trial["configuration"] for trial in trials}
    common = [
        query
        for query, row in cells.items()
        if row.keys() == labels
        and all(trial["status"] == "ok" for cell in row.values() for trial in cell)
    ]
    standings = []
    for contender in contenders:
        if (label := contender["label"]) in labels:
            is_jit = contender["settings"].get("executor") == "jit"
            outcomes = {
                query: Outcome(row[label], is_jit) for query, row in cells.items() if label in row
            }
            is_peer = contender["engine"] != OURS
            standings.append(Standing(label, is_peer, is_jit, contender["axes"], outcomes, common))
    return Comparison(title, list(cells), standings, loads)
