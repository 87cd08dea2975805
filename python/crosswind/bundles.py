"""Planning from a bundle, with no data. `Connection.bundle` makes one."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import _crosswind
from crosswind.connection import Connection, connect
from crosswind.errors import Error, UsageError
from crosswind.plugins.files import Files
from crosswind.settings import PLUGINS, Value

Source = str | os.PathLike[str]
OTHER_TABLES = "*"


def open_bundle(
    bundle: Source,
    /,
    *,
    scale: float | Mapping[str, float] = 1,
    fixed: Iterable[str] = (),
    schema: Source | None = None,
    **settings: Value | Files,
) -> Connection:
    """A connection that plans as the bundle's did, and cannot run a query.

    `bundle` is a file or its JSON text. `scale` multiplies the rows of all tables but the `fixed`
    ones, or is a factor by table, with "*" for the others. An anonymous bundle needs a `schema`:
    SQL that creates the tables, a file of that, or a database that has them. All other keywords are
    as for `connect`, and come before the bundle's settings.
    """
    native = read_bundle(bundle)
    if native.is_anonymous() and schema is None:
        raise UsageError("an anonymous bundle holds no schema, so one must be given")
    if not native.is_anonymous() and schema is not None:
        raise UsageError("this bundle holds its schema; only an anonymous one takes another")
    factors = dict(scale) if isinstance(scale, Mapping) else {OTHER_TABLES: scale}
    factors |= dict.fromkeys([fixed] if isinstance(fixed, str) else fixed, 1)
    if not all(isinstance(factor, int | float) for factor in factors.values()):
        raise UsageError(f"a scale is a number, or a number for each table, not {scale!r}")
    connection = connect_to_schema(schema, settings)
    try:
        connection._open().use_bundle(
            native,
            _crosswind.BundleScale(factors.pop(OTHER_TABLES, 1), factors),
            {name: connection.setting(name) for name in settings.keys() - {PLUGINS}},
        )
    except BaseException:
        connection.close()
        raise
    return connection


def bundled_queries(bundle: Source) -> dict[str, str]:
    """The text of each query by name. An anonymous bundle has none."""
    native = read_bundle(bundle)
    return {} if native.is_anonymous() else {query.name: query.text for query in native.queries()}


def queries_to_compare(bundle: Source) -> dict[str, str]:
    """Refuses, as bad usage, a file that a diff cannot plan from."""
    try:
        queries = bundled_queries(bundle)
    except Error as error:
        raise UsageError(str(error)) from None
    if not queries:
        raise UsageError(
            "a diff cannot take an anonymous bundle; save its plans with `crosswind bundle "
            "--format json`, and compare those"
        )
    return queries


def read_bundle(bundle: Source) -> _crosswind.Bundle:
    if isinstance(bundle, str) and bundle.lstrip().startswith("{"):
        return _crosswind.Bundle.parse(bundle)
    return _crosswind.Bundle.read(Path(bundle))


def connect_to_schema(schema: Source | None, settings: dict[str, Value | Files]) -> Connection:
    # Path.exists() would raise for SQL that is too long to be a name.
    if schema is not None and (not isinstance(schema, str) or os.path.exists(schema)):  # noqa: PTH110
        path = Path(schema)
        if (path / "catalog.db").is_file():
            return connect(path, **settings)
        if not path.is_file():
            raise UsageError(f"{path} is neither a database nor a file of SQL")
        schema = path.read_text(encoding="utf-8-sig", errors="replace")
    connection = connect(**settings)
    if schema is not None:
        connection.sql(schema)
    return connection
