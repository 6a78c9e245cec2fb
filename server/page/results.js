// How a plan's result is shown in the lists.

import { make, mark, say, toneOf, words } from "./evidence.js";
import { translate } from "./language.js";
import { badge } from "./parts.js";

/** @import { PlanResult, Run } from "./types.js" */

/** @type {(outcome: string) => boolean} */
export const hasFailed = (outcome) => toneOf(outcome) === "bad";
/** @type {(one: {outcome: string, flaky?: boolean}) => unknown[]} */
export const verdict = ({ outcome, flaky }) => [make("span", { class: "verdict" }, mark(outcome), " ", words(outcome)), " ", flaky && badge(words("flaky"), "open")];
/** @type {(result: PlanResult) => string} */
export const evidenceLink = ({ run, plan }) => `#/run/${run}?plan=${plan}`;

/** The name of a run: that of its one plan, or what was selected. @type {(run: Run) => string} */
export const runName = ({ name, plans }) => (name === `${plans} plans` ? say("{0} plans", plans) : plans === 1 ? name : translate(name));

/** A bar for each of the last runs, the oldest first. A failure is also taller, for those who cannot tell the colours apart. @type {(outcomes: string[]) => unknown} */
export function trend(outcomes) {
  const label = say("{0} of the last {1} runs passed", outcomes.filter((outcome) => outcome === "passed").length, outcomes.length);
  return outcomes.length > 1 && make("span", { class: "trend", role: "img", title: label, "aria-label": label }, outcomes.map((outcome) => make("i", { class: toneOf(outcome) })));
}

/** The first rows of a long table, and a button for more. @type {(total: number, limit: number, showMore: () => unknown) => unknown} */
export const more = (total, limit, showMore) =>
  total > limit && make("p", {}, make("button", { type: "button", "data-key": "more", click: showMore }, say("Show more of {0}", total)));
export const ROWS = 200;
