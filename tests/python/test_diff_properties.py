"""What holds for the diff of any two real plans of a query."""

import json
import re
from itertools import combinations
from random import Random

import pytest

import crosswind
from crosswind.check.configurations import draw_configuration, drawn_settings, settings_of
from crosswind.check.database import statements_for
from crosswind.check.generate.queries import generate_query
from crosswind.check.generate.tables import generate_database
from crosswind.diff import diff_plans, plan_fingerprint
from strategies import nodes_under


def skeleton(node):
    """What the diff must not miss, worked out without it."""
    built = {"left": 0, "right": 1}.get(node.get("build"))
    inputs = sorted((i == built, skeleton(each)) for i, each in enumerate(node["inputs"]))
    tested = len(node.get("predicates", []) + node.get("residual", []))
    return (node["operator"], node.get("table", ""), node.get("kind", ""), tested, inputs)


def disguised(text, random):
    """The same plan with other ids, labels and orders."""
    plan = json.loads(re.sub(r"(?<=\w)#(\d+)", r"#9\1", text))
    for root in [plan["root"], *plan["shared"], *plan["transfer"]]:
        for node in list(nodes_under(root)):
            node["id"] = 10000 - node["id"]
            for field in ("predicates", "residual", "columns", "join_filters"):
                random.shuffle(node.get(field, []))
            if node.get("kind") == "inner":
                node["inputs"].reverse()
                node["build"] = {"left": "right", "right": "left"}[node["build"]]
    for holder in [plan, *plan["terms"].values()]:
        holder["relations"] = [10000 - each for each in holder["relations"]]
    return plan


def check_pair(one, other):
    forth, back = diff_plans(one, other), diff_plans(other, one)
    chosen = [change for change in forth.changes if change.kind != "pruning"]
    assert bool(chosen) == (plan_fingerprint(one) != plan_fingerprint(other))
    if skeleton(json.loads(one)["root"]) != skeleton(json.loads(other)["root"]):
        assert forth.changes
    assert [(c.kind, c.subject, c.before, c.after) for c in forth.changes] == [
        (c.kind, c.subject, c.after, c.before) for c in back.changes
    ]
    partners = {operator.id: operator.partner for operator in forth.after.operators}
    for operator in forth.before.operators:
        assert operator.partner is None or partners[operator.partner] == operator.id
    for operator in forth.before.operators + forth.after.operators:
        differs = operator.partner is None or any(detail.changed for detail in operator.details)
        assert operator.changes or not differs, operator


def check_query(database, query, random, plans=3):
    texts = []
    for _ in range(plans):
        workers = random.choice([0, 0, 3])  # Planning needs none of them.
        drawn = draw_configuration(random, drawn_settings({"workers": str(workers)}))
        drawn.pop("disabled_rules", None)  # They may leave no plan.
        with database.connect(**settings_of(drawn), workers=workers) as connection:
            texts.append(connection.plan(query))
    assert diff_plans(texts[0], disguised(texts[0], random)).changes == []
    for one, other in combinations(texts, 2):
        check_pair(one, other)


def test_tpch_under_random_settings(tpch, tpch_folder):
    database, random = crosswind.Database(tpch_folder), Random(1)
    for query in tpch.queries(0).values():
        check_query(database, query, random, plans=5)


@pytest.mark.parametrize("seed", range(2))
def test_generated_queries_under_random_settings(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, database = Random(seed), crosswind.Database()
    tables = generate_database(random)
    database.connect().sql(";".join(statements_for(tables, "crosswind")))
    checked = 0
    for number in range(60):
        try:
            check_query(database, generate_query(f"{seed} {number}", tables).node.sql(), random)
            checked += 1
        except crosswind.Error as error:  # Folding a constant may fail.
            assert type(error) is crosswind.Error
    assert checked > 50


@pytest.mark.parametrize("sip", ["auto", "bloom", "transfer"])
@pytest.mark.parametrize("name", ["q3", "q5", "q7", "q12", "q14", "q19"])
def test_a_build_side_swapped_among_many_joins_is_one_change(tpch, tpch_folder, name, sip):
    query = tpch.queries(0)[name]
    swapped = re.sub(r"\bfrom\s+(\w+),\s*(\w+)", r"from \2, \1", query, flags=re.IGNORECASE)
    assert swapped != query
    with crosswind.connect(tpch_folder, planner="syntactic", pushdown="off", sip=sip) as connection:
        diff = diff_plans(connection.sql(query).profile, connection.sql(swapped).profile)
    assert [change.kind for change in diff.changes] == ["build side"]
