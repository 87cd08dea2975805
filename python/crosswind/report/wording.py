"""A comparison's findings and tables as text, which the terminal and the page both show."""

from dataclasses import dataclass
from statistics import geometric_mean

from crosswind.report.comparison import Comparison, Standing

JIT_NOTE = "Times of jit leave out compilation, which is shown beside them."


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]


def milliseconds(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def ratio(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1}f}×"


def size(count: int) -> str:
    return f"{count / 2**30:.2f} GiB" if count >= 2**30 else f"{count / 2**20:.1f} MiB"


def verdict(comparison: Comparison) -> str:
    right = sum(standing.right_answers for standing in comparison.ours)
    checked = sum(len(standing.outcomes) for standing in comparison.ours)
    return f"{right} of {checked} answers are right, checked against DuckDB."


def findings(comparison: Comparison) -> list[str]:
    """The fastest configuration first, and then the effect of each axis."""
    if not comparison.common or not comparison.ours:
        return ["No query was answered by every contender, so no times are compared."]
    best, baseline = min(comparison.ours, key=lambda one: one.mean_ms), comparison.baseline
    subject = f"The fastest configuration, {best.label}," if best.axes else "Crosswind"
    if best is baseline:
        claim = (
            f"takes {milliseconds(best.mean_ms)} ms in the geometric mean "
            f"and {milliseconds(best.total_ms)} ms in total"
        )
    else:
        claim = (
            f"is {ratio(comparison.mean_speedup(best))} as fast as {baseline.label} in the "
            f"geometric mean and {ratio(comparison.total_speedup(best))} in total"
        )
    caveat = ", leaving out compilation" if best.without_compile else ""
    lines = [f"{subject} {claim}{caveat}."]
    lines += filter(None, (axis_effect(comparison.ours, axis) for axis in best.axes))
    if left_out := len(comparison.queries) - len(comparison.common):
        lines.append(f"Means and totals leave out {left_out} of the queries, which lack a time.")
    return lines


def axis_effect(standings: list[Standing], axis: str) -> str | None:
    """Each value against the first, in the geometric mean over queries and the other axes."""
    means = {
        value: geometric_mean(one.mean_ms for one in standings if one.axes[axis] == value)
        for value in dict.fromkeys(one.axes[axis] for one in standings)
    }
    first, *others = means
    effects = [f"{value} is {ratio(means[first] / means[value])}" for value in others]
    return f"{axis}: {' and '.join(effects)} as fast as {first}." if others else None


def summary_grid(comparison: Comparison) -> Grid:
    header = ["configuration", "right", "geo. mean ms", "speed-up", "total ms", "speed-up"]
    header += ["worst query", "compile ms", "peak memory"]
    rows = []
    for standing in comparison.standings if comparison.common else []:
        query, worst = comparison.worst(standing)
        rows.append(
            [
                standing.label,
                f"{standing.right_answers}/{len(standing.outcomes)}",
                milliseconds(standing.mean_ms),
                ratio(comparison.mean_speedup(standing)),
                milliseconds(standing.total_ms),
                ratio(comparison.total_speedup(standing)),
                "" if standing is comparison.baseline else f"{ratio(worst)} {query}",
                "" if standing.is_peer else milliseconds(standing.phase_ms("compile")),
                "" if standing.is_peer else size(standing.peak_bytes),
            ]
        )
    return Grid(header, rows)


def load_grid(comparison: Comparison) -> Grid:
    rows = [
        [engine, f"{load['load_seconds']:.1f}", size(load["stored_bytes"])]
        for engine, load in comparison.loads.items()
    ]
    return Grid(["engine", "load s", "stored"], rows)


def query_cell(comparison: Comparison, standing: Standing, query: str) -> tuple[str, str, str]:
    """The time (or what went wrong), the compile time left out of it, and the speed-up."""
    outcome = standing.outcomes.get(query)
    if outcome is None or outcome.failure:
        return (outcome.failure["status"] if outcome and outcome.failure else "not run", "", "")
    speedup = comparison.speedup(standing, query)
    return (
        milliseconds(outcome.ms),
        f"+{outcome.median_of('compile_ms'):.0f}" if standing.without_compile else "",
        "" if speedup is None or standing is comparison.baseline else ratio(speedup),
    )
