"""What a planner may ask about one join graph."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import _crosswind
from crosswind.plugins.views import SubJoin

Tree: TypeAlias = str | tuple["Tree", "Tree"]  # A relation's name, or the two inputs of a join.
Names: TypeAlias = str | Iterable["Names"]  # A tree will do, or any collection of names.


class Search:
    """Its attributes may be kept. Its methods work only until `Planner.plan` returns."""

    def __init__(self, native: _crosswind.SearchSpace, graph: SubJoin) -> None:
        self.relations = graph.relations
        self.predicates = graph.predicates  # Those between relations.
        self.names = tuple(relation.name for relation in graph.relations)
        self._native = native
        self._positions = {name: position for position, name in enumerate(self.names)}

    def rows(self, names: Names) -> float:
        """The estimate for the join of these relations, in whatever order."""
        return self._native.rows(self._set_of(names))

    def can_join(self, left: Names, right: Names) -> bool:
        """Whether a predicate links the two, the answer stays the same, and hints allow it."""
        return self._native.can_join(self._set_of(left), self._set_of(right))

    def cost(self, tree: Tree) -> float:
        """By the cost model, with the best method for each join. Infinite if it is illegal."""
        return self._native.cost(self._postfix(tree))

    def _set_of(self, names: Names) -> list[int]:
        if not (positions := list(map(self._position_of, leaves(names)))):
            raise ValueError("a set of relations cannot be empty")
        return positions

    def _position_of(self, name: str) -> int:
        if name not in self._positions:
            raise ValueError(f"there is no relation {name!r} among {', '.join(self.names)}")
        return self._positions[name]

    def _postfix(self, tree: object) -> list[int | None]:
        """None joins the two trees before it."""
        if isinstance(tree, str):
            return [self._position_of(tree)]
        if not isinstance(tree, tuple | list) or len(tree) != 2:
            raise TypeError(f"a join tree is a relation's name or a pair of trees, not {tree!r}")
        return [*self._postfix(tree[0]), *self._postfix(tree[1]), None]


def leaves(names: Names) -> Iterator[str]:
    if isinstance(names, str):
        yield names
    else:
        for part in names:
            yield from leaves(part)
