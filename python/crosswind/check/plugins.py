"""The plug-ins that `check` brings along. However badly they choose, no answer may change.

It is a plug-in file like any other, so that `crosswind sql --plugin` can run a failure's script.
"""

import itertools
import math
from random import Random

import pyarrow.compute as pc

import crosswind
from crosswind.plugins import Join, Plugin, Search, SubJoin, Tree


def lot(*about: object) -> Random:
    """The same question always gets the same answer."""
    return Random(repr(about))


class AnyTree(crosswind.Planner):
    """any legal tree"""

    def plan(self, search: Search) -> Tree | None:
        random = lot(search.names)
        trees: list[Tree] = list(search.names)
        while len(trees) > 1:
            legal = [pair for pair in itertools.combinations(trees, 2) if search.can_join(*pair)]
            if not legal:
                return None
            pair = random.choice(legal)
            trees = [*(tree for tree in trees if tree not in pair), pair]
        return trees[0]


class AnyRows(crosswind.Estimator):
    """up to a hundred times too few or too many"""

    def rows(self, join: SubJoin) -> float:
        return join.guess * math.pow(100, lot(sorted(join.names)).uniform(-1, 1))


class AnyCost(crosswind.CostModel):
    """a random share of a join's work"""

    def cost(self, join: Join) -> float:
        build, probe = join.build, join.probe
        tried = build.rows * probe.rows if join.algorithm == "nested_loops" else 0
        share = lot(join.algorithm, build.names, probe.names).random()
        return share * (build.rows + probe.rows + join.rows + tried)


BY_NAME: dict[str, Plugin] = {
    "any_tree": AnyTree(),
    "any_rows": AnyRows(),
    "any_cost": AnyCost(),
    "backwards": crosswind.Function(pc.utf8_reverse, ["varchar"], "varchar", never_fails=True),
}


def register(con: crosswind.Connection) -> None:
    for name, plugin in BY_NAME.items():
        con.register(name, plugin)
