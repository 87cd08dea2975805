"""Whether a plan shows the generated hints that the engine says it has obeyed.

It goes by the aliases of the plan's scans alone, and shares nothing with the engine's own check.
So it passes over a hint that names anything else, such as a view or a table that has been copied.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from crosswind.operators import operators_of

Operator = dict[str, Any]
Tables = frozenset[str]

JOINS = {"HashJoin": "HashJoin", "MergeJoin": "MergeJoin", "NestedLoops": "NestedLoopJoin"}
GROUPINGS = {
    "HashAggregate": None,
    "StreamingAggregate": "streaming_aggregate",
    "GroupJoin": "group_join",
}
GENERATED = re.compile(r"(?P<kind>\w+)\((?P<names>(?:[( )]|t\d+)+)(?: (?P<last>\w+))?\)")


class HintedPlan:
    def __init__(self, profile: dict[str, Any]) -> None:
        self._obeyed: list[str] = profile["optimizer"].get("hints", [])
        self._operators = list(operators_of(profile["plan"] | {"transfer": []}))
        aliases = Counter(_alias_of(node) for node in self._operators)
        self._known = {alias for alias, count in aliases.items() if alias and count == 1}

    def disobeyed(self) -> Iterator[str]:
        for hint in self._obeyed:
            parts = GENERATED.fullmatch(hint)
            if (
                parts
                and _tables_in(parts["names"]) <= self._known
                and not self._shows(**parts.groupdict())
            ):
                yield hint

    def _shows(self, kind: str, names: str, last: str) -> bool:
        tables = _tables_in(names)
        if kind == "Leading":
            return all(self._joins_of(subtree) for subtree in _subtrees(f"({names})"))
        if kind == "Build":
            joins = (node for node in self._operators if "build" in node)
            return any(self._below(j["inputs"][j["build"] == "right"]) == tables for j in joins)
        if kind in JOINS:
            return any(join["operator"] == JOINS[kind] for join in self._joins_of(tables))
        if kind in GROUPINGS:
            return any(
                node.get("algorithm") == GROUPINGS[kind] and tables <= self._below(node)
                for node in self._operators
                if node["operator"] == "Aggregate"
            )
        if kind == "Filters" and last in ("off", "minmax", "bloom", "lookahead"):
            wanted = last != "off"
            return any(bool(j.get("join_filters")) == wanted for j in self._joins_of(tables))
        if kind == "Rows" and len(tables) == 1:
            alone = (node for node in self._operators if self._below(node) == tables)
            return any(node["estimated_rows"] == int(last) for node in alone)
        return True

    def _joins_of(self, tables: Tables) -> list[Operator]:
        return [
            node
            for node in self._operators
            if "build" in node
            and self._below(node) == tables
            and all(map(self._below, node["inputs"]))
        ]

    def _below(self, node: Operator) -> Tables:
        return frozenset(self._known & {_alias_of(node)}).union(*map(self._below, node["inputs"]))


def _alias_of(node: Operator) -> str:
    return str(node.get("alias", node["table"])) if node["operator"] == "Scan" else ""


def _tables_in(text: str) -> Tables:
    return frozenset(re.findall(r"t\d+", text))


def _subtrees(tree: str) -> Iterator[Tables]:
    openings = []
    for position, letter in enumerate(tree):
        if letter == "(":
            openings.append(position)
        elif letter == ")":
            yield _tables_in(tree[openings.pop() : position])
