"""The connected sub-joins of a workload's queries, each as a query of its own.

They are taken from DuckDB's syntax tree, so no decision of Crosswind's optimizer shapes them. Each
SELECT gives the tables that it inner-joins, and those of its conjuncts that read only these tables.
Tables are connected by a conjunct that equates their columns, if only within an OR.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import duckdb

from crosswind.workload import Workload

Tree = dict[str, Any]
Tables = dict[str, str]  # By alias.

# How DuckDB prints `interval '3' month`.
INTERVAL = re.compile(r"to_(\w+)s\(CAST\(trunc\(CAST\('?(\d+)'? AS DOUBLE\)\) AS INTEGER\)\)")


@dataclass(frozen=True)
class Conjunct:
    text: str
    reads: frozenset[str]
    connects: bool


def descendants(tree: Any) -> Iterator[Tree]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from descendants(child)


def split(predicate: Tree | None) -> list[Tree]:
    if predicate and predicate["type"] == "CONJUNCTION_AND":
        return [part for child in predicate["children"] for part in split(child)]
    return [predicate] if predicate else []


def inner_joined(source: Tree) -> tuple[Tables, list[Tree]]:
    """The tables that no outer join pads, and the conjuncts of the joins between them."""
    if source["type"] == "BASE_TABLE":
        return {(source["alias"] or source["table_name"]).lower(): source["table_name"].lower()}, []
    if source["type"] != "JOIN" or source["join_type"] not in ("INNER", "LEFT"):
        return {}, []
    left, on_left = inner_joined(source["left"])
    if source["join_type"] == "LEFT":
        return left, on_left
    right, on_right = inner_joined(source["right"])
    return left | right, on_left + on_right + split(source["condition"])


def is_connected(aliases: set[str], conjuncts: list[Conjunct]) -> bool:
    reached = {min(aliases)}
    for _ in aliases:
        reached = reached.union(*(c.reads for c in conjuncts if c.connects and c.reads & reached))
    return reached == aliases


class Splitter:
    def __init__(self, workload: Workload) -> None:
        self.columns = {t.name: {column.name for column in t.columns} for t in workload.tables}
        self.parser = duckdb.connect()

    def convert(self, function: str, text: str) -> str:
        return str(self.parser.execute(f"select {function}(?)", [text]).fetchall()[0][0])

    def parse(self, query: str) -> Tree:
        tree: Tree = json.loads(self.convert("json_serialize_sql", query))
        return tree

    def text_of(self, expression: Tree) -> str:
        query = self.parse("select 1")
        query["statements"][0]["node"]["select_list"] = [expression]
        text = self.convert("json_deserialize_sql", json.dumps(query)).removeprefix("SELECT ")
        text = text.replace(" !~~ ", " not like ").replace(" ~~ ", " like ")
        return INTERVAL.sub(r"interval '\2' \1", text)

    def conjunct(self, tree: Tree, tables: Tables) -> Conjunct | None:
        """Qualifies its columns. None if it has a subquery, or reads anything but the tables."""
        reads = set()
        for part in descendants(tree):
            if part.get("class") == "SUBQUERY":
                return None
            if part.get("class") == "COLUMN_REF":
                *alias, name = (word.lower() for word in part["column_names"])
                owners = [
                    a for a in alias or tables if name in self.columns.get(tables.get(a, ""), ())
                ]
                if not owners:
                    return None
                part["column_names"] = [owners[0], name]
                reads.add(owners[0])
        equates = any(
            part.get("type") == "COMPARE_EQUAL"
            and part["left"]["class"] == part["right"]["class"] == "COLUMN_REF"
            for part in descendants(tree)
        )
        return Conjunct(self.text_of(tree), frozenset(reads), equates)

    def sub_joins(self, query: str, most_tables: int) -> Iterator[tuple[str, int]]:
        """Each with the number of its joins. Equal sub-joins have equal texts."""
        for select in descendants(self.parse(query)):
            if select.get("type") != "SELECT_NODE":
                continue
            joined, trees = inner_joined(select["from_table"])
            tables = {alias: name for alias, name in joined.items() if name in self.columns}
            found = (self.conjunct(tree, tables) for tree in trees + split(select["where_clause"]))
            conjuncts = [conjunct for conjunct in found if conjunct]
            for size in range(1, most_tables + 1):
                for aliases in combinations(sorted(tables), size):
                    within = [c for c in conjuncts if c.reads <= set(aliases)]
                    if within and is_connected(set(aliases), within):
                        names = ", ".join(f"{tables[alias]} {alias}" for alias in aliases)
                        where = " and ".join(sorted({conjunct.text for conjunct in within}))
                        yield f"from {names} where {where}", size - 1


def sub_joins(workload: Workload, most_tables: int) -> dict[str, int]:
    """The FROM and WHERE clauses of each distinct one, and the number of its joins."""
    splitter = Splitter(workload)
    return {
        clauses: joins
        for query in workload.queries(0).values()
        for clauses, joins in splitter.sub_joins(query, most_tables)
    }
