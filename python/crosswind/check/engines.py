"""The three engines behind one interface: load a database, then answer queries on it."""

import enum
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Protocol

import duckdb
import pyarrow as pa

import crosswind
from crosswind.check.configurations import REPLAYED, Configuration, settings_of
from crosswind.check.coverage import DIRECTED, Feature, features_of, refusal_of
from crosswind.check.obedience import HintedPlan
from crosswind.duckdb_connection import connect_duckdb
from crosswind.errors import UsageError
from crosswind.quoting import literal

NO_RULE_LEFT = "no rule that disabled_rules leaves"


class Ending(enum.Enum):
    ANSWER = enum.auto()
    ERROR = enum.auto()
    INTERNAL_ERROR = enum.auto()
    DISOBEDIENCE = enum.auto()
    CRASH = enum.auto()
    HANG = enum.auto()


@dataclass(frozen=True)
class Outcome:
    ending: Ending = Ending.ANSWER
    rows: pa.Table | None = None
    message: str = ""
    features: frozenset[Feature] = frozenset()


class Engine(Protocol):
    def load(self, statements: list[str]) -> Outcome:
        """Starts from an empty database."""

    def run(self, query: str, configuration: Configuration) -> Outcome: ...


def _failed(error: Exception, *, internal: bool = False) -> Outcome:
    ending = Ending.INTERNAL_ERROR if internal else Ending.ERROR
    return Outcome(ending, message=str(error).partition("\n")[0])


class Crosswind:
    def load(self, statements: list[str]) -> Outcome:
        self._database = crosswind.Database()
        try:
            with self._database.connect() as connection:
                for statement in statements:
                    connection.sql(statement)
        except crosswind.Error as error:
            return _failed(error, internal=isinstance(error, crosswind.InternalError))
        return Outcome()

    def run(self, query: str, configuration: Configuration) -> Outcome:
        """Hints that are refused, and too few rules, are noted and left out of a second run."""
        try:
            return self._answer(query, configuration)
        except crosswind.Error as error:
            if isinstance(error, crosswind.DirectiveError) and "hint" in str(error):
                culprit, feature = "hints", refusal_of(str(error))
            elif NO_RULE_LEFT in str(error):
                culprit, feature = "disabled_rules", (DIRECTED, "disabled_rules left no plan")
            else:
                culprit = None
            if culprit not in configuration:
                return _failed(error, internal=isinstance(error, crosswind.InternalError))
        outcome = self.run(query, {k: v for k, v in configuration.items() if k != culprit})
        return replace(outcome, features=outcome.features | {feature})

    def _answer(self, query: str, configuration: Configuration) -> Outcome:
        with self._database.connect(**settings_of(configuration)) as connection:
            replays = REPLAYED in configuration
            result = connection.run(connection.plan(query)) if replays else connection.sql(query)
            profile = result.profile
            features = features_of(profile, connection.setting, replayed=replays)
        self._keeps_workers = self._database  # Or the next load would end a local cluster.
        if disobeyed := list(HintedPlan(profile).disobeyed()):
            return Outcome(Ending.DISOBEDIENCE, message=" ".join(disobeyed))
        return Outcome(rows=result.to_arrow(), features=features)


class DuckDB:
    def __init__(self) -> None:
        self._open = ExitStack()

    def load(self, statements: list[str]) -> Outcome:
        self._open.close()
        self._statements = statements
        self._connection = self._open.enter_context(
            connect_duckdb(":memory:", threads="1", memory_limit="2GB", temp_directory="")
        )
        # The generator rounds only exact numbers, and the macro for doubles is slow to bind.
        self._connection.execute("drop macro round")
        for statement in ["set order_by_non_integer_literal = true", *statements]:
            self._connection.execute(statement)
        return Outcome()

    def run(self, query: str, configuration: Configuration) -> Outcome:
        try:
            for name, value in configuration.items():
                self._connection.execute(f"set {name} = {literal(value)}")
            outcome = Outcome(rows=self._connection.sql(query).to_arrow_table())
        except (duckdb.InternalException, duckdb.FatalException) as error:
            self.load(self._statements)  # DuckDB refuses all work after one of these.
            return _failed(error, internal=True)
        except (duckdb.Error, OSError) as error:  # Arrow passes on a late error as an OSError.
            outcome = _failed(error)
        for name in configuration:
            self._connection.execute(f"reset {name}")
        return outcome


class PostgreSQL:
    """Makes only temporary tables, and so leaves the server as it was."""

    def __init__(self, address: str) -> None:
        try:
            import psycopg
        except ImportError:
            raise UsageError(
                "--postgres needs psycopg: pip install 'crosswind[postgres]'"
            ) from None
        self._error = psycopg.Error
        try:
            self._connection = psycopg.connect(address, autocommit=True)
        except psycopg.Error as error:
            raise UsageError(f"cannot connect to PostgreSQL: {error}") from None
        self._connection.execute("set statement_timeout = '20s'; set jit = off")
        if self._connection.execute("select 'B' < 'a' and upper('é') = 'É'").fetchone() != (True,):
            raise UsageError("--postgres needs a database with the locale C.UTF-8")

    def load(self, statements: list[str]) -> Outcome:
        for statement in ["discard temp", *statements]:
            self._connection.execute(statement.encode())
        return Outcome()

    def run(self, query: str, configuration: Configuration) -> Outcome:
        try:
            cursor = self._connection.execute(query.encode())
            rows = cursor.fetchall()
        except self._error as error:
            return _failed(error)
        columns = {
            column.name: pa.array(
                [row[position] for row in rows],
                pa.float32() if column.type_display == "float4" else None,
            )
            for position, column in enumerate(cursor.description or [])
        }
        return Outcome(rows=pa.table(columns))
