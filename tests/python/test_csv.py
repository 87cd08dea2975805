"""read_csv, and COPY TO in both formats. COPY FROM has its tests in tests/storage."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

import crosswind


@pytest.fixture
def con(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with crosswind.connect(threads=2) as connection:
        yield connection


def read(con, text, options=""):
    Path("in.csv").write_bytes(text.encode())
    return con.sql(f"select * from read_csv('in.csv'{options})")


@pytest.mark.parametrize(
    "text",
    [
        "id,name,price\n1,Zoë,1.5\n2,,20\n",
        "id;name;price\n1;Zoë;1,5\n2;;20",
        "id\tname\tprice\r1\tZoë\t1.5\r2\t\t20\r",
        "id|name|price|\n1|Zoë|1.5|\n2||20|\n",
        "\ufeffID,Name ,PRICE\r\n1,Zoë,1.5\r\n2,,20\r\n",
        "\nid,name,price\n\n1,Zoë,1.5\n,,\n  \n2,,20\n,,\n\n",
        "Prices, by name\n\nid;name;price\n1;Zoë;1.5\n2;;20\n",
        'Prices,,\n,,\nid,name,price\n"1","Zoë","1.5"\n2,,20\n',
        "Exported,2024-01-01\nBy,me\nid,name,price\n1,Zoë,1.5\n2,,20\n",
        "sep=;\nid;name;price\n1;Zoë;1.5\n2;;20\n",
        'id, name, price\n1, "Zoë", 1.5\n2, , 20\n',
    ],
)
def test_forms_that_people_save_give_the_same_rows(con, text):
    assert read(con, text).types == ["BIGINT", "VARCHAR", "DOUBLE"]
    rows = con.sql("select id, name, price from read_csv('in.csv')").fetchall()
    assert rows == [(1, "Zoë", 1.5), (2, None, 20.0)]


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1|a, b|\n2|c|\n", ["column1", "column2"], [(1, "a, b"), (2, "c")]),
        ("1,,\n2,x,3\n", ["column1", "column2", "column3"], [(1, None, None), (2, "x", 3)]),
        (",a,a\n0,x,y\n", ["column1", "a", "a_2"], [(0, "x", "y")]),
        ("name\na;b\nc\nd\n", ["name"], [("a;b",), ("c",), ("d",)]),
        ("a,b\n", ["a", "b"], []),
    ],
)
def test_columns_without_plain_names(con, text, columns, rows):
    result = read(con, text)
    assert (result.columns, result.fetchall()) == (columns, rows)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["007", "12"], ["007", "12"]),
        (["+4912345", "12"], ["+4912345", "12"]),
        (["0x1F", "1"], ["0x1F", "1"]),
        (["0", "-1"], [0, -1]),
        (["TRUE", "false"], [True, False]),
        (["no", "yes"], ["no", "yes"]),
        ([str(2**64 + 1), "1"], [Decimal(2**64 + 1), Decimal(1)]),
        (["1" + "0" * 40, "1"], ["1" + "0" * 40, "1"]),
        (["9007199254740993", "0.5"], [Decimal(9007199254740993), Decimal("0.5")]),
        (["0.30000000000000004", "1e3", "-inf"], [0.1 + 0.2, 1000.0, float("-inf")]),
        (["1.5", "n/a"], ["1.5", "n/a"]),
        (["01/02/2024", "31/01/2024"], [dt.date(2024, 2, 1), dt.date(2024, 1, 31)]),
        (
            ["2024-01-02", "2024-01-02T03:04"],
            [dt.datetime(2024, 1, 2), dt.datetime(2024, 1, 2, 3, 4)],
        ),
        (["2024-01-02 03:04:05+02:00"], ["2024-01-02 03:04:05+02:00"]),
        (["2024-02-30"], ["2024-02-30"]),
        (["13:30:00"], [dt.time(13, 30)]),
        (["1.2.3"], ["1.2.3"]),
    ],
)
def test_inference_changes_no_value(con, texts, values):
    found = [row[1] for row in read(con, "n,x\n" + "".join(f"1,{t}\n" for t in texts)).fetchall()]
    assert [(type(v), v) for v in found] == [(type(v), v) for v in values]


@pytest.mark.parametrize(
    "tables", ["read_csv('in.csv') natural join t", "t natural join read_csv('in.csv')"]
)
def test_a_natural_join_matches_names_in_any_case(con, tables):
    Path("in.csv").write_text("Id,Name\n1,a\n2,b\n")
    con.sql("create table t as select 2 as id")
    assert con.sql(f"select * from {tables}").fetchall() == [(2, "b")]


@pytest.mark.parametrize(
    "text", ["2024-01-01 01:30:00+02", "2024-01-01T05:00:00.000+0530", "2023-12-31 20:00-03:30"]
)
def test_an_instant_loads_as_its_time_in_utc(con, text):
    Path("in.csv").write_text(f"n,moment\n1,{text}\n")
    con.sql("create table t (n integer, moment timestamp); copy t from 'in.csv'")
    assert con.sql("select moment from t").fetchall() == [(dt.datetime(2023, 12, 31, 23, 30),)]


def test_the_last_value_of_the_last_file_counts(con):
    Path("1.csv").write_text("a,b\n" + "1,2\n" * 600_000)
    Path("2.csv").write_text("")
    Path("3.csv").write_text("B;A\n2.5;01\n")
    query = "select a, sum(b) from read_csv('?.csv') group by a order by a"
    assert con.sql(query).fetchall() == [("01", 2.5), ("1", 1_200_000)]


@pytest.mark.parametrize(
    ("text", "message", "options", "rows"),
    [
        ("1,2|3\n", "option delimiter", "delimiter => '|'", [("1,2", 3)]),
        ("tags\na|b\nc|d\n", "one column", "delimiter => ','", [("a|b",), ("c|d",)]),
        ("Title\na;b\nc;d\n", "one column", "delimiter => ';'", [("c", "d")]),
        ("id,2020\n1,5\n", "option header", "header => true", [(1, 5)]),
        ("d\n1/2/2024\n", "DATE_ORDER", "date_order => 'mdy'", [(dt.date(2024, 1, 2),)]),
        ("d\n1/2/2024\n", 'line 2: in column "d"', "all_varchar => true", [("1/2/2024",)]),
        ('a,b\n1,"x\n2,"y\n', "line 2", "quote => ''", [(1, '"x'), (2, '"y')]),
        ('a,b\n1,"x\n2,y"\n', "join this line to line 3", "quote => '\"'", [(1, "x\n2,y")]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(con, text, message, options, rows):
    with pytest.raises(crosswind.Error, match=message):
        read(con, text)
    assert read(con, text, ", " + options).fetchall() == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n", "'in.csv', line 3: expected 3 fields but found 2"),
        ("1,2\n3,4,5\n6,7,8\n", "line 2: expected 2 fields but found 3"),
        ("", "is empty"),
    ],
)
def test_no_row_is_dropped_silently(con, text, message):
    with pytest.raises(crosswind.Error, match=message):
        read(con, text)


EVERY_TYPE = """
    (b boolean, s smallint, i integer, n bigint, d decimal(38, 10), e decimal(4, 1), r real,
     f double, day date, moment timestamp, clock time, span interval, "a ""text"" " varchar)"""
EXTREMES = """
    (true, -32768, -2147483648, 9223372036854775807, -1234567890123456789012345678.0123456789, 0.1,
     0.1, '1e-310', '0001-01-01', '9999-12-31 23:59:59.999999', '23:59:59.5',
     '1 year -2 days 00:00:00.000001', ' a,"b"\r\n;é '),
    (null, null, null, null, null, null, null, null, null, null, null, null, null),
    (false, 0, 0, 0, 0, 0, 'NaN', '-Infinity', '1970-01-01', '1969-12-31', '00:00', '0 days', ''),
    (null, 1, null, null, null, null, null, '-0', null, null, null, null, '=1+1'),
    (null, 2, null, null, null, null, null, null, null, null, null, null, '''=NULL')"""


def texts(result):
    return [result.texts(i) for i in range(len(result.columns))]


@pytest.mark.parametrize(
    "target",
    [
        "'out.parquet'",
        "'out.csv'",
        "'out.tsv'",
        "'out' (format parquet)",
        "'out' (format csv, header false, delimiter '|', null 'NULL')",
        "'out.csv' (escape_formulas)",
    ],
)
def test_every_type_round_trips(con, target):
    con.sql(f"create table t {EVERY_TYPE}; create table back {EVERY_TYPE}")
    con.sql(f"insert into t values {EXTREMES}; copy t to {target}; copy back from {target}")
    original = con.sql("select * from t")
    assert texts(con.sql("select * from back")) == texts(original)
    if "parquet" in target:
        in_place = con.sql(f"select * from read_parquet({target.split()[0]})")
        assert (in_place.types, texts(in_place)) == (original.types, texts(original))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_another_reader_sees_the_rows_in_order(con, name):
    rows = "select i, 'v' || i as v from generate_series(1, 200000) t(i) order by i % 7, i desc"
    con.sql(f"copy ({rows}) to '{name}'")
    peer = duckdb.connect()
    assert peer.sql(f"from '{name}'").fetchall() == peer.sql(rows).fetchall()


def test_formulas_are_kept_unless_they_are_to_be_escaped(con):
    rows = "(select '=1+1' as a, -1 as b, '' as c, null as d)"
    con.sql(f"copy {rows} to 'exact.csv'; copy {rows} to 'sheet.csv' (escape_formulas)")
    assert Path("exact.csv").read_text() == '"a","b","c","d"\n=1+1,-1,"",\n'
    assert Path("sheet.csv").read_text() == '"a","b","c","d"\n"\'=1+1",-1,"",\n'


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("copy (select 1 / 0) to 'old.csv'", "division by zero"),
        ("copy (select 1) to 'old.csv' (null '1')", "read back as NULL"),
        ("copy (select 1 a, 2 a) to 'old.csv' (format parquet)", 'two columns named "a"'),
        ("copy (select 1) to 'none/new.csv'", "its folder does not exist"),
        ("copy (select 1) to '.' (format csv)", "not a regular file"),
        ("copy (select 1) to 'new.xlsx'", "give the option FORMAT"),
        ("copy (select 1) to 'new.parquet' (header)", "is for CSV"),
    ],
)
def test_a_failed_copy_changes_nothing(con, statement, message):
    Path("old.csv").write_text("old")
    with pytest.raises(crosswind.Error, match=message):
        con.sql(statement)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.csv": "old"}


def test_a_replaced_file_keeps_its_permissions_and_links(con):
    Path("old.csv").touch(mode=0o600)
    Path("link.csv").symlink_to("old.csv")
    con.sql("copy (select 1) to 'link.csv' (header false)")
    assert (Path("old.csv").read_text(), Path("old.csv").stat().st_mode & 0o777) == ("1\n", 0o600)
