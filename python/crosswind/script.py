"""Running a script one statement at a time, so that each result can be shown."""

from collections.abc import Iterator

import _crosswind


def statements_of(script: str) -> Iterator[str]:
    """Each statement after as much white space as keeps its line and column, for errors to name."""
    statements, _ = _crosswind.split_statements(script)
    lines = position = 0
    for statement in statements:
        start = script.index(statement, position)
        lines += script.count("\n", position, start)
        column = start - script.rfind("\n", 0, start) - 1
        yield "\n" * lines + " " * column + statement
        lines += statement.count("\n")
        position = start + len(statement)
