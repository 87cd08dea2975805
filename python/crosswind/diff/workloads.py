"""The diffs of several queries, with equal changes grouped and ranked."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from crosswind.diff.causes import Cause
from crosswind.diff.plans import Change, Figures, PlanDiff


@dataclass(frozen=True)
class QueryDiff:
    name: str
    plans: PlanDiff | None  # None if a side has no plan; `failure` then says why.
    total_ms: Figures | None = None  # Medians, if both sides ran.
    failure: str | None = None
    run_ms: Figures | None = None  # The part of `total_ms` that is neither planning nor compiling.
    causes: list[Cause] = field(default_factory=list)  # Of its changed joins.

    @property
    def changes(self) -> list[Change]:
        return self.plans.changes if self.plans else []


@dataclass(frozen=True)
class Group:
    """One change, wherever it occurs."""

    occurrences: list[tuple[QueryDiff, Change]]

    @property
    def change(self) -> Change:
        return self.occurrences[0][1]

    @property
    def queries(self) -> list[str]:
        return list(dict.fromkeys(query.name for query, _ in self.occurrences))

    @property
    def rows(self) -> Figures | None:
        return total([change.rows for _, change in self.occurrences])

    @property
    def time_ms(self) -> Figures | None:
        return total([change.time_ms for _, change in self.occurrences])

    @property
    def bytes_sent(self) -> Figures | None:
        return total([change.bytes_sent for _, change in self.occurrences])

    @property
    def measured(self) -> bool:
        return self.time_ms is not None


@dataclass(frozen=True)
class Diff:
    before: str  # The names of the sides.
    after: str
    queries: list[QueryDiff]
    caveats: list[str] = field(default_factory=list)  # What else sets two sweeps apart.

    @cached_property
    def groups(self) -> list[Group]:
        """The most time lost first; without times, the most estimated rows gained."""
        equal = defaultdict(list)
        for query in self.queries:
            for change in query.changes:
                equal[likeness(change)].append((query, change))
        return sorted(map(Group, equal.values()), key=loss, reverse=True)

    @property
    def total_ms(self) -> Figures | None:
        """Of the queries that ran on both sides."""
        return total([query.total_ms for query in self.queries])

    @property
    def run_ms(self) -> Figures | None:
        return total([query.run_ms for query in self.queries])

    @property
    def workers(self) -> Figures:
        """The most that a plan of each side has."""
        plans = [query.plans for query in self.queries if query.plans]
        return Figures(
            max((one.before.workers for one in plans), default=0),
            max((one.after.workers for one in plans), default=0),
        )

    @property
    def bytes_sent(self) -> Figures | None:
        """Between workers, by the queries that ran on both sides."""
        plans = [query.plans for query in self.queries if query.plans and query.plans.measured]
        return total([Figures(one.before.bytes_sent, one.after.bytes_sent) for one in plans])


def likeness(change: Change) -> tuple[object, ...]:
    """The number in a label such as `x#2` means nothing beyond its own plan."""
    texts = (
        re.sub(r"(?<=\w)#\d+", "", text) for text in (change.subject, change.before, change.after)
    )
    return (change.kind, change.measure, change.time_ms is None, *texts)


def loss(group: Group) -> tuple[bool, float]:
    figures = group.time_ms or group.rows
    return (group.measured, figures.increase if figures else 0)


def total(figures: list[Figures | None]) -> Figures | None:
    known = [one for one in figures if one]
    if not known:
        return None
    return Figures(sum(one.before for one in known), sum(one.after for one in known))
