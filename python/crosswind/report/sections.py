"""Which figures and tables a report has, in which order, and what is said of each."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from crosswind.report import (
    curve_figures,
    diagram_exhibits,
    effort,
    figures,
    findings,
    outline,
    projection_exhibits,
    q_error_exhibits,
    tables,
)
from crosswind.report.analysis import Analysis
from crosswind.report.comparison import Comparison
from crosswind.report.curves import Curves
from crosswind.report.diagrams import Diagram
from crosswind.report.drawing import Drawing
from crosswind.report.projection import ASSUMPTIONS, NODES, Network
from crosswind.report.q_errors import accuracies_of
from crosswind.report.streams import Service
from crosswind.report.table import Table
from crosswind.report.wording import listed, plural

MOST_DIAGRAMS = 12


@dataclass(frozen=True)
class Exhibit:
    """A figure, a table or both, whose files are named after `name`."""

    name: str
    heading: str | None
    note: str
    drawing: Drawing | None = None
    table: Table | None = None
    grid: Comparison | None = None  # The page shows this, with links to profiles, for the table.
    remarks: tuple[str, ...] = ()  # A list after the note.

    @property
    def folded(self) -> bool:
        """The figure tells enough, so the table waits to be asked for."""
        is_needed = self.name.startswith(("summary", "throughput", "phases", "diagram"))
        return self.drawing is not None and not is_needed


@dataclass(frozen=True)
class Section:
    title: str
    exhibits: list[Exhibit]
    findings: list[str] = field(default_factory=list)


def sections_of(analysis: Analysis) -> list[Section]:
    comparisons = [
        Section(
            comparison.title,
            [*comparison_exhibits(comparison, analysis), *planning_exhibits(comparison, analysis)],
            [findings.headline(comparison), *findings.details(comparison)],
        )
        for comparison in analysis.comparisons
    ]
    curves = [curves_section(family, jit_note(analysis.comparisons)) for family in analysis.curves]
    diagrams = [diagrams_section(*item, analysis) for item in analysis.diagrams.items()]
    return [
        *(diagrams if analysis.has_parameters else []),
        *(streams_section(title, served) for title, served in analysis.services.items()),
        # Curves sum up several comparisons, but are a detail of a single one.
        *(curves + comparisons if len(comparisons) > 1 else comparisons + curves),
        *([] if analysis.has_parameters else diagrams),
        *(
            model_section(title, models, analysis.network)
            for title, models in analysis.projections.items()
        ),
        Section("The sweep", list(sweep_exhibits(analysis))),
    ]


def comparison_exhibits(comparison: Comparison, analysis: Analysis) -> Iterator[Exhibit]:
    contested = bool(comparison.challengers)
    shown = len(figures.featured(comparison))
    some = f"The figure has the {comparison.quantity.best} {shown - 2} and the last 2. "
    some *= shown < len(comparison.challengers)
    jit = jit_note([comparison])
    if comparison.timed:
        marks = "A dot is a query and a diamond the geometric mean. " * contested
        note = f"{marks}{some}Ranges are 95% confidence intervals. {jit}"
        drawing = figures.overview(comparison) if contested else None
        yield Exhibit("summary", None, note, drawing, tables.summary(comparison))
    is_drawn = contested and not analysis.has_parameters  # A grid has its diagrams instead.
    marks = "A dot is a trial, and a dash the ratio of medians with its interval. " * is_drawn
    note = f"{marks}{some}Select a query or a cell to open its trials and profiles. {jit}"
    drawing = figures.queries(comparison) if is_drawn else None
    yield Exhibit(
        "queries", "Query by query", note, drawing, tables.queries(comparison), comparison
    )
    if (table := tables.main_effects(comparison)).rows:
        note = f"Each value against the first of its axis. Grey is within noise. {jit}"
        note += strongest(figures.MOST_EFFECTS, table)
        yield Exhibit("effects", "Main effects", note, figures.main_effects(comparison), table)
    if (table := tables.interactions(comparison)).rows:
        note = "At 1× two changes are independent, and above it they help each other."
        note += strongest(figures.MOST_INTERACTIONS, table)
        yield Exhibit("interactions", "Interactions", note, figures.interactions(comparison), table)
    if comparison.ours and analysis.executes:
        note = (
            f"{some}Planning includes parsing and binding. "
            "Peak memory is the most that one query used beyond the data."
        )
        drawing = figures.phases(comparison)
        yield Exhibit("phases", "Where the time goes", note, drawing, tables.phases(comparison))
    if (table := tables.traffic(comparison)).rows:
        note = "Bytes are the queries' medians, summed, and include join filters and coordination."
        yield Exhibit("traffic", "Between workers", note, table=table)
    if (table := tables.counters(comparison)).rows:
        note = "The medians of the queries, summed. Only those that the kernel gives are here."
        yield Exhibit("counters", "Hardware and kernel counters", note, table=table)


def planning_exhibits(comparison: Comparison, analysis: Analysis) -> Iterator[Exhibit]:
    efforts = effort.efforts_of(comparison, analysis.files)
    if effort.differ(efforts) or (efforts and not analysis.executes):
        note = (
            "Of the searches for join orders in each query's median trial, summed. Memory is that "
            "of the largest table or memo, and fallbacks count queries."
        )
        yield Exhibit("effort", "Planning effort", note, table=effort.table(efforts))
    accuracies, uncounted = accuracies_of(comparison, analysis.files)
    lacking = (
        f"Join filters hide the true counts under {listed(uncounted, 2)}. "
        'The setting profile = "thorough" takes them.'
    ) * bool(uncounted)
    if any(miss.joins for one in accuracies for miss in one.misses):
        note = (
            "Each scan and join of the plans that ran, so other plans mean other joins. A box has "
            "the median and the quartiles, and its whiskers reach the 5th and 95th percentile."
        )
        table = q_error_exhibits.by_joins(accuracies)
        if len(accuracies) > q_error_exhibits.MOST_DRAWN:
            note += f" The figure has the first {q_error_exhibits.MOST_DRAWN} of {len(accuracies)}."
        drawing = q_error_exhibits.drawing(accuracies)
        yield Exhibit("q-errors", "Estimates by number of joins", note, drawing, table)
        note = f"Q-errors of all joins together. {lacking}"
        yield Exhibit("q-errors-overall", None, note, table=q_error_exhibits.overall(accuracies))
    elif uncounted:
        yield Exhibit("q-errors", "Estimates by number of joins", lacking)


def diagrams_section(workload: str, diagrams: list[Diagram], analysis: Analysis) -> Section:
    """Of the queries that have the most plans."""
    telling = [one for one in diagrams if one.is_telling]
    telling.sort(key=lambda diagram: -len(diagram.regions))
    quantity, exhibits = analysis.comparisons[0].quantity, []
    for number, diagram in enumerate(telling[:MOST_DIAGRAMS], 1):
        note = outline.LEGEND
        if any(point.plan is None for point in diagram.points):
            note += " A white point has no plan."
        if (panels := len(diagram.panels)) > diagram_exhibits.MOST_PANELS:
            note += f" The figure has the first {diagram_exhibits.MOST_PANELS} of {panels} panels."
        heading = f"{diagram.query}: {plural(len(diagram.regions), 'plan')}"
        drawing, table = diagram_exhibits.plans(diagram), diagram_exhibits.table(diagram)
        exhibits.append(Exhibit(f"diagram-{number}", heading, note, drawing, table))
        if analysis.executes and diagram.x.is_parameter and any(one.ms for one in diagram.points):
            drawing = diagram_exhibits.times(diagram, quantity.unit)
            note = f"The median {quantity.noun} at each point."
            exhibits.append(Exhibit(f"diagram-{number}-measured", None, note, drawing))
    lines = [diagram_exhibits.finding(diagrams)]
    if left_out := [one.query for one in telling[MOST_DIAGRAMS:]]:
        lines.append(f"Not drawn, since they have fewer plans: {listed(left_out)}.")
    return Section(f"{workload}: plan diagrams", exhibits, lines)


def jit_note(comparisons: list[Comparison]) -> str:
    standings = (standing for comparison in comparisons for standing in comparison.standings)
    return findings.JIT_NOTE * any(standing.without_compile for standing in standings)


def strongest(most: int, table: Table) -> str:
    return f" The figure has the {most} strongest of {len(table.rows)}." * (most < len(table.rows))


def curves_section(family: Curves, jit: str) -> Section:
    shown, count = len(curve_figures.featured(family)), len(family.curves)
    some = f" The figures have {shown} of {count} curves." * (shown < count)
    note = (
        f"A ring holds the number of queries whose plan differs from the point before.{some} {jit}"
    )
    panels = (
        f"The queries whose plan or {family.quantity.noun} changes most. A ring marks a new plan."
    )
    return Section(
        f"{family.workload} by {family.axis}",
        [
            Exhibit("mean", None, note, curve_figures.means(family), tables.curves(family)),
            Exhibit("queries", None, panels, curve_figures.queries(family)),
        ],
        [findings.of_curves(family)],
    )


def streams_section(title: str, served: list[Service]) -> Section:
    note = (
        "In a round each stream runs every query once. Times include compilation. A percentile has "
        "no interval if too few trials lie beyond it. A contender with a failure is left out."
    )
    exhibit = Exhibit(
        "throughput", None, note, curve_figures.services(served), tables.services(served)
    )
    return Section(f"{title} throughput", [exhibit], [findings.of_services(served)])


def model_section(title: str, models: projection_exhibits.Projections, network: Network) -> Section:
    note = (
        f"The model takes work and bytes from the profiles, and assumes {network}. It also assumes:"
    )
    drawing, table = projection_exhibits.drawing(models), projection_exhibits.table(models)
    return Section(
        f"{title}: a model of up to {NODES[-1]} nodes",
        [Exhibit("model", None, note, drawing, table, remarks=ASSUMPTIONS)],
        [projection_exhibits.finding(models)],
    )


def sweep_exhibits(analysis: Analysis) -> Iterator[Exhibit]:
    if analysis.verdicts:
        note = "Judged by statuses, plans and profiles, and never by time."
        table = tables.settings(analysis.verdicts)
        yield Exhibit("settings", "Did each setting take effect?", note, table=table)
    note = (
        "One load from the workload's files, timed when the cached database was made. "
        "Crosswind checks every key; the peers check none."
    )
    yield Exhibit("loads", "Loading", note, table=tables.loads(analysis.provenance["loads"]))
    end = "last row fetched" if analysis.executes else "physical plan"
    note = (
        f"A time runs from the SQL text to the {end}, and is the median of "
        f"{analysis.spec['repeats']} repeat(s) after {analysis.spec['warmups']} warm-up(s). "
        "Intervals cover the noise between trials of these queries on this machine. Results of TPC "
        "workloads are not audited, and are not comparable with published TPC results."
    )
    yield Exhibit("provenance", "Provenance", note, table=tables.provenance(analysis))
