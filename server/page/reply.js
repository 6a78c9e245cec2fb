// What the chat says back: what it planned, what it made up, and how the run went.

import { make, mark, say, time, toneOf, words } from "./evidence.js";
import { isChinese, translate } from "./language.js";
import { prose, purpose, short } from "./parts.js";
import { missText, scoreText } from "./strength.js";
import { lineText, linesOf } from "./words.js";

/** @import { Conversation, Run, Skill } from "./types.js" */

const MISSES_SHOWN = 3;

/** @type {(shown: Conversation, skills: Skill[]) => unknown} */
export function planned(shown, skills) {
  const { plan, fields, added, remarks, questions, cases } = shown;
  if (!plan?.plan?.length || shown.state === "planning") return false;
  /** @type {(step: any) => string} */
  const about = (step) => (step.steps ? say("{0} times: {1}", step.repeat, step.steps.map(about).join(" → ")) : purpose(skills.find((one) => one.name === step.skill)?.description) || (step.skill ?? step.use));
  const checks = linesOf(shown.in_words).filter((line) => line.kind === "check");
  const madeUp = fields.filter(({ pointer, source }) => pointer?.includes("/inputs/") && source?.source === "common_sense");
  /** @type {(title: string, items: unknown[]) => unknown} */
  const part = (title, items) => items.length > 0 && [make("dt", {}, title), items.map((item) => make("dd", {}, item))];
  /** @type {(step: any) => string} */
  const why = (step) => [about(step), translate(step.sources?.skill?.reason ?? "")].filter(Boolean).join(isChinese() ? "：" : ": ");
  if (questions.some((one) => one.kind !== "review")) return make("dl", { class: "reply" }, part(say("The plan is a draft"), [say("It needs your answer to what follows.")]), part(say("Notes"), remarks.map(prose)));
  return make(
    "dl",
    { class: "reply" },
    part(cases > 1 ? say("Planned, for {0} cases", cases) : say("Planned"), plan.plan.map((/** @type {any} */ step, /** @type {number} */ at) => `${at + 1}. ${about(step)}`)),
    part(say("Checks"), checks.map(lineText)),
    part(say("Added, though the sentence does not ask for it"), added.flatMap((at) => (plan.plan[at] ? [why(plan.plan[at])] : []))),
    part(say("Made up"), madeUp.map(({ label, value }) => make("code", {}, `${label.slice(label.indexOf(".") + 1)} = ${short(value)}`))),
    part(say("Notes"), remarks.map(prose)),
  );
}

/** @type {(run: Run & {cause?: string}) => Element} */
export function happened({ outcome, cases, passed, duration_ms: duration, cause, strength }) {
  const facts = [cases > 1 && passed !== null && say("{0} of {1} cases passed", passed, cases), duration !== null && time(duration)];
  const doubts = strength && [make("small", {}, scoreText(strength)), make("ul", { class: "misses" }, strength.missed.slice(0, MISSES_SHOWN).map((miss) => make("li", {}, missText(miss))))];
  const text = outcome === "passed" ? say("The run passed.") : outcome === "failed" ? say("The run failed.") : say("The run did not pass: {0}.", words(outcome));
  return make("div", { class: `reply ${toneOf(outcome)}` }, make("p", {}, mark(outcome), " ", make("b", {}, text), " ", make("small", {}, facts.filter(Boolean).join(" · "))), cause && make("p", {}, prose(cause)), doubts);
}
