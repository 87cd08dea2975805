"""All that a spec asks for, and the order in which it is done.

The order is a randomized block design. A block is one query with its parameters, or all of a
workload's if they run in streams. Blocks come in random order. Within one, the contenders take
turns in a new order for each repeat, so that a slow spell of the machine falls on all alike and
nobody always follows the same neighbour. The spec alone decides the order, so a resumed sweep goes
on as an unbroken one would have.
"""

from dataclasses import dataclass, replace
from random import Random

from crosswind.answers.reference import require_answerable
from crosswind.engines.native import created_names
from crosswind.errors import UsageError
from crosswind.script import statements_of
from crosswind.sweep.parameters import column_of
from crosswind.sweep.results import Trial
from crosswind.sweep.spec import Case, Contender, Spec, cases_of, contenders_of, require_few
from crosswind.workload import Workload


@dataclass(frozen=True, eq=False)
class Turn:
    """One contender's one go at a block. Its trials are kept or lost together."""

    block: list[Case]
    contender: Contender
    repeat: int

    def trial(self, case: Case, stream: int = 0) -> Trial:
        return Trial(
            workload=case.workload.name,
            sf=case.workload.scale_factor,
            query=case.query,
            query_seed=case.seed,
            engine=self.contender.engine.name,
            configuration=self.contender.label,
            axes=self.contender.axes | {column_of(name): v for name, v in case.point.items()},
            repeat=self.repeat,
            stream=stream if self.contender.streams else None,
        )

    @property
    def cell(self) -> tuple[object, ...]:
        """What its other repeats share."""
        return self.block[0].query, self.block[0].seed, self.contender.label

    @property
    def key(self) -> tuple[object, ...]:
        """Of one of its trials."""
        return self.trial(self.block[0]).key


class Job:
    """Making one refuses a bad spec. It generates and loads nothing."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.contenders = contenders_of(spec)
        self.cases = cases_of(spec)
        self.stores = {contender.store: contender for contender in self.contenders}
        self.queries = sum(map(len, self.cases.values()))
        streams = sum(contender.streams or 1 for contender in self.contenders)
        self.trials = self.queries * streams * spec.repeats
        require_few(self.trials)
        for workload in self.cases:
            self._try_out(workload)

    def turns(self, workload: Workload) -> list[Turn]:
        cases = self.cases[workload]
        blocks = [cases] if "streams" in self.spec.axes else [[case] for case in cases]
        order = Random(f"{self.spec.order_seed} {workload.label}")
        return [
            Turn(block, contender, repeat)
            for block in order.sample(blocks, len(blocks))
            for repeat in range(self.spec.repeats)
            for contender in order.sample(self.contenders, len(self.contenders))
        ]

    def streams(self, turn: Turn) -> list[list[Case]]:
        """The order in each stream, which is the same for every contender."""
        orders = (
            Random(f"{self.spec.order_seed} {turn.repeat} {stream}")
            for stream in range(turn.contender.streams or 1)
        )
        return [order.sample(turn.block, len(turn.block)) for order in orders]

    def _try_out(self, workload: Workload) -> None:
        """Tries what the user wrote on empty tables."""
        is_users = workload.scale_factor is None
        for layout in {contender.layout for contender in self.contenders}:
            if is_users or layout.named_tables:
                layout.check(workload.tables)
                created_names(replace(workload, layout=layout))
        if not self.spec.execute:  # Only the first statement would be explained, and the rest run.
            for case in self.cases[workload]:
                if len(list(statements_of(case.text))) != 1:
                    raise UsageError(f"the query {case.query} must be one SELECT statement")
        elif is_users or self.spec.sql:
            queries = {case.query: case.text for case in self.cases[workload]}
            require_answerable(workload, queries, self.spec.plugins)
