"""Runs a gate from its sides to its files."""

import os
from collections.abc import Collection
from contextlib import nullcontext
from pathlib import Path

from crosswind.errors import Error, UsageError
from crosswind.gate import stages
from crosswind.gate.baseline import read_baseline, read_counters, save_baseline
from crosswind.gate.benchmarks import compare_benchmarks
from crosswind.gate.builds import has_uncommitted_changes
from crosswind.gate.decision import Rule
from crosswind.gate.evidence import with_diffs
from crosswind.gate.folder import clear_folder, write_outcome
from crosswind.gate.outcome import Outcome
from crosswind.gate.runner import Judges, Runner
from crosswind.progress import showing_progress
from crosswind.revisions import Revision
from crosswind.sides import Live, Place, Saved, parse_side
from crosswind.sweep.spec import Spec, SpecSource, to_spec

DEFAULT_RULE = Rule()


def run_gate(
    spec: SpecSource,
    base: Place,
    new: str,
    out: Place,
    rule: Rule = DEFAULT_RULE,
    *,
    counters: bool = True,
    time: bool = True,
    progress: bool = False,
) -> Outcome:
    """Compares the side `new` with `base`, which may be a counter baseline, and fills `out`."""
    folder = Path(out)
    clear_folder(folder, [Path(base), Path(new)])
    gated, notes = gated_part(to_spec(spec))
    base_side, new_side = parse_side(base, gated.plugins), live_side(new, gated.plugins)
    if isinstance(base_side, Live):
        gated = without_axes(gated, base_side.settings.keys() & new_side.settings.keys())
    elif not counters:
        raise UsageError(f"{base_side.label} holds only counters, so they cannot be left out")
    judges = Judges(gated)
    runner = Runner(new_side, gated, judges)
    rival = Runner(base_side, gated, judges) if isinstance(base_side, Live) else None
    saved = read_baseline(base_side.path) if isinstance(base_side, Saved) else {}
    folder.mkdir(parents=True, exist_ok=True)
    with showing_progress(progress), judges, runner, rival or nullcontext():
        before = stages.Survey(base_side.label, None, works=saved)
        if rival:
            before = stages.survey(rival, counters=counters)
        after = stages.survey(runner, counters=counters)
        checks, remarks = stages.compare(before, after, gated, rule, counters=counters, time=time)
        checks = with_diffs(checks, before, after, folder)
    notes += remarks + doubts_about(rival, runner)
    builds = (rival.build if rival else None, runner.build)
    outcome = Outcome(base_side.label, new, checks, notes, *builds)
    write_outcome(outcome, folder)
    return outcome


def write_baseline(
    spec: SpecSource, file: Place, side: str = "set:", *, progress: bool = False
) -> None:
    """Saves the counters of `side`, unless one of its answers is wrong."""
    gated, _ = gated_part(to_spec(spec))
    judges = Judges(gated)
    runner, file = Runner(live_side(side, gated.plugins), gated, judges), Path(file)
    if file.suffix != ".json":
        raise UsageError(f"a counter baseline is a .json file, and {file} is not")
    if file.exists():
        read_counters(file)  # Any other file is not ours to replace.
    with showing_progress(progress), judges, runner:
        found = stages.survey(runner, counters=True)
    if found.breakdown:
        raise Error(found.breakdown)
    if failed := found.faults | found.unchecked:
        faults = (f"{name}: {fault}" for name, fault in failed.items())
        raise Error("\n".join([f"{file} is not written, since these queries fail:", *faults]))
    save_baseline(file, found.works)


def run_benchmark_gate(
    base: Place, new: Place, out: Place, rule: Rule = DEFAULT_RULE, *, progress: bool = False
) -> Outcome:
    """Compares two Google Benchmark programs, or two JSON files that they wrote."""
    clear_folder(Path(out), [Path(base), Path(new)])
    Path(out).mkdir(parents=True, exist_ok=True)
    with showing_progress(progress):
        checks, notes = compare_benchmarks(Path(base), Path(new), rule)
    outcome = Outcome(os.fspath(base), os.fspath(new), checks, notes)
    write_outcome(outcome, Path(out))
    return outcome


def live_side(text: str, plugins: list[str]) -> Live:
    if not isinstance(side := parse_side(text, plugins), Live):
        raise UsageError(f"the new side must be set:, git: or env:, not the saved {side.label}")
    return side


def gated_part(spec: Spec) -> tuple[Spec, list[str]]:
    """The spec without what only a sweep can use, and notes that say so."""
    notes = ["The spec's peers are left out."] if spec.peers else []
    notes += ["The spec's streams are left out: queries run alone."] * ("streams" in spec.axes)
    notes += ["The spec's execute = false is left out: queries run."] * (not spec.execute)
    return without_axes(spec, ["streams"]).model_copy(update={"peers": []}), notes


def without_axes(spec: Spec, names: Collection[str]) -> Spec:
    axes = {name: values for name, values in spec.axes.items() if name not in names}
    return spec.model_copy(update={"axes": axes})


def doubts_about(base: Runner | None, new: Runner) -> list[str]:
    """Signs that the change which was meant to be on trial was not."""
    notes = []
    if base and base.is_same_as(new):
        notes.append("Both sides are the same build with the same settings.")
    if isinstance(new.side.source, Revision) and has_uncommitted_changes():
        notes.append(f"The work tree has uncommitted changes, which {new.side.label} does not see.")
    return notes
