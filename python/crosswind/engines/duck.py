"""DuckDB: the judge of every answer, and a peer to be timed."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import duckdb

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
        self.connection = resources.enter_context(
            connect_duckdb(folder / DATABASE_FILE, read_only=True)
        )

    @staticmethod
    def version() -> str:
        return duckdb.__version__

    @staticmethod
    def load(workload: Workload, folder: Path) -> None:
        with connect_duckdb(folder / DATABASE_FILE) as connection:
            create_tables(connection, workload, "table")
            connection.execute("checkpoint")

    def session(self, settings: Settings) -> Session:
        def run(query: str) -> Run:
            # The thread count belongs to DuckDB's database, which all sessions share.
            self.connection.execute(f"set threads = {int(settings['threads'])}")
            start = time.perf_counter()
            try:
                answer = self.connection.sql(query).to_arrow_table()
            except duckdb.Error as error:
                raise Error(str(error)) from error
            return Run(answer, milliseconds_since(start))

        return Session(run)
