"""What the tests of strategies share: tables made by queries, DuckDB's answers, and plans."""

import crosswind
from crosswind.duckdb_connection import connect_duckdb


def database_of(tables, partition_rows):
    database = crosswind.Database()
    with database.connect() as connection:
        for name, rows in tables.items():
            options = f"with (partition_rows = {partition_rows})"
            connection.sql(f"create table {name} {options} as {rows}")
    return database


def reference_answers(tables, queries):
    with connect_duckdb(":memory:") as judge:
        for name, rows in tables.items():
            judge.execute(f"create table {name} as {rows}")
        return [sorted(judge.sql(query).fetchall(), key=str) for query in queries]


def nodes_under(node):
    yield node
    for child in node["inputs"]:
        yield from nodes_under(child)
