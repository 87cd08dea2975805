"""A scalar function in Python: how alike two texts are, from 0 to 1.

select n_name from nation order by similarity(n_name, 'INDONESIEN') desc limit 1
"""

from difflib import SequenceMatcher

import pyarrow as pa

import crosswind


def similarity(left: pa.Array, right: pa.Array) -> list[float]:
    pairs = zip(left.to_pylist(), right.to_pylist(), strict=True)
    return [SequenceMatcher(None, *pair).ratio() for pair in pairs]


def register(con: crosswind.Connection) -> None:
    function = crosswind.Function(similarity, ["varchar", "varchar"], "double", cost=20_000)
    con.register("similarity", function)
