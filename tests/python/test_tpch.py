"""TPC-H at SF0.01 gives DuckDB's answers under every configuration. `make validate` does SF1."""

import re

import pytest

from crosswind.workload import find_workload
from validate import EVERY_STRATEGY, kernel_sets


@pytest.mark.parametrize(("seed", "threads"), [(0, 2), (1, 1), (2, 8), (3, 2)])
def test_every_planner_and_executor(check_sweep, seed, threads):
    check_sweep(132, seeds=seed, settings={"threads": threads}, axes=EVERY_STRATEGY)


@pytest.mark.parametrize("simd", kernel_sets())
def test_every_kernel_set(check_sweep, simd):
    check_sweep(66, settings={"simd": simd}, axes={"executor": EVERY_STRATEGY["executor"]})


def test_seeds_repeat_and_differ(tpch):
    assert list(tpch.queries(0)) == [f"q{number}" for number in range(1, 23)]
    assert tpch.queries(7) == tpch.queries(7)
    drawn = [tpch.queries(seed) for seed in range(20)]
    assert all(len({queries[name] for queries in drawn}) > 1 for name in drawn[0])


def test_parameters_cover_their_domains(tpch):
    drawn = [tpch.queries(seed) for seed in range(1, 400)]

    def values(name, pattern):
        return sorted({re.search(pattern, queries[name])[1] for queries in drawn})

    assert values("q18", r"> (\d+)") == ["312", "313", "314", "315"]
    months = values("q10", r"date '(.*?)'")
    assert (months[0], months[-1], len(months)) == ("1993-02-01", "1995-01-01", 24)
    for modes in values("q12", r"in \((.*)\)"):
        assert len(set(modes.split(", "))) == 2


@pytest.mark.parametrize(("sf", "fraction"), [(0.01, "0.01"), (1, "0.0001"), (10, "0.00001")])
def test_q11_follows_the_scale_factor(sf, fraction):
    assert f"* {fraction}\n" in find_workload("tpch", sf).queries(0)["q11"]
