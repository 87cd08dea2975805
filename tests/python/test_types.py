"""REAL, TIME and INTERVAL through Arrow, CSV and storage."""

import csv
import random

import pyarrow as pa
import pytest

import crosswind

MICROS_PER_DAY = 86_400_000_000


def length_of(interval):
    months, days, nanos = interval
    return (months * 30 + days) * MICROS_PER_DAY + nanos // 1000


def text_of(interval):
    months, days, nanos = interval
    return f"{months} months {days} days {nanos // 1000} microseconds"


def random_rows(count):
    draw = random.Random(1)

    def column(kind, value):
        return pa.array([None if row % 17 == 3 else value() for row in range(count)], kind)

    def interval():
        months, days = draw.randint(-24_000_000, 24_000_000), draw.randint(-(2**31), 2**31 - 1)
        return months, days, draw.randint(-(10**15), 10**15) * 1000

    return pa.table(
        {
            "id": pa.array(range(count), pa.int32()),
            "r": column(pa.float32(), lambda: draw.uniform(-1, 1) * 10 ** draw.randint(-30, 30)),
            "t": column(pa.time64("us"), lambda: draw.randrange(MICROS_PER_DAY)),
            "i": column(pa.month_day_nano_interval(), interval),
        }
    )


@pytest.mark.parametrize("executor", ["push", "pull", "jit"])
def test_values_survive_text_and_storage(executor, tmp_path):
    rows = random_rows(3000)
    with (tmp_path / "given.csv").open("w") as file:
        for row in rows.to_pylist():
            interval = row["i"] and text_of(row["i"])
            csv.writer(file).writerow([row["id"], row["r"], row["t"], interval])
    with crosswind.connect(tmp_path / "db", executor=executor) as connection:
        connection.sql(
            f"""create table given (id integer, r real, t time, i interval);
                copy given from '{tmp_path}/given.csv';
                create table kept as
                select id, r::text::real as r, t::text::time as t, i::text::interval as i
                from given"""
        )
    with crosswind.connect(tmp_path / "db", executor=executor) as connection:
        kept = connection.sql("select * from kept order by id").to_arrow()
        longest_first = connection.sql("select i from kept where i > '0' order by i desc")
        given = [interval for interval in rows["i"].to_pylist() if interval is not None]
        positive = [interval for interval in given if length_of(interval) > 0]
        assert kept.schema.types == rows.schema.types
        assert kept.to_pylist() == rows.to_pylist()
        assert longest_first.to_arrow()["i"].to_pylist() == sorted(positive, key=length_of)[::-1]


@pytest.mark.parametrize("value", ["time '24:00'", "interval '2600000 hours'"])
def test_what_arrow_cannot_hold_is_refused(connection, value):
    with pytest.raises(crosswind.Error, match=r'Arrow cannot hold .* of column "odd"'):
        connection.sql(f"select {value} as odd").to_arrow()


def test_a_series_with_a_computed_step_of_no_months_needs_no_recursion(connection):
    result = connection.sql("""select count(*)
        from generate_series(date '2020-01-01', date '2020-01-02', 5 * interval '1 hour')""")
    assert result.fetchall() == [(5,)]
    assert "RecursiveUnion" not in str(result.profile["plan"])
