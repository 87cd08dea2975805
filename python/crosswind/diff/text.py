"""A diff for the terminal, and the two trees as one in the manner of `diff -u`."""

from itertools import groupby

from rich.text import Text

from crosswind.diff import wording
from crosswind.diff.plans import PlanDiff
from crosswind.diff.side_by_side import Cell, Row, sections_of
from crosswind.diff.workloads import Diff, Group
from crosswind.report.escaping import one_line

STYLES = {"-": "red", "+": "green", "@": "dim", " ": ""}

# Pieces of text, each with its style.
Line = list[tuple[str, str]]


def styled_text(diff: Diff) -> Text:
    lines: list[Line] = [
        [(f"--- {diff.before}", STYLES["-"])],
        [(f"+++ {diff.after}", STYLES["+"])],
        [(wording.headline(diff), "bold")],
    ]
    lines += [[(running, "")]] if (running := wording.running(diff)) else []
    lines += [[(caveat, "yellow")] for caveat in diff.caveats]
    lines += query_lines(diff) if len(diff.queries) == 1 else workload_lines(diff)
    if notes := wording.notes(diff):
        lines += [[], *([(note, "dim")] for note in notes)]
    return Text("\n").join(
        Text.assemble(*((one_line(text), style) for text, style in line)) for line in lines
    )


def query_lines(diff: Diff) -> list[Line]:
    (query,) = diff.queries
    lines: list[Line] = [[(query.failure, "red")]] if query.failure else []
    for group in wording.groups_of(query):
        lines += group_lines(group.change.number, group)
        lines += [
            [(f"    so {wording.transition(one)}", "dim")] for one in group.change.consequences
        ]
    for cause in query.causes:
        lines += [[], [(wording.cause_title(cause), "bold")], [(f"    {cause.reason}", "")]]
        lines += table_lines(wording.COST_TITLES, wording.cost_rows(cause), "    ")
    if query.plans and query.changes:
        lines += [[], *([(line, STYLES[line[0]])] for line in unified(query.plans))]
    return lines


def workload_lines(diff: Diff) -> list[Line]:
    lines: list[Line] = []
    for rank, group in enumerate(diff.groups, 1):
        lines += [*group_lines(rank, group), [(f"    in {', '.join(group.queries)}", "")]]
    if rows := wording.cause_rows(diff):
        lines += [[], *table_lines(wording.CAUSE_TITLES, rows)]
    if reasons := wording.uncosted(diff):
        lines += [[], *([(reason, "")] for reason in reasons)]
    lines.append([])
    table = [
        (one_line(query.name), wording.times(query.total_ms), query)
        for query in wording.by_time_lost(diff)
    ]
    name_width = max(len(name) for name, _, _ in table)
    time_width = max(len(time) for _, time, _ in table)
    for name, time, query in table:
        style = "red" if query.failure else "" if query.changes else "dim"
        lines.append(
            [(f"{name:{name_width}}  {time:>{time_width}}  {wording.outcome(query)}", style)]
        )
    return lines


def table_lines(titles: list[str], rows: list[list[str]], indent: str = "") -> list[Line]:
    """The costs of plans are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    lines: list[Line] = []
    for row in [titles, *rows] if rows else []:
        cells = (
            cell.rjust(width) if title.startswith("Plan") else cell.ljust(width)
            for cell, width, title in zip(row, widths, titles, strict=True)
        )
        lines.append([(indent + "  ".join(cells).rstrip(), "dim" if row is titles else "")])
    return lines


def group_lines(number: int, group: Group) -> list[Line]:
    change = group.change
    sent = f"{wording.sizes(group.bytes_sent)} sent" if group.bytes_sent else ""
    effects = "; ".join(filter(None, [wording.time_lost(group.time_ms), wording.rows(group), sent]))
    lines: list[Line] = [
        [],
        [(f"{number:2}. {change.kind}: ", "bold"), (change.subject, "")],
        [(f"    - {change.before}", STYLES["-"])],
        [(f"    + {change.after}", STYLES["+"])],
    ]
    return [*lines, [(f"    {effects}", "")]] if effects else lines


def unified(plans: PlanDiff) -> list[str]:
    """Each line starts with a sign: `-`, `+`, a space, or `@` for a fold."""
    lines = []
    for section in sections_of(plans):
        if section.folded:
            lines.append(f"@@ {wording.fold(section)} @@")
            continue
        for alike, run in groupby(section.rows, is_drawn_alike):
            rows = list(run)
            for sign, side in [(" ", 1)] if alike else [("-", 0), ("+", 1)]:
                for row in rows:
                    if cell := row[side]:
                        lines += (f"{sign} {line}" for line in cell_lines(cell, row, plans))
    return [one_line(line) for line in lines]


def is_drawn_alike(row: Row) -> bool:
    left, right = row
    return bool(
        left
        and right
        and left.operator.partner == right.operator.id
        and not left.operator.changes
        and left.operator.role == right.operator.role
    )


def cell_lines(cell: Cell, row: Row, plans: PlanDiff) -> list[str]:
    operator = cell.operator
    indent = "  " * len(cell.guides)
    role = f" ({operator.role})" if operator.role else ""
    numbers = "".join(f" [{number}]" for number in operator.changes)
    drawn = [one.operator for one in row if one] if is_drawn_alike(row) else [operator]
    rows = " → ".join(dict.fromkeys(wording.operator_rows(one, plans) for one in drawn))
    lines = [f"{indent}{operator.title}{role}  rows={rows}{numbers}"]
    for field, terms in wording.shown_details(operator):
        texts = [term.text for term in terms if term.changed or operator.partner is None]
        if texts and field not in wording.FILTER_FIELDS:  # The changes spell those out.
            lines.append(f"{indent}  · {field}: {', '.join(texts)}")
    return lines
