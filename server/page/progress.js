// A run, drawn from its events as they come.

import { call, follow, withQuery } from "./api.js";
import { attempt, isBlamed, make, mark, say, time, toneOf, words } from "./evidence.js";
import { matrix } from "./matrix.js";
import { announce, badge, complain, redraw } from "./parts.js";

/** @import { Attempt, CaseReport } from "./evidence.js" */
/** @import { GraphNode, PlanResult, Run } from "./types.js" */
/** @typedef {Omit<Attempt, "report"> & {name: string, number: number, skipped?: string, report?: CaseReport, states: Map<number, {step: string, outcome: string}>}} Case */
/**
 * @typedef {object} Options
 * @property {() => void} [onChange]
 * @property {Element} [offer] is shown once the run has failed.
 * @property {PlanResult} [part] is the one plan to follow, in a run of saved plans.
 */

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
  #options;

  /** @param {string} id @param {Element} place @param {AbortSignal} signal @param {Options} options */
  constructor(id, place, signal, options) {
    this.id = id;
    this.#options = options;
    this.#total = options.part?.cases ?? 0;
    place.replaceChildren(this.#summary, this.#evidence);
    const end = async () => {
      const run = await call(`runs/${id}`).catch(complain);
      /** @type {PlanResult[]} */
      const parts = options.part ? await call(`runs/${id}/results`).catch(() => []) : [];
      const part = parts.find((one) => one.plan === options.part?.plan);
      // A run whose process died has no duration, and that holds for its unfinished plans too.
      this.#run = run && { ...run, ...part, duration_ms: part && (part.outcome !== "interrupted" || run.duration_ms !== null) ? part.duration_ms : run.duration_ms };
      this.#draw();
      announce(this.#summary.querySelector(".outcome")?.textContent ?? "");
    };
    follow(withQuery(`runs/${id}/events`, { plan: options.part?.plan }), AbortSignal.any([signal, this.#stopping.signal]), (event) => this.#add(event), end);
  }

  /** How the run ended, once it has, with the cause of the first case that did not pass. */
  ending() {
    const cause = [...this.#cases.values()].find((one) => one.report?.cause)?.report?.cause;
    return this.#run && { ...this.#run, cause };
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
      if (isBlamed(now.step, shown?.asserts ?? [])) now.outcome = "failed";
      return this.#run && now.outcome === "running" ? { ...now, outcome: "interrupted" } : now;
    });
  }

  /** The outcomes of the plan's asserts in that case. */
  asserts() {
    return this.#shown()?.asserts.map(({ index, outcome }) => ({ pointer: `/asserts/${index}`, outcome })) ?? [];
  }

  /** The one that was chosen, or else the first that did not pass, or else the earliest under way. */
  #shown() {
    const all = [...this.#cases.values()].sort((left, right) => left.number - right.number);
    return this.#chosen ?? all.find((one) => one.report && one.report.outcome !== "passed") ?? all.find((one) => !one.report && !one.skipped) ?? all[0];
  }

  /** @param {any} event */
  #add(event) {
    if (event.event === "run_started") this.#total = event.cases;
    // A run that keeps the evidence only of failures has nothing but the last event of another case.
    if (event.event === "case_started" || (event.event.startsWith("case_") && !this.#cases.has(event.number))) {
      this.#cases.set(event.number, { name: event.case, number: event.number, steps: [], asserts: [], states: new Map() });
    }
    const one = this.#cases.get(event.number);
    if (event.event === "case_skipped" && one) one.skipped = event.skip ? "skipped" : "not_run";
    if (event.event.startsWith("step_")) one?.states.set(event.index, { step: event.step, outcome: event.outcome ?? "running" });
    if (event.event === "step_finished") one?.steps.push({ step: event, curls: event.curls });
    if (event.event === "assert") one?.asserts.push(event);
    if (event.event === "case_finished" && one) one.report = event;
    if (!this.#frame) this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    const [run, shown, all] = [this.#run, this.#shown(), [...this.#cases.values()]];
    const { part, offer, onChange } = this.#options;
    const hasEnded = part && all.length === part.cases && all.every((one) => one.report);
    const [outcome, isCut] = [run?.outcome ?? (hasEnded ? shownOutcome(all) : "running"), run?.duration_ms === null];
    const passed = all.filter((one) => one.report?.outcome === "passed").length;
    const facts = [this.#total > 1 && say("{0} of {1} cases passed", passed, this.#total), run?.duration_ms && time(run.duration_ms), run?.env];
    const rows = all.map((one) => ({ ...one, outcome: one.report?.outcome ?? one.skipped ?? (run ? "interrupted" : "running"), duration_ms: one.report?.duration_ms }));
    /** @type {(row: {number: number}) => void} */
    const choose = ({ number }) => {
      this.#chosen = this.#cases.get(number);
      this.#draw();
    };
    const scrolled = this.#summary.querySelector(".matrix")?.scrollTop ?? 0;
    redraw(
      this.#summary,
      make("p", { class: `outcome ${toneOf(outcome)}` }, mark(outcome), make("b", {}, words(outcome)), make("small", {}, facts.filter(Boolean).join(" · ")), run?.flaky && badge(words("flaky"), "open"), outcome === "failed" && offer),
      isCut && make("p", { class: "cause open" }, say("skillflow stopped during this run. It is not resumed, and its clean-up did not run. Check by hand what it left behind.")),
      this.#total > 1 && rows.length > 0 && matrix(rows, shown?.number, choose),
    );
    this.#summary.querySelector(".matrix")?.scrollTo(0, scrolled);
    const ended = shown?.report || isCut ? shown : undefined;
    if (ended !== this.#drawn) redraw(this.#evidence, ended && evidence(ended, part !== undefined));
    this.#drawn = ended;
    onChange?.();
  }
}

/** Of cases that have all ended, the outcome of the first that did not pass. @type {(cases: Case[]) => string} */
const shownOutcome = (cases) => cases.map((one) => one.report?.outcome).find((outcome) => outcome !== "passed") ?? "passed";

/** It is open where something went wrong. @type {(one: Case, hasGraph: boolean) => Element} */
function evidence({ report, steps, asserts }, hasGraph) {
  const lasted = Math.max(0, ...steps.map(({ step }) => step.start_ms + step.duration_ms));
  const cut = /** @type {CaseReport} */ (/** @type {unknown} */ ({ outcome: "interrupted", unknown_writes: [], duration_ms: lasted }));
  const content = attempt({ report: report ?? cut, steps, asserts }, hasGraph);
  if (report?.outcome !== "passed") return content;
  if (!steps.length) return make("p", {}, make("small", {}, say("This run kept the requests and responses only of the cases that failed.")));
  return make("details", { class: "more" }, make("summary", {}, say("Requests and responses")), content);
}
