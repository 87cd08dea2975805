"""Crosswind: a query-engine research testbed.

>>> import crosswind
>>> crosswind.connect(planner="topdown").sql("select 6 * 7").fetchall()
[(42,)]
"""

from crosswind.connection import Connection, Database, Result, connect
from crosswind.errors import CancelledError, Error, InternalError

__all__ = [
    "CancelledError",
    "Connection",
    "Database",
    "Error",
    "InternalError",
    "Result",
    "connect",
]
