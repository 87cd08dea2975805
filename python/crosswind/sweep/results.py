"""A sweep's result folder.

The trials of each turn are appended to journal.jsonl as one line, after their plans and profiles
have been written. So a killed sweep loses no line, and taking a turn again
replaces any file that the kill tore. trials.parquet is derived from the journal when a sweep stops.
"""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from crosswind.errors import UsageError
from crosswind.files import replacing
from crosswind.hosted.counters import EVENTS
from crosswind.hosted.driver import Status
from crosswind.settings import Settings, Value
from crosswind.sweep.parameters import column_of

PROVENANCE, JOURNAL, TRIALS, REPORT = (
    "provenance.json",
    "journal.jsonl",
    "trials.parquet",
    "report.html",
)
EXPORTS = ".exports"  # The names of the figures and tables that reports wrote.
CONTENTS = (JOURNAL, TRIALS, REPORT, "plans", "profiles", "figures", "tables", EXPORTS, PROVENANCE)
COUNTERS = tuple(EVENTS)


@dataclass
class Trial:
    """A row of trials.parquet, where each of the axes and counters is a column."""

    workload: str
    sf: float | None
    query: str
    query_seed: int  # `seed` is a setting, and so may be an axis
    engine: str
    configuration: str
    axes: Settings
    repeat: int
    stream: int | None = None
    status: Status = "ok"
    message: str | None = None
    plan_ms: float | None = None
    compile_ms: float | None = None
    run_ms: float | None = None
    total_ms: float | None = None
    warmup_ms: float = 0.0
    peak_bytes: int | None = None
    bytes_sent: int | None = None  # between workers
    retries: int | None = None
    counters: dict[str, float] = field(default_factory=dict)
    start_ms: float | None = None
    round_ms: float | None = None
    started: int | None = None  # microseconds since 1970
    plan_file: str | None = None
    profile_file: str | None = None

    @property
    def key(self) -> tuple[object, ...]:
        case = (self.workload, self.sf, self.query, self.query_seed)
        return (*case, self.configuration, self.repeat, self.stream)


COLUMNS = pa.schema(
    [("workload", pa.string()), ("sf", pa.float64()), ("query", pa.string())]
    + [("query_seed", pa.int64()), ("engine", pa.string()), ("configuration", pa.string())]
    + [("repeat", pa.int64()), ("status", pa.string()), ("message", pa.string())]
    + [(f"{phase}_ms", pa.float64()) for phase in ("plan", "compile", "run", "total", "warmup")]
    + [(name, pa.int64()) for name in ("peak_bytes", "bytes_sent", "retries")]
    + [(name, pa.float64() if name.endswith("_ms") else pa.int64()) for name in COUNTERS]
    + [("stream", pa.int64()), ("start_ms", pa.float64()), ("round_ms", pa.float64())]
    + [("started", pa.timestamp("us", "UTC"))]
    + [("plan_file", pa.string()), ("profile_file", pa.string())]
)


class Results:
    """A result folder that is open for more trials."""

    def __init__(self, folder: Path, provenance: dict[str, Any], journal: BinaryIO) -> None:
        self.folder = folder
        self.provenance = provenance
        self._journal = journal
        self._subfolders: set[str] = set()
        trials, length = read_journal(folder)
        journal.truncate(length)
        self.trials = {trial.key: trial for trial in trials}

    def add(self, trials: list[Trial]) -> None:
        self._journal.write(json.dumps([vars(trial) for trial in trials]).encode() + b"\n")
        self._journal.flush()
        self.trials.update((trial.key, trial) for trial in trials)

    def attach(self, name: str, text: str | None) -> str | None:
        """Saves a plan or a profile, or else removes what a killed attempt may have left."""
        if text is None:
            (self.folder / name).unlink(missing_ok=True)
            return None
        if (subfolder := name.rpartition("/")[0]) not in self._subfolders:
            (self.folder / subfolder).mkdir(parents=True, exist_ok=True)
            self._subfolders.add(subfolder)
        with open(f"{self.folder}/{name}", "wb") as file:  # noqa: PTH123 (a Path costs as much)
            file.write(text.encode())
        return name

    def save_provenance(self) -> None:
        with replacing(self.folder / PROVENANCE) as file:
            file.write_text(json.dumps(self.provenance, indent=2) + "\n")

    def save_trials(self) -> None:
        trials = list(self.trials.values())
        table = pa.Table.from_pylist([vars(trial) | trial.counters for trial in trials], COLUMNS)
        spec = self.provenance["identity"]["spec"]
        parameters = {column_of(name): values for name, values in spec["parameters"].items()}
        for name, values in (spec["axes"] | parameters).items():
            column = axis_column([trial.axes.get(name) for trial in trials], values)
            table = table.append_column(name, column)
        with replacing(self.folder / TRIALS) as file:
            pq.write_table(table, file)


@contextmanager
def open_results(folder: Path, provenance: dict[str, Any]) -> Iterator[Results]:
    """Starts a result folder, or resumes one that has the same identity."""
    provenance_to_keep(folder, provenance)  # A folder that is refused gains no journal.
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / JOURNAL).open("ab") as journal:
        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another sweep is writing to {folder}") from None
        results = Results(folder, provenance_to_keep(folder, provenance), journal)
        results.save_provenance()
        try:
            yield results
        finally:
            results.save_trials()


def provenance_to_keep(folder: Path, provenance: dict[str, Any]) -> dict[str, Any]:
    """That of the sweep which the folder holds, if any. Refuses a folder that holds another."""
    if not (folder / PROVENANCE).exists():
        if taken := [name for name in CONTENTS if has_content(folder / name)]:
            raise UsageError(f"{folder} holds no sweep, and its {taken[0]} would be overwritten")
        return provenance
    earlier = read_provenance(folder)
    before, now = earlier["identity"], provenance["identity"]
    # The order of the axes decides labels and the order of turns, so it counts too.
    if changed := [key for key in now if json.dumps(before.get(key)) != json.dumps(now[key])]:
        raise mixing_error(folder, changed)
    return earlier


def mixing_error(folder: Path, changed: list[str]) -> UsageError:
    return UsageError(
        f"{folder} holds results that differ from this sweep in: {', '.join(changed)}. "
        "Choose another folder, or delete this one."
    )


def read_journal(folder: Path) -> tuple[list[Trial], int]:
    """The trials, and the bytes that hold them. What follows the last newline was torn."""
    file = folder / JOURNAL
    whole, newline, _ = (file.read_bytes() if file.exists() else b"").rpartition(b"\n")
    trials = []
    for number, line in enumerate(whole.splitlines(), 1):
        try:
            trials += [Trial(**fields) for fields in json.loads(line)]
        except (ValueError, TypeError) as error:
            raise UsageError(
                f"line {number} of {file} is damaged; delete it to run its trials again"
            ) from error
    return trials, len(whole + newline)


def has_content(path: Path) -> bool:
    """A sweep that was killed as it started leaves an empty journal, which is no obstacle."""
    return path.is_dir() or (path.exists() and path.stat().st_size > 0)


def read_provenance(folder: Path) -> dict[str, Any]:
    try:
        provenance: dict[str, Any] = json.loads((folder / PROVENANCE).read_text())
        provenance["identity"]["spec"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{folder} holds no readable {PROVENANCE} of a sweep: {error}") from error
    return provenance


def read_trials(folder: Path) -> list[dict[str, Any]]:
    if not (folder / TRIALS).exists():
        raise UsageError(f"{folder} holds no {TRIALS}; run the sweep again to finish it")
    trials: list[dict[str, Any]] = pq.read_table(folder / TRIALS).to_pylist()
    return trials


def axis_column(cells: list[Value | None], values: list[Value]) -> pa.Array:
    """Text if the axis mixes types, as in `memory_limit = ["1GB", 500000]`."""
    if len({type(value) for value in values}) == 1:
        return pa.array(cells, pa.array(values).type)
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
