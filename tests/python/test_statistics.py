"""Statistical aggregates keep their digits beside a large mean, however the rows are split."""

import statistics
from fractions import Fraction
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

QUERY = """select var_samp(x), stddev_pop(y), covar_samp(y, x), corr(y, x), var_pop(level)
           from points group by g order by g"""


def exact_answer(xs, ys):
    xs, ys = list(map(Fraction, xs)), list(map(Fraction, ys))
    x_mean, y_mean = statistics.mean(xs), statistics.mean(ys)
    products = sum((x - x_mean) * (y - y_mean) for x, y in zip(xs, ys, strict=True))
    covariance = float(products / (len(xs) - 1))
    correlation = covariance / statistics.stdev(xs) / statistics.stdev(ys)
    return [float(statistics.variance(xs)), statistics.pstdev(ys), covariance, correlation, 0]


@pytest.mark.parametrize("mean", [0, -1e4, 1e9])
def test_against_exact_arithmetic(connection, tmp_path, mean):
    random = Random(1)
    xs = [random.gauss(mean, 1) for _ in range(9000)]
    ys = [1e-6 * random.gauss(x, 3) for x in xs]
    columns = {"g": [0, 1, 2] * 3000, "x": xs, "y": ys, "level": [mean + 0.1] * 9000}
    pq.write_table(pa.table(columns), tmp_path / "points.parquet")
    connection.sql(
        f"""create table points (g bigint, x double, y double, level double)
                with (partition_rows = 1000);
            copy points from '{tmp_path}/points.parquet';
            set threads = 3"""
    )
    expected = [pytest.approx(exact_answer(xs[g::3], ys[g::3]), 1e-10, 0) for g in range(3)]
    for executor in ("push", "pull", "jit"):
        connection.sql(f"set executor = '{executor}'")
        columns = connection.sql(QUERY).to_arrow().to_pydict().values()
        assert [list(row) for row in zip(*columns, strict=True)] == expected
