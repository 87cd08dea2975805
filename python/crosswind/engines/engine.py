"""What a sweep needs of an engine: to load a workload once, and to time queries on it."""

import json
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from crosswind import cache
from crosswind.settings import Settings
from crosswind.workload import Workload

KEPT_VERSIONS = 2  # Enough to go back and forth between two builds without loading again.


@dataclass(frozen=True)
class Run:
    """One execution. `total_ms` runs from the SQL text to the last row fetched."""

    answer: pa.Table
    total_ms: float
    profile: dict[str, Any] | None = None


@dataclass(frozen=True)
class Session:
    """An engine under one configuration. Both calls raise `crosswind.Error` if the query fails."""

    run: Callable[[str], Run]
    plan: Callable[[str], str] | None = None


@dataclass(frozen=True)
class Loaded:
    folder: Path
    load_seconds: float
    stored_bytes: int


class Engine(ABC):
    """An open database. What it opens is closed with the `resources` that it is given."""

    name: ClassVar[str]
    rounds: ClassVar[bool] = False  # gives short decimals where DuckDB gives doubles

    def __init__(self, folder: Path, resources: ExitStack) -> None:
        self.folder = folder
        self.resources = resources

    @staticmethod
    @abstractmethod
    def version() -> str:
        """Changes whenever a database that was loaded earlier may no longer serve."""

    @staticmethod
    @abstractmethod
    def load(workload: Workload, folder: Path) -> None:
        """Loads the workload's files into a new database in `folder`, on all cores."""

    @abstractmethod
    def session(self, settings: Settings) -> Session:
        """A peer is given `threads` alone."""

    @classmethod
    def load_once(cls, workload: Workload) -> Loaded:
        """The workload in this engine's own storage, from the cache if it is there."""

        def build(folder: Path) -> None:
            database = folder / "database"
            database.mkdir()
            _ = workload.files  # Generating them is no part of the load time.
            start = time.perf_counter()
            cls.load(workload, database)
            figures = {
                "load_seconds": time.perf_counter() - start,
                "stored_bytes": stored_bytes(database),
            }
            (folder / "load.json").write_text(json.dumps(figures))

        key = cache.digest(workload.fingerprint, cls.version())
        layout = f"-{cache.digest(*workload.layout.words)}" if workload.layout.words else ""
        folder = cache.entry(f"databases/{cls.name}/{workload.label}{layout}/{key}", build)
        folder.touch()
        versions = sorted(folder.parent.glob("[!.]*"), key=lambda path: -path.stat().st_mtime)
        for stale in versions[KEPT_VERSIONS:]:
            shutil.rmtree(stale.rename(stale.with_name(f".{stale.name}.stale")))
        return Loaded(folder / "database", **json.loads((folder / "load.json").read_text()))


def stored_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1e3
