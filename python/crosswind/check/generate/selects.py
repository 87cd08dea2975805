"""SELECT, with its clauses from FROM to LIMIT."""

from collections.abc import Sequence
from dataclasses import replace

from crosswind.check.generate import aggregates, expressions, predicates, sources, windows
from crosswind.check.generate.scope import (
    Body,
    Column,
    Draw,
    Grouping,
    Query,
    Relation,
    Scope,
    Wanted,
)
from crosswind.check.generate.values import INEXACT
from crosswind.check.tree import Kind, Node, at_least_one, fixed_list, listed, optional

# Spelled out, since a select list need not come to have an aggregate.
TOTAL = Grouping(Node(" group by ()"), [], [], 1)


def any_columns(draw: Draw) -> Wanted:
    return {draw.name("c"): None for _ in range(draw.randint(1, 4))}


def select(scope: Scope, wanted: Wanted, *, final: bool = False) -> Query:
    """Only the `final` query's order is seen, and only it may have inexact columns."""
    draw = scope.draw
    body = body_of(scope, draw.weighted({"rows": 6.5, "groups": 2.7, "total": 0.8}))
    if draw.chance(0.15):
        return windowed(body, wanted, final=final)
    if draw.chance(0.13):
        return distinct(body, wanted, final=final)
    return plain(body, wanted, final=final)


def single_row(scope: Scope, wanted: Wanted) -> Query:
    """A query with at most one row."""
    draw = scope.draw
    if draw.chance(0.65):
        body = body_of(scope, "total")
        return query_of(body, outputs_of(body.scope, wanted))
    body = body_of(scope, draw.choice(["rows", "rows", "groups"]))
    query = query_of(body, outputs_of(body.scope, wanted))
    order = Node("{0} limit 1{1}", (_total_order(body), optional(draw.choice(["", " offset 1"]))))
    return replace(query, node=Node("{0}{1}", (query.node, order)), rows=1)


def body_of(
    scope: Scope, shape: str, source: Relation | None = None, keys: Sequence[Node] = ()
) -> Body:
    """`shape` is "rows", "groups" or "total". A source or keys that are not given are drawn."""
    draw = scope.draw
    source = source or sources.from_clause(scope)
    rows = scope.over(source)
    conditions = [
        predicates.predicate(rows) for _ in range(draw.choice([0, 0, 0, 0, 1, 1, 1, 1, 2]))
    ]
    if draw.chance(0.75) and (correlation := predicates.link(draw, source.columns, scope.outer)):
        conditions = [correlation, *conditions[:1]]
    node = Node(" from {0}{1}", (source.node, listed(conditions, " and ", " where {0}")))
    if shape == "rows":
        return Body(node, rows, source.identity, source.keys, source.rows)
    grouping = aggregates.group_by(rows, source, keys) if shape == "groups" else TOTAL
    calls = aggregates.Aggregates(replace(rows, depth=1), source.rows)
    groups = replace(rows, columns=grouping.keys, calls=(calls,))
    having = [predicates.predicate(groups)] if draw.chance(0.2) else []
    clause = listed(having, form=" having {0}")
    node = Node("{0}{1}{2}", (node, grouping.clause, clause))
    return Body(node, groups, grouping.identity, [grouping.identity], grouping.rows)


def outputs_of(scope: Scope, wanted: Wanted, *, inexact: bool = False) -> dict[str, Node]:
    draw, outputs = scope.draw, {}
    unused = list(scope.columns)
    for name, want in wanted.items():
        domain = want.domain if isinstance(want, Column) else None
        related = [c for c in unused if domain and isinstance(c, Column) and c.domain == domain]
        if want is None and unused and draw.chance(0.5):
            outputs[name] = unused.pop(draw.randrange(len(unused)) if draw.chance(0.7) else 0)
        elif related and draw.chance(0.8):
            outputs[name] = draw.choice(related)
        elif want is None:
            kind = Kind.INTEGER if scope.calls and draw.chance(0.3) else scope.any_kind()
            kind = Kind.INEXACT if inexact and draw.chance(0.15) else kind
            outputs[name] = expressions.expression(scope, kind)
        else:
            kind = want if isinstance(want, Kind) else want.kind
            outputs[name] = expressions.expression(scope, kind)
    return outputs


def plain(body: Body, wanted: Wanted, *, final: bool, top_share: float = 0.1) -> Query:
    draw = body.scope.draw
    query = query_of(body, outputs_of(body.scope, wanted, inexact=final))
    if body.identity and draw.chance(top_share):
        clause = Node("{0}{1}", (_total_order(body), optional(limit(draw))), orders_result=final)
        node = Node("{0}{1}", (query.node, clause), stand_ins=(0,))
        return replace(query, node=node, items=())
    return ordered(draw, query, final=final)


def windowed(body: Body, wanted: Wanted, *, final: bool) -> Query:
    draw = body.scope.draw
    scope = replace(body.scope, calls=(windows.Windows(body.scope, body.identity, body.rows),))
    outputs = outputs_of(scope, wanted, inexact=final)
    query = query_of(body, outputs)
    if draw.chance(0.25):
        call = scope.calls[0](Kind.INTEGER)
        assert call is not None
        test = Node(f"{{0}} {draw.choice(['<= 2', '= 1', '> 1', '< 4'])}", (call,))
        node = Node(
            "select {0}{1} qualify {2}",
            (_items(outputs), body.node, test, _names(outputs)),
            postgres="select {3} from (select {0}, {2} as kept{1}) as qualified where kept",
        )
        query = replace(query, node=node, items=())
    return ordered(draw, query, final=final)


def distinct(body: Body, wanted: Wanted, *, final: bool) -> Query:
    draw = body.scope.draw
    outputs = outputs_of(body.scope, wanted)
    if draw.chance(0.7):
        query = query_of(body, outputs, "distinct ")
        return ordered(draw, replace(query, key=tuple(outputs)), final=final)
    first, *rest = outputs
    keys = [Node(first), *(draw.sort_key(Node(name), name) for name in rest)]
    query = query_of(body, outputs, f"distinct on ({first}) ")
    order = replace(fixed_list(keys, form=" order by {0}"), fixed=True)
    node = Node("{0}{1}", (query.node, order), orders_result=final)
    return replace(query, node=node, key=(first,), items=())


def ordered(draw: Draw, query: Query, *, final: bool) -> Query:
    """Perhaps with ORDER BY on its outputs, and with LIMIT if that takes them all."""
    names = [name for name, value in query.outputs.items() if value.type != INEXACT]
    if not names or not draw.chance(0.35 if final else 0.15):
        return query
    limits = len(names) == len(query.outputs) and draw.chance(0.5 if final else 0.7)
    names = draw.sample(names, len(names) if limits else draw.randint(1, len(names)))
    order = at_least_one((draw.sort_key(Node(n), n) for n in names), form=" order by {0}")
    clause = Node("{0}{1}", (order, optional(limit(draw) if limits else None)), orders_result=final)
    node = Node("{0}{1}", (query.node, clause), stand_ins=(0,))
    return replace(query, node=node, order=tuple(names), items=() if limits else query.items)


def limit(draw: Draw) -> str:
    count = draw.choice([0, *[1, 2, 3, 5, 10, 100] * 4])
    offset = draw.choice([1, 1, 2, 7])
    forms = {" limit {0}": 8.0, " limit {0} offset {1}": 2, " offset {1}": 0.5}
    return draw.weighted(forms | {" fetch first {0} rows only": 0.5}).format(count, offset)


def _total_order(body: Body) -> Node:
    """By what need not be in the select list."""
    draw, scope = body.scope.draw, body.scope
    leading = draw.sample(scope.columns, min(len(scope.columns), draw.randint(0, 2)))
    if scope.calls and draw.chance(0.5) and (call := scope.calls[0](Kind.INTEGER)):
        leading = [call]
    ties = replace(fixed_list(draw.sort_key(key) for key in body.identity), fixed=True)
    return fixed_list([listed(draw.sort_key(key) for key in leading), ties], form=" order by {0}")


def query_of(body: Body, outputs: dict[str, Node], quantifier: str = "") -> Query:
    names = {value: name for name, value in outputs.items()}
    keys = [key for key in body.keys if key and all(part in names for part in key)]
    node = Node(f"select {quantifier}{{0}}{{1}}", (_items(outputs), body.node))
    key = tuple(names[part] for part in keys[0]) if keys else ()
    return Query(node, outputs, body.rows, key, items=tuple(outputs.values()))


def _items(outputs: dict[str, Node]) -> Node:
    return at_least_one(Node(f"{{0}} as {n}", (value,), label=n) for n, value in outputs.items())


def _names(outputs: dict[str, Node]) -> Node:
    return at_least_one(Node(name, label=name) for name in outputs)
