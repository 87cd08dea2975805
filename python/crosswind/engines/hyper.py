"""Hyper: a peer to be timed, which needs the optional package `tableauhyperapi`."""

import functools
import os
import tempfile
import time
from contextlib import ExitStack
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import duckdb
import pyarrow as pa

from crosswind.engines.engine import Engine, Run, Session, milliseconds_since
from crosswind.errors import Error, UsageError
from crosswind.quoting import identifier, literal
from crosswind.schema import Table
from crosswind.settings import Settings
from crosswind.workload import Workload

DATABASE_FILE = "workload.hyper"
TYPE_NAMES = {"VARCHAR": "text", "DOUBLE": "double precision"}


class Server:
    """A connection to a Hyper process of its own, since a process has one thread limit."""

    def __init__(self, threads: int, resources: ExitStack) -> None:
        import tableauhyperapi as api

        self.failure = api.HyperException
        parameters = {
            "log_config": "",
            "plan_cache_size": "0",
            "soft_concurrent_query_thread_limit": str(threads),
            "hard_concurrent_query_thread_limit": str(threads),
        }
        telemetry = api.Telemetry.DO_NOT_SEND_USAGE_DATA_TO_TABLEAU
        process = resources.enter_context(api.HyperProcess(telemetry, parameters=parameters))
        self.connection = resources.enter_context(api.Connection(process.endpoint))

    def execute(self, statement: str) -> None:
        try:
            self.connection.execute_command(statement)
        except self.failure as error:
            raise Error(f"Hyper: {error}") from error

    def fetch(self, query: str) -> pa.Table:
        """Goes through an Arrow file, as Hyper's Python rows are slow to build."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "answer.arrows"
            self.execute(
                f"copy ({without_semicolon(query)}\n) to {literal(file)} "
                "with (format => 'arrowstream')"
            )
            return pa.ipc.open_stream(file.read_bytes()).read_all()


class Hyper(Engine):
    name = "hyper"
    rounds = True

    @staticmethod
    def version() -> str:
        try:
            return version("tableauhyperapi")
        except PackageNotFoundError:
            raise UsageError("the peer 'hyper' needs: pip install tableauhyperapi") from None

    @staticmethod
    def load(workload: Workload, folder: Path) -> None:
        database = identifier(str(folder / DATABASE_FILE))
        with ExitStack() as resources:
            server = Server(len(os.sched_getaffinity(0)), resources)
            server.execute(f"create database {database}")
            server.execute(f"attach database {database} as workload")
            for table in workload.tables:
                file = workload.files[table.name]
                server.execute(create_statement(table))
                server.execute(copy_statement(table, file))

    def session(self, settings: Settings) -> Session:
        server = Server(int(settings["threads"]), self.resources)
        database = identifier(str(self.folder / DATABASE_FILE))
        server.execute(f"attach database {database} as workload with (access_mode = 'readonly')")
        # Timed runs discard their rows, so the answer comes from one more run of each query.
        fetch = functools.lru_cache(maxsize=1)(server.fetch)

        def run(query: str) -> Run:
            answer = fetch(query)
            start = time.perf_counter()
            server.execute(query)
            return Run(answer, milliseconds_since(start))

        return Session(run)


def create_statement(table: Table) -> str:
    def listed(names: list[str]) -> str:
        return ", ".join(map(identifier, names))

    parts = [
        f"{identifier(column.name)} {TYPE_NAMES.get(column.type, column.type)}"
        + ("" if column.nullable else " not null")
        for column in table.columns
    ]
    if table.primary_key:
        parts.append(f"assumed primary key ({listed(table.primary_key)})")
    parts += [
        f"assumed foreign key ({listed(key.columns)}) "
        f"references {identifier(key.table)} ({listed(key.referenced_columns)})"
        for key in table.foreign_keys
    ]
    return f"create table {identifier(table.name)} ({', '.join(parts)})"


def copy_statement(table: Table, file: Path) -> str:
    name = identifier(table.name)
    if file.suffix == ".csv":
        return f"copy {name} from {literal(file)} with (format => 'csv', header => true)"
    return f"insert into {name} select * from external({literal(file)}, format => 'parquet')"


def without_semicolon(query: str) -> str:
    text = query.encode()  # Token offsets count bytes.
    ends = [start for start, _ in duckdb.tokenize(query) if text[start : start + 1] == b";"]
    return text[: ends[0]].decode() if ends else query
