// A profile's operator tree: a row for each operator, with its rows, time, pruning and filters.

// These have a place of their own. Any other field of an operator is shown as text.
const PLACED = new Set([
  "id", "operator", "table", "alias", "kind", "inputs", "estimated_rows", "rows", "time_ms",
  "spread", "links", "skew",
]);
// These are shown only on request.
const MINOR = new Set([
  "columns", "outputs", "counters", "memory_bytes", "steps", "partitions", "join_filters", "builds",
]);

const operatorsOf = (node) => [node, ...node.inputs.flatMap(operatorsOf)];

// The plan's trees in the order shown. Each but the first has a heading.
function treesOf(plan) {
  return [
    {root: plan.root},
    ...plan.shared.map((root, index) => ({root, heading: `Shared sub-plan ${index}`})),
    ...plan.transfer.map((root, index) => ({root, heading: `Transfer pass ${index}`})),
  ];
}

function pruningOf(counters) {
  const {partitions, partitions_read} = counters;
  if (!(partitions > partitions_read)) return null;
  const causes = Object.entries(counters)
    .filter(([name]) => name.startsWith("skipped_by_"))
    .map(([name, count]) => `, ${whole(count)} ${name.replaceAll("_", " ")}`);
  return element("div.pruning",
    element("meter", {max: partitions, value: partitions_read}),
    ` read ${whole(partitions_read)} of ${whole(partitions)} partitions`, causes);
}

function descriptionOf(node) {
  const fields = Object.keys(node).filter((name) => !PLACED.has(name) && describe(node[name]));
  const text = (name) => `${name}: ${describe(node[name])}`;
  const title = [node.kind, node.table, node.alias].filter(Boolean).join(" ");
  return element("div",
    element("b", node.operator), ` ${title} `, element("small", `#${node.id} ${node.spread ?? ""}`),
    element("code.major", fields.filter((name) => !MINOR.has(name)).map(text).join(" · ")),
    fields.filter((name) => MINOR.has(name)).map((name) => element("code.minor", text(name))),
    node.counters && pruningOf(node.counters),
    node.counters && node.operator === "Exchange" && element("div.traffic", trafficOf(node)));
}

// Whether join filters drop rows at or below this operator.
function isFiltered(node, plan) {
  const below = "shared" in node ? [plan.shared[node.shared]] : node.inputs;
  return "survivors" in node || "join_filters" in node ||
    below.some((input) => isFiltered(input, plan));
}

// An estimate is of the rows before join filters, so it is judged only against those.
function estimateCell(node, plan) {
  const actual = node.rows_before_filters ?? (isFiltered(node, plan) ? null : node.rows) ?? null;
  const error = actual === null ? 1 : (node.estimated_rows + 1) / (actual + 1);
  const kind = error > 10 || error < 0.1 ? "worse" : "estimate";
  const rows = node.estimated_rows;
  return element(`span.count.${kind}`, {title: whole(rows)}, brief(rows));
}

function operatorTree(plan) {
  const trees = treesOf(plan);
  const rows = trees.flatMap((tree) => [tree, ...operatorsOf(tree.root)]);
  const ran = "pipelines" in plan;
  const arrows = ran ? arrowsOf(plan, rows) : [];
  const slowest = largest(rows.map((row) => row.time_ms ?? 0)) || 1;
  const filters = (row) => filterCell(arrows, row, rows.indexOf(row));
  const branch = (node) => {
    const bar = element("i", {style: {width: along(node.time_ms / slowest)}});
    const row = element("div.operator", {dataset: {operator: node.id}},
      descriptionOf(node),
      estimateCell(node, plan),
      ran ? element("span.count", {title: whole(node.rows)}, brief(node.rows))
        : element("span.count"),
      element("span.time", ran && [bar, milliseconds(node.time_ms)]),
      filters(node));
    return element("li", row, element("ul", node.inputs.map(branch)));
  };
  const heading = (tree) =>
    element("li", element("div.operator.heading", element("div", tree.heading), filters(tree)));
  const titles = element("div.operator.titles",
    element("div", "operator"), element("span.count", "estimated"), element("span.count", "rows"),
    element("span.time", "ms"), element("span.filters", "join filters"));
  const list = element("ul.tree", element("li", titles),
    trees.map((tree) => [tree.heading && heading(tree), branch(tree.root)]));
  list.style.setProperty("--gutter", laneOffset(largest(arrows.map(({lane}) => lane)) + 1));
  list.onmouseover = ({target}) => light(list, "filter", [target.closest(".end")?.dataset.filter]);
  return list;
}
