"""A table keeps its layout, and system.clustering measures it."""

import crosswind


def test_every_write_is_clustered_also_after_reopening(tmp_path):
    depths = "select column_name, max_depth from system.clustering order by 1"
    with crosswind.connect(tmp_path / "db") as connection:
        connection.sql(
            """create table t (a integer primary key, b integer)
               cluster by (-b -- downwards
               , a) with (partition_rows = 10, search = a); alter table t rename to u"""
        )
    rows = "select i as a, i * 37 % 100 as b from generate_series(0, 99) as s(i)"
    with crosswind.connect(tmp_path / "db") as connection:
        connection.sql(f"copy ({rows}) to '{tmp_path}/rows.csv'")
        for write in [
            f"insert into u {rows}",
            f"truncate u; copy u from '{tmp_path}/rows.csv'",
            "update u set b = b * 37 % 100",
        ]:
            connection.sql(write)
            assert connection.sql("select b from u").fetchall() == [(99 - n,) for n in range(100)]
            assert connection.sql(depths).fetchall() == [("a", 10), ("b", 1)]
        scan = connection.sql("select b from u where a = 50").profile["plan"]["root"]
        assert scan["counters"]["skipped_by_search"] >= 7
