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
    if len(comparison.standings) <= MOST_QUERY_COLUMNS:
        for table in query_tables(console, comparison):
            console.print(table)
    for grid in (wording.summary_grid(comparison), wording.load_grid(comparison)):
        if grid.rows:
            console.print(make_table(grid))
    failures = comparison.failures
    for query, trial in failures[:MOST_FAILURES]:
        where = f"{trial['status']}: {query} under {trial['configuration']}"
        console.print(f"{where}: {trial['message']}", style="red")
    if len(failures) > MOST_FAILURES:
        console.print(f"and {len(failures) - MOST_FAILURES} more failures", style="red")
    console.print(wording.verdict(comparison), style="bold red" if failures else "bold green")
    for finding in wording.findings(comparison):
        console.print(finding)


def query_tables(console: Console, comparison: Comparison) -> list[Table]:
    """A column per contender, in as many tables as it takes to fit the terminal."""
    names = ["query", *comparison.queries]
    groups: list[list[list[str]]] = [[names]]
    for standing in comparison.standings:
        column = query_column(comparison, standing)
        width = sum(max(map(len, cells)) + 3 for cells in [*groups[-1], column])
        if width > console.width and len(groups[-1]) > 1:
            groups.append([names])
        groups[-1].append(column)
    lines = ([list(cells) for cells in zip(*group, strict=True)] for group in groups)
    return [make_table(wording.Grid(header, rows)) for header, *rows in lines]


def query_column(comparison: Comparison, standing: Standing) -> list[str]:
    cells = [wording.query_cell(comparison, standing, query) for query in comparison.queries]
    widths = [max(map(len, parts)) for parts in zip(*cells, strict=True)]
    aligned = (
        " ".join(part.rjust(width) for part, width in zip(cell, widths, strict=True) if width)
        for cell in cells
    )
    return [standing.label, *aligned]


def make_table(grid: wording.Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(grid.header):
        table.add_column(Text(name), justify="right" if index else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*map(Text, row))
    return table
