"""Calls of window functions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from crosswind.check.generate import aggregates, expressions, predicates
from crosswind.check.generate.scope import Scope
from crosswind.check.generate.values import BIGINT, DOUBLE, INTEGER, MAX_DAYS
from crosswind.check.tree import NOTHING, Kind, Node, fixed_list, listed, optional

EXCLUSIONS = ["current row", "group", "ties", "no others"]
RANGE_OFFSETS = {
    Kind.INTEGER: ["0", "1", "3"],
    Kind.DECIMAL: ["0", "0.5", "2"],
    Kind.DATE: ["interval '1 day'", "interval '1 month'"],
    Kind.TIMESTAMP: ["interval '12 hours'", "interval '3 days'"],
}


class Windows:
    """The window calls of one SELECT.

    Rows that are equal in every column tie in any order. That shows only if two windows break the
    tie differently, so all calls that depend on the order of rows share one window.
    """

    def __init__(self, scope: Scope, identity: Sequence[Node], rows: float) -> None:
        self._scope = replace(scope, depth=1)
        self._draw = scope.draw
        self._identity = identity
        self._rows = max(rows, 1)

    def __call__(self, kind: Kind) -> Node:
        options = {self.aggregate: 4.0}
        if kind is not Kind.INEXACT:
            options |= {self.neighbour: 1.5, self.frame_value: 1.5}
        if kind in (Kind.INTEGER, Kind.DOUBLE):
            options[self.ranking] = 4
        return self._draw.weighted(options)(kind)

    def ranking(self, kind: Kind) -> Node:
        draw = self._draw
        if kind is Kind.DOUBLE:
            name = draw.choice(["percent_rank", "cume_dist"])
            return Node(name + "(){0}", (over(self._window()),), DOUBLE, 1)
        call = draw.choice(["rank()", "dense_rank()", "row_number()", "row_number()", "ntile(3)"])
        window = self._window() if "rank" in call else self._total_window
        return Node(call + "{0}", (over(window),), BIGINT, self._rows)

    def neighbour(self, kind: Kind) -> Node:
        draw, value = self._draw, expressions.expression(self._scope, kind)
        arguments = ["{0}", draw.choice(["0", "1", "2", "7"]), "{2}"][: draw.randint(1, 3)]
        default = expressions.leaf(self._scope, kind)
        default = default if default.type == value.type and kind is not Kind.DECIMAL else value
        form = f"{draw.choice(['lag', 'lead'])}({', '.join(arguments)}){{1}}"
        parts = (value, over(self._total_window), default)
        return expressions.either(form, parts, [value, default])

    def frame_value(self, kind: Kind) -> Node:
        draw, value = self._draw, expressions.expression(self._scope, kind)
        call = draw.choice(["first_value({0})", "last_value({0})", "nth_value({0}, 2)"])
        window = over(self._total_window, self._frame("rows", ["0", "1", "2", "40"]))
        return Node(call + "{1}", (value, window), value.type, value.bound)

    def aggregate(self, kind: Kind) -> Node:
        draw = self._draw
        key = predicates.operand(self._scope)
        unit = draw.choice(["none", "rows", "range", "groups"])
        if unit == "none":
            window = over(self._window())
        elif unit == "rows":
            window = over(self._total_window, self._frame(unit, ["0", "1", "2", "40"]))
        else:
            offsets = ["0", "1", "2"] if unit == "groups" else RANGE_OFFSETS.get(key.kind, [])
            near = key.bound < (MAX_DAYS if key.type != INTEGER else INTEGER.limit // 2)
            order = fixed_list([draw.sort_key(key)], form=" order by {0}")
            window = over(
                Node("{0}{1}", (self._partition(), order)),
                self._frame(unit, offsets if near or unit == "groups" else []),
            )
        return aggregates.Aggregates(self._scope, self._rows, window)(kind)

    @cached_property
    def _total_window(self) -> Node:
        ties = replace(fixed_list(self._identity), fixed=True)
        order = fixed_list([listed(self._sort_keys()), ties], form=" order by {0}")
        return Node("{0}{1}", (self._partition(), order))

    def _window(self) -> Node:
        return Node("{0}{1}", (self._partition(), listed(self._sort_keys(), form=" order by {0}")))

    def _partition(self) -> Node:
        return listed(self._keys(), form="partition by {0}")

    def _sort_keys(self) -> list[Node]:
        return [self._draw.sort_key(key) for key in self._keys()]

    def _keys(self) -> list[Node]:
        return [predicates.operand(self._scope) for _ in range(self._draw.choice([0, 1, 1, 2]))]

    def _frame(self, unit: str, offsets: list[str]) -> Node:
        draw = self._draw
        edges = [["unbounded preceding"], ["current row"], ["unbounded following"]]
        if offsets:
            edges.insert(1, [f"{offset} preceding" for offset in offsets])
            edges.insert(3, [f"{offset} following" for offset in offsets])
        start = draw.randrange(len(edges) - 1)
        end = draw.randrange(max(start, 1), len(edges))
        frame = f" {unit} between {draw.choice(edges[start])} and {draw.choice(edges[end])}"
        exclusion = f" exclude {draw.choice(EXCLUSIONS)}" if draw.chance(0.25) else None
        return optional(Node(frame + "{0}", (optional(exclusion),)))


def over(window: Node, frame: Node = NOTHING) -> Node:
    return Node(" over ({0}{1})", (window, frame))
