"""The `crosswind` command. It exits 0 on success, 1 on failure and 2 on bad usage.

Each command imports what it needs itself, so that `crosswind sql` does not wait for the plotting
and peer libraries.
"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from crosswind.connection import connect
from crosswind.errors import Error, UsageError
from crosswind.output import Format, print_result
from crosswind.script import statements_of
from crosswind.settings import parse_assignments, resolve_settings

FAILURE, BAD_USAGE = 1, 2

app = typer.Typer(
    help="A query-engine research testbed: two planners and three executors on one store.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ScaleFactor = Annotated[float, typer.Option("--sf", help="Scale factor of a built-in workload.")]
ResultFolder = Annotated[Path, typer.Option("--out", file_okay=False, help="The result folder.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting; repeatable.")
]


@app.command()
def demo(scale_factor: ScaleFactor = 1, out: ResultFolder = Path("demo")) -> None:
    """Compare planners and executors on TPC-H, check every answer and write a report."""
    from crosswind.demo import run_demo
    from crosswind.report.page import write_report

    run_demo(scale_factor, out)
    all_right = show_results(out)
    print(f"\nReport: {write_report(out).resolve()}")
    raise typer.Exit(0 if all_right else FAILURE)


@app.command()
def load(
    workload: Annotated[str, typer.Argument(help="tpch, tpch-skew, ssb, tpcds or a folder.")],
    database: Annotated[Path, typer.Option("--db", file_okay=False, help="The database folder.")],
    scale_factor: ScaleFactor = 1,
) -> None:
    """Create a workload's tables in a database and load them."""
    from crosswind.engines.native import load_workload
    from crosswind.workload import find_workload

    found = find_workload(workload, scale_factor)
    seconds = load_workload(found, database)
    print(f"Loaded {len(found.tables)} tables of {found.label} into {database} in {seconds:.1f} s.")


@app.command()
def sql(
    database: Annotated[
        Path | None,
        typer.Argument(file_okay=False, help="The database folder; a temporary one if left out."),
    ] = None,
    command: Annotated[str | None, typer.Option("-c", help="Statements to run.")] = None,
    file: Annotated[
        Path | None, typer.Option("-f", exists=True, dir_okay=False, help="A file of statements.")
    ] = None,
    assignments: Assignments = None,
    output: Annotated[Format, typer.Option("--format", help="How rows are shown.")] = Format.TABLE,
) -> None:
    """Run SQL from -c, -f or a pipe, or else open a shell."""
    if command is not None and file is not None:
        raise UsageError("give -c or -f, not both")
    settings = parse_assignments(assignments or [])
    if command is None and (file is not None or not sys.stdin.isatty()):
        command = decode(file.read_bytes() if file else sys.stdin.buffer.read(), file or "input")
    with connect(database, **settings) as connection:
        if command is None:
            from crosswind.shell import Shell

            Shell(connection, output).run()
        else:
            for statement in statements_of(command):
                print_result(connection.sql(statement), output)


@app.command()
def sweep(
    spec: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A TOML file.")],
    out: ResultFolder,
) -> None:
    """Time and check queries under every crossing of settings. Run it again to resume."""
    from crosswind.sweep.runner import run_sweep
    from crosswind.sweep.spec import read_spec

    run_sweep(read_spec(spec), out)
    raise typer.Exit(0 if show_results(out) else FAILURE)


@app.command()
def report(folder: Annotated[Path, typer.Argument(help="A sweep's result folder.")]) -> None:
    """Write a result folder's report.html."""
    from crosswind.report.page import write_report

    print(f"Report: {write_report(folder).resolve()}")


@app.command()
def check(
    queries: Annotated[int, typer.Option(min=1, help="How many to generate.")] = 2000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same queries.")] = 0,
    assignments: Assignments = None,
    postgres: Annotated[
        str | None, typer.Option(metavar="DSN", help="A PostgreSQL server to settle disputes.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes; one per core if left out.")
    ] = None,
) -> None:
    """Compare generated queries with DuckDB, under drawn settings and those that --set pins."""
    from crosswind.check.report import report_lines
    from crosswind.check.run import Options, run_check

    settings = parse_assignments(assignments or [])
    resolved = resolve_settings(settings)
    options = Options(queries, seed, {name: resolved[name] for name in settings}, postgres)
    tally = run_check(options, workers or len(os.sched_getaffinity(0)))
    print(*report_lines(tally), sep="\n")
    raise typer.Exit(FAILURE if tally.failures else 0)


def show_results(folder: Path) -> bool:
    """Prints the comparisons, and tells whether every trial gave the right answer."""
    from crosswind.report.comparison import read_comparisons
    from crosswind.report.terminal import print_comparisons

    comparisons = read_comparisons(folder)
    print_comparisons(comparisons)
    return not any(comparison.failures for comparison in comparisons)


def decode(content: bytes, source: Path | str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{source} is not UTF-8: {error}") from error


def main() -> None:
    try:
        app()
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_USAGE if isinstance(error, UsageError) else FAILURE)
