"""Finds the causes of changed joins by asking both sides, in plannings that are not timed.

A traced planning gives a side's join trees as hints. Planning again under those gives what they
cost. Two sides of one install are crossed exactly, by mixing their settings. Otherwise the row
counts of one are given to the other as hints, and its other statistics stay its own.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from crosswind.diff.causes import (
    COST_MODEL,
    HINTS,
    OTHER,
    PINNED,
    REWRITES,
    SIDES,
    UNKNOWN,
    Cause,
    Costing,
    Judgement,
    Suspects,
    Which,
)
from crosswind.diff.plans import Figures
from crosswind.engines.host import Host, Run
from crosswind.errors import Error
from crosswind.quoting import literal
from crosswind.report.wording import listed
from crosswind.settings import Settings, plugins_in, with_plugins

# The names of settings.
OF_SEARCH = re.compile(
    r"planner|search_budget|branch_and_bound|join_trees|disabled_(rules|algorithms)"
)
OF_COST_MODEL = re.compile(
    r"cost_\w+|sip_costing|workers|scheduler|network_\w+|redistribution|heavy_keys"
)
OF_REWRITES = re.compile(r"disabled_rewrites|pushdown|(disabled_)?pruning")
ROWS_HINT = re.compile(r'\brows\s*\((?:"[^"]*"|[^")])*\)', re.IGNORECASE)
ONLY_ROWS = (
    "Only row counts pass between two installs, so any other statistic, such as a distinct count, "
    "is taken for a part of the cost model."
)

Search = dict[str, Any]  # As in a profile.
Graph = tuple[str, ...]  # The names of its relations, in order.


class UnansweredError(Error):
    """A side could not be asked something."""


@dataclass(frozen=True)
class Witness:
    host: Host
    settings: Settings
    source: object = None  # Of its install, if that is not this one.

    @cached_property
    def hints(self) -> str:
        """They may come from a bundle, and not from the settings."""
        return str(self.ask("show hints", self.settings).answer[0][0])

    def trace(self, query: str, hints: str) -> dict[str, Any]:
        """Hints are set by a statement, since the host keeps a connection for any settings."""
        script = f"set hints = {literal(hints)}; explain {query}"
        # The blank keeps this connection apart from that of a side which traces by itself.
        apart = self.settings | {"trace": "searches", "hints": " "}
        return self.ask(script, apart).profile or {}

    def ask(self, script: str, settings: Settings) -> Run:
        run = self.host.run(script, settings)
        if run.status != "ok":
            raise UnansweredError((run.message or run.status).partition("\n")[0])
        return run


def causes_of(query: str, before: Witness, after: Witness) -> list[Cause]:
    """Empty if the two sides join alike."""
    witnesses: dict[Which, Witness] = {"before": before, "after": after}
    searches = {}
    for side, witness in witnesses.items():
        try:
            profile = witness.trace(query, witness.hints)
        except UnansweredError as error:
            return [Cause(UNKNOWN, f"The side {side} cannot trace its searches: {error}")]
        if "pinned_plan" in profile:
            return [Cause(PINNED, f"The side {side} took a pinned plan, and searched for none.")]
        searches[side] = searches_in(profile)
    return Inquiry(query, witnesses, searches).causes()


def searches_in(profile: dict[str, Any]) -> dict[Graph, Search]:
    searches = profile["optimizer"].get("searches", [])
    return {
        tuple(sorted(one["name"] for one in search["relations"])): search for search in searches
    }


class Inquiry:
    def __init__(
        self,
        query: str,
        witnesses: dict[Which, Witness],
        searches: dict[Which, dict[Graph, Search]],
    ) -> None:
        self.query, self.witnesses, self.searches = query, witnesses, searches
        self.common = [graph for graph in searches["before"] if graph in searches["after"]]
        before, after = witnesses.values()
        self.share_a_build = before.source == after.source
        self.share_data = before.host is after.host  # And a build too.
        self.differing = {
            name
            for name in before.settings | after.settings
            if str(before.settings.get(name)) != str(after.settings.get(name))
        }
        orders = {side: ROWS_HINT.sub("", witnesses[side].hints).split() for side in SIDES}
        self.hinted = [side for side in SIDES if orders[side] not in ([], orders[OTHER[side]])]
        self.costed = cache(self._costed)

    def causes(self) -> list[Cause]:
        changed = [
            graph
            for graph in self.common
            if shape_of(self.searches["before"][graph]) != shape_of(self.searches["after"][graph])
        ]
        try:
            return [*self.of_other_graphs(), *map(self.of_graph, changed)]
        except UnansweredError as error:
            reason = f"A side cannot cost the other's plan: {error}"
            return [*self.of_other_graphs(), Cause(UNKNOWN, reason)]

    def of_other_graphs(self) -> list[Cause]:
        sentences = [
            f"Only the side {side} has {listed(own, 2)}."
            for side in SIDES
            if (
                own := [text_of(graph) for graph in self.searches[side] if graph not in self.common]
            )
        ]
        if not sentences:
            return []
        kind = REWRITES
        if self.share_data and not any(map(OF_REWRITES.fullmatch, self.differing)):
            kind = HINTS if self.hinted else REWRITES
            why = (
                "A rewrite gives way to hints." if self.hinted else "Some rewrites weigh estimates."
            )
            sentences.append(why)
        opening = "Rewrites gave the searches different relations to join, so no costs compare."
        return [Cause(kind, " ".join([opening, *sentences]))]

    def of_graph(self, graph: Graph) -> Cause:
        costs = [
            Costing(
                estimates,
                model,
                Figures(*(self.costed(plan, estimates, model)[graph]["cost"] for plan in SIDES)),
            )
            for model in SIDES
            for estimates in SIDES
        ]
        kind, reason = Judgement(costs, self.suspects(graph)).verdict()
        is_blurred = COST_MODEL in kind and not self.share_a_build
        return Cause(kind, reason, list(graph), costs, ONLY_ROWS * is_blurred)

    def suspects(self, graph: Graph) -> Suspects:
        found = {side: self.searches[side][graph] for side in SIDES}
        of_estimates = [name for name in self.differing if goes_with_estimates(name)]
        draws_lots = "seed" in self.differing and found["before"]["planner"] == "random"
        return Suspects(
            search=not self.share_a_build
            or draws_lots
            or any(map(OF_SEARCH.fullmatch, self.differing)),
            rewrites=self.share_data and all(map(OF_REWRITES.fullmatch, of_estimates)),
            hinted=self.hinted,
            grouped=[side for side in SIDES if found[side]["grouped"]],
        )

    def _costed(self, plan: Which, estimates: Which, model: Which) -> dict[Graph, Search]:
        """The searches that are left when hints fix the joins of that plan."""
        source = self.witnesses[estimates if self.share_a_build else model]
        hints = [self.searches[plan][graph]["tree_hints"] for graph in self.common]
        if source is self.witnesses[estimates]:
            hints += ROWS_HINT.findall(source.hints)
        else:
            counted = self.costed(plan, estimates, estimates)
            hints += [counted[graph]["row_hints"] for graph in self.common]
        settings = crossed(source.settings, self.witnesses[model].settings)
        found = searches_in(Witness(source.host, settings).trace(self.query, " ".join(hints)))
        if not found.keys() >= set(self.common):
            raise UnansweredError("under its hints, the rewrites give other joins")
        return found


def goes_with_estimates(setting: str) -> bool:
    """Any other setting can change a cost only through them."""
    return not (OF_SEARCH.fullmatch(setting) or OF_COST_MODEL.fullmatch(setting))


def crossed(for_estimates: Settings, for_model: Settings) -> Settings:
    """Without the settings of a search, which might forbid the other side's plan."""
    settings = {
        name: value for name, value in for_estimates.items() if goes_with_estimates(name)
    } | {name: value for name, value in for_model.items() if OF_COST_MODEL.fullmatch(name)}
    lacking = set(plugins_in(for_model)) - set(plugins_in(settings))
    return with_plugins(settings, sorted(lacking))


def shape_of(search: Search) -> set[tuple[frozenset[str], frozenset[str], str]]:
    """Each join's relations, the ones that it builds, and its algorithm."""
    return {
        (frozenset(join["left"] + join["right"]), frozenset(join[join["build"]]), join["algorithm"])
        for join in search["joins"]
    }


def text_of(graph: Graph) -> str:
    return f"{{{listed(list(graph))}}}"
