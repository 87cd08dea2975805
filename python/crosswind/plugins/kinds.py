"""The base classes of Python plug-ins. The engine calls only their private methods."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import _crosswind
from crosswind.plugins.search import Search, Tree
from crosswind.plugins.views import Join, SubJoin


class Plugin(ABC):
    """What `Connection.register` takes. The first line of the class's docstring describes it."""

    _kind: ClassVar[str]  # Two of one kind and name replace each other.

    @abstractmethod
    def _addition(self, name: str) -> _crosswind.Addition: ...

    @property
    def _origin(self) -> str:
        return qualified_name(self)

    @property
    def _description(self) -> str:
        return inspect.cleandoc(type(self).__doc__ or "").partition("\n")[0]


class Planner(Plugin):
    """Orders the joins of each join graph. Its name becomes a value of `planner`."""

    _kind = "planner"

    @abstractmethod
    def plan(self, search: Search) -> Tree | None:
        """A tree with each relation once, such as (("a", "b"), "c"), or None if it finds none.

        The order within a pair means nothing: the cost model picks build sides and algorithms.
        """

    def _addition(self, name: str) -> _crosswind.Addition:
        return _crosswind.planner(name, self._description, self)

    def _plan(self, native: _crosswind.SearchSpace, graph: SubJoin) -> list[int | None]:
        search = Search(native, graph)
        tree = self.plan(search)
        return [] if tree is None else search._postfix(tree)


class Estimator(Plugin):
    """Guesses the rows of relations and their joins. Its name becomes a value of `estimator`."""

    _kind = "estimator"
    base: str = "hybrid"  # The built-in estimator that guesses all that this one does not.

    @abstractmethod
    def rows(self, join: SubJoin) -> float | None:
        """The rows of one relation after its predicates, or of a join. None leaves it to `base`."""

    def _addition(self, name: str) -> _crosswind.Addition:
        return _crosswind.estimator(name, self._description, self.base, self)

    def _rows(self, join: SubJoin) -> float:
        rows = self.rows(join)
        return join.guess if rows is None else number(rows, "rows")


class CostModel(Plugin):
    """Prices joins. Its name becomes a value of `cost_model`."""

    _kind = "cost_model"

    @abstractmethod
    def cost(self, join: Join) -> float:
        """Of this join alone, without its inputs: finite, and not negative."""

    def grouping(self, rows: float, groups: float) -> float:
        """The cost of making so many groups of so many rows."""
        return 0

    def _addition(self, name: str) -> _crosswind.Addition:
        return _crosswind.cost_model(name, self._description, self)

    def _cost(self, join: Join) -> float:
        return number(self.cost(join), "cost")

    def _grouping(self, rows: float, groups: float) -> float:
        return number(self.grouping(rows, groups), "grouping")


def qualified_name(code: Any) -> str:
    """Of a function, or else of the object's class."""
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{getattr(named, '__module__', None) or 'builtins'}.{named.__qualname__}"


def number(value: Any, method: str) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"{method}() must return a number, not {value!r}")
    return float(value)
