// How well sentences are planned, apart from how the runs went: a right plan may well fail.

import { call } from "./api.js";
import { make, mark, say, time, words } from "./evidence.js";
import { sheet, table } from "./parts.js";

/** @import { View } from "./types.js" */

/** @type {(part: number, whole: number) => string} */
const share = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
/** @type {(figure: string, name: string, note: string) => Element} */
const tile = (figure, name, note) => make("div", {}, make("b", {}, figure), name, make("small", {}, note));

/** @type {View} */
export async function figures({ project }) {
  const { planning, running } = await call("figures");
  const used = planning.right_first_time + planning.confirmed + planning.corrected;
  /** @type {(count: number, name: string) => Element} */
  const ofUsed = (count, name) => tile(share(count, used), name, say("{0} of {1} run or saved", count, used));
  /** @type {[string, number][]} */
  const outcomes = Object.entries(running.outcomes);
  const [runs, passed] = [outcomes.reduce((sum, [, count]) => sum + count, 0), running.outcomes.passed ?? 0];
  const sources = new Map([
    ["extracted", say("Said in the sentence")],
    ["screenshot_based", say("Read from a captured page")],
    ["context_based", say("Inferred from other steps")],
    ["common_sense", say("Guessed")],
    ["unknown", say("Unknown, and asked")],
  ]);
  /** @type {(one: {source: string, values: number, corrected: number}) => string[]} */
  const bySource = ({ source, values, corrected }) => [sources.get(source) ?? source, `${values}`, ...(source === "unknown" ? ["–", "–"] : [`${corrected}`, share(values - corrected, values)])];
  return sheet(
    say("Figures"),
    say("Over the last {0} days.", project.keep_days),
    make("h2", {}, say("Planning")),
    make(
      "div",
      { class: "tiles" },
      ofUsed(planning.right_first_time, say("Right first time")),
      ofUsed(planning.confirmed, say("Right, after questions")),
      ofUsed(planning.corrected, say("Corrected")),
      tile(`${planning.unused}`, say("Not used"), say("neither run nor saved")),
    ),
    table([say("Source of the first guess"), say("Values"), say("Corrected"), say("Kept")], planning.sources.map(bySource), say("No sentence has been run or saved yet.")),
    make("h2", {}, say("Running")),
    make(
      "div",
      { class: "tiles" },
      tile(share(passed, runs), say("Passed"), say("{0} of {1} runs", passed, runs)),
      tile(`${running.flaky_plans}`, say("Flaky plans"), ""),
      tile(running.mean_duration_ms === null ? "–" : time(running.mean_duration_ms), say("Mean time"), ""),
    ),
    table([say("Outcome"), say("Runs")], outcomes.map(([outcome, count]) => [[mark(outcome), " ", words(outcome)], `${count}`]), say("Nothing has run yet.")),
  );
}
