// The runs of the chat and of the command line, kept up to date while the page is open.

import { remember } from "./address.js";
import { call, poll, withQuery } from "./api.js";
import { make, say, time } from "./evidence.js";
import { translate } from "./language.js";
import { complain, searchBox, sheet, table, when, whenChanged } from "./parts.js";
import { runName, trend, verdict } from "./results.js";

/** @import { Run, View } from "./types.js" */

/** The server gives more than this, so the page knows whether there is an older run. */
const RUNS_A_PAGE = 50;
const [BUSY_MS, IDLE_MS] = [1000, 3000];

/** @type {(run: Run) => unknown[]} */
function row(run) {
  const facts = [run.name !== run.title && run.title.endsWith(".json") && run.title, when(run.started_at), translate(run.by), run.env];
  const names = run.plans > 1 && [...run.names, run.plans > run.names.length && "…"].filter(Boolean).join(" · ");
  const cases = run.outcome === "running" ? say("{0} of {1} done", run.ended, run.cases) : run.passed !== null && `${run.passed} / ${run.cases}`;
  return [
    [make("a", { href: `#/run/${run.id}`, "data-key": run.id }, runName(run)), names && make("small", { class: "names" }, names), make("small", {}, facts.filter(Boolean).join(" · "))],
    verdict(run),
    trend(run.trend),
    cases,
    run.duration_ms !== null && time(run.duration_ms),
  ];
}

/** @type {View} */
export async function history({ project, parameters, signal }) {
  const filter = { query: parameters.q ?? "", outcome: parameters.outcome ?? "", offset: Number(parameters.offset) || 0 };
  const list = make("div", {});
  const update = whenChanged(list);
  /** @type {Run[]} */
  let runs = [];
  /** @type {(label: string, offset: number) => Element} */
  const turn = (label, offset) => make("a", { href: withQuery("#/history", { q: filter.query, outcome: filter.outcome, offset: offset || "" }), "data-key": label }, label);
  const refresh = async () => {
    const route = withQuery("runs", filter);
    const found = await call(route);
    if (route !== withQuery("runs", filter)) return;
    runs = found;
    const none = filter.query || filter.outcome || filter.offset ? say("No run matches.") : say("Nothing has run yet.");
    const pages = [filter.offset > 0 && turn(say("Newer runs"), Math.max(0, filter.offset - RUNS_A_PAGE)), runs.length > RUNS_A_PAGE && turn(say("Older runs"), filter.offset + RUNS_A_PAGE)];
    const heads = [say("Plan"), say("Outcome"), say("Trend"), say("Cases"), say("Time")];
    update([runs, filter], () => [table(heads, runs.slice(0, RUNS_A_PAGE).map(row), none), make("p", { class: "pages" }, pages)]);
  };
  const narrow = () => {
    Object.assign(filter, { query: box.value, outcome: picker.value, offset: 0 });
    remember({ q: box.value, outcome: picker.value, offset: "" });
    return refresh().catch(complain);
  };
  const box = searchBox(say("Filter by plan, person or environment"), filter.query, narrow);
  box.addEventListener("input", () => remember({ q: box.value }));
  box.dataset.first = "";
  const outcomes = { "": say("Any outcome"), passed: say("Only those that passed"), not_passed: say("Only those that did not pass"), running: say("Only those under way") };
  const picker = make("select", { "aria-label": say("Outcome"), change: narrow }, Object.entries(outcomes).map(([value, label]) => make("option", { value }, label)));
  picker.value = filter.outcome;
  await refresh();
  poll(signal, () => (runs.some((run) => run.outcome === "running") ? BUSY_MS : IDLE_MS), refresh);
  const lead = say("The runs of the chat and the command line, kept for {0} days. A flaky plan has gone between passing and failing twice in its last 10 runs.", project.keep_days);
  return sheet(say("Run history"), lead, make("div", { class: "tools" }, box, picker), list);
}
