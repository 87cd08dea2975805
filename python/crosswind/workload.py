"""Workloads: a schema, a file of rows for each table, and queries.

A built-in workload generates its files for any scale factor and fills in its query templates from
a seed. A user's folder holds schema.sql, data/TABLE.parquet or .csv, and queries/NAME.sql, and is
used as it stands.
"""

import re
import runpy
import subprocess
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from string import Template

import duckdb

from crosswind import cache
from crosswind.errors import Error, UsageError
from crosswind.progress import tracked
from crosswind.schema import Table, parse_schema

SMALLEST_SCALE_FACTOR = 0.01  # Below it the generated partsupp repeats its keys.


def generate_tpch(scale_factor: float, folder: Path) -> None:
    generator = Path(sysconfig.get_path("scripts")) / "tpcgen-cli"
    command = [str(generator), "tpch", "parquet", "-s", str(scale_factor), "-o", str(folder)]
    with tracked([command], lambda _: f"generating TPC-H at SF{scale_factor:g}") as commands:
        finished = subprocess.run(next(commands), capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise Error(f"tpcgen-cli could not generate the data in {folder}: {finished.stderr}")


# Each name is also a folder of workloads/ that holds schema.sql, queries/ and parameters.py.
GENERATORS: dict[str, Callable[[float, Path], None]] = {"tpch": generate_tpch}


@dataclass(frozen=True)
class Workload:
    """A workload at one scale. `scale_factor` is None for a user's folder, which has but one."""

    name: str
    folder: Path
    scale_factor: float | None

    @property
    def label(self) -> str:
        return workload_label(self.name, self.scale_factor)

    @cached_property
    def schema(self) -> str:
        return (self.folder / "schema.sql").read_text(encoding="utf-8")

    @cached_property
    def tables(self) -> list[Table]:
        try:
            return parse_schema(self.schema)
        except duckdb.Error as error:
            raise UsageError(f"{self.folder / 'schema.sql'}: {error}") from error

    @cached_property
    def files(self) -> dict[str, Path]:
        """Each table's file, in load order. The first use may generate them."""
        scale_factor = self.scale_factor
        if scale_factor is None:
            data = self.folder / "data"
        else:
            generate = GENERATORS[self.name]
            data = cache.entry(f"data/{self.label}", lambda into: generate(scale_factor, into))
        return {table.name: find_file(data, table.name) for table in self.tables}

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the schema or the rows do."""
        if self.scale_factor is not None:
            return cache.digest(self.schema, self.label, version("tpcgen-cli"))
        stamps = [(file, file.stat()) for file in self.files.values()]
        return cache.digest(
            self.schema,
            *(f"{file.resolve()} {stamp.st_size} {stamp.st_mtime_ns}" for file, stamp in stamps),
        )

    def queries(self, seed: int) -> dict[str, str]:
        """The text of each query by name, with q2 before q10."""
        files = sorted(self.folder.glob("queries/*.sql"), key=lambda file: natural_key(file.stem))
        texts = {file.stem: file.read_text(encoding="utf-8") for file in files}
        if self.scale_factor is None:
            return texts
        draw = runpy.run_path(str(self.folder / "parameters.py"))["parameters"]
        values = draw(seed, self.scale_factor)
        return {name: Template(text).substitute(values[name]) for name, text in texts.items()}


def workload_label(name: str, scale_factor: float | None) -> str:
    return name if scale_factor is None else f"{name}-sf{scale_factor:.15g}"


def find_workload(name: str, scale_factor: float) -> Workload:
    """The built-in workload of that name, or else the folder at that path."""
    if name in GENERATORS:
        if not SMALLEST_SCALE_FACTOR <= scale_factor < float("inf"):
            raise UsageError(f"sf must be {SMALLEST_SCALE_FACTOR} or more, not {scale_factor:g}")
        return Workload(name, Path(__file__).parent / "workloads" / name, scale_factor)
    folder = Path(name).resolve()
    if not (folder / "schema.sql").is_file():
        raise UsageError(
            f"workload '{name}' is neither built in ({', '.join(GENERATORS)}) "
            "nor a folder that holds schema.sql"
        )
    return Workload(folder.name, folder, None)


def find_file(data: Path, table: str) -> Path:
    for suffix in ("parquet", "csv"):
        if (file := data / f"{table}.{suffix}").is_file():
            return file
    raise UsageError(f"{data} holds neither {table}.parquet nor {table}.csv")


def natural_key(name: str) -> list[int | str]:
    parts = re.split(r"(\d+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
