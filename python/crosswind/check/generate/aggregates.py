"""Calls of aggregates, for a grouping or a window, and GROUP BY."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crosswind.check.generate import expressions, numbers, predicates
from crosswind.check.generate.scope import Column, Draw, Grouping, Relation, Scope
from crosswind.check.generate.values import BIGINT, BOOLEAN, DOUBLE, INEXACT, INTEGER, TEXT, decimal
from crosswind.check.tree import NOTHING, Kind, Node, Type, at_least_one, fixed_list, optional

ONE_ARGUMENT = ["stddev_samp", "stddev_pop", "var_samp", "var_pop"]
TWO_ARGUMENTS = ["covar_pop", "covar_samp", "regr_avgx", "regr_sxx", "regr_sxy"]


@dataclass(frozen=True)
class Aggregates:
    """In the forms here, {0} is the argument, {1} is DISTINCT, and {2} is FILTER and OVER."""

    scope: Scope  # Of the arguments.
    rows: float
    over: Node = NOTHING

    def __call__(self, kind: Kind) -> Node:
        options = {self.extremum: 2.0}
        match kind:
            case Kind.BOOLEAN:
                options = {self.every: 1}
            case Kind.INEXACT:
                options = {self.mean: 1, self.statistic: 1}
            case Kind.INTEGER:
                options |= {self.count: 4, self.sum: 3, self.bits: 0.4}
            case Kind.DECIMAL:
                options |= {self.sum: 4}
            case Kind.DOUBLE:
                options |= {self.exact_mean: 1, self.exact_sum: 1}
        if self.over is NOTHING:
            options[self.percentile] = 0.4
            if kind is Kind.TEXT:
                options[self.joined] = 0.6
        return self.scope.draw.weighted(options)(kind)

    def extremum(self, kind: Kind) -> Node:
        value = self._argument(kind)
        name = self.scope.draw.choice(["min", "max"])
        return self._call(name + "({1}{0}){2}", value, value.value_type, value.bound)

    def every(self, kind: Kind) -> Node:
        name = self.scope.draw.choice(["bool_and", "bool_or"])
        return self._call(name + "({1}{0}){2}", self._argument(kind), BOOLEAN)

    def count(self, kind: Kind) -> Node:
        if self.scope.draw.chance(0.5):
            return self._call("count(*){2}", NOTHING, BIGINT, self.rows)
        return self._call("count({1}{0}){2}", self._argument(), BIGINT, self.rows)

    def sum(self, kind: Kind) -> Node:
        value = self._argument(kind)
        of = BIGINT if kind is Kind.INTEGER else decimal(value.value_type.scale)
        bound = value.bound * max(self.rows, 1)
        if bound > of.limit:
            return self.extremum(kind)
        form = "sum({1}{0}){2}"
        cast = f"cast({form} as {of.name})"  # The sum of BIGINTs is a DECIMAL.
        return self._call(cast if value.type == BIGINT else form, value, of, bound, duckdb=cast)

    def bits(self, kind: Kind) -> Node:
        name = self.scope.draw.choice(["bit_and", "bit_or", "bit_xor"])
        return self._call(name + "({1}{0}){2}", self._small(), INTEGER, 128)

    def exact_sum(self, kind: Kind) -> Node:
        """Quarters add up to the same in any order."""
        form = "sum({1}cast({0} as double precision) / 4){2}"
        return self._call(form, self._small(), DOUBLE, 100 * self.rows)

    def exact_mean(self, kind: Kind) -> Node:
        form = "cast(avg({1}{0}){2} as double precision)"
        duckdb = "(cast(sum({1}{0}){2} as double) / nullif(count({1}{0}){2}, 0))"
        return self._call(form, self._small(), DOUBLE, 100, duckdb=duckdb)

    def mean(self, kind: Kind) -> Node:
        """Of magnitudes, since terms that cancel would leave only their rounding."""
        draw = self.scope.draw
        value = self._argument(draw.choice([Kind.DECIMAL, Kind.DOUBLE]))
        name = draw.choice(["avg", "sum"]) if value.kind is Kind.DOUBLE else "avg"
        return self._call(name + "({1}abs({0})){2}", value, INEXACT)

    def statistic(self, kind: Kind) -> Node:
        name = self.scope.draw.choice(ONE_ARGUMENT + TWO_ARGUMENTS)
        arguments = fixed_list(self._small() for _ in range(1 if name in ONE_ARGUMENT else 2))
        return self._call(f"({name}({{0}}){{2}} + 0.137)", arguments, INEXACT)

    def percentile(self, kind: Kind) -> Node:
        draw = self.scope.draw
        # Fractions that doubles hold exactly, so that no rounding moves one to another row.
        within = f"({draw.choice([0, 0.25, 0.5, 0.75, 1])}) within group (order by {{0}}){{2}}"
        if kind is Kind.INEXACT:
            return self._call(f"(percentile_cont{within} + 0.137)", self._small(), INEXACT)
        value = self._argument(kind)
        return self._call(f"percentile_disc{within}", value, value.value_type, value.bound)

    def joined(self, kind: Kind) -> Node:
        draw = self.scope.draw
        leading = optional(Node("{0}, ", (draw.sort_key(self._argument()),)))
        value = self._argument(kind)
        form = f"left({{0}}, 5), ',' order by {{1}}left({{0}}, 5){draw.direction()}"
        return self._call("string_agg({0}){2}", Node(form, (value, leading)), TEXT)

    def _argument(self, kind: Kind | None = None) -> Node:
        return expressions.of_own_columns(self.scope, kind or self.scope.any_kind())

    def _small(self) -> Node:
        return numbers.reduced(self._argument(Kind.INTEGER), 100)

    def _call(
        self, form: str, argument: Node, of: Type, bound: float = 0, duckdb: str | None = None
    ) -> Node:
        draw = self.scope.draw
        distinct = optional("distinct " if self.over is NOTHING and draw.chance(0.15) else None)
        condition = None
        if draw.chance(0.15):
            test = predicates.predicate(replace(self.scope, outer=(), calls=()))
            condition = Node(" filter (where {0})", (test,))
        tail = Node("{0}{1}", (optional(condition), self.over))
        return Node(form, (argument, distinct, tail), of, bound, duckdb=duckdb)


def group_by(scope: Scope, source: Relation, given: Sequence[Node]) -> Grouping:
    if not given and scope.draw.chance(0.15):
        return _grouping_sets(scope.draw, source)
    keys = list(given) or _group_keys(scope, source)
    return Grouping(at_least_one(keys, form=" group by {0}"), keys, keys, source.rows)


def _group_keys(scope: Scope, source: Relation) -> list[Node]:
    draw = scope.draw
    references = [column for column in source.columns if column.domain]
    keys: list[Node] = [
        *draw.some(references if references and draw.chance(0.4) else source.columns, 2)
    ]
    if draw.chance(0.25):  # A table's key, which determines its other columns.
        table = draw.choice(source.columns).form.partition(".")[0]
        own = [column for column in source.columns if column.form.startswith(f"{table}.")]
        keys = [*own[:1], *draw.sample(own[1:], min(len(own[1:]), draw.randint(0, 2)))]
    if draw.chance(0.2):
        computed = predicates.operand(replace(scope, outer=(), subqueries=False))
        if computed not in keys and any(isinstance(part, Column) for part in computed.walk()):
            keys.append(computed)
    return keys


def _grouping_sets(draw: Draw, source: Relation) -> Grouping:
    keys: list[Node] = [*draw.some(source.columns, 3)]
    name = draw.choice(["rollup", "cube", "grouping sets"])
    entries = keys
    if name == "grouping sets":
        sets = [keys, *(draw.sample(keys, draw.randrange(len(keys))) for _ in range(2))]
        entries = [at_least_one(each, form="({0})") if each else Node("()") for each in sets]
    mask = Node("grouping({0})", (fixed_list(keys),), INTEGER, 7)
    clause = at_least_one(entries, form=f" group by {name} ({{0}})")
    return Grouping(clause, [*keys, mask], [*keys, mask], (source.rows + 1) * 2 ** len(keys))
