"""The sentences and figures that all of a diff's formats share."""

from collections import Counter
from itertools import groupby

from crosswind.diff.causes import SIDES, UNKNOWN, Cause, Costing, agree
from crosswind.diff.plans import Change, Detail, Difference, Figures, Operator, PlanDiff
from crosswind.diff.side_by_side import Section
from crosswind.diff.workloads import Diff, Group, QueryDiff
from crosswind.report.wording import listed, milliseconds, plural, ratio, size

MOST_FOLDED_NAMES = 4
COST_TITLES = ["Estimates", "Cost model", "Plan before", "Plan after", "Cheaper"]
CAUSE_TITLES = ["Query", "Cause", "Join of", *COST_TITLES]
FILTER_FIELDS = ("join_filters", "builds")
ROUTINE_FIELDS = ("columns", "outputs", "kind", "partial", "implied", "row_id", "keeps_survivors")


def headline(diff: Diff) -> str:
    compared = [query for query in diff.queries if query.plans]
    changed = [query for query in compared if query.changes]
    if not compared:
        return "No plans could be compared."
    if not changed:
        finding = "The plans are the same"
    elif len(diff.queries) == 1:
        finding = f"{plural(len(changed[0].changes), 'change')}: {kinds(changed[0].changes)}"
    else:
        finding = f"{len(changed)} of {plural(len(compared), 'plan')} changed"
    if failed := sum(bool(query.failure) for query in diff.queries):
        total = plural(len(diff.queries), "query", "queries")
        finding = (
            f"{failed} of {total} failed or {'is' if failed == 1 else 'are'} missing. {finding}"
        )
    if blamed := causes(compared):
        finding += f". Cause: {blamed}"
    return f"{finding}. Time: {times(diff.total_ms)}." if diff.total_ms else f"{finding}."


def running(diff: Diff) -> str:
    sentences = [f"Without planning and compiling: {times(diff.run_ms)}."] if diff.run_ms else []
    if diff.workers != Figures(0, 0):
        sentences.append(f"Workers: {row_counts(diff.workers)}.")
        sentences += [f"Sent between them: {sizes(diff.bytes_sent)}."] if diff.bytes_sent else []
    return " ".join(sentences)


def notes(diff: Diff) -> list[str]:
    """How far the figures can be taken at their word."""
    plans = [query.plans for query in diff.queries if query.plans and query.changes]
    lines = []
    if any(one.measured for one in plans):
        lines.append("A change's time is that of the operators it affects, summed over threads.")
    if not all(one.measured for one in plans):
        lines.append("Where a side was not run, rows are estimates and there are no times.")
    obstacles = (cause.obstacle for query in diff.queries for cause in query.causes)
    lines += dict.fromkeys(filter(None, obstacles))
    if any(one.by_text for one in plans):
        lines.append('A plan without "terms" is compared by text, so labels may show as changes.')
    return lines


def kinds(changes: list[Change]) -> str:
    return counted(Counter(change.kind for change in changes))


def counted(counts: Counter[str]) -> str:
    return ", ".join(kind if count == 1 else f"{kind} ({count})" for kind, count in counts.items())


def causes(queries: list[QueryDiff]) -> str:
    """Each known kind of cause, and in how many of the queries."""
    found = (kind for query in queries for kind in dict.fromkeys(one.kind for one in query.causes))
    return counted(Counter(kind for kind in found if kind != UNKNOWN))


def cause_title(cause: Cause) -> str:
    joins = f" in the join of {listed(cause.relations)}" if cause.relations else ""
    return f"Cause{joins}: {cause.kind}."


def cost_rows(cause: Cause) -> list[list[str]]:
    """Under `COST_TITLES`. What makes no difference to any cost is called "either"."""
    costs = {(one.estimates, one.cost_model): one for one in cause.costs}
    if not costs:
        return []
    any_estimates = all(agree(costs["before", model], costs["after", model]) for model in SIDES)
    any_model = all(agree(costs[source, "before"], costs[source, "after"]) for source in SIDES)
    rows: dict[tuple[str, str], Costing] = {}
    for (estimates, model), one in costs.items():
        rows.setdefault(
            ("either" if any_estimates else estimates, "either" if any_model else model), one
        )
    return [
        [*lights, cost(one.cost.before), cost(one.cost.after), margin(one)]
        for lights, one in rows.items()
    ]


def cost(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"


def margin(costing: Costing) -> str:
    less, more = sorted([costing.cost.before, costing.cost.after])
    if costing.cheaper is None:
        return "neither"
    return f"{costing.cheaper}, by {100 * (1 - less / more):.3g}%"


def cause_rows(diff: Diff) -> list[list[str]]:
    """Of a workload: the query, the kind of cause and the join, and then a row of costs."""
    return [
        [query.name, cause.kind, listed(cause.relations, 3), *row]
        for query in by_time_lost(diff)
        for cause in query.causes
        for row in cost_rows(cause)
    ]


def uncosted(diff: Diff) -> list[str]:
    """What is said of a workload's causes that have no costs."""
    return [
        f"{query.name}: {cause.reason}"
        for query in by_time_lost(diff)
        for cause in query.causes
        if not cause.costs
    ]


def outcome(query: QueryDiff) -> str:
    parts = [kinds(query.changes) or "same plan"] if query.plans else []
    parts += [f"cause: {blamed}"] if (blamed := causes([query])) else []
    return "; ".join([*parts, query.failure] if query.failure else parts)


def transition(difference: Difference) -> str:
    return f"{difference.subject}: {difference.before} → {difference.after}"


def times(figures: Figures | None) -> str:
    if figures is None:
        return ""
    factor = f" ({ratio(figures.after / figures.before)})" if figures.before > 0 else ""
    return f"{milliseconds(figures.before)} → {milliseconds(figures.after)} ms{factor}"


def time_lost(figures: Figures | None) -> str:
    if figures is None:
        return ""
    sign = "\N{MINUS SIGN}" if round(figures.increase, 3) < 0 else "+"
    return f"{sign}{milliseconds(abs(figures.increase))} ms"


def row_counts(figures: Figures) -> str:
    return f"{figures.before:,.0f} → {figures.after:,.0f}"


def sizes(figures: Figures | None) -> str:
    return f"{size(figures.before)} → {size(figures.after)}" if figures else ""


def measure(group: Group) -> str:
    return group.change.measure if group.measured else f"estimated {group.change.measure}"


def rows(group: Group) -> str:
    return f"{row_counts(group.rows)} {measure(group)}" if group.rows else ""


def shown_details(operator: Operator) -> list[tuple[str, list[Detail]]]:
    """By field: those that tell an operator from its like, and any that changed."""
    shown = [one for one in operator.details if one.changed or one.field not in ROUTINE_FIELDS]
    shown.sort(key=lambda detail: detail.field in FILTER_FIELDS)
    return [(field, list(terms)) for field, terms in groupby(shown, lambda detail: detail.field)]


def operator_rows(operator: Operator, plans: PlanDiff) -> str:
    return f"{operator.rows or 0:,.0f}" if plans.measured else f"~{operator.estimated_rows:,.0f}"


def fold(section: Section) -> str:
    operators = [cell.operator for left, right in section.rows if (cell := left or right)]
    titles = list(dict.fromkeys(operator.title for operator in operators))
    more = ", …" if len(titles) > MOST_FOLDED_NAMES else ""
    return f"{len(operators):,} unchanged: {', '.join(titles[:MOST_FOLDED_NAMES])}{more}"


def groups_of(query: QueryDiff) -> list[Group]:
    """Each of the query's changes alone, causes first."""
    return [Group([(query, change)]) for change in query.changes]


def by_time_lost(diff: Diff) -> list[QueryDiff]:
    """Failures first."""
    return sorted(
        diff.queries,
        key=lambda query: (not query.failure, -query.total_ms.increase if query.total_ms else 0),
    )


def positions(queries: list[QueryDiff]) -> dict[str, int]:
    return {query.name: position for position, query in enumerate(queries)}
