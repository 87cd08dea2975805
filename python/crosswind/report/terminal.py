"""Comparisons as tables in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from crosswind.report import wording
from crosswind.report.comparison import Comparison, Standing

MOST_QUERY_COLUMNS = 12  # Past this many contenders, times per query are left to the report.
MOST_FAILURES = 20
WIDTH_WHEN_REDIRECTED = 160


def print_comparisons(comparisons: list[Comparison]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = WIDTH_WHEN_REDIRECTED
    for comparison in comparisons:
        print_comparison(console, comparison)


def print_comparison(console: Console, comparison: Comparison) -> None:
    console.print(
        f"\n{comparison.title}: median ms, and speed-up over {comparison.baseline.label}",
        style="bold",
    )
    if any(standing.without_compile for standing in comparison.standings):
        console.print(wording.JIT_NOTE)
    grids = [wording.summary_grid(comparison), wording.load_grid(comparison)]
    if len(comparison.standings) <= MOST_QUERY_COLUMNS:
        grids.insert(0, query_grid(comparison))
    for grid in grids:
        if grid.rows:
            for columns in split_columns(grid, console.width):
                console.print(make_table(grid, columns))
    failures = comparison.failures
    for query, trial in failures[:MOST_FAILURES]:
        where = f"{trial['status']}: {query} under {trial['configuration']}"
        console.print(f"{where}: {trial['message']}", style="red")
    if len(failures) > MOST_FAILURES:
        console.print(f"and {len(failures) - MOST_FAILURES} more failures", style="red")
    console.print(wording.verdict(comparison), style="bold red" if failures else "bold green")
    for finding in wording.findings(comparison):
        console.print(finding)


def query_grid(comparison: Comparison) -> wording.Grid:
    columns = [query_column(comparison, standing) for standing in comparison.standings]
    return wording.Grid(
        ["query", *(standing.label for standing in comparison.standings)],
        [list(row) for row in zip(comparison.queries, *columns, strict=True)],
    )


def query_column(comparison: Comparison, standing: Standing) -> list[str]:
    cells = [wording.query_cell(comparison, standing, query) for query in comparison.queries]
    widths = [max(map(len, parts)) for parts in zip(*cells, strict=True)]
    return [
        " ".join(part.rjust(width) for part, width in zip(cell, widths, strict=True) if width)
        for cell in cells
    ]


def split_columns(grid: wording.Grid, width: int) -> list[list[int]]:
    """Groups of columns that fit the terminal. Each starts with the rows' names."""
    widths = [max(map(len, column)) + 2 for column in zip(grid.header, *grid.rows, strict=True)]
    groups = [[0, 1]]
    for column in range(2, len(widths)):
        if sum(widths[index] for index in [*groups[-1], column]) > width:
            groups.append([0])
        groups[-1].append(column)
    return groups


def make_table(grid: wording.Grid, columns: list[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in columns:
        name = Text(grid.header[column])
        table.add_column(name, justify="right" if column else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(row[column]) for column in columns))
    return table
