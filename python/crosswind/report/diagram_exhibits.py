"""Plan diagrams as a finding, figures and a table."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import ndimage

from crosswind.report.diagrams import Diagram, Dimension, Place, Point
from crosswind.report.drawing import Drawing, fitted, label_logarithmic, new_figure, styled
from crosswind.report.effects import assignment
from crosswind.report.table import Column, Table
from crosswind.report.wording import listed, plural, whole

MOST_PANELS = 12
PANELS_IN_A_ROW = 3
MOST_TICKS = 7
MOST_LABELS = 60  # in a panel
# Paul Tol's light palette, on which black can be read, and then a longer one.
PLAN_COLORS = [
    *("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#dddddd"),
    *map(mpl.colors.to_hex, mpl.colormaps["Set3"](range(12))),
]
SEAMLESS: dict[str, Any] = {"edgecolors": "face", "linewidth": 0.3}

Cells = NDArray[np.float64]


def finding(diagrams: list[Diagram]) -> str:
    most = max(diagrams, key=lambda diagram: (diagram.is_telling, len(diagram.regions)))
    if not most.regions:
        return "No query could be planned."
    if len(most.regions) == 1 or not most.is_telling:
        who = f"the plan of {most.query} never" if len(diagrams) == 1 else "no query's plan"
        grid = " or ".join(one.name for one in (most.x, most.y) if one)
        return f"{who[0].upper()}{who[1:]} changes with {grid}."
    over = " × ".join(one.name for one in (most.x, most.y, *most.others) if one)
    text = (
        f"Over {over}, {most.query} has {plural(len(most.regions), 'plan')}; the commonest covers "
        f"{percent(most.regions[0].share)} of {plural(len(most.points), 'point')}."
    )
    steady = [one.query for one in diagrams if len(one.regions) == 1]
    return f"{text} One plan throughout: {listed(steady)}." if steady else text


def percent(share: float) -> str:
    return f"{share:.1%}"


def words_of(place: Place) -> str:
    return " ".join(assignment(name, value) for name, value in place.items())


def table(diagram: Diagram) -> Table:
    columns = [Column("plan", whole), Column("share", percent), Column("outline")]
    return Table(
        [*columns, Column("for example")],
        [
            [number, region.share, region.plan, words_of(region.example.place)]
            for number, region in enumerate(diagram.regions, 1)
        ],
    )


@styled()
def plans(diagram: Diagram) -> Drawing:
    """A colour and a number for each plan, which are the same in all panels."""
    numbers = {region.plan: number for number, region in enumerate(diagram.regions, 1)}
    palette = mpl.colors.ListedColormap(np.resize(PLAN_COLORS, max(len(numbers), 1)).tolist())
    figure = figure_for(diagram)
    for axes, cells in panels(figure, diagram, lambda point: numbers.get(point.plan or "")):
        axes.pcolormesh(cells, cmap=palette, vmin=0.5, vmax=palette.N + 0.5, **SEAMLESS)
        draw_borders(axes, cells)
        label_regions(axes, cells)
    return Drawing(figure)


@styled()
def times(diagram: Diagram, unit: str) -> Drawing:
    """On one logarithmic scale for all panels."""
    known = [point.ms for point in diagram.points if point.ms]
    scale = LogNorm(min(known), max(*known, 1.01 * min(known)))
    figure = figure_for(diagram)
    meshes = [
        axes.pcolormesh(cells, cmap="viridis", norm=scale, **SEAMLESS)
        for axes, cells in panels(figure, diagram, lambda point: point.ms)
    ]
    bar = figure.colorbar(meshes[0], ax=figure.axes, label=unit, aspect=30)
    label_logarithmic(bar.ax.yaxis)
    return Drawing(figure)


def shape_of(diagram: Diagram) -> tuple[int, int]:
    """Rows and columns of panels."""
    count = min(len(diagram.panels), MOST_PANELS)
    rows = math.ceil(count / PANELS_IN_A_ROW)
    return rows, math.ceil(count / rows)


def figure_for(diagram: Diagram) -> Figure:
    rows, columns = shape_of(diagram)
    cell_rows = len(diagram.y.values) if diagram.y else 1
    return new_figure(rows * min(0.8 + 0.3 * cell_rows, 2.3 if columns > 2 else 3.2))


def panels(
    figure: Figure, diagram: Diagram, value_of: Callable[[Point], float | None]
) -> Iterator[tuple[Axes, Cells]]:
    """Each panel with its axes labelled, and its cells. One that has no value is NaN."""
    x, y = diagram.x, diagram.y
    for number, (place, points) in enumerate(diagram.panels[:MOST_PANELS], 1):
        cells = np.full((len(y.values) if y else 1, len(x.values)), np.nan)
        for point in points:
            row = y.values.index(point.place[y.name]) if y else 0
            cells[row, x.values.index(point.place[x.name])] = value_of(point) or np.nan
        axes = figure.add_subplot(*shape_of(diagram), number)
        axes.set_title(fitted(words_of(place)))
        axes.spines[:].set_visible(False)
        is_crowded = label_cells(axes.xaxis, x) * shape_of(diagram)[1] > 100
        axes.tick_params("x", labelrotation=90 * is_crowded)
        label_cells(axes.yaxis, y or Dimension("", []))
        yield axes, cells


def label_cells(axis: Axis, dimension: Dimension) -> int:
    """Gives the number of characters along the axis."""
    values = dimension.values
    few = len(values) <= 2 * MOST_TICKS and any(isinstance(value, str) for value in values)
    shown = range(0, len(values), 1 if few else math.ceil(len(values) / MOST_TICKS) or 1)
    texts = [
        fitted(value if isinstance(value, str) else f"{value:,.10g}", 24, 1)
        for value in map(values.__getitem__, shown)
    ]
    axis.set_ticks([index + 0.5 for index in shown], texts)
    axis.set_label_text(fitted(dimension.name))
    return sum(len(text) + 2 for text in texts)


def draw_borders(axes: Axes, cells: Cells) -> None:
    """Between two plans, whose colours may be alike if there are many."""
    rows, columns = np.nonzero(cells[:, 1:] != cells[:, :-1])
    axes.vlines(columns + 1, rows, rows + 1, color="white", linewidth=0.8)
    rows, columns = np.nonzero(cells[1:] != cells[:-1])
    axes.hlines(rows + 1, columns, columns + 1, color="white", linewidth=0.8)


def label_regions(axes: Axes, cells: Cells) -> None:
    """Writes a plan's number deep inside each of its areas, the largest areas first."""
    labels = []
    for number in np.unique(cells[~np.isnan(cells)]):
        areas, count = ndimage.label(np.pad(cells == number, 1))
        depths = ndimage.distance_transform_edt(areas)
        for area in range(1, count + 1):
            row, column = divmod(int(np.argmax(depths * (areas == area))), areas.shape[1])
            labels.append((np.sum(areas == area), column - 0.5, row - 0.5, f"{number:.0f}"))
    for _, x, y, text in sorted(labels, reverse=True)[:MOST_LABELS]:
        axes.text(x, y, text, ha="center", va="center", weight="bold")
