"""What a plug-in is shown of a query. These are plain values, which it may keep."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Column:
    """A column of a relation. The statistics are a table's, before any predicate, or else None."""

    relation: str
    name: str
    type: str
    distinct: float | None = None
    null_share: float | None = None
    min: Any = None  # Known for integers, decimals, dates and times.
    max: Any = None


@dataclass(frozen=True)
class Predicate:
    """One conjunct.

    `operator` is one of = <> < <= > >= if it compares a bare column with a constant or with another
    bare column, and `in` or `like` if it tests one against constants. The column then stands on
    the left, and `values` holds the constants. Any other predicate has the operator None.
    """

    text: str  # As SQL, with each column after its relation's name.
    columns: tuple[Column, ...]
    operator: str | None
    values: tuple[Any, ...]

    @property
    def relations(self) -> frozenset[str]:
        return frozenset(column.relation for column in self.columns)


@dataclass(frozen=True)
class Relation:
    """An input of a tree of joins: a table, or a sub-plan such as a grouping."""

    name: str  # As hints call it.
    rows: float  # Estimated, after its predicates.
    predicates: tuple[Predicate, ...]  # Those that read it alone.
    table: str | None = None  # These three are None for a sub-plan.
    table_rows: int | None = None
    # The table as SQL, under the name that predicates use. None too if no other connection has it.
    from_item: str | None = None


@dataclass(frozen=True)
class SubJoin:
    """Some relations, joined by all the predicates between them. One relation alone is one too."""

    relations: tuple[Relation, ...]
    predicates: tuple[Predicate, ...]  # Without equalities that the others imply.
    non_inner: tuple[str, ...]  # The kind of each of its joins that is not an inner one.
    guess: float  # Its rows, as the built-in estimator has them.

    @property
    def names(self) -> frozenset[str]:
        return frozenset(relation.name for relation in self.relations)


@dataclass(frozen=True)
class Input:
    """The rows that reach one side of a join."""

    names: tuple[str, ...]  # Of its relations.
    rows: float
    width: float  # In words of 8 bytes.


@dataclass(frozen=True)
class Join:
    """One way to join two inputs."""

    kind: str  # inner, left, full, semi, anti, mark or single
    algorithm: str  # hash, merge or nested_loops
    build: Input  # The one that is held in memory.
    probe: Input
    rows: float  # Of its result.
