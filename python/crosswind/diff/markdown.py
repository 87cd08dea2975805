"""A diff as a comment on a pull request."""

import re

from crosswind.diff import wording
from crosswind.diff.text import unified
from crosswind.diff.workloads import Diff, Group, QueryDiff
from crosswind.report.blocks import folded, markdown_table
from crosswind.report.escaping import markdown
from crosswind.report.wording import plural

# A comment has to be read at a glance, and hosts cap its length.
MOST_ROWS = 25
MOST_TREE_LINES = 200
LONGEST_CELL = 300


def markdown_text(diff: Diff) -> str:
    blocks = [
        f"### Plan diff: {markdown(diff.before)} → {markdown(diff.after)}",
        f"**{markdown(wording.headline(diff))}** {wording.running(diff)}".strip(),
        *map(markdown, diff.caveats),
        *(query_blocks(diff.queries[0]) if len(diff.queries) == 1 else workload_blocks(diff)),
        " ".join(map(markdown, wording.notes(diff))),
    ]
    return "\n\n".join(filter(None, blocks))


def query_blocks(query: QueryDiff) -> list[str]:
    blocks = [markdown(query.failure or ""), change_table(wording.groups_of(query), False)]
    for cause in query.causes:
        blocks.append(f"**{markdown(wording.cause_title(cause))}** {markdown(cause.reason)}")
        blocks.append(table(wording.COST_TITLES, wording.cost_rows(cause)))
    if query.plans and query.changes:
        lines = unified(query.plans)
        if (left_out := len(lines) - MOST_TREE_LINES) > 0:
            lines[MOST_TREE_LINES:] = [f"@@ {plural(left_out, 'more line')} @@"]
        tree = "\n".join(line[:LONGEST_CELL] for line in lines)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", tree))])
        blocks.append(folded("The plans", f"{fence}diff\n{tree}\n{fence}"))
    return blocks


def workload_blocks(diff: Diff) -> list[str]:
    rows = [
        [query.name, wording.times(query.total_ms), wording.outcome(query)]
        for query in wording.by_time_lost(diff)
        if query.changes or query.failure
    ]
    reasons = "\n".join(f"- {cell(reason)}" for reason in wording.uncosted(diff)[:MOST_ROWS])
    causes = f"{table(wording.CAUSE_TITLES, wording.cause_rows(diff))}\n\n{reasons}".strip()
    return [
        change_table(diff.groups, True),
        table(["Query", "Time", "Changes"], rows),
        causes and folded("Why joins changed", causes),
    ]


def change_table(groups: list[Group], with_queries: bool) -> str:
    header = ["#", "Change", "Of", "Before", "After", "Time lost", "Rows", "Sent"]
    rows = []
    for number, group in enumerate(groups, 1):
        change = group.change
        cells = [str(number), change.kind, change.subject, change.before, change.after]
        cells += [wording.time_lost(group.time_ms), wording.rows(group)]
        cells.append(wording.sizes(group.bytes_sent))
        rows.append([*cells, ", ".join(group.queries)] if with_queries else cells)
    return table([*header, "Queries"] if with_queries else header, rows)


def table(header: list[str], rows: list[list[str]]) -> str:
    """Without the columns that are empty."""
    if not rows:
        return ""
    shown = [column for column in range(len(header)) if any(row[column] for row in rows)]
    titles, *body = ([cell(row[column]) for column in shown] for row in [header, *rows[:MOST_ROWS]])
    more = f"\n\nAnd {len(rows) - MOST_ROWS:,} more." if len(rows) > MOST_ROWS else ""
    return markdown_table(titles, body) + more


def cell(text: str) -> str:
    return markdown(text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…")
