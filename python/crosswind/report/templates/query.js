// The dialog of one query: every contender's trials, and the profile of the one that is chosen.

const dialog = document.querySelector("dialog");
const TREE_NOTE = "Estimates are of the rows before join filters, and actual rows come after " +
  "them. An estimate is orange if it is known to be off tenfold. An operator's time is its own, " +
  "summed over threads; a compiled loop counts for its last operator.";

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const packed = new Blob([Uint8Array.from(text, (byte) => byte.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function profileView({label, status, message, profile, model}) {
  const heading = element("h3", label);
  const failure = message && element("pre.verdict.failed", `${status}: ${message}`);
  if (!profile) return [heading, failure || element("p.note", "It has no profile.")];
  const {passes, counters, fallbacks} = profile.optimizer;
  const tree = operatorTree(profile.plan);
  const onchange = ({target}) => tree.classList.toggle("detailed", target.checked);
  const toggle = element("input", {type: "checkbox", onchange});
  const {cluster, retries} = profile.plan;
  const memory = sum([profile, ...(cluster ?? [])].map((one) => one.peak_memory_bytes));
  const ran = "pipelines" in profile.plan;
  const running = `, ${milliseconds(profile.compile_ms)} to compile ` +
    `and ${milliseconds(profile.run_ms)} to run, in ${bytes(memory)}`;
  const phases = `The ${failure ? "failed" : "median"} trial took ` +
    `${milliseconds(profile.plan_ms)} ms to plan${ran ? running : ""}.`;
  return [
    heading,
    failure,
    element("p", phases),
    fallbacks.map((one) => element("p.verdict.doubtful", `Fallback: ${describe(one)}`)),
    retries?.map((cause) => element("p.verdict.doubtful", `Retried: ${cause}`)),
    ran && timeline(profile.plan, tree),
    element("label.note", toggle, " All columns and counters"),
    tree,
    ran && element("p.note", TREE_NOTE),
    element("p.note", `Passes that changed the plan: ${describe(passes) || "none"}.`),
    element("p.note", `The optimizer's counters: ${describe(counters)}`),
    cluster && exchangeView(profile.plan, tree),
    model && modelView(model),
  ];
}

// A run's trials on a logarithmic scale that all runs share, with the median and its interval.
function strip(run, low, high, unit) {
  const place = (time) => Math.min(1, Math.max(0, Math.log(time / low) / Math.log(high / low)));
  const mark = (kind, time) =>
    element(kind, {title: `${milliseconds(time)} ${unit}`, style: {left: along(place(time))}});
  const [from, to] = (run.interval ?? []).map(place);
  return element("div.strip",
    run.interval && element("i.interval", {style: {left: along(from), width: along(to - from)}}),
    run.times.map((time) => mark("i.trial", time)),
    run.median && mark("i.median", run.median));
}

function runTable({runs, baseline, unit, gain}, choose) {
  const times = runs.flatMap((run) => run.times).sort((a, b) => a - b);
  const [low, high] = [times[0], times.at(-1)];
  const plans = [...new Set(runs.map((run) => run.plan).filter(Boolean))];
  const header = element("tr",
    element("th", "configuration"),
    element("th", {title: "Equal plans have the same number"}, "plan"),
    element("th.text", low && `trials, ${milliseconds(low)} to ${milliseconds(high)} ${unit}`),
    element("th", `median ${unit}`),
    element("th", gain));
  const row = (run, choice) => element("tr", {onclick: () => choose(choice), dataset: {choice}},
    element("td.text", element("button", run.label)),
    element("td", run.plan && String(plans.indexOf(run.plan) + 1)),
    element("td", strip(run, low / 1.1, high * 1.1, unit)),
    run.status === "ok" ? element("td", run.ms) : element("td.failed", run.status),
    element("td", run.speedup, " ",
      element("small", run.label === baseline ? "baseline" : run.bounds)));
  return element("table.runs", element("thead", header), element("tbody", runs.map(row)));
}

async function openQuery(id, chosen) {
  const content = await unpack(id);
  const profile = element("div.profile");
  const choose = (index) => {
    light(dialog, "choice", [index]);
    profile.replaceChildren(element("div", profileView(content.runs[index])));
  };
  dialog.replaceChildren(element("div",
    element("button.close", {onclick: () => dialog.close()}, "Close"),
    element("h1", element("span", content.title), " ", content.query),
    element("details", element("summary", "SQL"), element("pre", content.text)),
    element("div.scroll", runTable(content, choose)),
    profile));
  choose(Number(chosen ?? Math.max(0, content.runs.findIndex((run) => run.profile))));
  dialog.showModal();
  dialog.querySelector(".runs .lit").scrollIntoView({block: "nearest"});
  dialog.scrollTop = 0;
}

document.addEventListener("click", ({target}) => {
  const opener = target.closest("[data-query]");
  if (opener) openQuery(opener.dataset.query, opener.dataset.run);
  if (target === dialog) dialog.close();  // Only the backdrop is not covered by a child.
});
