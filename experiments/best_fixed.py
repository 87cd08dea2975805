"""Holds `sip = auto` and `pushdown = adaptive` against the best fixed value for each query.

    python experiments/best_fixed.py FOLDER [WORKLOAD ...]

One run at SF10 picks each query's best value, and is kept in the folder. Another times that value
in turns with the default and with `off`, so that a lucky pick does not count. Two sweeps would do
the same, but spend most of their time on values that are plainly slow.
"""

import json
import sys
import time
from pathlib import Path
from random import Random
from statistics import geometric_mean, median

import _crosswind
from crosswind import CancelledError, Database
from crosswind.answers.reference import References
from crosswind.answers.sameness import find_difference
from crosswind.engines.native import Crosswind
from crosswind.workload import find_workload

FIXED = {
    setting.name: [f"{setting.name}={value}" for value in setting.choices[1:]]
    for setting in _crosswind.all_settings()
    if setting.name in ("sip", "pushdown")
}
PLAINLY_SLOW = 1.6  # Times the default.
Times = dict[str, float]  # By configuration.


class Timer:
    def __init__(self, name: str) -> None:
        self.workload = find_workload(name, 10)
        self.references = References(self.workload)
        self.database = Database(Crosswind.load_once(self.workload).folder)
        self.random = Random(0)

    def run(self, query: str, configuration: str, timeout_ms: float = 60_000) -> float:
        name, _, value = configuration.partition("=")
        settings = {"code_cache": "off"} | ({name: value} if value else {})
        with self.database.connect(threads=2, timeout=f"{timeout_ms}ms", **settings) as connection:
            start = time.perf_counter()
            try:
                answer = connection.sql(query).to_arrow()
            except CancelledError:
                return timeout_ms
            milliseconds = (time.perf_counter() - start) * 1e3
        if difference := find_difference(answer, self.references.read(query)):
            raise SystemExit(f"wrong answer under {configuration}: {difference}")
        return milliseconds

    def in_turns(self, query: str, configurations: list[str], quickly: bool) -> Times:
        if not self.references.has(query):
            self.references.compute(query)
        usual = min(self.run(query, "default") for _ in range(2))
        runs: dict[str, list[float]] = {name: [] for name in configurations}
        for _ in range(3 if quickly else 5 if usual > 40 else 9):
            for name in self.random.sample(configurations, len(configurations)):
                if not quickly or min(runs[name], default=0) < PLAINLY_SLOW * usual:
                    runs[name].append(self.run(query, name, round(max(300, 4 * usual))))
        return {name: (min if quickly else median)(times) for name, times in runs.items()}


def best_of(picked: Times, family: str) -> str:
    return min(FIXED[family], key=picked.__getitem__)


def contenders(picked: Times) -> list[str]:
    near = [f"{family}=off" for family in FIXED]
    near = [name for name in near if picked[name] < PLAINLY_SLOW * picked["default"]]
    return sorted({"default", *near, *(best_of(picked, family) for family in FIXED)})


def compare(name: str, folder: Path) -> None:
    timer = Timer(name)
    queries = timer.workload.queries(0)
    file = folder / f"pick-{name}.json"
    if not file.exists():
        every = ["default", *FIXED["sip"], *FIXED["pushdown"]]
        picks = {query: timer.in_turns(text, every, True) for query, text in queries.items()}
        file.write_text(json.dumps(picks))
    picks = json.loads(file.read_text())
    times = {q: timer.in_turns(text, contenders(picks[q]), False) for q, text in queries.items()}
    print(f"{name}: {geometric_mean(each['default'] for each in times.values()):.1f} ms")
    for family in FIXED:
        off = f"{family}=off"
        over_best = [each["default"] / each[best_of(picks[q], family)] for q, each in times.items()]
        over_off = [(each["default"] / each[off], q) for q, each in times.items() if off in each]
        worst = ", ".join(f"{q} {ratio:.2f}×" for ratio, q in sorted(over_off, reverse=True)[:3])
        print(f"  {family}: {geometric_mean(over_best):.3f}× the best; worst against off: {worst}")


if __name__ == "__main__":
    kept = Path(sys.argv[1])
    kept.mkdir(parents=True, exist_ok=True)
    for workload in sys.argv[2:] or ["tpch", "tpch-skew", "tpcds"]:
        compare(workload, kept)
