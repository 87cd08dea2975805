"""Fits the constants of the physical cost model to this machine.

Each trial is a small query whose plan is fixed by hints. A cost is linear in the constants, so
planning a trial with one constant at 1 and the others at 0 tells how often it pays that one. Least
squares then finds the constants that best explain the times. The formulas stay in the engine alone.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

import crosswind

REPEATS = 3
SPREAD = 1_000_003  # Between neighbouring keys that are too sparse for a bitmap.
SHUFFLE = 2_654_435_761  # A prime, so its multiples permute any smaller range.
WORDS = 6
USUAL_MISFIT = 0.3  # In logarithms. Larger ones count for less than their square.
INERTIA = 0.35  # Holds near its current value a constant that the times say little about.
REWRITES = "group_before_join,fetch_late"  # They would change what is timed.


@dataclass(frozen=True)
class Calibration:
    constants: dict[str, float]
    errors: list[float]  # For each trial, the larger of its cost and its time over the smaller.

    def setting(self) -> str:
        return ",".join(f"{name}={value:.3g}" for name, value in self.constants.items())


def create_table(connection: crosswind.Connection, name: str, rows: int, keys: int) -> None:
    """Its keys come in order and shuffled, and each of those dense and sparse."""
    ordered, shuffled = f"i * {keys} / {rows}", f"i * {SHUFFLE} % {rows} * {keys} / {rows}"
    words = ", ".join(f"i * {SHUFFLE + 2 * word} % 3000000019 as w{word}" for word in range(WORDS))
    connection.sql(
        f"""create table {name} as select
            {ordered} as ordered, ({ordered}) * {SPREAD} as ordered_sparse,
            {shuffled} as shuffled, ({shuffled}) * {SPREAD} as shuffled_sparse,
            'key number ' || ({shuffled}) as label, i * 7919 % 10007 % 100 as percent, {words}
        from (select cast(n as bigint) as i from generate_series(0, {rows - 1}) as s(n))"""
    )


def create_build(connection: crosswind.Connection, name: str, rows: int, keys: int) -> None:
    """Also a part of it, whose join filter drops most probes."""
    create_table(connection, name, rows, keys)
    connection.sql(f"create table {name}_part as select * from {name} where percent < 5")


def sums(table: str, words: int) -> str:
    return "".join(f", sum({table}.w{word})" for word in range(words))


def joins(probe: str, build: str) -> Iterator[str]:
    def join(
        hint: str, key: str, words: int, kind: str = "join", more: str = "", part: str = ""
    ) -> str:
        return (
            f"select /*+ {hint}(p b) Build(b) */ sum(p.w0){sums('b', words)} "
            f"from {build}{part} b {kind} {probe} p on p.{key} = b.{key} {more}"
        )

    for order, density in product(("ordered", "shuffled"), ("", "_sparse")):
        key = order + density
        yield join("HashJoin", key, 1)
        yield join("HashJoin", key, 1, part="_part")
        yield join("MergeJoin", key, 1)
        yield (
            f"select /*+ HashJoin(p b) Build(b) */ sum(p.w0) from {probe} p "
            f"where p.{key} in (select b.{key} from {build} b)"
        )
    yield join("HashJoin", "shuffled", WORDS)
    yield join("MergeJoin", "shuffled", WORDS)
    yield join("HashJoin", "ordered", 1, more="and p.percent + b.percent < 20")
    yield join("HashJoin", "ordered", 1, "left join")
    yield join("HashJoin", "ordered", WORDS, "left join")


def groupings(table: str, build: str) -> Iterator[str]:
    for words in (1, WORDS):
        yield f"select count(*){sums(table, words)} from {table}"
        for hint, key in [
            ("HashAggregate", "shuffled"),
            ("HashAggregate", "shuffled_sparse"),
            ("HashAggregate", "label"),
            ("StreamingAggregate", "ordered_sparse"),
        ]:
            yield (
                f"select /*+ {hint}() */ count(*){sums(table, words)} from {table} "
                f"group by {key} having sum(w0) < 0"
            )
        yield (
            f"select /*+ GroupJoin() HashJoin(p b) Build(b) */ count(*){sums('p', words)} "
            f"from {table} p join {build} b on p.shuffled = b.id "
            f"group by b.id having sum(p.w0) < 0"
        )


def trials(connection: crosswind.Connection, rows: int) -> Iterator[str]:
    for keys in (rows // 2000, rows // 20, rows):
        create_table(connection, f"many_{keys}", rows, keys)
        create_build(connection, f"one_{keys}", keys, keys)
        connection.sql(f"create table keyed_{keys} (id bigint primary key)")
        connection.sql(f"insert into keyed_{keys} select ordered from one_{keys}")
        yield from joins(f"many_{keys}", f"one_{keys}")
        yield from groupings(f"many_{keys}", f"keyed_{keys}")
    # Few probes show what a build costs, and repeated keys what they add to both.
    keys = rows // 20
    create_table(connection, "few", keys // 10, rows)
    create_build(connection, "twice", 2 * keys, keys)
    yield from joins("few", f"one_{rows}")
    yield from joins(f"many_{keys}", "twice")


def cost_of(query: str, connection: crosswind.Connection) -> float:
    [(text,)] = connection.sql(f"explain (format json) {query}").fetchall()
    trace = json.loads(text)["optimizer"]
    joined = sum(search["joins"][0]["cost"] for search in trace.get("searches", []))
    return float(
        joined + sum(grouping["costs"][0]["cost"] for grouping in trace.get("groupings", []))
    )


def nanoseconds_of(query: str, connection: crosswind.Connection) -> float:
    return 1e6 * min(float(connection.sql(query).profile["run_ms"]) for _ in range(REPEATS))


def fit(shares: NDArray[Any], start: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The constants that bring each row of `shares` nearest to 1, and how far off each is then.

    It works on logarithms, so that long trials do not drown out short ones.
    """

    def misfits(changes: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([np.log(shares @ (start * np.exp(changes))), INERTIA * changes])

    found = least_squares(misfits, np.zeros(len(start)), loss="soft_l1", f_scale=USUAL_MISFIT)
    return start * np.exp(found.x), np.exp(abs(found.fun[: len(shares)]))


def calibrate(rows: int) -> Calibration:
    database = crosswind.Database()
    with database.connect(
        threads=1, sip="lookahead", pushdown="off", disabled_rewrites=REWRITES
    ) as connection:
        [(defaults,)] = connection.sql("show cost_constants").fetchall()
        current = dict(assignment.split("=") for assignment in defaults.split(","))
        names = list(current)
        queries = list(trials(connection, rows))
        times = np.array([nanoseconds_of(query, connection) for query in queries])
        connection.sql("set trace = 'searches'")
        counts = []
        for name in names:
            alone = ",".join(f"{other}={int(other == name)}" for other in names)
            connection.sql(f"set cost_constants = '{alone}'")
            counts.append([cost_of(query, connection) for query in queries])
    start = np.array([float(value) for value in current.values()])
    constants, errors = fit(np.array(counts).T / times[:, None], start)
    return Calibration(dict(zip(names, constants.tolist(), strict=True)), errors.tolist())
