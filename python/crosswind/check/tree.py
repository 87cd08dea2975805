"""SQL as a tree of text forms, which says how it may be shrunk and how each engine spells it.

    Node("({0} / {1})", (a, b), INTEGER, hazard=Hazard.DIVISION)

Trees are immutable. A node that stands in two places, as a group key does, is the same object in
both, and is replaced in both at once.
"""

import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

Dialect = Literal["crosswind", "duckdb", "postgres"]


class Kind(enum.Enum):
    """Types that can stand in for each other."""

    BOOLEAN = enum.auto()
    INTEGER = enum.auto()
    DECIMAL = enum.auto()
    DOUBLE = enum.auto()  # The same bits in every engine, but for the sign of zero.
    INEXACT = enum.auto()  # A double whose last digits depend on the engine or the plan.
    REAL = enum.auto()
    TEXT = enum.auto()
    DATE = enum.auto()
    TIMESTAMP = enum.auto()
    TIME = enum.auto()
    INTERVAL = enum.auto()


@dataclass(frozen=True)
class Type:
    kind: Kind
    name: str
    limit: float = 0  # The greatest magnitude of a number.
    scale: int = 0


class Hazard(enum.Enum):
    """An error that an operation can raise on the tables' values, by words of its message."""

    DIVISION = "division by zero"
    OVERFLOW = "out of range"
    MALFORMED = "is not a valid"
    SECOND_ROW = "more than one row"


@dataclass(frozen=True, eq=False)
class Node:
    form: str  # With {0}, {1} and so on for the parts. A leaf's is plain text.
    parts: tuple["Node", ...] = ()
    type: Type | None = None  # Of a value.
    bound: float = 0  # No value has a greater magnitude. For dates, in days from the year 2000.
    hazard: Hazard | None = None
    duckdb: str | None = None  # Equivalent forms, where an engine needs one.
    postgres: str | None = None
    guard: str | None = None  # A rewrite that averts the hazard, unless it is switched off.
    orders_result: bool = False  # The outermost ORDER BY.
    alias: str | None = None  # Of an item in FROM, whose `bound` is the most rows that it has.

    # A list has its parts, joined, for {0}. An empty one is no text at all.
    separator: str | None = None
    least: int = 0  # The entries that a list must keep.
    label: str | None = None  # Entries that belong to one output column go only together.
    stand_ins: tuple[int, ...] = ()  # The parts that may take a clause's place.
    fixed: bool = False  # Shrinking it could leave a query with several right answers, or no end.

    @property
    def value_type(self) -> Type:
        assert self.type is not None
        return self.type

    @property
    def kind(self) -> Kind:
        return self.value_type.kind

    def sql(self, dialect: Dialect = "crosswind") -> str:
        form: str = self.form if dialect == "crosswind" else getattr(self, dialect) or self.form
        parts = [part.sql(dialect) for part in self.parts]
        if self.separator is not None:
            entries = [part for part in parts if part]
            return form.format(self.separator.join(entries)) if entries else ""
        return form.format(*parts) if parts else form

    def walk(self) -> Iterator["Node"]:
        """Parents before their parts."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.parts))


def listed(entries: Iterable[Node], separator: str = ", ", form: str = "{0}") -> Node:
    """A list that shrinking may empty."""
    return Node(form, tuple(entries), separator=separator)


def at_least_one(entries: Iterable[Node], separator: str = ", ", form: str = "{0}") -> Node:
    return Node(form, tuple(entries), separator=separator, least=1)


def fixed_list(entries: Iterable[Node], separator: str = ", ", form: str = "{0}") -> Node:
    """A list that keeps its length, though its entries may shrink."""
    parts = tuple(entries)
    return Node(form, parts, separator=separator, least=len(parts))


def optional(entry: Node | str | None) -> Node:
    return listed([] if not entry else [Node(entry) if isinstance(entry, str) else entry])


NOTHING = optional(None)
