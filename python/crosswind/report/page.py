"""The report: one HTML file that needs no network and runs no script."""

import json
import math
from pathlib import Path

import jinja2

from crosswind.errors import UsageError
from crosswind.report import plots, wording
from crosswind.report.comparison import read_comparisons
from crosswind.sweep.results import REPORT, read_provenance, replacing

FULL_SHADE_SPEEDUP = 8


def write_report(folder: Path) -> Path:
    comparisons = read_comparisons(folder)
    if not comparisons:
        raise UsageError(f"{folder} holds no trials yet; run the sweep again to finish it")
    provenance = read_provenance(folder)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html.jinja").render(
        comparisons=comparisons,
        provenance=provenance,
        identity=provenance["identity"],
        provenance_text=json.dumps(provenance, indent=2),
        plots=plots,
        wording=wording,
        shade=shade,
    )
    with replacing(folder / REPORT) as file:
        file.write_text(page, encoding="utf-8")
    return folder / REPORT


def shade(speedup: float | None) -> str:
    """A cell's background: blue for faster, orange for slower, deeper for more."""
    depth = math.log(speedup or 1, FULL_SHADE_SPEEDUP)
    return f"rgb({'0 114 178' if depth > 0 else '213 94 0'} / {0.4 * min(abs(depth), 1):.2f})"
