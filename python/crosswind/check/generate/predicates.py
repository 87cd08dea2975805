"""Conditions, drawn so that many rows pass and many do not."""

from collections.abc import Sequence

from crosswind.check.generate import expressions, functions, subqueries
from crosswind.check.generate.scope import Column, Draw, Scope
from crosswind.check.generate.values import truth
from crosswind.check.tree import Kind, Node, at_least_one, fixed_list

COMPARISONS = ["=", "=", "<>", "<>", "<", "<=", "<=", ">", ">=", ">="]
NULL_SAFE = ["is distinct from", "is not distinct from"]
COMPARABLE = {
    Kind.INTEGER: Kind.DECIMAL,
    Kind.DECIMAL: Kind.INTEGER,
    Kind.DOUBLE: Kind.INTEGER,
    Kind.DATE: Kind.TIMESTAMP,
    Kind.TIMESTAMP: Kind.DATE,
}


def predicate(scope: Scope) -> Node:
    if scope.subqueries and scope.draw.takes_subquery(0.35):
        return subqueries.test(scope)
    options = {comparison: 10.0, null_test: 2, between: 1.5, in_list: 2, rows: 1, function: 1.5}
    if scope.depth > 0:
        options |= {connective: 4, alternatives: 1, truth_test: 1.5}
    return scope.draw.weighted(options)(scope.deeper())


def operand(scope: Scope) -> Node:
    return expressions.expression(scope, scope.any_kind())


def counterpart(scope: Scope, left: Node) -> Node:
    """What `left` may be compared with."""
    if scope.draw.chance(0.55):
        return expressions.constant_near(scope, left)
    kind = COMPARABLE.get(left.kind, left.kind) if scope.draw.chance(0.15) else left.kind
    return expressions.expression(scope, kind)


def comparison(scope: Scope) -> Node:
    left = operand(scope)
    operator = scope.draw.choice(COMPARISONS + NULL_SAFE)
    return truth(f"({{0}} {operator} {{1}})", left, counterpart(scope, left))


def null_test(scope: Scope) -> Node:
    return truth(f"({{0}} is {'not ' * scope.draw.chance(0.7)}null)", operand(scope))


def between(scope: Scope) -> Node:
    value = operand(scope)
    form = f"({{0}} {'not ' * scope.draw.chance(0.4)}between {{1}} and {{2}})"
    return truth(form, value, counterpart(scope, value), counterpart(scope, value))


def in_list(scope: Scope) -> Node:
    draw, value = scope.draw, operand(scope)
    entries = [expressions.constant_near(scope, value) for _ in range(draw.choice([1, 2, 3, 12]))]
    if draw.chance(0.15):
        entries.append(expressions.leaf(scope, value.kind))
    return truth(f"({{0}} {'not ' * draw.chance(0.3)}in ({{1}}))", value, at_least_one(entries))


def rows(scope: Scope) -> Node:
    first, second = operand(scope), operand(scope)
    parts = (first, second, counterpart(scope, first), counterpart(scope, second))
    operator = scope.draw.choice(COMPARISONS)
    form = f"(({{0}}, {{1}}) {operator} ({{2}}, {{3}}))"
    return truth(form, *parts, duckdb=row_comparison(operator).format("{0}", "{1}", "{2}", "{3}"))


def row_comparison(operator: str) -> str:
    """({0}, {1}) against ({2}, {3}), written out, since in DuckDB's rows NULL is a value."""
    if operator in ("=", "<>"):
        return (
            f"({{0}} {operator} {{2}} {'and' if operator == '=' else 'or'} {{1}} {operator} {{3}})"
        )
    return f"({{0}} {operator[0]} {{2}} or ({{0}} = {{2}} and {{1}} {operator} {{3}}))"


def function(scope: Scope) -> Node:
    return functions.call(scope, Kind.BOOLEAN)


def connective(scope: Scope) -> Node:
    terms = [predicate(scope) for _ in range(scope.draw.choice([2, 2, 3]))]
    return truth("({0})", at_least_one(terms, scope.draw.choice([" or ", " or ", " and "])))


def alternatives(scope: Scope) -> Node:
    """An OR of ANDs over the same columns, which has restrictions and factors to pull out."""
    draw = scope.draw
    columns = [expressions.leaf(scope, scope.any_kind()) for _ in range(2)]
    common = [comparison(scope)] if draw.chance(0.3) else []
    terms = [
        at_least_one([*(restriction(scope, column) for column in columns), *common], " and ")
        for _ in range(draw.randint(2, 3))
    ]
    return truth("({0})", at_least_one(terms, " or "))


def restriction(scope: Scope, value: Node) -> Node:
    operator = scope.draw.choice(["=", "=", "<=", ">="])
    return truth(f"({{0}} {operator} {{1}})", value, expressions.constant_near(scope, value))


def truth_test(scope: Scope) -> Node:
    test = scope.draw.choice(["is true", "is not true", "is false", "is not false", "is null"])
    return truth(scope.draw.choice(["(not {0})", f"({{0}} {test})"]), predicate(scope))


def link(draw: Draw, left: Sequence[Node], right: Sequence[Node]) -> Node | None:
    """A comparison between two sides, mostly an equality of columns that have values in common."""
    pairs = [(a, b) for a in left for b in right if a.kind is b.kind]
    related = [
        (a, b)
        for a, b in pairs
        if isinstance(a, Column) and isinstance(b, Column) and a.domain == b.domain
    ]
    if not pairs:
        return None
    pair = draw.choice(related if related and draw.chance(0.85) else pairs)
    operator = "=" if draw.chance(0.75) else draw.choice(COMPARISONS + NULL_SAFE)
    return truth("({0})", fixed_list(pair, f" {operator} "))
