"""What each axis is worth, and where that depends on another axis.

Both rest on pairs of configurations that differ in one axis alone, of which one has that axis's
first value. With these geometric means in ms:

                 sip=off   sip=bloom   speed-up of bloom
    bottomup        8          4              2
    topdown        16          2              8

the main effect of bloom is sqrt(2 × 8) = 4, and its interaction with topdown is 8 / 2 = 4.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

from crosswind.report.comparison import Comparison, Standing
from crosswind.report.estimates import Estimate, geometric_mean
from crosswind.report.wording import listed
from crosswind.settings import Value

Pair = tuple[Standing, Standing]


@dataclass(frozen=True)
class Change:
    """From an axis's first value to another."""

    axis: str
    first: Value
    value: Value

    def __str__(self) -> str:
        return assignment(self.axis, self.value)

    @property
    def origin(self) -> str:
        return assignment(self.axis, self.first)


@dataclass(frozen=True)
class Effect:
    """A change's speed-up, in the geometric mean over the queries and the other axes."""

    change: Change
    speedup: Estimate


@dataclass(frozen=True)
class Interaction:
    """The speed-up of `change` before and after the `other` change."""

    change: Change
    other: Change
    before: Estimate
    after: Estimate

    @property
    def factor(self) -> Estimate:
        """It is 1 if the two changes are independent."""
        return self.after / self.before


def assignment(name: str, value: Value) -> str:
    text = f"{value:.10g}" if isinstance(value, float) else str(value) or "''"
    return f"{name}={text}"


def pairings(standings: list[Standing]) -> dict[Change, list[Pair]]:
    """For each change, the configurations before and after it, with all else equal."""
    places = {frozenset(standing.axes.items()): standing for standing in standings}
    found = defaultdict(list)
    for axis, first in standings[0].axes.items() if standings else []:
        for after in standings:
            before = places.get(frozenset((after.axes | {axis: first}).items()), after)
            if before is not after:
                found[Change(axis, first, after.axes[axis])].append((before, after))
    return dict(found)


def speedups(standings: list[Standing]) -> dict[Change, Estimate]:
    return {
        change: geometric_mean(before.mean_ms / after.mean_ms for before, after in pairs)
        for change, pairs in pairings(standings).items()
    }


def main_effects(comparison: Comparison) -> list[Effect]:
    return [Effect(*item) for item in speedups(comparison.ours).items()]


def interactions(comparison: Comparison) -> list[Interaction]:
    """Of each two changes in different axes, the strongest first."""
    found = []
    for other, pairs in pairings(comparison.ours).items():
        before, after = (speedups(list(side)) for side in zip(*pairs, strict=True))
        axes = list(pairs[0][0].axes)
        found += [
            Interaction(change, other, before[change], after[change])
            for change in before
            if axes.index(change.axis) > axes.index(other.axis)
        ]
    return sorted(found, key=lambda one: -strength(one.factor))


def strength(ratio: Estimate) -> float:
    """How far it is from 1, on either side."""
    return abs(math.log(ratio.value))


def label_of_all(group: list[Standing], among: list[Standing]) -> str:
    """One name for some of the configurations: by the axes that pick just them, if any do."""
    common = dict(
        item for item in group[0].axes.items() if all(item in one.axes.items() for one in group)
    )
    common = {name: v for name, v in common.items() if any(one.axes[name] != v for one in among)}
    if sum(common.items() <= one.axes.items() for one in among) > len(group):
        return listed([one.label for one in group], 2)
    return " ".join(assignment(*item) for item in common.items()) or "all"
