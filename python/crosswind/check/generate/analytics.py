"""Queries shaped as reports on a large table, where the rewrites that go by estimates pay.

Unguided choices seldom put a selective dimension beside a grouping of the facts.
"""

from dataclasses import replace

from crosswind.check.generate import predicates, selects, sources
from crosswind.check.generate.scope import Body, Query, Relation, Scope
from crosswind.check.generate.values import BIGINT, truth
from crosswind.check.tree import Hazard, Kind, Node


def report(scope: Scope) -> Query:
    shape = scope.draw.choice(
        [star, star, star, grouped_and_joined, grouped_and_tested, grouped_and_marked, guarded]
    )
    return shape(replace(scope, repeats=1, depth=1, subqueries=False))


def star(scope: Scope) -> Query:
    draw = scope.draw
    source = _table(scope, "fact")
    for name in draw.sample(["middle", "small", "pair"], draw.randint(0, 3)):
        source = sources.along_key(scope, source, _table(scope, name)) or source
    body = selects.body_of(scope, draw.choice(["rows", "groups"]), source)
    return selects.plain(body, selects.any_columns(draw), final=True, top_share=0.6)


def grouped_and_joined(scope: Scope) -> Query:
    groups, dimension = _facts_by_dimension(scope), _table(scope, "middle")
    restriction = predicates.restriction(scope, scope.draw.choice(dimension.columns))
    source = sources.along_key(scope, dimension, groups) or dimension
    return _select_where(scope, source, restriction)


def grouped_and_tested(scope: Scope) -> Query:
    groups, dimension = _facts_by_dimension(scope), _table(scope, "middle")
    restriction = predicates.restriction(scope, scope.draw.choice(dimension.columns))
    parts = (groups.columns[0], dimension.columns[0], dimension.node, restriction)
    return _select_where(scope, groups, truth("({0} in (select {1} from {2} where {3}))", *parts))


def grouped_and_marked(scope: Scope) -> Query:
    """A mark join builds on the groups, so no join filter can restrict them."""
    groups, dimension = _facts_by_dimension(scope), _table(scope, "middle")
    key = dimension.columns[0]
    parts = (groups.node, groups.columns[0], key, predicates.predicate(scope.over(groups)))
    mark = truth("(exists (select 1 from {0} where {1} = {2} and {3}))", *parts)
    restriction = predicates.restriction(scope, scope.draw.choice(dimension.columns))
    outputs = {scope.draw.name("c"): key, scope.draw.name("c"): mark}
    return selects.query_of(_where(scope, dimension, restriction), outputs)


def guarded(scope: Scope) -> Query:
    """A subquery that would divide by zero, were it not for the CASE around it."""
    draw = scope.draw
    outer, inner = _table(scope, draw.choice(["side", "few"])), _table(scope, "small")
    divisor, dividend = (
        draw.choice([column for column in side.columns if column.kind is Kind.INTEGER])
        for side in (outer, inner)
    )
    form = "case when {0} <> 0 then (select max(cast({1} % 1000 as bigint) / {0}) from {2}) end"
    quotient = Node(
        form,
        (divisor, dividend, inner.node),
        BIGINT,
        1000,
        Hazard.DIVISION,
        duckdb=form.replace("/ {0}", "/ nullif({0}, 0)"),
        guard="guard_subqueries",
    )
    body = selects.body_of(scope, "rows", outer)
    return selects.query_of(body, {draw.name("c"): quotient, draw.name("c"): divisor})


def _facts_by_dimension(scope: Scope) -> Relation:
    facts = _table(scope, "fact")
    [reference] = (column for column in facts.columns if column.domain == "middle.id")
    body = selects.body_of(scope, "groups", facts, keys=[reference])
    wanted = {scope.draw.name("c"): None for _ in range(2)}
    outputs = {scope.draw.name("c"): reference} | selects.outputs_of(body.scope, wanted)
    return sources.derived(scope, selects.query_of(body, outputs))


def _select_where(scope: Scope, source: Relation, condition: Node) -> Query:
    body = _where(scope, source, condition)
    return selects.plain(body, selects.any_columns(scope.draw), final=True)


def _where(scope: Scope, source: Relation, condition: Node) -> Body:
    node = Node(" from {0} where {1}", (source.node, condition))
    return Body(node, scope.over(source), source.identity, source.keys, source.rows)


def _table(scope: Scope, name: str) -> Relation:
    [table] = (table for table in scope.draw.database if table.name == name)
    return sources.scan(scope, table)
