// One run from the history: a conversation's, or one of saved plans with a row for each.

import { call, download, poll } from "./api.js";
import { graph, make, mark, say, time, toneOf, words } from "./evidence.js";
import { translate } from "./language.js";
import { opener, suiteStarter } from "./opening.js";
import { announce, button, complain, redraw, sheet, table, when, whenChanged } from "./parts.js";
import { Progress } from "./progress.js";
import { evidenceLink, hasFailed, more, ROWS, runName, trend, verdict } from "./results.js";

/** @import { PlanResult, Run, View } from "./types.js" */

const REFRESH_MS = 500;
/** What needs a look comes first. */
const ORDER = ["bad", "open", "live", "idle", "good"];

/** @type {(run: Run) => string} */
const origin = (run) => [when(run.started_at), translate(run.by), run.env].filter(Boolean).join(" · ");
/** @type {(run: Run) => unknown} */
const reportButton = (run) => run.duration_ms !== null && button(say("Download the report"), () => download(`runs/${run.id}/report`).catch(complain), { "data-key": "report" });

/** @type {View} */
export async function run({ argument, parameters, signal }) {
  /** @type {[Run, PlanResult[]]} */
  const [shown, results] = await Promise.all([call(`runs/${argument}`), call(`runs/${argument}/results`)]);
  if (shown.conversation) return ofConversation(shown, signal);
  const part = results.find((one) => `${one.plan}` === parameters.plan);
  return part && results.length > 1 ? ofPart(shown, part, signal) : ofSuite(shown, results, signal);
}

/** @type {(shown: Run, signal: AbortSignal) => Element} */
function ofConversation(shown, signal) {
  const [tools, picture, results] = ["tools", "picture", "results"].map((name) => make("div", { class: name }));
  const update = whenChanged(tools);
  const onChange = () => {
    redraw(picture, graph(progress.nodes(shown.graph), () => {}));
    const now = progress.ending() ?? shown;
    update(now, () => [make("a", { href: `#/conversation/${shown.conversation}` }, say("Open its conversation")), reportButton(now)]);
  };
  const progress = new Progress(shown.id, results, signal, { onChange });
  return sheet(shown.name, origin(shown), tools, picture, results);
}

/** @type {(shown: Run, part: PlanResult, signal: AbortSignal) => Element} */
function ofPart(shown, part, signal) {
  const results = make("div", { class: "results" });
  new Progress(shown.id, results, signal, { part });
  const links = [make("a", { href: `#/run/${shown.id}` }, say("The whole run")), part.file && opener(say("Open the plan"), part.file, "link"), trend(part.trend)];
  return sheet(part.name, origin(shown), make("div", { class: "tools" }, links), results);
}

/** @type {(result: PlanResult) => unknown[]} */
function row(result) {
  const { name, file, outcome, cause, passed, cases } = result;
  const hasRun = !["waiting", "not_run", "skipped"].includes(outcome);
  return [
    [hasRun ? make("a", { href: evidenceLink(result), "data-key": `plan ${result.plan}` }, name) : name, file !== name && make("small", {}, file), cause && make("small", { class: `tone ${toneOf(outcome)}` }, cause)],
    verdict(result),
    trend(result.trend),
    hasRun && `${passed} / ${cases}`,
    hasRun && time(result.duration_ms),
  ];
}

/** @type {(shown: Run, results: PlanResult[]) => unknown[]} */
function heading(shown, results) {
  const isRunning = shown.outcome === "running";
  const [passed, ended] = [results.reduce((sum, one) => sum + one.passed, 0), results.reduce((sum, one) => sum + one.ended, 0)];
  const facts = [isRunning && say("{0} of {1} done", ended, shown.cases), say("{0} of {1} cases passed", passed, shown.cases), shown.duration_ms && time(shown.duration_ms)];
  const failed = results.filter((one) => toneOf(one.outcome) === "bad").reduce((sum, one) => sum + one.ended - one.passed, 0);
  const shares = Object.entries({ good: passed, bad: failed, idle: shown.cases - passed - failed });
  const files = results.flatMap(({ file, outcome }) => (file && hasFailed(outcome) ? [file] : []));
  const cancel = () => call(`runs/${shown.id}/cancel`, {}).catch(complain);
  const only = results.length === 1 && results[0].file;
  return [
    results.length > 1 && [
      make("p", { class: `outcome ${toneOf(shown.outcome)}` }, mark(shown.outcome), make("b", {}, words(shown.outcome)), make("small", {}, facts.filter(Boolean).join(" · "))),
      make("div", { class: "meter" }, shares.map(([tone, cases]) => cases > 0 && make("div", { class: tone, style: `flex: ${cases}` }))),
      !isRunning && shown.duration_ms === null && make("p", { class: "cause open" }, say("skillflow stopped during this run. It is not resumed, and its clean-up did not run. Check by hand what it left behind.")),
    ],
    make(
      "div",
      { class: "tools" },
      isRunning && button(say("Cancel"), cancel, { "data-key": "cancel" }),
      !isRunning && files.length > 0 && suiteStarter(say("Rerun the {0} that failed", files.length), { files, env: shown.env ?? undefined }, { class: "primary" }),
      reportButton(shown),
      only && opener(say("Open the plan"), only, "link"),
    ),
  ];
}

/** @type {(shown: Run, results: PlanResult[], signal: AbortSignal) => Element} */
function ofSuite(shown, results, signal) {
  const [top, list, ended] = [make("div", {}), make("div", { class: "results" }), new AbortController()];
  const [updateTop, updateList] = [whenChanged(top), whenChanged(list)];
  let limit = ROWS;
  const showMore = () => {
    limit *= 2;
    draw();
  };
  const draw = () => {
    updateTop([shown, results], () => heading(shown, results));
    if (results.length === 1) return;
    const rows = results.toSorted((left, right) => ORDER.indexOf(toneOf(left.outcome)) - ORDER.indexOf(toneOf(right.outcome)));
    const heads = [say("Plan"), say("Outcome"), say("Trend"), say("Cases"), say("Time")];
    updateList([rows, limit], () => [table(heads, rows.slice(0, limit).map(row), ""), more(rows.length, limit, showMore)]);
  };
  const refresh = async () => {
    // The run is asked for first, so that the results of a run that has ended are whole.
    const now = await call(`runs/${shown.id}`);
    [shown, results] = [now, await call(`runs/${shown.id}/results`)];
    draw();
    if (shown.outcome === "running") return;
    ended.abort();
    announce(top.querySelector(".outcome")?.textContent ?? "");
  };
  draw();
  if (results.length === 1) new Progress(shown.id, list, signal, { part: results[0] });
  if (shown.outcome === "running" || results.some((one) => one.ended < one.cases)) poll(AbortSignal.any([signal, ended.signal]), () => REFRESH_MS, refresh);
  return sheet(runName(shown), origin(shown), top, list);
}
