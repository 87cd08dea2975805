"""`crosswind calibrate`."""

import sys
from statistics import median
from typing import Annotated

import typer


def calibrate(
    rows: Annotated[
        int, typer.Option(min=20_000, max=50_000_000, help="The rows of the largest tables.")
    ] = 4_000_000,
) -> None:
    """Measure this machine, and print a value for the setting cost_constants."""
    from crosswind import calibration

    found = calibration.calibrate(rows)
    print(found.setting())
    print(
        f"The costs of {len(found.errors)} trials are within {median(found.errors):.2f} times of "
        f"their times in the median, and {max(found.errors):.2f} at worst.",
        file=sys.stderr,
    )
