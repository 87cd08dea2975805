"""Why two sides join the same relations in different ways, judged by what each way costs.

Each plan is costed under the estimates of either side, and under the cost model of either:

    estimates   cost model   plan before   plan after
    before      before           100           130
    after       before           900           150      <- this alone makes the plan after cheaper
    before      after             10            13
    after       after             90            15

Here the estimates are the cause. If the first row favoured the plan after, then the search before
missed a plan that it would have liked better.
"""

from dataclasses import dataclass, field
from math import isclose
from typing import Literal

from crosswind.diff.plans import Figures

Which = Literal["before", "after"]
SIDES: tuple[Which, Which] = ("before", "after")
OTHER: dict[Which, Which] = {"before": "after", "after": "before"}

SEARCH, ESTIMATES, COST_MODEL = "search", "estimates", "cost model"
REWRITES, HINTS, PINNED, UNKNOWN = "rewrites", "hints", "pinned plan", "unknown"
ROUNDING = 1e-6  # Rows pass through the text of hints.


@dataclass(frozen=True)
class Costing:
    estimates: Which
    cost_model: Which
    cost: Figures  # Of the plan before, and of the plan after.

    @property
    def cheaper(self) -> Which | None:
        if isclose(self.cost.before, self.cost.after, rel_tol=ROUNDING):
            return None
        return "before" if self.cost.before < self.cost.after else "after"


@dataclass(frozen=True)
class Cause:
    kind: str
    reason: str
    relations: list[str] = field(default_factory=list)  # Of one join graph. Empty for them all.
    costs: list[Costing] = field(default_factory=list)
    obstacle: str = ""  # Why no more can be said.


@dataclass(frozen=True)
class Suspects:
    """What sets the sides apart, as far as costs do not show it."""

    search: bool  # Their searches may differ.
    rewrites: bool  # Nothing but rewrites can have changed their estimates.
    hinted: list[Which]  # These have hints on their joins that the other lacks.
    grouped: list[Which]  # These ordered their joins for a partial grouping.


class Judgement:
    def __init__(self, costs: list[Costing], suspects: Suspects) -> None:
        self.under = {(one.estimates, one.cost_model): one for one in costs}
        self.suspects = suspects

    def verdict(self) -> tuple[str, str]:
        """The kind of cause, and the reason."""
        suspects = self.suspects
        missed = [one for one in SIDES if self.own(one).cheaper == OTHER[one]]
        indifferent = all(self.own(one).cheaper is None for one in SIDES)
        for side in suspects.hinted:
            if self.own(side).cheaper != side:
                return HINTS, f"The side {side} obeyed its hints. {self.regret(side)}"
        if suspects.search and (missed := [one for one in missed if one not in suspects.grouped]):
            return SEARCH, " ".join(map(self.regret, missed))
        if not (suspects.search and indifferent) and (found := self.by_costs()):
            return found
        if suspects.grouped:
            return (SEARCH if suspects.search else REWRITES), (
                f"The side {suspects.grouped[0]} ordered its joins for a partial grouping below "
                "them, which these costs leave out."
            )
        if indifferent:
            return SEARCH, "The plans cost the same, and the searches broke the tie differently."
        return UNKNOWN, "The sides search alike, and agree on what both plans cost."

    def own(self, side: Which) -> Costing:
        return self.under[side, side]

    def regret(self, side: Which) -> str:
        cost = self.own(side).cost
        ours, theirs = getattr(cost, side), getattr(cost, OTHER[side])
        if self.own(side).cheaper is None:
            return "By its own estimates and cost model, the two plans cost the same."
        return (
            f"By the estimates and the cost model of the side {side}, the plan {OTHER[side]} costs "
            f"{100 * (1 - theirs / ours):.3g}% less than its own."
        )

    def by_costs(self) -> tuple[str, str] | None:
        """None if the sides agree on what both plans cost."""
        start = self.own("before")
        swaps = {
            ESTIMATES: self.under["after", "before"],
            COST_MODEL: self.under["before", "after"],
        }
        differing = [kind for kind, swapped in swaps.items() if not agree(start, swapped)]
        turning = [kind for kind in differing if leaning(swaps[kind]) > leaning(start)]
        estimates = REWRITES if self.suspects.rewrites else ESTIMATES
        what = {
            ESTIMATES: "the estimates" + " that follow from the rewrites" * self.suspects.rewrites,
            COST_MODEL: "the cost model",
        }
        match turning, differing:
            case [kind], _:
                outcome = "is the cheaper" if swaps[kind].cheaper else "costs no more"
                reason = f"With only {what[kind]} changed, the plan after {outcome}."
            case [], [kind]:
                reason = (
                    f"The sides differ in {what[kind]}, which led the same search another way, "
                    "though the plans rank as they did."
                )
            case [], []:
                return None
            case [], _:
                reason = "The plan after is the cheaper only with both of them changed."
                return f"{estimates} and {COST_MODEL}", reason
            case _:
                reason = "A change of either is enough to favour the plan after."
                return f"{estimates} or {COST_MODEL}", reason
        return (estimates if kind == ESTIMATES else kind), reason


def leaning(costing: Costing) -> int:
    """Towards the plan after."""
    return {"before": -1, None: 0, "after": 1}[costing.cheaper]


def agree(one: Costing, other: Costing) -> bool:
    return all(
        isclose(getattr(one.cost, side), getattr(other.cost, side), rel_tol=ROUNDING)
        for side in SIDES
    )
