"""All that is worked out from a result folder, as typed values. Nothing here draws or writes."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crosswind.errors import UsageError, require_known
from crosswind.report.comparison import Comparison, Row, Standing, standings_of
from crosswind.report.curves import Curves, curves_of
from crosswind.report.diagrams import Diagram, diagrams_of
from crosswind.report.evidence import Verdict, by_database, judge_settings
from crosswind.report.files import Files
from crosswind.report.projection import DEFAULT_NETWORK, Network, Projection, can_project, project
from crosswind.report.quantity import BYTES_SENT, quantity_of
from crosswind.report.streams import Service, services_of
from crosswind.sweep.provenance import FORMAT_VERSION
from crosswind.sweep.results import read_provenance, read_trials
from crosswind.sweep.spec import SHARED_WITH_PEERS
from crosswind.workload import workload_label

MEASURES = ("total_ms", "plan_ms", "run_ms", BYTES_SENT)


@dataclass(frozen=True, eq=False)
class Analysis:
    provenance: Row
    trials: list[Row]
    measure: str | None
    comparisons: list[Comparison]
    files: Files
    network: Network  # that projections assume

    @property
    def spec(self) -> Row:
        spec: Row = self.provenance["identity"]["spec"]
        return spec

    @property
    def executes(self) -> bool:
        """If not, its trials only planned their queries."""
        return bool(self.spec.get("execute", True))

    @property
    def has_parameters(self) -> bool:
        return any(len(values) > 1 for values in self.spec.get("parameters", {}).values())

    @cached_property
    def by_workload(self) -> dict[str, list[Comparison]]:
        workloads = defaultdict(list)
        for comparison in self.comparisons:
            workloads[comparison.workload].append(comparison)
        return workloads

    @cached_property
    def curves(self) -> list[Curves]:
        return [
            curves
            for comparisons in self.by_workload.values()
            for curves in curves_of(comparisons, self.spec["axes"], self.files.fingerprint)
        ]

    @cached_property
    def diagrams(self) -> dict[str, list[Diagram]]:
        """By workload. Empty unless the sweep has parameters, or two axes of quantities."""
        return {
            workload: diagrams
            for workload, comparisons in self.by_workload.items()
            if (diagrams := diagrams_of(comparisons, self.spec, self.files))
        }

    @cached_property
    def services(self) -> dict[str, list[Service]]:
        """By workload and scale. Empty unless the sweep has streams."""
        return {
            workload_label(group[0].workload, group[0].sf): services
            for group in by_database(self.comparisons)
            if (services := services_of(group))
        }

    @cached_property
    def projections(self) -> dict[str, dict[str, Projection]]:
        """Models of the total time on more nodes, by workload and scale and then by contender.

        They are of the median trials of the queries that all ran on several workers, one at a time.
        """
        found = {}
        for group in by_database(self.comparisons):
            profiles = {
                one.label: own
                for comparison in group
                for one in comparison.ours
                if one.runs_alone and (own := self._distributed_profiles(one))
            }
            common = set.intersection(*map(set, profiles.values())) if profiles else set()
            if common:
                found[workload_label(group[0].workload, group[0].sf)] = {
                    label: project((own[query] for query in own if query in common), self.network)
                    for label, own in profiles.items()
                }
        return found

    def _distributed_profiles(self, standing: Standing) -> dict[str, Row]:
        trials = {query: standing.outcomes[query].typical for query in standing.common}
        return {
            query: profile
            for query, trial in trials.items()
            if trial.get(BYTES_SENT) is not None
            and (profile := self.files.profile(trial))
            and can_project(profile)
        }

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Whether each setting took effect. This reads every profile."""
        return judge_settings(self.comparisons, self.spec["settings"], self.files)


def analyse(
    folder: str | Path,
    *,
    baseline: str | None = None,
    measure: str | None = None,
    network: Network = DEFAULT_NETWORK,
) -> Analysis:
    """Reads a sweep's result folder.

    `baseline` is the label of the contender that speed-ups are over. `measure` is the column of
    trials.parquet to compare. By default that is `total_ms`, less `compile_ms` for the executor
    `jit`, or `plan_ms` if no query ran. `network` is what projections to more nodes assume.
    """
    folder = Path(folder)
    provenance = read_provenance(folder)
    if provenance["identity"]["format"] != FORMAT_VERSION:
        raise UsageError(f"{folder} holds a sweep in another version's format; run it afresh")
    contenders = {contender["label"]: contender for contender in provenance["contenders"]}
    require_known("measure", filter(None, [measure]), MEASURES)
    require_known("baseline", filter(None, [baseline]), contenders)
    if not provenance["identity"]["spec"].get("execute", True):
        if measure not in (None, "plan_ms"):
            raise UsageError(f"the sweep in {folder} ran no query, so it has only plan_ms")
        measure = "plan_ms"
    has_peers = provenance["identity"]["spec"]["peers"] and measure != BYTES_SENT
    apart = list(SHARED_WITH_PEERS) if has_peers else ["streams"]
    baselines = counterparts(contenders[baseline], contenders, apart) if baseline else set()
    trials = read_trials(folder)
    if measure == BYTES_SENT and all(trial.get(measure) is None for trial in trials):
        raise UsageError(f"no trial in {folder} ran on workers, so there are no bytes to compare")
    comparisons, quantity = [], quantity_of(measure)
    for title, group in split(trials, provenance, apart).items():
        workload, scale_factor = group[0]["workload"], group[0]["sf"]
        names, texts = name_queries(provenance["queries"][workload_label(workload, scale_factor)])
        standings = standings_of(group, names, provenance["contenders"], measure)
        preferred = next((one.label for one in standings if one.label in baselines), None)
        comparisons.append(
            Comparison(title, workload, scale_factor, texts, standings, preferred, quantity)
        )
    return Analysis(provenance, trials, measure, comparisons, Files(folder), network)


def counterparts(contender: Row, contenders: dict[str, Row], apart: list[str]) -> set[str]:
    """The labels of those that are like `contender` but for the axes `apart`."""
    axes = {name: value for name, value in contender["axes"].items() if name not in apart}
    return {
        label
        for label, other in contenders.items()
        if other["engine"] == contender["engine"] and axes.items() <= other["axes"].items()
    }


def split(trials: list[Row], provenance: Row, apart: list[str]) -> dict[str, list[Row]]:
    """By workload, scale and the axes `apart`, across which times are not compared."""
    conditions = {
        one["label"]: [f"{name}={one['axes'][name]}" for name in apart if name in one["axes"]]
        for one in provenance["contenders"]
    }
    groups: dict[str, list[Row]] = {
        ", ".join([label, *words]): []
        for label in provenance["queries"]
        for words in conditions.values()
    }
    for trial in trials:
        label = workload_label(trial["workload"], trial["sf"])
        groups[", ".join([label, *conditions[trial["configuration"]]])].append(trial)
    return {title: group for title, group in groups.items() if group}


def name_queries(
    queries: dict[str, dict[str, str]],
) -> tuple[dict[tuple[str, int], str], dict[str, str]]:
    """A name for each query and seed, and the text that goes with each name."""
    names, texts = {}, {}
    for query, seeds in queries.items():
        for seed, text in seeds.items():
            name = f"{query} seed {seed}" if len(seeds) > 1 else query
            names[query, int(seed)], texts[name] = name, text
    return names, texts
