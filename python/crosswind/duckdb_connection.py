"""DuckDB as the project uses it, to derive tables and to judge answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

# DuckDB divides decimals as doubles, so its round(23.0 / 40, 2) is 0.57. PostgreSQL's is 0.58.
ROUND_IN_DECIMAL = """
create temporary macro round
    (x) as system.main.round(x),
    (x, digits) as system.main.round(x, digits),
    (x double, digits) as
        coalesce(system.main.round(try_cast(x as decimal(38, 15)), digits)::double, x)
"""


@contextmanager
def connect_duckdb(
    database: str | Path, *, read_only: bool = False, **options: str
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection with PostgreSQL's semantics, which downloads nothing."""
    with duckdb.connect(
        database, read_only, config={"autoinstall_known_extensions": False, **options}
    ) as connection:
        connection.execute("set enable_progress_bar = false")
        connection.execute("set integer_division = true")
        connection.execute("set default_null_order = 'nulls_last_on_asc_first_on_desc'")
        connection.execute(ROUND_IN_DECIMAL)
        try:
            yield connection
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's way to pass on Ctrl-C
                raise KeyboardInterrupt from None
            raise
