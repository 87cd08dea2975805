"""What two plans alone tell of why their joins differ, when a side is saved and cannot be asked."""

from crosswind.diff.causes import UNKNOWN, Cause
from crosswind.diff.plans import Operator, PlanDiff

WHY_NO_MORE = (
    "A saved side cannot be asked what the other's plan would cost it. Sides that run can, and "
    "with --repeats 0 they only plan."
)


def changes_joins(plans: PlanDiff) -> bool:
    joins = {number for one in plans.before.operators if is_join(one) for number in one.changes}
    return any(
        change.kind in ("join order", "build side")
        or (change.kind == "algorithm" and change.number in joins and " join" in change.before)
        for change in plans.changes
    )


def is_join(operator: Operator) -> bool:
    return operator.title.endswith("Join")


def causes_seen_in(plans: PlanDiff) -> list[Cause]:
    if not changes_joins(plans):
        return []
    after = {one.id: one for one in plans.after.operators}
    pairs = [
        (one, after[one.partner])
        for one in plans.before.operators
        if one.partner is not None and (is_join(one) or one.title.startswith("Scan "))
    ]
    unlike = [pair for pair in pairs if pair[0].estimated_rows != pair[1].estimated_rows]
    common = f"{len(pairs):,} scans and joins that both plans have"
    if not unlike:
        seen = f"The estimates agree on the {common}, which points to the search or the cost model."
    else:
        old, new = max(unlike, key=gap)
        seen = (
            f"The estimates differ on {len(unlike):,} of the {common}, most on {old.title}: "
            f"{old.estimated_rows:,.0f} → {new.estimated_rows:,.0f} rows."
        )
    return [Cause(UNKNOWN, seen, obstacle=WHY_NO_MORE)]


def gap(pair: tuple[Operator, Operator]) -> float:
    fewer, more = sorted(max(one.estimated_rows, 1) for one in pair)
    return more / fewer
