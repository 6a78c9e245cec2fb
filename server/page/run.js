// A run, drawn from its events as they come.

import { call, follow } from "./api.js";
import { attempt, graph, make, mark, say, time, toneOf, words } from "./evidence.js";
import { announce, badge, button, complain, redraw, sheet, when } from "./parts.js";

/** @import { Attempt, CaseReport } from "./evidence.js" */
/** @import { GraphNode, Run, View } from "./types.js" */
/** @typedef {Omit<Attempt, "report"> & {name: string, report?: CaseReport, states: Map<number, {step: string, outcome: string}>}} Case */

export class Progress {
  /** @type {Map<number, Case>} */
  #cases = new Map();
  /** @type {Case | undefined} */
  #chosen;
  /** The case whose evidence is drawn, which is left alone while later events come. @type {Case | undefined} */
  #drawn;
  /** Known once it has ended. @type {Run | undefined} */
  #run;
  #total = 0;
  #frame = 0;
  #stopping = new AbortController();
  #summary = make("div", {});
  #evidence = make("div", {});
  #onChange;
  #offer;

  /** @param {string} id @param {Element} place @param {AbortSignal} signal @param {() => void} onChange @param {Element} [offer] shown once it has failed */
  constructor(id, place, signal, onChange, offer) {
    this.id = id;
    this.#offer = offer;
    this.#onChange = onChange;
    place.replaceChildren(this.#summary, this.#evidence);
    const end = async () => {
      this.#run = await call(`runs/${id}`).catch(complain);
      this.#draw();
      announce(this.#summary.querySelector(".outcome")?.textContent ?? "");
    };
    follow(`runs/${id}`, AbortSignal.any([signal, this.#stopping.signal]), (event) => this.#add(event), end);
  }

  stop() {
    this.#stopping.abort();
    this.#summary.remove();
    this.#evidence.remove();
  }

  /** The graph with the outcomes of the case that is shown. @param {GraphNode[]} nodes */
  nodes(nodes) {
    const shown = this.#shown();
    return nodes.map((node) => {
      const now = { ...node, outcome: "waiting", ...shown?.states.get(node.index) };
      if (shown?.asserts.some((one) => one.outcome === "failed" && one.step === now.step)) now.outcome = "failed";
      return this.#run && now.outcome === "running" ? { ...now, outcome: "interrupted" } : now;
    });
  }

  /** The outcomes of the plan's asserts in that case. */
  asserts() {
    return this.#shown()?.asserts.map(({ index, outcome }) => ({ pointer: `/asserts/${index}`, outcome })) ?? [];
  }

  /** The one that was chosen, or else the first that did not pass, or else the earliest under way. */
  #shown() {
    const all = [...this.#cases.values()];
    return this.#chosen ?? all.find((one) => one.report && one.report.outcome !== "passed") ?? all.find((one) => !one.report) ?? all[0];
  }

  /** @param {any} event */
  #add(event) {
    if (event.event === "run_started") this.#total = event.cases;
    if (event.event === "case_started") this.#cases.set(event.number, { name: event.case, steps: [], asserts: [], states: new Map() });
    const one = this.#cases.get(event.number);
    if (event.event.startsWith("step_")) one?.states.set(event.index, { step: event.step, outcome: event.outcome ?? "running" });
    if (event.event === "step_finished") one?.steps.push({ step: event, curls: event.curls });
    if (event.event === "assert") one?.asserts.push(event);
    if (event.event === "case_finished" && one) one.report = event;
    if (!this.#frame) this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    const [run, shown, all] = [this.#run, this.#shown(), [...this.#cases.values()]];
    const [outcome, isCut] = [run?.outcome ?? "running", run?.duration_ms === null];
    const passed = all.filter((one) => one.report?.outcome === "passed").length;
    const facts = [this.#total > 1 && say("{0} of {1} cases passed", passed, this.#total), run?.duration_ms && time(run.duration_ms), run?.env];
    /** @type {(one: Case, at: number) => Element} */
    const tile = (one, at) => {
      const choose = () => {
        this.#chosen = one;
        this.#draw();
      };
      const kind = one.report?.outcome ?? (run ? "interrupted" : "running");
      return button(mark(kind), choose, { class: toneOf(kind), title: caseName(one), "aria-label": `${caseName(one)}: ${words(kind)}`, "aria-pressed": one === shown, "data-key": `case${at}` });
    };
    redraw(
      this.#summary,
      make("p", { class: `outcome ${toneOf(outcome)}` }, mark(outcome), make("b", {}, words(outcome)), make("small", {}, facts.filter(Boolean).join(" · ")), run?.flaky && badge(words("flaky"), "open"), outcome === "failed" && this.#offer),
      isCut && make("p", { class: "cause open" }, say("skillflow stopped during this run. It is not resumed, and its clean-up did not run. Check by hand what it left behind.")),
      this.#total > 1 && [make("div", { class: "cases" }, all.map(tile)), shown && make("p", {}, make("code", {}, caseName(shown)))],
    );
    const ended = shown?.report || isCut ? shown : undefined;
    if (ended !== this.#drawn) redraw(this.#evidence, ended && evidence(ended));
    this.#drawn = ended;
    this.#onChange();
  }
}

/** @type {(one: Case) => string} */
const caseName = (one) => /\[(.*)\]$/s.exec(one.name)?.[1] ?? one.name;

/** Open where something went wrong. @type {(one: Case) => Element} */
function evidence({ report, steps, asserts }) {
  const lasted = Math.max(0, ...steps.map(({ step }) => step.start_ms + step.duration_ms));
  const cut = /** @type {CaseReport} */ (/** @type {unknown} */ ({ outcome: "interrupted", unknown_writes: [], duration_ms: lasted }));
  const content = attempt({ report: report ?? cut, steps, asserts }, false);
  return report?.outcome === "passed" ? make("details", { class: "more" }, make("summary", {}, say("Requests and responses")), content) : content;
}

/** A run from the history. @type {View} */
export async function run({ argument, signal }) {
  /** @type {Run} */
  const shown = await call(`runs/${argument}`);
  const [picture, results] = [make("div", { class: "picture" }), make("div", { class: "results" })];
  const progress = new Progress(shown.id, results, signal, () => redraw(picture, graph(progress.nodes(shown.graph), () => {})));
  const link = make("p", {}, make("a", { href: `#/conversation/${shown.conversation}` }, say("Open its conversation")));
  return sheet(shown.title, `${when(shown.started_at)} · ${shown.by}`, link, picture, results);
}
