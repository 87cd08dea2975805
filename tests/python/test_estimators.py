"""The four estimators and injected errors, on tables whose counts are known by construction."""

import json
import math
import statistics

import pytest

import crosswind

# Half of all sales are of item 0, the only one that is gold. Days ascend, ever more slowly.
TABLES = """
create table item (id integer primary key, colour varchar);
insert into item select i, case when i = 0 then 'gold' else 'c' || i % 10 end
  from generate_series(0, 999) g(i);
create table sale (id integer primary key, item integer references item, day integer,
                   amount integer, tax integer, note varchar, price double precision)
  with (partition_rows = 500);
insert into sale
  select i, i % 2 * (i / 2 % 1000), floor(sqrt(i)), i * 7 % 101, i * 7 % 101 / 10,
         case when i % 4 = 0 then null when i % 4 = 1 then 'usual' else 'n' || i end, i * i
  from generate_series(0, 19999) g(i) order by i;
"""
GOLD_SALES = "sale join item on item = item.id where colour = 'gold'"


@pytest.fixture(scope="module")
def shop():
    database = crosswind.Database()
    with database.connect() as connection:
        connection.sql(TABLES)
    return database


def estimate(connection, clauses):
    return json.loads(connection.plan(f"select * from {clauses}"))["root"]["estimated_rows"]


def count(connection, clauses):
    return connection.sql(f"select count(*) from {clauses}").fetchall()[0][0]


def planning(connection, query):
    return connection.sql(query).profile["optimizer"]


@pytest.mark.parametrize(
    ("estimators", "clauses", "tolerance"),
    [
        ("metadata hybrid", "sale where day between 100 and 104", 0.1),
        ("metadata hybrid", "sale where price < 1e6", 0.02),
        ("metadata hybrid sample", "sale where day < 50", 0.15),
        ("metadata hybrid sample", "sale where id = 77", 0),
        ("metadata hybrid sample", "sale where note is null", 0.1),
        ("metadata hybrid sample", "sale where amount in (1, 2, 3, 4, 5, 6, 7, 8)", 0.25),
        ("sample hybrid", "sale where item = 0", 0.1),
        ("sample hybrid", "sale where item <> 0", 0.1),
        ("sample hybrid", "sale where note = 'usual'", 0.1),
        ("sample hybrid", "sale where note < 'n2'", 0.1),
        ("sample hybrid", "item where colour = 'c3'", 0),
        ("sample", "(select distinct amount from sale) s", 0),
        ("hybrid", "sale where amount < 20 and tax < 2", 0.15),
        ("hybrid", GOLD_SALES, 0.1),
        ("hybrid", "sale a join sale b on a.price = b.price where a.tax = 1 and b.tax = 1", 0.15),
        ("hybrid", GOLD_SALES.replace("colour =", "colour <>"), 0.1),
    ],
)
def test_what_each_estimator_sees(shop, estimators, clauses, tolerance):
    for estimator in estimators.split():
        with shop.connect(estimator=estimator) as connection:
            truth = count(connection, clauses)
            assert estimate(connection, clauses) == pytest.approx(truth, rel=tolerance), estimator


def test_metadata_sees_no_row_and_sample_no_correlation(shop):
    with shop.connect(estimator="metadata") as connection:
        assert estimate(connection, "sale where item = 0") == pytest.approx(20, rel=0.05)
    with shop.connect(estimator="sample") as connection:
        independent = estimate(connection, "sale where amount < 20") ** 2 / 20_000
        both = estimate(connection, "sale where amount < 20 and tax < 2")
        assert both == pytest.approx(independent, rel=0.01)


def test_undeclared_composite_keys_are_tried_on_a_sample(connection):
    connection.sql("""
        create table visit as select i % 997 who, i % 1009 place from generate_series(1, 9000) g(i);
        create table copied as select * from visit where who % 2 = 0 or place % 2 = 0;
        create table other as
          select i * 31 % 997 who, i * 17 % 1009 place from generate_series(1, 8000) g(i)""")
    for table in ("copied", "other"):
        joined = f"visit join {table} using (who, place)"
        assert estimate(connection, joined) == pytest.approx(count(connection, joined), rel=0.4)


def test_a_join_synopsis_follows_an_update(connection):
    connection.sql(TABLES)
    assert estimate(connection, GOLD_SALES) > 9_000
    connection.sql("update item set colour = case id when 0 then 'c0' else 'gold' end where id < 2")
    assert estimate(connection, GOLD_SALES) < 100


@pytest.mark.parametrize(
    "clauses",
    [
        "sale where amount * tax % 7 = 3",
        "sale a, sale b, item where a.item = item.id and b.id = a.amount and colour like '%3'",
        "item left join sale on item = item.id and tax = 3 where note is null",
        "item full join (select * from sale where day = 9) s on s.id = item.id + 50",
        "item where not exists (select 1 from sale where item = item.id and amount < 3)",
        "item where id in (select max(amount) from sale group by tax) or colour = 'c1'",
        "item a, item b where a.id < 7 and b.colour = 'c2'",
        "(select item, tax from sale group by item, tax having sum(amount) > 90) s",
        "(with s as materialized (select * from sale where tax = 2) "
        "select a.id from s a join s b on a.day = b.day and a.amount < b.amount) j",
        "(select rank() over (order by tax) r from sale) w where r < 3000",
        "(with recursive r(n) as (select 1 union select n + 1 from r where n < 9) "
        "select * from r) r",
    ],
)
def test_true_is_exact(shop, clauses):
    with shop.connect(estimator="true") as connection:
        assert estimate(connection, clauses) == count(connection, clauses)


def test_true_counts_last_until_a_write(connection):
    connection.sql(TABLES + "set estimator = 'true'")
    query = f"select sale.id from {GOLD_SALES} and tax < 5"
    assert planning(connection, query)["counters"]["true_counts_run"] == 3
    again = planning(connection, query)["counters"]
    assert again["true_counts_cached"] == 3
    assert "true_counts_run" not in again
    connection.sql("delete from sale where id % 3 = 0")
    assert planning(connection, query)["counters"]["true_counts_cached"] == 1
    assert estimate(connection, GOLD_SALES) == count(connection, GOLD_SALES) == 6_673


def test_true_names_what_it_skips(shop):
    with shop.connect(estimator="true", true_budget="0.01ms") as connection:
        notes = planning(connection, f"select sale.id from {GOLD_SALES}")["fallbacks"]
        assert any("sale, item" in note and "true_budget" in note for note in notes)
        connection.sql("reset true_budget")
        assert estimate(connection, GOLD_SALES) == 10_010


def test_a_sub_plan_that_fails_does_not_fail_the_query(shop):
    query = "select id from sale where 1000 / (id - 19000) < 5 limit 0"
    with shop.connect(estimator="true") as connection:
        result = connection.sql(query)
        assert result.fetchall() == []
        assert "division by zero" in result.profile["optimizer"]["fallbacks"][0]


def test_counting_obeys_the_timeout(shop):
    query = "select 1 from sale a, sale b, sale c where a.tax + b.tax < c.tax"
    with (
        shop.connect(estimator="true", true_budget="none", timeout="60ms") as connection,
        pytest.raises(crosswind.CancelledError, match="timeout of 60ms"),
    ):
        connection.plan(query)


def test_injected_errors_are_log_normal_and_belong_to_the_set(shop):
    logarithms = []
    with shop.connect(estimator="true", estimation_error=100) as connection:
        for seed in range(100):
            connection.sql(f"set seed = {seed}")
            logarithms.append(math.log2(estimate(connection, GOLD_SALES) / 10_010))
        last = estimate(connection, GOLD_SALES)
        connection.sql("set planner = 'topdown'")
        swapped = "item join sale on item = item.id where colour = 'gold'"
        assert estimate(connection, swapped) == last
        assert estimate(connection, "sale") == 20_000
    assert statistics.mean(logarithms) == pytest.approx(0, abs=0.3)
    assert statistics.stdev(logarithms) == pytest.approx(1, abs=0.2)
