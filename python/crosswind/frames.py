"""Data frames as Arrow tables, and the reverse. pandas and Polars are imported only on use."""

import datetime as dt
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

if TYPE_CHECKING:
    import pandas as pd


class ArrowStream(Protocol):
    """What offers the Arrow PyCapsule stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def stream_of(frame: ArrowStream) -> object:
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(frame, pandas.DataFrame):
        frame = from_pandas(frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(
            f"a {type(frame).__name__} is not an Arrow table, a pandas or Polars DataFrame, "
            "or anything else with __arrow_c_stream__"
        )
    return frame.__arrow_c_stream__()


def from_pandas(frame: "pd.DataFrame") -> pa.Table:
    """Column by column, since the frame's own export fails whole for one odd column or name."""
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    columns: list[tuple[Any, Any]] = [
        (level.name, level) for level in levels if level.name is not None
    ]
    columns = [column for column in columns if column[0] not in frame.columns]
    columns += frame.items()
    return pa.table(
        [array_of(values) for _, values in columns], names=[str(name) for name, _ in columns]
    )


def array_of(values: Any) -> pa.Array:
    with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError):
        array = pa.array(values, from_pandas=True)
        if values.dtype != object or keeps_times(values, array.type):
            return array
    # The engine refuses this type, by this name, if a query uses the column.
    return pa.nulls(len(values), pa.opaque(pa.int8(), str(values.dtype), "pandas"))


def keeps_times(objects: Any, kind: pa.DataType) -> bool:
    """Arrow forces all objects into the first one's type: it cuts a datetime down to a date, takes
    a number for a moment in 1970, and drops a time's zone."""
    if pa.types.is_date(kind):
        return all(
            isinstance(value, dt.date) and not isinstance(value, dt.datetime)
            for value in objects.dropna()
        )
    if pa.types.is_time(kind):
        return all(isinstance(value, dt.time) and not value.tzinfo for value in objects.dropna())
    return not pa.types.is_temporal(kind) or not any(
        isinstance(value, int | float) for value in objects.dropna()
    )


def to_pandas(table: pa.Table) -> "pd.DataFrame":
    """Integers and booleans with NULLs get nullable types, since floats would lose digits."""
    import pandas as pd

    nullable = {
        pa.bool_(): pd.BooleanDtype(),
        pa.int16(): pd.Int16Dtype(),
        pa.int32(): pd.Int32Dtype(),
        pa.int64(): pd.Int64Dtype(),
    }
    return pd.DataFrame(
        {
            name: column.to_pandas(types_mapper=nullable.get if column.null_count else None)
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
    )


def distinct_names(names: list[str]) -> list[str]:
    """A repeated name gets a number, for frames and JSON objects, which go by name."""
    chosen: list[str] = []
    for name in names:
        candidate, number = name, 1
        while candidate in chosen or (number > 1 and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        chosen.append(candidate)
    return chosen
