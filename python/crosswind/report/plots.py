"""A comparison's figures, as SVG images that a page can embed."""

import base64
import io
from collections.abc import Callable

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from crosswind.report.comparison import Comparison
from crosswind.report.wording import milliseconds, ratio

WIDTH_INCHES = 10.5
# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLORS = ["#0072b2", "#009e73", "#d55e00", "#56b4e9", "#e69f00", "#cc79a7"]
PEER_COLOR = "#6b7280"
MARKERS = "osD^vP"
STYLE = {
    "font.size": 10,
    "text.parse_math": False,  # A dollar sign in a query's name is a dollar sign.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9ca3af",
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "svg.hashsalt": "crosswind",
}


def render(draw: Callable[[Axes, Comparison], float], comparison: Comparison) -> str:
    """A data URL of the figure. `draw` returns the height that it needs, in inches."""
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(layout="constrained")
        figure.set_size_inches(WIDTH_INCHES, draw(figure.add_subplot(), comparison))
        image = io.BytesIO()
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def draw_overview(axes: Axes, comparison: Comparison) -> float:
    """A row per contender: each query's speed-up, and their geometric mean."""
    for row, standing in enumerate(comparison.standings):
        color = color_of(comparison, row)
        speedups = list(comparison.speedups(standing).values())
        mean = comparison.mean_speedup(standing)
        axes.scatter(speedups, [row] * len(speedups), s=26, color=color, alpha=0.35, linewidths=0)
        axes.scatter(mean, row, s=90, color=color, marker="D", edgecolors="white", zorder=3)
        axes.text(mean, row - 0.22, ratio(mean), ha="center", color=color, weight="bold")
    label_rows(axes, [standing.label for standing in comparison.standings])
    axes.set_xscale("log")
    axes.axvline(1, color=PEER_COLOR, linewidth=1)
    label_speedups(axes.xaxis, comparison)
    return 0.8 + 0.48 * len(comparison.standings)


def draw_queries(axes: Axes, comparison: Comparison) -> float:
    """A column per query, with a mark for each contender."""
    places = np.arange(len(comparison.common))
    others = [
        item for item in enumerate(comparison.standings) if item[1] is not comparison.baseline
    ]
    for slot, (index, standing) in enumerate(others):
        axes.scatter(
            places + 0.7 * ((slot + 0.5) / len(others) - 0.5),
            list(comparison.speedups(standing).values()),
            s=22,
            color=color_of(comparison, index),
            marker=MARKERS[(index + index // len(COLORS)) % len(MARKERS)],
            label=standing.label,
        )
    for place in places[::2]:
        axes.axvspan(place - 0.5, place + 0.5, color="#f3f4f6", zorder=0, linewidth=0)
    crowded = sum(map(len, comparison.common)) > 90
    axes.set_xticks(places, comparison.common, rotation=90 if crowded else 0)
    axes.set_xlim(-0.5, len(places) - 0.5)
    axes.set_yscale("log")
    axes.axhline(1, color=PEER_COLOR, linewidth=1)
    label_speedups(axes.yaxis, comparison)
    columns = max(1, 120 // (6 + max(len(standing.label) for _, standing in others)))
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, handletextpad=0, columnspacing=1
    )
    return 4.0 + 0.25 * (len(others) // columns)


def draw_phases(axes: Axes, comparison: Comparison) -> float:
    """A bar per configuration: planning, compiling and running, summed over the queries."""
    rows = range(len(comparison.ours))
    ends = np.zeros(len(rows))
    for phase, color in (("run", "#475569"), ("plan", "#56b4e9"), ("compile", "#e69f00")):
        lengths = [standing.phase_ms(phase) for standing in comparison.ours]
        bars = axes.barh(rows, lengths, left=ends, height=0.6, color=color, label=phase)
        ends = ends + lengths
    axes.bar_label(bars, [milliseconds(end) for end in ends], padding=4)
    label_rows(axes, [standing.label for standing in comparison.ours])
    axes.set_xlim(0, 1.08 * ends.max())
    axes.set_xlabel("ms, summed over the queries")
    axes.xaxis.grid(visible=True)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return 1.1 + 0.34 * len(rows)


def color_of(comparison: Comparison, index: int) -> str:
    return PEER_COLOR if comparison.standings[index].is_peer else COLORS[index % len(COLORS)]


def label_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.7)
    axes.tick_params(axis="y", length=0)


def label_speedups(axis: Axis, comparison: Comparison) -> None:
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high / low > 12 else (1, 1.5, 2, 3, 5, 7)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
    axis.set_label_text(f"speed-up over {comparison.baseline.label}")
    axis.grid(visible=True)
