"""A result's rows as a table, CSV or JSON on standard output."""

import enum
import json
import re
import sys

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from rich.cells import cell_len

from crosswind.connection import Result

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Format(enum.StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def print_result(result: Result, output: Format, most_table_rows: int | None = None) -> None:
    if not result.columns:
        return
    table = result.to_arrow()
    if output is Format.TABLE:
        print_table(table, most_table_rows)
    elif output is Format.JSON:
        print_json(table)
    else:
        sys.stdout.flush()
        pyarrow.csv.write_csv(table, sys.stdout.buffer)
    sys.stdout.flush()


def print_table(table: pa.Table, most_rows: int | None) -> None:
    shown = table.slice(0, most_rows)
    columns = []
    for name, column in zip(shown.column_names, shown.columns, strict=True):
        cells = [name, *("NULL" if text is None else text for text in texts_of(column))]
        # Stored text must not steer the terminal. Only a lone column has room for line breaks.
        cells = [CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], cell) for cell in cells]
        if shown.num_columns > 1:
            cells = [cell.replace("\n", "\\n") for cell in cells]
        width = max(cell_len(line) for cell in cells for line in cell.split("\n"))
        padded = [pad(cell, width, right=is_number(column.type)) for cell in cells]
        columns.append([padded[0], "-" * width, *padded[1:]])
    for cells_of_line in zip(*columns, strict=True):
        print("  ".join(cells_of_line).rstrip())
    cut = f", the first {shown.num_rows} shown" if shown.num_rows < table.num_rows else ""
    print(f"({table.num_rows} row{'' if table.num_rows == 1 else 's'}{cut})")


def print_json(table: pa.Table) -> None:
    """An array of objects. A decimal keeps all its digits, which `json` cannot do."""
    keys = [json.dumps(name, ensure_ascii=False) for name in distinct_names(table.column_names)]
    columns = [[json_value(text, c.type) for text in texts_of(c)] for c in table.columns]
    rows = (
        "{" + ", ".join(f"{key}: {value}" for key, value in zip(keys, row, strict=True)) + "}"
        for row in zip(*columns, strict=True)
    )
    print("[" + ",\n ".join(rows) + "]")


def json_value(text: str | None, kind: pa.DataType) -> str:
    if text is None:
        return "null"
    if pa.types.is_boolean(kind) or (is_number(kind) and text not in ("nan", "inf", "-inf")):
        return text
    return json.dumps(text, ensure_ascii=False)


def distinct_names(names: list[str]) -> list[str]:
    """A repeated name gets a number, since a JSON object would keep only its last value."""
    chosen: list[str] = []
    for name in names:
        candidate, number = name, 1
        while candidate in chosen or (number > 1 and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        chosen.append(candidate)
    return chosen


def texts_of(column: pa.ChunkedArray) -> list[str | None]:
    if pa.types.is_decimal(column.type):  # Arrow would write a small one with an exponent.
        return [None if value is None else f"{value:f}" for value in column.to_pylist()]
    texts = column.cast(pa.large_string())
    if pa.types.is_timestamp(column.type):
        texts = pc.replace_substring_regex(texts, r"\.?0*$", "", max_replacements=1)
    listed: list[str | None] = texts.to_pylist()
    return listed


def is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def pad(cell: str, width: int, *, right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if right else cell + padding
