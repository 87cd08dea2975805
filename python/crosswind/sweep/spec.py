"""A sweep's specification, and the contenders and cases that it expands to.

Everything that can be wrong with a spec is found here, before any data is generated or loaded.
"""

import itertools
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field

from crosswind.engines.duck import DuckDB
from crosswind.engines.engine import Engine
from crosswind.engines.hyper import Hyper
from crosswind.engines.native import Crosswind
from crosswind.errors import UsageError, require_known
from crosswind.layout import LAYOUT_KEYS, Layout, layout_of
from crosswind.settings import Settings, Value, resolve_settings
from crosswind.workload import BUILT_IN, Workload, find_workload

PEERS: dict[str, type[Engine]] = {peer.name: peer for peer in (DuckDB, Hyper)}
SELF_EXPLANATORY_AXES = ("planner", "executor", "layout")

Item = TypeVar("Item")


def distinct(values: list[Item]) -> list[Item]:
    if len(set(map(str, values))) < len(values):
        raise ValueError("a value is listed twice")
    return values


Several = Annotated[
    list[Item],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(distinct),
]


class Spec(pydantic.BaseModel, extra="forbid", strict=True, frozen=True):
    workload: Several[str]
    sf: Several[float] = [1.0]
    seeds: Several[pydantic.NonNegativeInt] = [0]
    queries: Several[str] | None = None
    peers: Annotated[list[str], AfterValidator(distinct)] = []
    repeats: pydantic.PositiveInt = 5
    warmups: pydantic.NonNegativeInt = 1
    settings: dict[str, Value] = {}
    axes: dict[str, Several[Value]] = {}


@dataclass(frozen=True)
class Contender:
    """An engine under one configuration. `axes` is its place in the sweep."""

    engine: type[Engine]
    axes: Settings
    settings: Settings
    layout: Layout

    @property
    def label(self) -> str:
        words = [
            str(value) if name in SELF_EXPLANATORY_AXES else f"{name}={value}"
            for name, value in self.axes.items()
        ]
        return " ".join(words if words and self.engine is Crosswind else [self.engine.name, *words])


@dataclass(frozen=True)
class Case:
    """One query with its parameters filled in."""

    workload: Workload
    query: str
    seed: int
    text: str


def read_spec(file: Path) -> Spec:
    """A workload folder is found from the spec's own folder."""
    try:
        fields = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{file}: {error}") from error
    spec = make_spec(**fields)
    folders = [
        name if name in BUILT_IN or not (file.parent / name).is_dir() else file.parent / name
        for name in spec.workload
    ]
    names = [name if isinstance(name, str) else str(name.resolve()) for name in folders]
    return spec.model_copy(update={"workload": names})


def make_spec(**fields: Any) -> Spec:
    require_known("key", fields, Spec.model_fields)
    try:
        return Spec(**fields)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def contenders_of(spec: Spec) -> list[Contender]:
    """Every crossing of the axes, baseline first, and then each peer on each thread count."""
    require_known("peer", spec.peers, PEERS)
    if both := spec.settings.keys() & spec.axes.keys():
        raise UsageError(f"'{min(both)}' is both a fixed setting and an axis")
    ours, peers = [], {}
    for values in itertools.product(*spec.axes.values()):
        axes = dict(zip(spec.axes, values, strict=True))
        chosen = spec.settings | axes
        settings = {name: value for name, value in chosen.items() if name not in LAYOUT_KEYS}
        ours.append(Contender(Crosswind, axes, settings, layout_of(chosen)))
        threads: Settings = {"threads": resolve_settings(settings)["threads"]}
        peer_axes = {name: axes[name] for name in threads if name in axes}
        for name in spec.peers:
            peer = Contender(PEERS[name], peer_axes, threads, Layout())
            peers[peer.label] = peer
    return [*ours, *peers.values()]


def cases_of(spec: Spec) -> dict[Workload, list[Case]]:
    workloads = dict.fromkeys(find_workload(name, sf) for name in spec.workload for sf in spec.sf)
    if len({workload.label for workload in workloads}) < len(workloads):
        raise UsageError("two workloads have the same name, so their results would be mixed")
    cases: dict[Workload, list[Case]] = {workload: [] for workload in workloads}
    known: set[str] = set()
    for workload in workloads:
        for seed in spec.seeds if workload.has_parameters else [0]:
            queries = workload.queries(seed)
            known |= queries.keys()
            cases[workload] += [
                Case(workload, name, seed, text)
                for name, text in queries.items()
                if spec.queries is None or name in spec.queries
            ]
    require_known("query", spec.queries or [], known)
    for workload, found in cases.items():
        if not found:
            raise UsageError(f"workload '{workload.name}' has no query to run in queries/NAME.sql")
    return cases
