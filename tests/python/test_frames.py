"""Frames in and out, and Python values as parameters and results."""

import datetime as dt
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import crosswind


@pytest.fixture
def con():
    with crosswind.connect(threads=2) as connection:
        yield connection


def column_of(con, frame):
    con.register("t", frame)
    result = con.sql("select * from t")
    return result.types[0], [row[0] for row in result.fetchall()]


@pytest.mark.parametrize(
    ("array", "kind", "values"),
    [
        (pa.array([255, None], pa.uint8()), "SMALLINT", [255, None]),
        (pa.array([2**64 - 1], pa.uint64()), "DECIMAL(20,0)", [2**64 - 1]),
        (pa.array([1.5], pa.float16()), "REAL", [1.5]),
        (pa.array([0.25, None], pa.float32()), "REAL", [0.25, None]),
        (pa.array(["a", None, "é" * 20], pa.string_view()), "VARCHAR", ["a", None, "é" * 20]),
        (pa.array(["a", "", None], pa.large_string())[1:], "VARCHAR", ["", None]),
        (pa.array([True, None, False])[1:], "BOOLEAN", [None, False]),
        (pa.array([7, None, 7]).dictionary_encode(), "BIGINT", [7, None, 7]),
        (pa.DictionaryArray.from_arrays([1, 0], ["a", None]), "VARCHAR", [None, "a"]),
        (pa.nulls(2), "VARCHAR", [None, None]),
        (pa.array([], pa.int32()), "INTEGER", []),
        (pa.array([86_400_000], pa.date64()), "DATE", [dt.date(1970, 1, 2)]),
        (
            pa.array([-1], pa.timestamp("ns", "Asia/Tokyo")),
            "TIMESTAMP",
            [dt.datetime(1969, 12, 31, 23, 59, 59, 999_999)],
        ),
        (pa.array([61], pa.time32("s")), "TIME", [dt.time(0, 1, 1)]),
        (pa.array([1001], pa.time64("ns")), "TIME", [dt.time(0, 0, 0, 1)]),
        (pa.array([-90_000], pa.duration("s")), "INTERVAL", [dt.timedelta(hours=-25)]),
        (
            pa.array([(1, 2, 3000)], pa.month_day_nano_interval()),
            "INTERVAL",
            [dt.timedelta(days=32, microseconds=3)],
        ),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_arrow_types(con, array, kind, values):
    assert column_of(con, pa.table({"x": array})) == (kind, values)


def test_batches_keep_their_order(con):
    rows = pa.table({"x": range(200_000)})
    batches = [rows.slice(0, 10), rows.slice(10, 0), rows.slice(10, 150_000), rows.slice(150_010)]
    assert column_of(con, pa.concat_tables(batches).to_reader())[1] == list(range(200_000))


def test_pandas_in(con):
    frame = pd.DataFrame(
        {
            "Kind": pd.Categorical(["a", None]),
            7: [np.nan, 1.5],
            "n": pd.array([None, 2**62 + 1], "Int64"),
            'a "b"': pd.to_datetime(["2020-01-02", None]),
            "mixed": [1, "one"],
        },
        index=pd.Index([10, 20], name="key"),
    )
    con.register("t", frame)
    frame.loc[10, 7] = 99
    assert con.sql('select key, kind, "7", n, "a ""b""" from t').fetchall() == [
        (10, "a", None, None, dt.datetime(2020, 1, 2)),
        (20, None, 1.5, 2**62 + 1, None),
    ]
    with pytest.raises(crosswind.Error, match=r"\"mixed\" of .* type .*object"):
        con.sql("select * from t")


@pytest.mark.parametrize(
    "values",
    [
        [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 5)],
        [dt.datetime(2020, 1, 1, 5), 43831],
        [dt.time(1, tzinfo=dt.timezone(dt.timedelta(hours=2)))],
    ],
)
def test_pandas_objects_that_arrow_would_change_are_refused(con, values):
    with pytest.raises(crosswind.Error, match=r"type .*object"):
        column_of(con, pd.DataFrame({"x": values}))


@pytest.mark.parametrize("value", [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 5), dt.time(1)])
def test_pandas_objects_of_one_kind(con, value):
    frame = pd.DataFrame({"x": pd.Series([value, None, pd.NaT], dtype=object)})
    assert column_of(con, frame)[1] == [value, None, None]


def test_polars_in(con):
    frame = pl.DataFrame(
        {
            "kind": pl.Series(["a", None], dtype=pl.Categorical),
            "level": pl.Series(["low", "low"], dtype=pl.Enum(["high", "low"])),
            "x": [float("nan"), None],
            "nothing": [None, None],
            "items": [[1], []],
        }
    )
    con.register("t", frame)
    rows = con.sql("select kind, level, x::varchar, nothing from t").fetchall()
    assert rows == [("a", "low", "NaN", None), (None, "low", None, None)]
    with pytest.raises(crosswind.Error, match=r"\"items\" of .* type .*list"):
        con.sql("select items from t")


def test_names_are_made_distinct(con):
    con.register("t", pd.DataFrame([[1, 2, 3, 4]], columns=["a", "a", "", "a_2"]))
    assert con.sql("select * from t").columns == ["a", "a_3", "column3", "a_2"]


def test_register_replaces_and_unregister_removes(con):
    con.register("t", pd.DataFrame({"x": [1]}))
    assert column_of(con, con.sql("select x + 1 from t")) == ("BIGINT", [2])
    con.unregister("t")
    for action in (lambda: con.sql("select * from t"), lambda: con.unregister("t")):
        with pytest.raises(crosswind.Error):
            action()
    with pytest.raises(TypeError, match="a list is not"):
        con.register("t", [1])
    with pytest.raises(crosswind.Error, match="has no columns"):
        con.register("t", pd.DataFrame())


def test_frames_out(con):
    query = """select n, n, interval '1 day' as span, 'é' as s
               from (values (9007199254740993), (null)) t(n)"""
    result = con.sql(query)
    day = dt.timedelta(1)
    assert result.to_polars().rows() == [(2**53 + 1, 2**53 + 1, day, "é"), (None, None, day, "é")]
    frame = result.to_pandas()
    assert list(frame.columns) == ["n", "n_2", "span", "s"]
    assert (frame["n"][0], frame["n"][1] is pd.NA, frame["span"][0]) == (2**53 + 1, True, day)
    empty = con.sql(query + " where false")
    assert empty.to_pandas().shape == empty.to_polars().shape == (0, 4)


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -(2**31),
        2**63 - 1,
        0.1,
        math.inf,
        Decimal("-0.050"),
        "'; drop table t; -- $1 ? é",
        "",
        dt.date(1, 1, 1),
        dt.datetime(1969, 12, 31, 23, 59, 59, 1),
        dt.time(23, 59, 59, 999_999),
        dt.timedelta(days=-400, microseconds=1),
    ],
    ids=repr,
)
def test_a_parameter_comes_back_as_it_went(con, value):
    assert repr(con.sql("select $1", [value]).fetchall()) == repr([(value,)])


def test_parameters_that_are_converted(con):
    tokyo = dt.timezone(dt.timedelta(hours=9))
    values = (np.int64(3), 2**70, Decimal("1E+3"), dt.datetime(2020, 1, 1, 9, tzinfo=tokyo), pd.NaT)
    assert con.sql("select ?, ?, ?, ?, ?", values).fetchall() == [
        (3, 2**70, 1000, dt.datetime(2020, 1, 1), None)
    ]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (b"x", "no SQL type for bytes"),
        (10**38, "more than 38 digits"),
        (Decimal("NaN"), "out of range"),
        (dt.time(1, tzinfo=dt.UTC), "with a time zone"),
    ],
)
def test_bad_parameters_are_named(con, value, message):
    with pytest.raises(crosswind.Error, match=f"parameter 2: .*{message}"):
        con.sql("select $1, $2", [1, value])


def test_a_string_is_not_a_list_of_parameters(con):
    with pytest.raises(TypeError, match="not a str"):
        con.sql("select $1", "a")
