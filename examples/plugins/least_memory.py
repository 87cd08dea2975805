"""A cost model: the bytes that joins and groupings hold, with a little weight on their work.

crosswind sql db --plugin least_memory.py --set cost_model=least_memory
"""

import crosswind
from crosswind.plugins import Join


class LeastMemory(crosswind.CostModel):
    """the bytes that joins and groupings hold"""

    def cost(self, join: Join) -> float:
        held = [join.build, join.probe] if join.algorithm == "merge" else [join.build]
        tried = join.build.rows * join.probe.rows if join.algorithm == "nested_loops" else join.rows
        return sum(8 * side.rows * side.width for side in held) + tried / 100

    def grouping(self, rows: float, groups: float) -> float:
        return 32 * groups + rows / 100


def register(con: crosswind.Connection) -> None:
    con.register("least_memory", LeastMemory())
