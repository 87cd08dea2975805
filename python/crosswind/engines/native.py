"""Crosswind itself, as an engine of a sweep."""

import time
from contextlib import ExitStack
from pathlib import Path

from crosswind.connection import Database, connect
from crosswind.engines.engine import Engine, Run, Session, milliseconds_since
from crosswind.errors import UsageError
from crosswind.identity import storage_digest
from crosswind.progress import tracked
from crosswind.quoting import identifier, literal
from crosswind.settings import Settings
from crosswind.workload import Workload


def load_workload(workload: Workload, folder: Path) -> float:
    """Adds all of the workload's tables to a database, or none. Returns the seconds it took."""
    files = list(workload.files.items())
    start = time.perf_counter()
    with connect(folder) as connection:
        before = connection.tables()
        if taken := [table for table, _ in files if table in before]:
            raise UsageError(f"{folder} already has a table '{taken[0]}'")
        try:
            connection.sql(workload.layout.applied_to(workload.schema, workload.tables))
            # The schema may have left a name unquoted, which folds it to lower case.
            created = connection.tables()
            with tracked(files, lambda item: f"loading {item[0]}") as pending:
                for table, file in pending:
                    name = identifier(table if table in created else table.lower())
                    options = " (header true)" if file.suffix == ".csv" else ""
                    connection.sql(f"copy {name} from {literal(file)}{options}")
        except BaseException:
            added = {name.lower(): name for name in connection.tables() if name not in before}
            for table, _ in reversed(files):
                if table.lower() in added:
                    connection.sql(f"drop table {identifier(added[table.lower()])}")
            raise
    return time.perf_counter() - start


class Crosswind(Engine):
    name = "crosswind"

    def __init__(self, folder: Path, resources: ExitStack) -> None:
        super().__init__(folder, resources)
        self.database = Database(folder)

    @staticmethod
    def version() -> str:
        return storage_digest()

    @staticmethod
    def load(workload: Workload, folder: Path) -> None:
        load_workload(workload, folder)

    def session(self, settings: Settings) -> Session:
        connection = self.resources.enter_context(self.database.connect(**settings))

        def run(query: str) -> Run:
            start = time.perf_counter()
            result = connection.sql(query)
            answer = result.to_arrow()
            total_ms = milliseconds_since(start)
            return Run(answer, total_ms, result.profile)

        return Session(run, connection.plan)
