"""Progress bars. They go to standard error, and only to a terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console

Item = TypeVar("Item")


@contextmanager
def tracked(items: Sequence[Item], describe: Callable[[Item], str]) -> Iterator[Iterator[Item]]:
    """Gives an iterator over `items` that shows a bar and names the item in hand."""
    console = Console(stderr=True)
    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=2,  # Drawing takes time from the queries that are being measured.
    )
    task = bar.add_task("", total=len(items))

    def advance() -> Iterator[Item]:
        for done, item in enumerate(items):
            bar.update(task, completed=done, description=describe(item))
            yield item

    with bar:
        yield advance()
