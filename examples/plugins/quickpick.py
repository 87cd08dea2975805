"""A planner: the cheapest of some random trees, after QuickPick (Waas and Pellenkoft, 2000).

crosswind sql db --plugin quickpick.py --set planner=quickpick
"""

import itertools
from random import Random

import crosswind
from crosswind.plugins import Search, Tree


class QuickPick(crosswind.Planner):
    """the cheapest of twenty random trees"""

    def plan(self, search: Search) -> Tree | None:
        random = Random(0)
        trees = filter(None, (random_tree(search, random) for _ in range(20)))
        return min(trees, key=search.cost, default=None)


def random_tree(search: Search, random: Random) -> Tree | None:
    """None at a dead end, which hints and `join_trees` can make."""
    trees: list[Tree] = list(search.names)
    while len(trees) > 1:
        pairs = list(itertools.combinations(trees, 2))
        random.shuffle(pairs)
        if (pair := next((pair for pair in pairs if search.can_join(*pair)), None)) is None:
            return None
        trees = [*(tree for tree in trees if tree not in pair), pair]
    return trees[0]


def register(con: crosswind.Connection) -> None:
    con.register("quickpick", QuickPick())
