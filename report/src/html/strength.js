import { make, pretty, say } from "./evidence.js";

/**
 * What a plan's checks would miss, as `skillflow strength --json` gives it.
 * @typedef {{kind: string, step: string, field: string | null, suggestion?: object | null}} Miss
 * @typedef {{file?: string, score: number, missed: Miss[]}} Strength
 */

/** @type {(miss: Miss) => string} */
export function missText({ kind, step, field }) {
  const subject = field ?? say("output");
  switch (kind) {
    case "contradiction":
      return say("The {0} of {1} contradicts the write before it, which may be a bug. No check notices that.", subject, step);
    case "written":
      return say("This would still pass if {1} gave another {0} than the plan wrote.", subject, step);
    case "no_effect":
      return say("This would still pass if the {0} of {1} were as it was before the write.", subject, step);
    case "missing_item":
      return say("This would still pass if the {0} of {1} lacked what the plan made.", subject, step);
    case "unread":
      return say("This would still pass if {0} did nothing, because no step reads anything after it.", step);
    case "missing_field":
      return say("This would still pass if the {0} of {1} were missing.", subject, step);
    case "status":
      return say("This would still pass if {0} answered with another status.", step);
    default:
      return say("This would still pass if the {0} of {1} were wrong.", subject, step);
  }
}

/** @type {(strength: Strength) => string} */
export const scoreText = ({ score }) => say("Strength of its checks: {0}%", Math.floor(100 * score + 1e-6));

/** @type {(strength: Strength) => Element[]} */
export function strengthSection(strength) {
  /** @type {(miss: Miss) => Element} */
  const item = (miss) => make("li", {}, missText(miss), miss.suggestion && make("pre", {}, pretty({ ...miss.suggestion, sources: undefined }).replace(/\n\s*/g, " ")));
  const misses = strength.missed.length ? make("ul", { class: "misses" }, strength.missed.map(item)) : make("p", {}, say("Every change that was tried is noticed."));
  return [make("h3", {}, scoreText(strength)), misses];
}
