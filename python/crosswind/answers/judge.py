"""Judges runs against DuckDB's answers, at little cost when an answer has been seen before.

A reference is computed when the first answer needs it, so that a query which nobody can answer in
time does not hold DuckDB up either. That happens in a child process, where DuckDB may crash.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from crosswind.answers.reference import References
from crosswind.answers.sameness import Reference, find_difference
from crosswind.child import UNLIMITED, Child, Limits
from crosswind.errors import Error
from crosswind.hosted.driver import Run
from crosswind.workload import Workload

REMEMBERED_BYTES = 256 << 20
REMEMBERED_PER_QUERY = 8
REFERENCE_PATIENCE = 10  # times a run's, since DuckDB reads the files as they are
LEAST_REFERENCE_SECONDS = 600


class UncheckedError(Error):
    """An answer may be right or wrong: there is no reference, or the two cannot be compared."""


class Judge:
    """`limits` and `plugins` are those of the runs that it judges."""

    def __init__(
        self, workload: Workload, limits: Limits = UNLIMITED, plugins: Sequence[str] = ()
    ) -> None:
        self._workload = workload
        self._plugins = plugins
        self._cached = References(workload, plugins)
        self._patience = Limits(max(limits.seconds * REFERENCE_PATIENCE, LEAST_REFERENCE_SECONDS))
        self._child: Child | None = None
        self._references: dict[str, Reference | Error] = {}
        self._right: dict[tuple[str, bool], deque[Run]] = defaultdict(
            lambda: deque(maxlen=REMEMBERED_PER_QUERY)
        )
        self._remembered_bytes = 0

    def checked(self, run: Run, query: str, *, rounds: bool = False) -> Run:
        """The run, which is `wrong` if its answer is, and an `error` if it cannot be checked."""
        try:
            return self.verified(run, query, rounds=rounds)
        except UncheckedError as error:
            return replace(run, status="error", message=str(error))

    def verified(self, run: Run, query: str, *, rounds: bool = False) -> Run:
        """Likewise, but raises `UncheckedError` if it cannot be checked."""
        if run.status != "ok":
            return run
        known = self._right[query, rounds]
        if any(run.answer_bytes == right.answer_bytes for right in known):
            return run
        # Engines and threads cut the same rows into different batches.
        if any(run.answer.equals(right.answer) for right in known):
            return run
        if query not in self._references:
            self._references[query] = self._find_reference(query)
        if isinstance(expected := self._references[query], Error):
            raise UncheckedError(f"DuckDB gives no answer to check this one by: {expected}")
        try:
            difference = find_difference(run.answer, expected, rounds=rounds)
        except Exception as error:  # Arrow, NumPy and Python each have their own for odd values.
            cause = f"{type(error).__name__}: {error}"
            raise UncheckedError(f"the answer cannot be compared with DuckDB's: {cause}") from error
        if difference:
            return replace(run, status="wrong", message=difference)
        self._remember(known, run)
        return run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child is not None:
            self._child.close()

    def _find_reference(self, query: str) -> Reference | Error:
        if not self._cached.has(query):
            if self._child is None or self._child.closed:
                self._child = Child(References, self._workload, self._plugins)
            try:
                self._child.call("compute", query, limits=self._patience)
            except Error as error:
                self._workload.require_unchanged()
                return error
        return self._cached.read(query)

    def _remember(self, known: deque[Run], run: Run) -> None:
        known.appendleft(run)
        self._remembered_bytes += len(run.answer_bytes)
        if self._remembered_bytes > REMEMBERED_BYTES:
            self._right.clear()
            self._remembered_bytes = 0
