"""A plan's choices on one line, without its predicates and so whatever their constants are.

    group(lineitem* ⋈ [orders ⋈ [customer]])

Brackets enclose the input that a join builds, and a star follows a scan that tests join filters.
"""

from collections import Counter
from typing import Any

from crosswind.operators import operators_of

Node = dict[str, Any]

LEGEND = "Brackets enclose the input that is built, and a star marks a scan with join filters."
# These follow from the predicates and the columns, or from the query itself.
NO_CHOICES = ("Filter", "Map", "Fetch", "Limit")
WORDS = {
    "HashJoin": "⋈",
    "MergeJoin": "merge ⋈",
    "NestedLoopJoin": "loop ⋈",
    "Aggregate": "group",
    "Sort": "sort",
    "Exchange": "",
    "inner": "",
    "hash_aggregate": "",
    "streaming_aggregate": "streaming",
    "group_join": "joined",
}


def outline_of(plan: Node) -> str:
    names = leaf_names(plan)
    shared = [f"shared {n} = {text_of(root, names)}" for n, root in enumerate(plan["shared"])]
    return "; ".join([text_of(plan["root"], names), *shared])


def leaf_names(plan: Node) -> dict[int, str]:
    """By id. Namesakes are numbered in the order of the query."""
    operators = {node["id"]: node for node in operators_of(plan)}
    names, seen = {}, Counter[str]()
    for leaf in map(operators.__getitem__, plan["relations"]):
        name = leaf.get("alias") or leaf.get("table") or leaf["operator"]
        name = f"shared {leaf['shared']}" if "shared" in leaf else name
        seen[name] += 1
        number = f"#{seen[name]}" * (seen[name] > 1)
        names[leaf["id"]] = name + number + "*" * ("join_filters" in leaf or "survivors" in leaf)
    return names


def text_of(node: Node, names: dict[int, str], enclosed: bool = False) -> str:
    """`enclosed` puts a join in parentheses."""
    inputs = node["inputs"]
    if not inputs:
        return names[node["id"]]
    if node["operator"] in NO_CHOICES:
        return text_of(inputs[0], names, enclosed)
    words = ["partial" * node.get("partial", False), node.get("kind"), node.get("algorithm")]
    title = " ".join(
        filter(None, (WORDS.get(word or "", word) for word in [*words, node["operator"]]))
    )
    if "build" not in node:
        return f"{title}({', '.join(text_of(one, names) for one in inputs)})"
    if node["build"] == "left":
        text = f"[{text_of(inputs[0], names)}] {title} {text_of(inputs[1], names, True)}"
    else:
        text = f"{text_of(inputs[0], names)} {title} [{text_of(inputs[1], names)}]"
    return f"({text})" if enclosed else text
