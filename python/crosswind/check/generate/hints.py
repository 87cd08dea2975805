"""Random hints for a query, as a value of the setting `hints`. Many cannot be obeyed.

Commas stand only between hints, which lets the shrinker drop them one by one.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random

from crosswind.check.tree import Node

JOIN_HINTS = ["HashJoin", "MergeJoin", "NestedLoops"]
GROUPING_HINTS = ["HashAggregate", "StreamingAggregate", "GroupJoin"]
HINTS = ["Leading", "Build", "Rows", "Filters", *JOIN_HINTS, *GROUPING_HINTS]

# A hint may join any tables by a cross product, so it takes only those that make a small one.
MAX_PRODUCT = 300_000


def generate_hints(random: Random, query: Node, sip_choices: Sequence[str]) -> str:
    clauses = [list(_items_in(node)) for node in query.walk() if node.form.startswith(" from ")]
    joined = [items for items in clauses if len(items) > 1]
    hints: list[str] = []
    for items in random.sample(joined, min(len(joined), random.choice([1, 1, 2]))):
        hints += _join_hints(random, items, sip_choices)
    if items := random.choice(clauses or [[]]):
        if random.random() < 0.3:
            hints.append(f"Rows({random.choice(items).alias} {_rows(random)})")
        if " group by " in query.sql() and random.random() < 0.3:
            names = " ".join(str(item.alias) for item in items[:2])
            hints.append(f"{random.choice(GROUPING_HINTS)}({names})")
    return ",".join(hints)


def _items_in(node: Node) -> Iterator[Node]:
    """Those of a FROM clause, and of the subqueries in its conditions."""
    for part in node.parts:
        yield from [part] if part.alias else _items_in(part)


def _join_hints(random: Random, items: list[Node], sip_choices: Sequence[str]) -> Iterator[str]:
    chosen = random.sample(items, random.choice([len(items), random.randint(2, len(items))]))
    while len(chosen) > 1 and math.prod(max(item.bound, 1) for item in chosen) > MAX_PRODUCT:
        chosen.pop()
    trees = [str(item.alias) for item in chosen]
    if len(trees) == 1:
        yield f"Build({trees[0]})"
        return
    while len(trees) > 1:
        inputs = [trees.pop(random.randrange(len(trees))) for _ in range(2)]
        trees.append(f"({inputs[0]} {inputs[1]})")
        names = _names(trees[-1])
        if random.random() < 0.4:
            yield f"Build({_names(inputs[0])})"
        if random.random() < 0.4:
            yield f"{random.choice(JOIN_HINTS)}({names})"
        if random.random() < 0.15:
            yield f"Filters({names} {random.choice(sip_choices)})"
        if random.random() < 0.15:
            yield f"Rows({names} {_rows(random)})"
    if random.random() < 0.8:
        yield f"Leading{trees[0]}"


def _names(tree: str) -> str:
    return tree.replace("(", "").replace(")", "")


def _rows(random: Random) -> int:
    return random.choice([1, 7, 1000, 10**9])
