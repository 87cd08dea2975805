"""Scalar functions in Python, over Arrow batches."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import pyarrow as pa

import _crosswind
from crosswind.plugins.kinds import Plugin, qualified_name


class Function(Plugin):
    """A scalar function that SQL calls by the name under which it is registered.

    `body` gets a pyarrow.Array for each parameter, with no NULLs, and gives as many values: an
    array of Arrow, NumPy or pandas, or a list. The types are SQL's. `cost` is in nanoseconds a row.
    `never_fails` promises that the body raises nothing, whatever its arguments.
    """

    _kind = "function"

    def __init__(
        self,
        body: Callable[..., Any],
        parameters: Sequence[str],
        returns: str,
        *,
        cost: float = 100,
        never_fails: bool = False,
    ) -> None:
        if not callable(body):
            raise TypeError(f"the body of a function must be callable, not {body!r}")
        if isinstance(parameters, str) or not all(
            isinstance(name, str) for name in [*parameters, returns]
        ):
            raise TypeError('types are named as in SQL: Function(body, ["varchar"], "bigint")')
        self.body = body
        self.parameters = list(parameters)
        self.returns = returns
        self.cost = float(cost)
        self.never_fails = bool(never_fails)

    @property
    def _origin(self) -> str:
        return qualified_name(self.body)

    def _addition(self, name: str) -> _crosswind.Addition:
        return _crosswind.function(
            name, self.parameters, self.returns, self.cost, self.never_fails, self
        )

    def _call(self, arguments: _crosswind.Arguments) -> tuple[object, object]:
        batch = pa.RecordBatchReader.from_stream(arguments).read_next_batch()
        capsules: tuple[object, object] = as_array(self.body(*batch.columns)).__arrow_c_array__()
        return capsules


def as_array(values: Any) -> pa.Array:
    # Arrow would take a string for its letters, and a set in any order.
    if isinstance(values, (str, bytes, Set, Mapping, pa.Scalar)) or not hasattr(values, "__iter__"):
        raise TypeError(f"it must return a value for each row, not one {type(values).__name__}")
    array = values if isinstance(values, (pa.Array, pa.ChunkedArray)) else pa.array(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
