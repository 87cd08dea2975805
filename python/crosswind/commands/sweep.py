"""`crosswind sweep`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crosswind.commands import FAILURE, Plugins
from crosswind.errors import UsageError

if TYPE_CHECKING:
    from crosswind.sweep import Size


class WithoutPandas:
    """pyarrow would take a third of a second to import it, only to see that no list is a Series."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def sweep(
    spec: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A TOML file.")],
    out: Annotated[Path | None, typer.Option(file_okay=False, help="The result folder.")] = None,
    plugins: Plugins = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show the job's size and the disk it needs.")
    ] = False,
) -> None:
    """Time and check queries under every crossing of settings. Run it again to resume."""
    from crosswind.sweep import run_sweep, size_of_sweep
    from crosswind.sweep.spec import to_spec

    sys.meta_path.insert(0, WithoutPandas())
    if dry_run:
        size = size_of_sweep(to_spec(spec, plugins or []), out)
        print_size(size)
        size.require_room()
    elif out is None:
        raise UsageError("a sweep needs --out DIR, or --dry-run")
    else:
        from crosswind.report.terminal import print_results

        finished = run_sweep(to_spec(spec, plugins or []), out, progress=True)
        print_results(out)
        raise typer.Exit(FAILURE if finished.failures else 0)


def print_size(size: "Size") -> None:
    from crosswind.sweep.size import show_bytes

    print(f"Workloads:   {', '.join(size.workloads)}")
    print(f"Queries:     {size.queries:,}, counting each workload and seed")
    print(f"Contenders:  {size.contenders:,}, with {size.repeats:,} repeats each")
    print(f"Trials:      {size.trials:,}, of which {size.finished_trials:,} are finished")
    print(f"Warm-ups:    {size.warmups:,}\n")
    for need in size.needs:
        print(f"{show_bytes(need.bytes) if need.bytes else 'there':>11}  {need.what}")
    for disk in size.disks:
        needed, free = show_bytes(disk.needed_bytes), show_bytes(disk.free_bytes)
        print(f"\nIt needs about {needed} on the disk of {disk.folder}, which has {free} free.")
