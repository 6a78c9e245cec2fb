// What has been said in a conversation, and what is still asked.

import { make, say } from "./evidence.js";
import { button, complain, prose, redraw, short } from "./parts.js";
import { label, question } from "./question.js";

/** @import { Act, Conversation, Entry } from "./types.js" */

/** @type {(shown: Conversation, reply: unknown, act: Act, isBusy: boolean) => unknown[]} */
export function thread(shown, reply, act, isBusy) {
  /** @type {(entry: Entry, at: number) => unknown[]} */
  const said = (entry, at) => {
    const isLast = at === shown.entries.length - 1;
    const back = () => (isLast || confirm(say("This also undoes everything after it. Go on?"))) && act("back", { keep: at }).catch(complain);
    const undo = at > 0 && button(entry.kind === "answer" ? say("Change") : say("Undo"), back, { class: "quiet", disabled: isBusy });
    const by = entry.by !== "tester" && make("small", {}, entry.by);
    const isSpoken = entry.kind === "sentence" || entry.kind === "follow_up";
    const again = () => {
      const box = /** @type {HTMLTextAreaElement} */ (document.querySelector("#sentence"));
      box.value = "text" in entry ? entry.text : "";
      box.focus();
    };
    const error = entry.error && make("div", { class: "cause bad" }, make("p", {}, prose(entry.error)), isLast && isSpoken && !(shown.case && at === 0) && button(say("Edit and send again"), again));
    return [make("div", { class: `entry ${isSpoken ? "spoken" : "noted"}${entry.replaced ? " replaced" : ""}` }, content(entry), entry.replaced && make("small", {}, say("Left out")), by, undo), error];
  };
  return [shown.entries.map(said), reply, !isBusy && shown.questions.map((one) => question(one, shown, act)), status(shown)];
}

/** @type {(entry: Entry) => Element} */
function content(entry) {
  switch (entry.kind) {
    case "answer":
      return make("p", {}, make("small", {}, entry.question.quote ? `“${entry.question.quote}”` : prose(entry.question.text)), make("b", { class: "words" }, label(entry.text)));
    case "edit":
      return make("p", {}, make("small", {}, say("Edited")), make("code", {}, `${entry.label} = ${short(entry.value)}`));
    case "json":
      return make("p", {}, say("The plan was written as JSON."), entry.unanswered.map((one) => make("small", {}, say("Left unanswered: "), one.quote ?? prose(one.text))));
    case "opened":
      return make("p", {}, make("small", {}, say("Opened")), make("code", {}, `plans/${entry.file}`));
    case "approved":
      return make("p", {}, say("The plan was approved."));
    default:
      return make("p", { class: "words" }, entry.text);
  }
}

/** @type {(shown: Conversation) => unknown} */
function status({ state, stage, run, plan, file, saved, case: written }) {
  const stages = { choosing: say("Choosing skills…"), writing: say("Writing the plan…"), mending: say("Mending the plan…"), comparing: say("Comparing the plan with the sentence…"), trying: say("Trying the plan…") };
  const next = plan?.review === "pending" ? say("Read the plan, then approve it.") : say("The plan is ready. Read it, then run it.");
  const home = file ?? written?.file;
  const ready = home && !saved ? say("plans/{0} does not have this plan until you save it.", home) : !run && next;
  const text = { planning: stage ? stages[stage] : say("Reading…"), running: say("Running…"), ready, asking: "", failed: "" }[state];
  return text && make("p", { class: `status ${state}` }, text);
}

/** Marks the words that a step came from. Words that were said twice are marked at their `nth` place. @type {(entries: Element, quotes: string[], nth: number) => void} */
export function lightWords(entries, quotes, nth) {
  for (const words of entries.querySelectorAll(".words")) {
    const text = words.textContent ?? "";
    const isLit = new Array(text.length).fill(false);
    let from = 0;
    for (let skipped = 0; skipped < nth && quotes.length; skipped++) from = text.indexOf(quotes[0], from) + 1;
    for (const [at, quote] of quotes.entries()) {
      const start = text.includes(quote, from) ? text.indexOf(quote, from) : text.indexOf(quote);
      if (start >= 0) isLit.fill(true, start, start + quote.length);
      if (at === 0) from = Math.max(start, 0);
    }
    const edges = [...isLit.keys()].filter((at) => at === 0 || isLit[at] !== isLit[at - 1]);
    redraw(words, edges.map((start, at) => (isLit[start] ? make("mark", {}, text.slice(start, edges[at + 1])) : text.slice(start, edges[at + 1]))));
  }
}
