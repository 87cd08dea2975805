"""An engine in a child process, so that a crash or a hang is an outcome like any other."""

import multiprocessing
import os
import signal
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from crosswind.check.configurations import Configuration
from crosswind.check.database import Database, statements_for
from crosswind.check.engines import Ending, Engine, Outcome
from crosswind.check.tree import Dialect

PATIENCE_SECONDS = 30  # Queries take milliseconds.

# A fork of a process that has threads is not safe, and both engines start some.
PROCESSES = multiprocessing.get_context("spawn")


class Isolated:
    """Starts the child and loads a database whenever a query needs that."""

    def __init__(
        self, start: Callable[[], Engine], dialect: Dialect, patience: float = PATIENCE_SECONDS
    ) -> None:
        self.dialect = dialect
        self._start, self._patience = start, patience
        self._child: tuple[BaseProcess, Connection] | None = None
        self._loaded: Database | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="crosswind-check-")

    def run(self, database: Database, query: str, configuration: Configuration) -> Outcome:
        return self._load(database) or self._ask("run", query, configuration)

    def can_load(self, database: Database) -> bool:
        return self._load(database) is None

    def close(self) -> None:
        self._stop()
        self._folder.cleanup()

    def _load(self, database: Database) -> Outcome | None:
        """Gives what went wrong, if anything."""
        if database is not self._loaded:
            self._loaded = None
            loading = self._ask("load", statements_for(database, self.dialect))
            if loading.ending is not Ending.ANSWER:
                return loading
            self._loaded = database
        return None

    def _ask(self, *request: object) -> Outcome:
        process, pipe = self._child = self._child or self._spawn()
        try:
            pipe.send(request)
            if pipe.poll(self._patience):
                outcome: Outcome = pipe.recv()
            else:
                outcome = Outcome(Ending.HANG, message=f"no answer in {self._patience} s")
        except (EOFError, ConnectionError):
            process.join()
            code = process.exitcode or 0
            cause = signal.Signals(-code).name if code < 0 else f"exit code {code}"
            outcome = Outcome(Ending.CRASH, message=f"the process ended with {cause}")
        if outcome.ending in (Ending.HANG, Ending.CRASH):
            self._stop()
        return outcome

    def _spawn(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = PROCESSES.Pipe()
        arguments = (self._start, theirs, self._folder.name)
        process = PROCESSES.Process(target=_serve, args=arguments, daemon=True)
        process.start()
        theirs.close()
        ours.recv()  # The time that it takes to start is no query's.
        return process, ours

    def _stop(self) -> None:
        if self._child is not None:
            process, pipe = self._child
            process.kill()
            process.join()
            pipe.close()
        self._child = self._loaded = None


def _serve(start: Callable[[], Engine], pipe: Connection, folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends it.
    # Whatever a killed child leaves behind is then in the folder that its parent removes.
    os.chdir(folder)
    os.environ["TMPDIR"] = folder
    engine = start()
    try:
        pipe.send("ready")
        while True:
            method, *arguments = pipe.recv()
            pipe.send(_answer(getattr(engine, method), arguments))
    except (EOFError, ConnectionError):
        return


def _answer(method: Callable[..., Outcome], arguments: list[object]) -> Outcome:
    try:
        return method(*arguments)
    except Exception as error:  # Such as a C++ exception that no engine means to let out.
        return Outcome(Ending.INTERNAL_ERROR, message=f"{type(error).__name__}: {error}")
