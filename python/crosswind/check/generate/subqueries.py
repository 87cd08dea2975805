"""Subqueries within expressions: scalar, EXISTS, IN, ANY and ALL."""

from dataclasses import replace

from crosswind.check.generate import expressions, predicates, queries, selects
from crosswind.check.generate.scope import Scope
from crosswind.check.generate.values import truth
from crosswind.check.tree import Hazard, Kind, Node


def scalar(scope: Scope, kind: Kind) -> Node:
    draw = scope.draw
    wanted = {draw.name("c"): kind}
    risks = draw.takes_risk() and draw.chance(0.5)
    query = (queries.query if risks else selects.single_row)(inner_scope(scope), wanted)
    [value] = query.outputs.values()
    hazard = Hazard.SECOND_ROW if risks else None
    return Node("({0})", (query.node,), value.type, value.bound, hazard)


def inner_scope(scope: Scope) -> Scope:
    """A quarter of all subqueries are uncorrelated, and so have room for large tables."""
    inner = scope.inside()
    return (
        replace(inner, outer=(), repeats=inner.repeats**0.5) if scope.draw.chance(0.25) else inner
    )


def test(scope: Scope) -> Node:
    options = {exists: 4.0, quantified: 6, row_in: 1, compared: 3}
    return scope.draw.weighted(options)(scope.deeper())


def exists(scope: Scope) -> Node:
    query = queries.query(inner_scope(scope), {scope.draw.name("c"): None})
    return truth(f"({'not ' * scope.draw.chance(0.4)}exists ({{0}}))", query.node)


def quantified(scope: Scope) -> Node:
    draw, left = scope.draw, predicates.operand(scope)
    query = queries.query(inner_scope(scope), {draw.name("c"): left})
    quantifier = f"{draw.choice(predicates.COMPARISONS)} {draw.choice(['any', 'all'])}"
    operator = draw.choice(["in", "in", "not in", quantifier, quantifier])
    return truth(f"({{0}} {operator} ({{1}}))", left, query.node)


def row_in(scope: Scope) -> Node:
    draw = scope.draw
    plain = replace(scope, columns=scope.inside().outer)
    columns = [expressions.leaf(plain, plain.any_kind()) for _ in range(2)]
    wanted = {draw.name("c"): column for column in columns}
    query = queries.query(inner_scope(scope), wanted)
    negation = "not " * draw.chance(0.5)
    equal = predicates.row_comparison("=").format("{0}", "{1}", *wanted)
    some_row = f"exists (select 1 from ({{2}}) as {draw.name('t')} where {equal}"
    duckdb = (
        f"({negation}case when {some_row}) then true when {some_row} is null) then null "
        "else false end)"
    )
    return truth(f"(({{0}}, {{1}}) {negation}in ({{2}}))", *columns, query.node, duckdb=duckdb)


def compared(scope: Scope) -> Node:
    left = predicates.operand(scope)
    return truth(
        f"({{0}} {scope.draw.choice(predicates.COMPARISONS)} {{1}})", left, scalar(scope, left.kind)
    )
