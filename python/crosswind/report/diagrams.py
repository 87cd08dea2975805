"""Plan diagrams: which plan the optimizer picks at each point of a grid.

After Reddy and Haritsa, "Analyzing Plan Diagrams of Database Query Optimizers" (2005). A grid's
dimensions are a query's parameters, and failing those the sweep's axes of quantities.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from crosswind.report.comparison import Comparison, Outcome, Row
from crosswind.report.files import Files
from crosswind.settings import Value
from crosswind.sweep.parameters import column_of, name_at

QUANTITY = re.compile(r"[\d.]+\s*[a-zA-Z%/]*")  # Such as 512MB.

Place = dict[str, Value]


@dataclass(frozen=True)
class Dimension:
    name: str
    values: list[Value]  # Numbers ascend; texts are in the order of the spec.

    @property
    def is_parameter(self) -> bool:
        return self.name.startswith(column_of(""))

    @property
    def is_quantity(self) -> bool:
        return self.name not in ("seed", "streams") and all(
            not isinstance(value, str) or QUANTITY.fullmatch(value) for value in self.values
        )


@dataclass(frozen=True)
class Point:
    place: Place  # Its value in each dimension that varies.
    plan: str | None  # The outline, or None if the query could not be planned.
    ms: float | None  # None unless every trial went well.


class Region(NamedTuple):
    """All points that have one plan."""

    plan: str
    share: float
    example: Point


@dataclass(frozen=True)
class Diagram:
    workload: str
    query: str
    x: Dimension
    y: Dimension | None  # None if nothing else varies.
    others: list[Dimension]  # Each crossing of these is a panel.
    points: list[Point]

    @cached_property
    def regions(self) -> list[Region]:
        """The largest first. A plan's number is its place here, from 1."""
        examples = {point.plan: point for point in reversed(self.points)}
        counts = Counter(point.plan for point in self.points if point.plan)
        return [
            Region(plan, count / len(self.points), examples[plan])
            for plan, count in counts.most_common()
        ]

    @cached_property
    def panels(self) -> list[tuple[Place, list[Point]]]:
        panels = defaultdict(list)
        for point in self.points:
            panels[tuple((one.name, point.place[one.name]) for one in self.others)].append(point)
        return [(dict(place), points) for place, points in panels.items()]

    @property
    def is_telling(self) -> bool:
        """Parameters are there to be drawn. Axes are so only if a plan changes along them."""
        changes = any(len({one.plan for one in points}) > 1 for _, points in self.panels)
        return bool(self.regions) and (self.x.is_parameter or changes)


def diagrams_of(comparisons: list[Comparison], spec: Row, files: Files) -> list[Diagram]:
    """One for each query that has a grid. The comparisons are of one workload."""
    parameters = spec.get("parameters", {})
    given = {column_of(name): values for name, values in parameters.items()}
    given |= {"sf": spec["sf"]} | spec["axes"]
    dimensions = [
        Dimension(name, values if any(isinstance(v, str) for v in values) else sorted(values))
        for name, values in given.items()
    ]
    queries: dict[str, list[tuple[Place, Outcome]]] = defaultdict(list)
    for comparison in comparisons:
        for standing in comparison.standings:
            for outcome in standing.outcomes.values() if not standing.is_peer else []:
                place = place_of(outcome.trials[0], dimensions)
                queries[name_of(outcome.trials[0], place, spec)].append((place, outcome))
    diagrams = []
    for query, placed in queries.items():
        varying = [one for one in dimensions if len(one.values) > 1 and one.name in placed[0][0]]
        varying.sort(key=lambda one: (not one.is_parameter, not one.is_quantity))
        if varying and (varying[0].is_parameter or sum(one.is_quantity for one in varying) > 1):
            points = [
                point_of({one.name: place[one.name] for one in varying}, outcome, files)
                for place, outcome in placed
            ]
            x, y, *_ = *varying, None
            diagrams.append(Diagram(comparisons[0].workload, query, x, y, varying[2:], points))
    return diagrams


def place_of(trial: Row, dimensions: list[Dimension]) -> Place:
    """A column whose values are of several types holds them as text."""
    return {
        one.name: value
        for one in dimensions
        if trial.get(one.name) is not None
        for value in one.values
        if str(value) == str(trial[one.name])
    }


def name_of(trial: Row, place: Place, spec: Row) -> str:
    """Of the trial's query, before its parameters were filled in."""
    names = (name for name in spec.get("parameters", {}) if column_of(name) in place)
    suffix = name_at("", {name: place[column_of(name)] for name in names})
    seed = f" seed {trial['query_seed']}" * (len(spec["seeds"]) > 1)
    return str(trial["query"]).removesuffix(suffix) + seed


def point_of(place: Place, outcome: Outcome, files: Files) -> Point:
    ms = outcome.ms.value if outcome.times else None
    return Point(place, files.outline(outcome), ms)
