// What has been said in a conversation, and what is still asked.

import { make, say } from "./evidence.js";
import { button, complain, form, problems, prose, redraw, short } from "./parts.js";

/** @import { Act, Conversation, Entry, Question } from "./types.js" */

/** The planner's own words, as a choice shows them. @type {(choice: string) => string} */
function label(choice) {
  const own = { yes: say("Yes"), no: say("No"), skip: say("Skip these words"), exists: say("It exists already") };
  return new Map(Object.entries(own)).get(choice) ?? choice;
}

/** @type {(shown: Conversation, act: Act, isBusy: boolean) => unknown[]} */
export function thread(shown, act, isBusy) {
  /** @type {(entry: Entry, at: number) => unknown[]} */
  const said = (entry, at) => {
    const isLast = at === shown.entries.length - 1;
    const back = () => (isLast || confirm(say("This also undoes everything after it. Go on?"))) && act("back", { keep: at }).catch(complain);
    const undo = at > 0 && button(entry.kind === "answer" ? say("Change") : say("Undo"), back, { class: "quiet", disabled: isBusy });
    const by = entry.by !== "tester" && make("small", {}, entry.by);
    const isSpoken = entry.kind === "sentence" || entry.kind === "follow_up";
    const again = () => {
      const box = /** @type {HTMLTextAreaElement} */ (document.querySelector("#sentence"));
      box.value = isSpoken ? entry.text : "";
      box.focus();
    };
    const error = entry.error && make("div", { class: "cause bad" }, make("p", {}, prose(entry.error)), isLast && button(say("Edit and send again"), again));
    return [make("div", { class: `entry ${isSpoken ? "spoken" : "noted"}${entry.replaced ? " replaced" : ""}` }, content(entry), entry.replaced && make("small", {}, say("Left out")), by, undo), error];
  };
  const isByModel = shown.planned_by?.reader === "model";
  const hasReply = isByModel && shown.plan && shown.state !== "planning";
  return [shown.entries.map(said), hasReply && readBack(shown), !isBusy && shown.questions.map((one) => question(one, act, isByModel)), status(shown)];
}

/** The plan in words, and what the planner says beside it. @type {(shown: Conversation) => Element} */
function readBack({ read_back: lines, remarks }) {
  const items = lines.map(({ kind, number, text }) => make("li", { class: kind }, number && make("b", {}, `${number}. `), text));
  return make("div", { class: "read-back" }, make("ul", { "aria-label": say("The plan in words") }, items), remarks.map((remark) => make("small", {}, prose(remark))));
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

/** @type {(one: Question, act: Act, isByModel: boolean) => Element} */
function question(one, act, isByModel) {
  const faults = make("div", { class: "faults", role: "alert" });
  /** @type {(answer: string) => unknown} */
  const send = (answer) => act("answers", { question: one.id, answer }).catch((refusal) => redraw(faults, problems(refusal)));
  /** The second click of a double click would land on the next question. @type {(choice: string) => Element} */
  const offer = (choice) =>
    button(label(choice), (event) => /** @type {MouseEvent} */ (event).detail < 2 && send(choice), choice === one.recommended ? { class: "primary", title: say("Recommended") } : {});
  const choices = [...new Set([...one.choices, ...(one.recommended ? [one.recommended] : [])])];
  const placeholder = choices.length ? say("Or in your own words") : say("Your answer");
  const own = make("input", { type: one.secret ? "password" : "text", autocomplete: "off", required: true, placeholder, "data-key": `${one.id} ${one.text}`, "aria-label": placeholder });
  const takesWords = one.id !== "review" && (isByModel || one.id.startsWith("clause") || !["skill", "refused"].includes(one.kind));
  return make(
    "fieldset",
    { class: `question ${one.kind === "refused" ? "bad" : "open"}`, tabindex: -1 },
    make("legend", {}, one.quote && make("q", {}, one.pieces?.map((piece) => (piece.unplaced ? make("u", {}, piece.text) : piece.text)) ?? one.quote), prose(one.text)),
    make("div", { class: "choices" }, choices.map(offer)),
    takesWords && form({}, () => send(own.value), own, make("button", {}, say("Answer"))),
    faults,
  );
}

/** @type {(shown: Conversation) => unknown} */
function status({ state, stage, run, plan, file, saved }) {
  const stages = { choosing: say("Choosing skills…"), writing: say("Writing the plan…"), mending: say("Mending the plan…"), comparing: say("Comparing the plan with the sentence…"), trying: say("Trying the plan…") };
  const next = plan?.review === "pending" ? say("Read the plan, then approve it.") : say("The plan is ready. Read it, then run it.");
  const ready = file && !saved ? say("plans/{0} does not have this plan until you save it.", file) : !run && next;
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
