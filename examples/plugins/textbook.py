import contextlib
import math

import crosswind
from crosswind.plugins import Predicate, SubJoin


def selectivity(predicate: Predicate) -> float:
    distinct = max((column.distinct or 10 for column in predicate.columns), default=10)
    if predicate.operator in ("=", "in"):
        return min(max(len(predicate.values), 1) / distinct, 1)
    if predicate.operator in ("<", "<=", ">", ">=") and predicate.values:
        [column], [value] = predicate.columns, predicate.values
        with contextlib.suppress(TypeError, ArithmeticError):  # Text has no bounds.
            below = min(max(float((value - column.min) / (column.max - column.min)), 0), 1)
            return below if predicate.operator.startswith("<") else 1 - below
    return 1 / 3


class Textbook(crosswind.Estimator):
    """uniform values and independent predicates"""

    def rows(self, join: SubJoin) -> float | None:
        if len(join.relations) == 1:
            [relation] = join.relations
            kept = math.prod(map(selectivity, relation.predicates))
            return None if relation.table_rows is None else relation.table_rows * kept
        if join.non_inner:
            return None  # The engine's own guess stands.
        pairs = math.prod(relation.rows for relation in join.relations)
        return pairs * math.prod(map(selectivity, join.predicates))


def register(con: crosswind.Connection) -> None:
    con.register("textbook", Textbook())
