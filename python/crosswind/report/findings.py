"""What an analysis found, in sentences, which the terminal and the page both show."""

from collections import Counter, defaultdict

from crosswind.report import diagram_exhibits
from crosswind.report.analysis import Analysis
from crosswind.report.comparison import Comparison, Standing
from crosswind.report.curves import Curves
from crosswind.report.effects import assignment, interactions, main_effects, pairings, strength
from crosswind.report.estimates import Estimate
from crosswind.report.quantity import BYTES_SENT
from crosswind.report.streams import Service
from crosswind.report.wording import listed, milliseconds, plural, ratio, with_interval

JIT_NOTE = "Times of jit leave out compilation."
MOST_TIES = 2
MOST_EFFECTS = 5
MOST_INTERACTIONS = 2


def verdict(comparisons: list[Comparison], executes: bool = True) -> str:
    standings = [standing for comparison in comparisons for standing in comparison.standings]
    ours = [standing for standing in standings if not standing.is_peer]
    right = sum(standing.right_answers for standing in ours)
    checked = sum(len(standing.outcomes) for standing in ours)
    failed = Counter(
        trial["status"]
        for standing in standings
        for outcome in standing.outcomes.values()
        for trial in outcome.failures
    )
    causes = ", ".join(f"{count:,} {status}" for status, count in failed.most_common())
    failures = causes and f" Failed trials: {causes}."
    if not executes:
        return f"{right:,} of {checked:,} plans were made, and none was run.{failures}"
    return f"{right:,} of {checked:,} answers are right, checked against DuckDB.{failures}"


def warnings(analysis: Analysis) -> list[str]:
    """What a reader must know before trusting the rest."""
    lines = []
    done, planned = len(analysis.trials), analysis.provenance["planned_trials"]
    if done < planned:
        lines.append(f"The sweep is unfinished: it has {done:,} of {planned:,} trials.")
    if analysis.spec["repeats"] == 1:
        lines.append("One repeat gives no intervals, so any difference here may be noise.")
    if retries := sum(one.retries for each in analysis.comparisons for one in each.standings):
        lines.append(
            f"Lost workers cost {plural(retries, 'retry', 'retries')}, which times include."
        )
    if analysis.measure == BYTES_SENT:
        lines.append("This report compares bytes sent between workers, and takes 0 bytes for 1.")
    elif analysis.measure:
        lines.append(f"All times and speed-ups are of {analysis.measure}.")
    elif any(
        one["settings"].get("profile") == "thorough" for one in analysis.provenance["contenders"]
    ):
        lines.append(
            "A thorough profile runs a query with join filters twice, and these times include "
            "both runs. --measure run_ms compares the first alone."
        )
    idle = defaultdict(list)
    for one in analysis.verdicts:
        if one.took_effect is False:
            idle[one.reason].append(assignment(one.setting, one.value))
    return lines + [f"{listed(names)} never took effect: {why}." for why, names in idle.items()]


def overall(analysis: Analysis) -> list[tuple[str, str]]:
    """The main findings, each after what it is about. The first is the headline."""
    contests = [(one.title, headline(one)) for one in analysis.comparisons if one.challengers]
    lone = [(one.title, headline(one)) for one in analysis.comparisons if not one.challengers]
    served = [(title, of_services(services)) for title, services in analysis.services.items()]
    grown = [(one.workload, of_curves(one)) for one in analysis.curves if one.axis == "sf"]
    mapped = [
        (workload, diagram_exhibits.finding(diagrams))
        for workload, diagrams in (analysis.diagrams if analysis.has_parameters else {}).items()
    ]
    return mapped + served + contests + grown + lone


def rivals_of(comparison: Comparison) -> list[Standing]:
    """Those that findings are about, fastest first: Crosswind's challengers, or else the peers."""
    return [one for one in comparison.challengers if not one.is_peer] or comparison.challengers


def headline(comparison: Comparison) -> str:
    """The main finding, and the queries that it does not cover."""
    common, count = len(comparison.common), len(comparison.queries)
    if not comparison.ours or common == count:
        return main_finding(comparison)
    failed = [
        f"{subject(one)} failed {failures}"
        for one in comparison.standings
        if (failures := len(one.outcomes) - one.right_answers)
    ]
    covered = f"That is on {common} of {count} queries"
    return f"{main_finding(comparison)} {covered}{'; ' * bool(failed)}{listed(failed, MOST_TIES)}."


def main_finding(comparison: Comparison) -> str:
    if not comparison.ours:
        configurations = [one for one in comparison.standings if not one.is_peer]
        who = "every contender" if any(one.right_answers for one in configurations) else "Crosswind"
        return f"No query was answered by {who}, so no times are compared."
    baseline, rivals, words = comparison.baseline, rivals_of(comparison), comparison.quantity
    if not rivals:
        mean = with_interval(baseline.mean_ms, milliseconds, f"{words.unit} in the geometric mean")
        return f"{subject(baseline)} {words.verb} {mean}{caveat(baseline)}."
    best = rivals[0]
    speedup = comparison.mean_speedup(best)
    claim = with_interval(
        speedup, unit=f"as {words.good} as {baseline.label} in the geometric mean"
    )
    claim += caveat(best, baseline)
    clear = not within_noise(speedup, len(rivals))
    if len(rivals) < 2:
        return f"{subject(best)} is {claim}{'' if clear else ', which is within noise'}."
    if clear and speedup.value > 1:
        return f"The {words.best} configuration, {best.label}, is {claim}."
    opening = f"No configuration is {'' if clear else 'clearly '}{words.better}"
    return f"{opening} than the baseline. The best, {best.label}, is {claim}."


def subject(standing: Standing) -> str:
    return standing.label if standing.axes or standing.is_peer else "Crosswind"


def caveat(*standings: Standing) -> str:
    return ", leaving out compilation" if any(one.without_compile for one in standings) else ""


def details(comparison: Comparison) -> list[str]:
    """What follows the headline."""
    if not comparison.ours:
        return []
    noun = comparison.quantity.noun
    lines = [*of_best(comparison), *of_effects(comparison)]
    if untimed := [one.label for one in comparison.standings if one not in comparison.timed]:
        lines.append(f"These have no {noun}s, and are left out: {listed(untimed)}.")
    return lines


def of_best(comparison: Comparison) -> list[str]:
    rivals, words = rivals_of(comparison), comparison.quantity
    if not rivals:
        total = with_interval(comparison.baseline.total_ms, milliseconds, words.unit)
        return [f"In total {subject(comparison.baseline)} {words.verb} {total}."]
    best, *others = rivals
    total = with_interval(comparison.total_speedup(best), unit=f"as {words.good}")
    query, worst = comparison.worst(best)
    line = f"In total it is {total}, and on its worst query, {query}, {with_interval(worst)}."
    lines = [line] if len(comparison.common) > 1 else []
    gaps = {one.label: one.mean_ms / best.mean_ms for one in others}
    if tied := [label for label, gap in gaps.items() if within_noise(gap, len(gaps))]:
        lines.append(f"Within noise of it: {listed(tied, MOST_TIES)}.")
    return lines


def within_noise(speedup: Estimate, among: int) -> bool:
    """Without an interval, nothing can be said either way."""
    return speedup.interval is not None and not speedup.differs_from_one(among)


def of_effects(comparison: Comparison) -> list[str]:
    """The largest effects that are beyond noise, but for one that the headline has told."""
    effects = main_effects(comparison)
    among, told = len(effects), [(comparison.baseline, best) for best in comparison.challengers[:1]]
    pairs = pairings(comparison.ours)
    effects = [effect for effect in effects if pairs[effect.change] != told]
    clear = [effect for effect in effects if not within_noise(effect.speedup, among)]
    clear.sort(key=lambda effect: -strength(effect.speedup))
    good = comparison.quantity.good
    lines = [
        f"{one.change} is {with_interval(one.speedup, unit=f'as {good} as {one.change.origin}')}"
        f"{caveat(*comparison.ours) if 'jit' in (one.change.first, one.change.value) else ''}."
        for one in clear[:MOST_EFFECTS]
    ]
    if unclear := [str(one.change) for one in effects if within_noise(one.speedup, among)]:
        lines.append(f"No effect beyond noise: {listed(unclear)}.")
    found = interactions(comparison)
    for one in [one for one in found if one.factor.differs_from_one(len(found))][
        :MOST_INTERACTIONS
    ]:
        lines.append(
            f"{one.change} gives {ratio(one.before.value)} with {one.other.origin} but "
            f"{ratio(one.after.value)} with {one.other}: a factor of {with_interval(one.factor)}."
        )
    return lines


def of_curves(curves: Curves) -> str:
    curve = curves.curves[0]
    first, last = curve.points[0], curve.points[-1]
    changed = [query for query in curves.queries if any(query in p.new_plans for p in curve.points)]
    plans = f"Plans change on the way: {listed(changed)}." if changed else "No plan changes."
    span = f"{assignment(curves.axis, last.x)} as at {first.x:.10g}"
    growth = with_interval(
        last.mean_ms / first.mean_ms, unit=f"as {curves.quantity.much} at {span}"
    )
    who = curve.label if curve.is_peer else "Crosswind" + f" with {curve.label}" * bool(curve.place)
    return f"{who} {curves.quantity.verb} {growth}. {plans}"


def of_services(services: list[Service]) -> str:
    ours = [service for service in services if not service.is_peer] or services
    best = max(ours, key=lambda service: service.queries_per_second.value)
    rate = with_interval(best.queries_per_second, milliseconds, "queries a second")
    tail = with_interval(best.latency_ms[99], milliseconds, "ms")
    gaps = [best.queries_per_second / one.queries_per_second for one in ours if one is not best]
    tied = sum(within_noise(gap, len(gaps)) for gap in gaps)
    return (
        f"Throughput is highest for {best.label} with {plural(best.streams, 'stream')}: "
        f"{rate}, of which 99% take at most {tail}."
    ) + (f" Within noise of it: {tied} of the other {len(gaps)}." if tied else "")
