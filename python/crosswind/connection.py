"""The Python API: databases, connections and results."""

import json
import os
import threading
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

import _crosswind
from crosswind.errors import Error
from crosswind.settings import Value, resolve_settings

Folder = str | os.PathLike[str]


class Result:
    """The whole answer to a statement. It may outlive its connection."""

    def __init__(self, native: _crosswind.Result) -> None:
        self._native = native

    @property
    def columns(self) -> list[str]:
        """The names of the columns; empty for a statement that gives no rows."""
        return self._native.names()

    @property
    def row_count(self) -> int:
        return self._native.row_count()

    @cached_property
    def profile(self) -> dict[str, Any]:
        """Time per phase and, for a query, the plan with what each operator did."""
        profile: dict[str, Any] = json.loads(self._native.profile())
        return profile

    def to_arrow(self) -> pa.Table:
        return pa.RecordBatchReader.from_stream(self).read_all()

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(zip(*(column.to_pylist() for column in self.to_arrow().columns), strict=True))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The Arrow PyCapsule protocol, by which pandas, Polars and DuckDB can read the rows."""
        return self._native.export_stream()

    def __repr__(self) -> str:
        return f"<crosswind.Result: {self.row_count} rows of ({', '.join(self.columns)})>"


class Connection:
    """Settings, and one statement at a time. Threads that share one take turns."""

    def __init__(self, native: _crosswind.Connection) -> None:
        self._native: _crosswind.Connection | None = native
        self._turn = threading.RLock()

    def sql(self, text: str) -> Result:
        """Runs the statements in `text` to completion, and gives the result of the last."""
        with self._turn:
            return Result(self._open().sql(text))

    def plan(self, query: str) -> str:
        """The physical plan of a query, as JSON."""
        with self._turn:
            return self._open().plan(query)

    def setting(self, name: str) -> str:
        with self._turn:
            return self._open().get(name)

    def tables(self) -> dict[str, list[str]]:
        """The columns of each table."""
        with self._turn:
            return {table.name: table.columns for table in self._open().tables()}

    def cancel(self) -> None:
        """Stops the statement that another thread is running."""
        self._open().cancel()

    def close(self) -> None:
        with self._turn:
            self._native = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> _crosswind.Connection:
        if (native := self._native) is None:
            raise Error("the connection is closed")
        return native


class Database:
    """An open database folder, or a temporary database. Its connections share one data cache."""

    def __init__(self, folder: Folder | None = None) -> None:
        self._native = _crosswind.Database() if folder is None else _crosswind.Database(folder)

    def connect(self, /, **settings: Value) -> Connection:
        resolved = resolve_settings(settings)
        native = _crosswind.Connection(self._native)
        for name in settings:
            native.set(name, resolved[name])
        return Connection(native)


def connect(folder: Folder | None = None, /, **settings: Value) -> Connection:
    """Opens the database in `folder`, creating it if need be, or else a temporary one."""
    resolve_settings(settings)  # A misspelt setting must not leave a new folder behind.
    return Database(folder).connect(**settings)
