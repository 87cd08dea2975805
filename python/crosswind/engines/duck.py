"""DuckDB: the judge of every answer, and a peer to be timed."""

import functools
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import duckdb
import pyarrow as pa

from crosswind.duckdb_connection import connect_duckdb
from crosswind.engines.engine import Engine, Run, Session, milliseconds_since
from crosswind.errors import Error
from crosswind.quoting import identifier, literal
from crosswind.settings import Settings
from crosswind.workload import Workload

DATABASE_FILE = "workload.duckdb"


def create_tables(
    connection: duckdb.DuckDBPyConnection, workload: Workload, kind: Literal["table", "view"]
) -> None:
    """Gives each file the names and types of its table. Keys would only slow DuckDB's load."""
    for table in workload.tables:
        file = workload.files[table.name]
        if file.suffix == ".csv":
            options = "header = true, all_varchar = true, allow_quoted_nulls = false"
            source = f"read_csv({literal(file)}, {options})"
        else:
            source = f"read_parquet({literal(file)})"
        columns = ", ".join(
            f"cast(#{position} as {column.type}) as {identifier(column.name)}"
            for position, column in enumerate(table.columns, 1)
        )
        connection.execute(
            f"create {kind} {identifier(table.name)} as select {columns} from {source}"
        )


class DuckDB(Engine):
    name = "duckdb"

    def __init__(self, folder: Path, resources: ExitStack) -> None:
        super().__init__(folder, resources)
        file = folder / DATABASE_FILE
        self.checked = resources.enter_context(connect_duckdb(file, read_only=True))
        self.timed = resources.enter_context(connect_duckdb(file, read_only=True, own_round=True))

    @staticmethod
    def version() -> str:
        return duckdb.__version__

    @staticmethod
    def load(workload: Workload, folder: Path) -> None:
        with connect_duckdb(folder / DATABASE_FILE) as connection:
            create_tables(connection, workload, "table")
            connection.execute("checkpoint")

    def session(self, settings: Settings) -> Session:
        # Timed runs use DuckDB's own round(), so the answer comes from one more run of each query.
        checked_answer = functools.lru_cache(maxsize=1)(functools.partial(fetch, self.checked))

        def run(query: str) -> Run:
            # The thread count belongs to DuckDB's database, which all sessions share.
            self.timed.execute(f"set threads = {int(settings['threads'])}")
            answer = checked_answer(query)
            start = time.perf_counter()
            fetch(self.timed, query)
            return Run(answer, milliseconds_since(start))

        return Session(run)


def fetch(connection: duckdb.DuckDBPyConnection, query: str) -> pa.Table:
    try:
        return connection.sql(query).to_arrow_table()
    except duckdb.Error as error:
        raise Error(str(error)) from error
