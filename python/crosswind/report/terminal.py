"""An analysis as tables in the terminal."""

from pathlib import Path

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.text import Text

from crosswind.report import diagram_exhibits, findings, tables
from crosswind.report.analysis import Analysis, analyse
from crosswind.report.comparison import Comparison, Standing
from crosswind.report.escaping import one_line
from crosswind.report.table import Cell, Column, Table
from crosswind.report.wording import milliseconds, ratio

MOST_QUERY_COLUMNS = 12  # Past this many contenders, times per query are left to the report.
MOST_FAILURES = 20
WIDTH_WHEN_REDIRECTED = 160


def print_results(folder: Path) -> bool:
    """Tells whether every trial gave the right answer."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = WIDTH_WHEN_REDIRECTED
    analysis = analyse(folder)
    print_table(console, tables.loads(analysis.provenance["loads"]))
    for comparison in analysis.comparisons:
        print_comparison(console, comparison, analysis)
    for workload, diagrams in (analysis.diagrams if analysis.has_parameters else {}).items():
        console.print(f"\n{workload}: {diagram_exhibits.finding(diagrams)}", style="bold")
        console.print("The report has the plan diagrams.")
    for title, served in analysis.services.items():
        console.print(f"\n{title}: throughput and latency", style="bold")
        print_table(console, tables.services(served))
        console.print(findings.of_services(served))
    return not any(comparison.failures for comparison in analysis.comparisons)


def print_comparison(console: Console, comparison: Comparison, analysis: Analysis) -> None:
    console.print(
        f"\n{comparison.title}: median ms, and speed-up over {comparison.baseline.label}",
        style="bold",
    )
    if any(standing.without_compile for standing in comparison.standings):
        console.print(f"{findings.JIT_NOTE} It is shown beside them.")
    if len(comparison.standings) <= MOST_QUERY_COLUMNS and not analysis.has_parameters:
        print_table(console, query_table(comparison))
    print_table(console, tables.summary(comparison))
    if analysis.executes:
        print_table(console, tables.phases(comparison))
    print_table(console, tables.traffic(comparison))
    failures = comparison.failures
    for query, trial in failures[:MOST_FAILURES]:
        where = f"{trial['status']}: {query} under {trial['configuration']}"
        console.print(f"{where}: {trial['message']}", style="red")
    if len(failures) > MOST_FAILURES:
        console.print(f"and {len(failures) - MOST_FAILURES} more failures", style="red")
    verdict = findings.verdict([comparison], analysis.executes)
    console.print(verdict, style="bold red" if failures else "bold green")
    for finding in [findings.headline(comparison), *findings.details(comparison)]:
        console.print(finding)


def query_table(comparison: Comparison) -> Table:
    columns = [query_column(comparison, standing) for standing in comparison.standings]
    rows: list[list[Cell]] = [list(row) for row in zip(comparison.queries, *columns, strict=True)]
    return Table([tables.QUERY, *(Column(one.label, str) for one in comparison.standings)], rows)


def query_column(comparison: Comparison, standing: Standing) -> list[str]:
    cells = [query_cell(comparison, standing, query) for query in comparison.queries]
    widths = [max(map(len, parts)) for parts in zip(*cells, strict=True)]
    return [
        " ".join(part.rjust(width) for part, width in zip(cell, widths, strict=True) if width)
        for cell in cells
    ]


def query_cell(comparison: Comparison, standing: Standing, query: str) -> tuple[str, str, str]:
    """The time (or what went wrong), the compile time left out of it, and the speed-up."""
    outcome = standing.outcomes.get(query)
    if outcome is None or not outcome.times:
        return (outcome.typical["status"] if outcome else "not run", "", "")
    speedup = comparison.speedup(standing, query)
    return (
        milliseconds(outcome.ms.value),
        f"+{outcome.median_of('compile_ms'):.0f}" if standing.without_compile else "",
        "" if speedup is None or standing is comparison.baseline else ratio(speedup.value),
    )


def print_table(console: Console, table: Table) -> None:
    """Without intervals, which the findings give, and in parts if it is too wide."""
    lines = [[column.title for column in table.columns]]
    lines += [[one_line(value) for value, _ in row] for row in table.texts()]
    for group in split_columns(lines, console.width) if table.rows else []:
        shown = rich_table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for index in group:
            numeric = table.columns[index].show is not None
            title = Text(lines[0][index])
            shown.add_column(title, justify="right" if numeric else "left", overflow="fold")
        for line in lines[1:]:
            shown.add_row(*(Text(line[index]) for index in group))
        console.print(shown)


def split_columns(lines: list[list[str]], width: int) -> list[list[int]]:
    """Groups of columns that fit the terminal. Each starts with the rows' names."""
    widths = [max(map(len, column)) + 2 for column in zip(*lines, strict=True)]
    groups = [[0, 1]]
    for column in range(2, len(widths)):
        if sum(widths[index] for index in [*groups[-1], column]) > width:
            groups.append([0])
        groups[-1].append(column)
    return groups
