"""A result's rows as a table, CSV or JSON on standard output."""

import enum
import json
import re
import sys

import pyarrow as pa
import pyarrow.csv
from rich.cells import cell_len

from crosswind.connection import Result
from crosswind.frames import distinct_names

CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
NUMBERS = ("SMALLINT", "INTEGER", "BIGINT", "DECIMAL", "REAL", "DOUBLE")


class Format(enum.StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def print_result(result: Result, output: Format, most_table_rows: int | None = None) -> None:
    if not result.columns:
        return
    if output is Format.TABLE:
        print_table(result, most_table_rows)
    elif output is Format.JSON:
        print_json(result)
    else:
        print_csv(result)
    sys.stdout.flush()


def print_table(result: Result, most_rows: int | None) -> None:
    columns = []
    for i, (name, kind) in enumerate(zip(result.columns, result.types, strict=True)):
        cells = [name, *("NULL" if text is None else text for text in result.texts(i, most_rows))]
        # Stored text must not steer the terminal. Only a lone column has room for line breaks.
        cells = [CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], cell) for cell in cells]
        if len(result.columns) > 1:
            cells = [cell.replace("\n", "\\n") for cell in cells]
        width = max(cell_len(line) for cell in cells for line in cell.split("\n"))
        padded = [pad(cell, width, right=kind.startswith(NUMBERS)) for cell in cells]
        columns.append([padded[0], "-" * width, *padded[1:]])
    for cells_of_line in zip(*columns, strict=True):
        print("  ".join(cells_of_line).rstrip())
    rows = result.row_count
    cut = f", the first {most_rows} shown" if most_rows is not None and most_rows < rows else ""
    print(f"({rows} row{'' if rows == 1 else 's'}{cut})")


def print_json(result: Result) -> None:
    """An array of objects. A decimal keeps all its digits, which `json` cannot do."""
    keys = [json.dumps(name, ensure_ascii=False) for name in distinct_names(result.columns)]
    columns = [
        [json_value(text, kind) for text in result.texts(i)] for i, kind in enumerate(result.types)
    ]
    rows = (
        "{" + ", ".join(f"{key}: {value}" for key, value in zip(keys, row, strict=True)) + "}"
        for row in zip(*columns, strict=True)
    )
    print("[" + ",\n ".join(rows) + "]")


def json_value(text: str | None, kind: str) -> str:
    if text is None:
        return "null"
    if kind == "BOOLEAN" or (kind.startswith(NUMBERS) and text[-1].isdigit()):
        return text
    return json.dumps(text, ensure_ascii=False)


def print_csv(result: Result) -> None:
    """Arrow cannot write intervals, so they go as text."""
    table = result.to_arrow()
    for i, (name, kind) in enumerate(zip(result.columns, result.types, strict=True)):
        if kind == "INTERVAL":
            table = table.set_column(i, name, pa.array(result.texts(i), pa.string()))
    sys.stdout.flush()
    pyarrow.csv.write_csv(table, sys.stdout.buffer)


def pad(cell: str, width: int, *, right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if right else cell + padding
