"""`crosswind check`."""

import os
from typing import Annotated

import typer

from crosswind.commands import FAILURE, Assignments, Plugins
from crosswind.settings import parse_assignments, resolve_settings, with_plugins


def check(
    queries: Annotated[int, typer.Option(min=1, help="How many to generate.")] = 2000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same queries.")] = 0,
    assignments: Assignments = None,
    plugins: Plugins = None,
    postgres: Annotated[
        str | None, typer.Option(metavar="DSN", help="A PostgreSQL server to settle disputes.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes; one per core if left out.")
    ] = None,
) -> None:
    """Compare generated queries with DuckDB, under drawn settings and those that --set pins."""
    from crosswind.check.report import report_lines
    from crosswind.check.run import Options, run_check

    settings = with_plugins(parse_assignments(assignments or []), plugins or [])
    resolved = resolve_settings(settings)
    options = Options(queries, seed, {name: resolved[name] for name in settings}, postgres)
    tally = run_check(options, jobs or len(os.sched_getaffinity(0)))
    print(*report_lines(tally, options), sep="\n")
    raise typer.Exit(FAILURE if tally.failures or tally.refuses_too_often else 0)
