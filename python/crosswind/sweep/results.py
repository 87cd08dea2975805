"""A sweep's result folder.

Each finished trial is appended to journal.jsonl at once, so a killed sweep loses at most the trial
in hand. trials.parquet is derived from the journal whenever the sweep stops.
"""

import fcntl
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TextIO
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from crosswind.errors import UsageError
from crosswind.settings import Settings, Value

PROVENANCE, JOURNAL, TRIALS, REPORT = (
    "provenance.json",
    "journal.jsonl",
    "trials.parquet",
    "report.html",
)
CONTENTS = (JOURNAL, TRIALS, REPORT, "plans", "profiles", PROVENANCE)

Status = Literal["ok", "wrong", "error", "timeout"]


@dataclass
class Trial:
    workload: str
    sf: float | None
    query: str
    query_seed: int  # `seed` is a setting, and so may be an axis
    engine: str
    configuration: str
    axes: Settings
    repeat: int
    status: Status = "ok"
    message: str | None = None
    plan_ms: float | None = None
    compile_ms: float | None = None
    run_ms: float | None = None
    total_ms: float | None = None
    peak_bytes: int | None = None

    @property
    def key(self) -> tuple[object, ...]:
        return (
            self.workload,
            self.sf,
            self.query,
            self.query_seed,
            self.configuration,
            self.repeat,
        )


COLUMNS = pa.schema(
    [("workload", pa.string()), ("sf", pa.float64()), ("query", pa.string())]
    + [("query_seed", pa.int64()), ("engine", pa.string()), ("configuration", pa.string())]
    + [("repeat", pa.int64()), ("status", pa.string()), ("message", pa.string())]
    + [(f"{phase}_ms", pa.float64()) for phase in ("plan", "compile", "run", "total")]
    + [("peak_bytes", pa.int64())]
)


class Results:
    """A result folder that is open for more trials."""

    def __init__(self, folder: Path, provenance: dict[str, Any], journal: TextIO) -> None:
        self.folder = folder
        self.provenance = provenance
        self.journal = journal
        journal.seek(0)
        # What follows the last newline is a record that a kill tore.
        whole, newline, _ = journal.read().rpartition("\n")
        journal.truncate(len(whole + newline))  # json.dumps writes ASCII, a byte per character.
        trials = (Trial(**json.loads(line)) for line in whole.splitlines())
        self.trials = {trial.key: trial for trial in trials}

    def add(self, trial: Trial) -> None:
        self.trials[trial.key] = trial
        print(json.dumps(asdict(trial)), file=self.journal, flush=True)

    def attach(self, parts: list[str], text: str) -> None:
        """Saves a plan or a profile under the given folder and file names."""
        file = self.folder.joinpath(*(quote(part.replace(" ", ","), "=,") for part in parts))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def save_provenance(self) -> None:
        with replacing(self.folder / PROVENANCE) as file:
            file.write_text(json.dumps(self.provenance, indent=2) + "\n")

    def save_trials(self) -> None:
        trials = list(self.trials.values())
        table = pa.Table.from_pylist([vars(trial) for trial in trials], COLUMNS)
        for name, values in self.provenance["identity"]["spec"]["axes"].items():
            column = axis_column([trial.axes.get(name) for trial in trials], values)
            table = table.append_column(name, column)
        with replacing(self.folder / TRIALS) as file:
            pq.write_table(table, file)


@contextmanager
def open_results(folder: Path, provenance: dict[str, Any]) -> Iterator[Results]:
    """Starts a result folder, or resumes one that has the same identity."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / PROVENANCE).exists():
        earlier = read_provenance(folder)
        identity = provenance["identity"]
        if changed := [key for key in identity if earlier["identity"].get(key) != identity[key]]:
            raise UsageError(
                f"{folder} holds results that differ from this sweep in: {', '.join(changed)}. "
                "Choose another folder, or delete this one."
            )
        provenance = earlier
    elif taken := [name for name in CONTENTS if has_content(folder / name)]:
        raise UsageError(f"{folder} holds no sweep, and its {taken[0]} would be overwritten")
    with (folder / JOURNAL).open("a+") as journal:
        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another sweep is writing to {folder}") from None
        results = Results(folder, provenance, journal)
        results.save_provenance()
        try:
            yield results
        finally:
            results.save_trials()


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


def clear_results(folder: Path) -> None:
    """Removes what a sweep and its report wrote, and nothing else."""
    for name in CONTENTS:
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)


def axis_column(cells: list[Value | None], values: list[Value]) -> pa.Array:
    """Text if the axis mixes types, as in `memory_limit = ["1GB", 500000]`."""
    if len({type(value) for value in values}) == 1:
        return pa.array(cells, pa.array(values).type)
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Gives a path to write, which then takes the place of `file` in one step."""
    partial = file.with_name(f".{file.name}.partial")
    yield partial
    partial.replace(file)
