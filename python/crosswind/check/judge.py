"""Whether what the engine did with a query is right.

An error is judged by the query's hazards, the operations that can fail on the tables' values. With
none of its kind it is a failure. With one it is legal, and so is an answer, since the order of
evaluation decides which rows an operation sees. Where every hazard is a whole output column, no
order spares a row, and the engine must fail exactly if the reference does.
"""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from crosswind.answers.sameness import Reference, find_difference, rank_rows
from crosswind.check.configurations import Configuration
from crosswind.check.coverage import Feature
from crosswind.check.database import Database
from crosswind.check.engines import Ending, Outcome
from crosswind.check.generate.scope import Query
from crosswind.check.isolation import Isolated
from crosswind.check.tree import Node

# What DuckDB and PostgreSQL say about values, as against SQL that they cannot run.
DATA_ERRORS = ["out of range", "by zero", "conversion error", "more than one row", "invalid input"]

# DuckDB's second opinion, which does without its rewrites.
UNOPTIMIZED = {"enable_optimizer": "false"}


class Verdict(enum.Enum):
    """From best to worst. A query counts under the worst of its runs."""

    SAME = "same answer as DuckDB"
    BOTH_FAIL = "an error in both, which the data justifies"
    ONLY_DUCKDB_FAILS = "an error only in DuckDB, which the order of evaluation allows"
    ONLY_WE_FAIL = "an error only in Crosswind, which the order of evaluation allows"
    UNOPTIMIZED_AGREES = "DuckDB agrees only with its optimizer off"
    POSTGRES_AGREES = "PostgreSQL sides with Crosswind"
    UNJUDGED = "no reference could run it; the configurations agree"
    WRONG = "wrong answer"
    MISSED_ERROR = "an answer where an error is due"
    UNJUSTIFIED_ERROR = "a refusal, or an error that the data does not justify"
    DISOBEYED = "a hint that the plan does not show"
    INTERNAL_ERROR = "internal error"
    HANG = "hang"
    CRASH = "crash"

    @property
    def severity(self) -> int:
        return list(Verdict).index(self)

    @property
    def is_failure(self) -> bool:
        return self.severity >= Verdict.WRONG.severity


BREAKDOWNS = {
    Ending.DISOBEDIENCE: Verdict.DISOBEYED,
    Ending.INTERNAL_ERROR: Verdict.INTERNAL_ERROR,
    Ending.HANG: Verdict.HANG,
    Ending.CRASH: Verdict.CRASH,
}


@dataclass(frozen=True)
class Case:
    database: Database
    query: Query
    configurations: Sequence[Configuration]


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    detail: str = ""
    configuration: int = 0  # Its position in the case.


@dataclass(frozen=True)
class Engines:
    crosswind: Isolated
    duckdb: Isolated
    postgres: Isolated | None = None

    def close(self) -> None:
        for engine in filter(None, [self.crosswind, self.duckdb, self.postgres]):
            engine.close()


class Trial:
    """Runs a case under each of its configurations, and asks the references as far as needed."""

    def __init__(self, engines: Engines, case: Case) -> None:
        self._engines, self._case = engines, case
        text = case.query.node.sql()
        self._outcomes = [
            engines.crosswind.run(case.database, text, configuration)
            for configuration in case.configurations
        ]
        self._answers = [each.rows for each in self._outcomes if each.rows is not None]
        self._opinions: dict[Verdict, Outcome] = {}

    @property
    def has_rows(self) -> bool:
        return any(answer.num_rows > 0 for answer in self._answers)

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset().union(*(outcome.features for outcome in self._outcomes))

    @cached_property
    def finding(self) -> Finding:
        findings = []
        judged: list[pa.Table] = []
        for position, outcome in enumerate(self._outcomes):
            if outcome.rows is None or not any(outcome.rows.equals(rows) for rows in judged):
                findings.append(Finding(*self._judge(outcome, self._hazardous(position)), position))
                judged += [outcome.rows] if outcome.rows is not None else []
        return max(findings, key=lambda finding: finding.verdict.severity)

    def _hazardous(self, position: int) -> list[Node]:
        disabled = self._case.configurations[position].get("disabled_rewrites", "").split(",")
        nodes = self._case.query.node.walk()
        return [node for node in nodes if node.hazard and node.guard in (None, *disabled)]

    def _judge(self, ours: Outcome, hazardous: list[Node]) -> tuple[Verdict, str]:
        if ours.ending in BREAKDOWNS:
            return BREAKDOWNS[ours.ending], ours.message
        justified = any(node.hazard and node.hazard.value in ours.message for node in hazardous)
        if ours.rows is None and not justified:
            return Verdict.UNJUSTIFIED_ERROR, ours.message
        objection = None
        for agreement, theirs in self._references():
            verdict, detail = self._compare(ours, theirs, hazardous)
            if verdict.is_failure:
                objection = verdict, detail
            elif verdict is Verdict.SAME or (objection and verdict is Verdict.BOTH_FAIL):
                return agreement, objection[1] if objection else ""
            elif verdict is not Verdict.UNJUDGED and not objection:
                return self._among_ourselves(ours) or (verdict, detail)
        return objection or self._among_ourselves(ours) or (Verdict.UNJUDGED, detail)

    def _references(self) -> Iterator[tuple[Verdict, Outcome]]:
        """Each with what it means if it is the first to agree. PostgreSQL has the last word."""
        engines, case = self._engines, self._case
        for agreement, engine, configuration in [
            (Verdict.SAME, engines.duckdb, {}),
            (Verdict.POSTGRES_AGREES, engines.postgres, {}),
            (Verdict.UNOPTIMIZED_AGREES, engines.duckdb, UNOPTIMIZED),
        ]:
            if engine is None:
                continue
            if agreement not in self._opinions:
                text = case.query.node.sql(engine.dialect)
                self._opinions[agreement] = engine.run(case.database, text, configuration)
            yield agreement, self._opinions[agreement]
            if engine is engines.postgres and self._opinions[agreement].rows is not None:
                return

    def _compare(
        self, ours: Outcome, theirs: Outcome, hazardous: list[Node]
    ) -> tuple[Verdict, str]:
        inevitable = all(node in self._case.query.items and not node.guard for node in hazardous)
        if theirs.rows is None:
            about_data = any(words in theirs.message.lower() for words in DATA_ERRORS)
            if not (hazardous and about_data):
                return Verdict.UNJUDGED, theirs.message
            if ours.rows is None:
                return Verdict.BOTH_FAIL, ours.message
            return Verdict.MISSED_ERROR if inevitable else Verdict.ONLY_DUCKDB_FAILS, theirs.message
        if ours.rows is None:
            return Verdict.UNJUSTIFIED_ERROR if inevitable else Verdict.ONLY_WE_FAIL, ours.message
        difference = self._difference(ours.rows, theirs.rows)
        return (Verdict.WRONG, difference) if difference else (Verdict.SAME, "")

    def _among_ourselves(self, ours: Outcome) -> tuple[Verdict, str] | None:
        if ours.rows is not None and (difference := self._difference(ours.rows, self._answers[0])):
            return Verdict.WRONG, f"against another configuration, {difference}"
        return None

    def _difference(self, answer: pa.Table, expected: pa.Table) -> str | None:
        query, count = self._case.query, expected.num_rows
        if answer.equals(expected):
            return None
        # Shrinking may have taken the ORDER BY, or some of its keys.
        sorted_here = any(node.orders_result for node in query.node.walk())
        if sorted_here and not query.order:
            ranks = np.arange(count, dtype=np.int64)
        else:
            names = [n for n in query.order if sorted_here and n in expected.column_names]
            ranks = rank_rows([expected[name] for name in names], count)
        return find_difference(answer, Reference(expected, ranks, 0, count))
