"""`crosswind gate`."""

from pathlib import Path
from typing import Annotated

import typer

from crosswind.commands import FAILURE, INCONCLUSIVE, Plugins, ResultFolder
from crosswind.errors import UsageError

Spec = Annotated[
    Path | None,
    typer.Argument(
        help="A sweep's TOML file. Without it, the sides are Google Benchmark programs or results.",
    ),
]
Base = Annotated[
    str, typer.Option(metavar="SIDE", help="set:NAME=VALUE,..., git:REV, env:PATH or a baseline.")
]
New = Annotated[str, typer.Option(metavar="SIDE", help="set: alone is this install.")]


def gate(
    base: Base,
    out: ResultFolder,
    spec: Spec = None,
    new: New = "set:",
    plugins: Plugins = None,
    threshold: Annotated[float, typer.Option(help="The slowdown that fails, in percent.")] = 5,
    counter_threshold: Annotated[
        float, typer.Option(help="The growth of a counter that fails, in percent.")
    ] = 5,
    floor_ms: Annotated[float, typer.Option(help="What one query may always lose.")] = 0.5,
    pairs: Annotated[int, typer.Option(help="The most process pairs to confirm a suspect.")] = 20,
    counters: Annotated[bool, typer.Option(help="Compare counters.")] = True,
    time: Annotated[bool, typer.Option(help="Compare times.")] = True,
    update: Annotated[
        bool, typer.Option("--update", help="Only write the baseline that --base names.")
    ] = False,
) -> None:
    """Fail if the new side gives a wrong answer, does more work or is slower than the base."""
    from crosswind.gate import Rule, Verdict, run_benchmark_gate, run_gate, write_baseline
    from crosswind.gate.folder import MARKDOWN, clear_folder
    from crosswind.gate.summary import as_text
    from crosswind.sweep.spec import to_spec

    if not update:  # Before the options can be refused.
        clear_folder(out, [Path(base), Path(new)])
    rule = Rule(threshold / 100, counter_threshold / 100, floor_ms, pairs)
    if spec is None:
        if update or plugins or not time:
            raise UsageError("--update, --plugin and --no-time need a spec")
        outcome = run_benchmark_gate(base, new, out, rule, progress=True)
    elif update:
        write_baseline(to_spec(spec, plugins or []), base, new, progress=True)
        print(f"wrote {base}")
        return
    else:
        gated = to_spec(spec, plugins or [])
        outcome = run_gate(gated, base, new, out, rule, counters=counters, time=time, progress=True)
    print(as_text(outcome, out / MARKDOWN))
    codes = {Verdict.PASS: 0, Verdict.FAIL: FAILURE, Verdict.INCONCLUSIVE: INCONCLUSIVE}
    raise typer.Exit(codes[outcome.verdict])
