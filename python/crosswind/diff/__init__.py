"""Plan diffs: which choices differ between two plans, and what each did to rows and time.

diff_plans(a, b)               two plans or profiles -> PlanDiff
run_diff("set:", "set:sip=off", workload="tpch")     two sides -> Diff
render(diff, "html")           either, as text, Markdown, JSON or HTML
"""

from crosswind.diff.causes import Cause
from crosswind.diff.formats import Format, render
from crosswind.diff.gather import run_diff
from crosswind.diff.plans import Change, PlanDiff, diff_plans, plan_fingerprint
from crosswind.diff.workloads import Diff, Group, QueryDiff

__all__ = [
    "Cause",
    "Change",
    "Diff",
    "Format",
    "Group",
    "PlanDiff",
    "QueryDiff",
    "diff_plans",
    "plan_fingerprint",
    "render",
    "run_diff",
]
