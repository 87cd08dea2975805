"""Lends DuckDB the scalar functions of plug-ins, so that it can answer queries that call them.

Crosswind computes each call, on a batch of DuckDB's. So all of a query is checked but the function.
"""

import functools
import inspect
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

import crosswind
from crosswind.plugins.files import digest_of

DESCRIPTION = re.compile(r"\w+\((?P<parameters>.*)\) gives (?P<returns>.*), at .*")


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: list[str]
    returns: str


class PluginFunctions:
    """Those of some files, but for any with overloads, which DuckDB would resolve otherwise."""

    def __init__(self, files: Sequence[str] = ()) -> None:
        self._files = list(files)

    def digests_for(self, query: str) -> list[str]:
        """What the query's answer rests on, beside its tables."""
        return [digest_of(Path(file)) for file in self._files] if self._named_in(query) else []

    @contextmanager
    def lent_to(self, duck: duckdb.DuckDBPyConnection, query: str) -> Iterator[None]:
        if not (signatures := self._named_in(query)):
            yield
            return
        with crosswind.connect(plugins=self._files) as own:
            turn = threading.Lock()
            for signature in signatures:
                lend(signature, own, turn, duck)
            yield

    def _named_in(self, query: str) -> list[Signature]:
        words = set(re.findall(r"\w+", query.lower()))
        return [signature for signature in self._signatures if signature.name in words]

    @functools.cached_property
    def _signatures(self) -> list[Signature]:
        if not self._files:
            return []
        with crosswind.connect(plugins=self._files) as own:
            query = "select name, description from system.strategies where kind = 'function'"
            rows = own.sql(query).fetchall()
        overloads = Counter(name for name, _ in rows)
        return [
            Signature(name, found["parameters"].split(", "), found["returns"])
            for name, description in rows
            if overloads[name] == 1 and (found := DESCRIPTION.fullmatch(description))
        ]


def lend(
    signature: Signature,
    own: crosswind.Connection,
    turn: threading.Lock,
    duck: duckdb.DuckDBPyConnection,
) -> None:
    names = [f"a{number}" for number, _ in enumerate(signature.parameters)]
    casts = ", ".join(map("cast({} as {})".format, names, signature.parameters))

    def call(*columns: pa.Array) -> pa.ChunkedArray:
        places = pa.array(range(len(columns[0])))
        with turn:
            own.register("batch", pa.table([places, *columns], names=["place", *names]))
            result = own.sql(f"select {signature.name}({casts}) from batch order by place")
            return result.to_arrow().column(0)

    # DuckDB counts the parameters.
    call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
    )
    options: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
    types: list[Any] = list(map(duck.sqltype, signature.parameters))
    lent = f"plugin_{signature.name}"
    duck.create_function(lent, call, types, duck.sqltype(signature.returns), **options)
    # A macro also hides a function of DuckDB's own that has the name.
    duck.execute(
        f'create temporary macro "{signature.name}"({", ".join(names)}) as {lent}({casts})'
    )
