"""Plug-ins in Python: the classes to derive from, and what their methods are shown."""

from crosswind.plugins.function import Function
from crosswind.plugins.kinds import CostModel, Estimator, Planner, Plugin
from crosswind.plugins.search import Search, Tree
from crosswind.plugins.views import Column, Input, Join, Predicate, Relation, SubJoin

__all__ = [
    "Column",
    "CostModel",
    "Estimator",
    "Function",
    "Input",
    "Join",
    "Planner",
    "Plugin",
    "Predicate",
    "Relation",
    "Search",
    "SubJoin",
    "Tree",
]
