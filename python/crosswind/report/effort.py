"""What the searches for join orders cost each configuration, from its median trials' profiles."""

from collections import Counter
from dataclasses import dataclass

from crosswind.report.comparison import Comparison, Standing
from crosswind.report.files import Files
from crosswind.report.table import Column, Table
from crosswind.report.tables import CONFIGURATION
from crosswind.report.wording import milliseconds, size, whole

# The optimizer's counters that are summed, and their titles.
COUNTERS = {
    "pairs": "pairs",
    "pairs_priced": "priced",
    "rules_fired": "rules fired",
    "groups": "groups",
    "alternatives_pruned": "pruned",
}


@dataclass(frozen=True)
class Effort:
    label: str
    counts: Counter[str]
    most_bytes: int
    search_ms: float
    fallbacks: list[str]  # The queries that had any.


def efforts_of(comparison: Comparison, files: Files) -> list[Effort]:
    """Empty if no query has a join."""
    efforts = [effort_of(standing, files) for standing in comparison.ours]
    return efforts if any(effort.counts.total() for effort in efforts) else []


def effort_of(standing: Standing, files: Files) -> Effort:
    queries = {
        query: profile["optimizer"]
        for query in standing.common
        if (profile := files.profile(standing.outcomes[query].typical))
    }
    counters = [Counter(one["counters"]) for one in queries.values()]
    return Effort(
        standing.label,
        Counter({name: sum(one[name] for one in counters) for name in COUNTERS}),
        max((one["search_bytes"] for one in counters), default=0),
        sum(one.get("search_ms", 0) for one in queries.values()),
        [query for query, one in queries.items() if one["fallbacks"]],
    )


def differ(efforts: list[Effort]) -> bool:
    return any(
        (one.counts, one.fallbacks) != (efforts[0].counts, efforts[0].fallbacks) for one in efforts
    )


def table(efforts: list[Effort]) -> Table:
    columns = [CONFIGURATION, *(Column(title, whole) for title in COUNTERS.values())]
    columns += [Column("memory", size), Column("search ms", milliseconds)]
    return Table(
        [*columns, Column("fallbacks", whole)],
        [
            [one.label, *one.counts.values(), one.most_bytes, one.search_ms, len(one.fallbacks)]
            for one in efforts
        ],
    )
