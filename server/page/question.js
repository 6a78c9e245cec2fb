// An open question, with its choices.

import { make, say } from "./evidence.js";
import { button, form, problems, prose, purpose, redraw } from "./parts.js";

/** @import { Act, Conversation, Question } from "./types.js" */

/** The planner's own words, as a choice shows them. @type {(choice: string) => string} */
export function label(choice) {
  const own = { yes: say("Yes"), no: say("No"), skip: say("Skip these words"), exists: say("It exists already") };
  return new Map(Object.entries(own)).get(choice) ?? choice;
}

/** The words that it is about, and what it asks. @type {(one: Question) => unknown[]} */
export const asked = ({ quote, pieces, text }) => [quote && make("q", {}, pieces?.map((piece) => (piece.unplaced ? make("u", {}, piece.text) : piece.text)) ?? quote), " ", prose(text)];

/** @type {(one: Question, shown: Conversation) => boolean} */
const takesWords = (one, shown) => one.kind !== "review" && (one.kind !== "refused" || one.id.startsWith("clause") || shown.planned_by?.reader === "model");

/** The question that the main box answers, as the server chooses it. With none, text in that box changes the test. @type {(shown: Conversation) => Question | undefined} */
export const firstInWords = (shown) => shown.questions.find((one) => !["review", "refused"].includes(one.kind)) ?? shown.questions.slice(0, 1).find((one) => takesWords(one, shown));

/** @type {(one: Question, shown: Conversation, act: Act) => Element} */
export function question(one, shown, act) {
  const faults = make("div", { class: "faults", role: "alert" });
  /** @type {(answer: string) => unknown} */
  const send = (answer) => act("answers", { question: one.id, answer }).catch((refusal) => redraw(faults, problems(refusal)));
  /** The second click of a double click would land on the next question. @type {(choice: string) => Element} */
  const offer = (choice) => {
    const about = purpose(one.descriptions?.[choice]);
    const face = about ? [about, " ", make("small", {}, choice)] : label(choice);
    return button(face, (event) => /** @type {MouseEvent} */ (event).detail < 2 && send(choice), choice === one.recommended ? { class: "primary", title: say("Recommended") } : {});
  };
  const choices = [...new Set([...one.choices, ...(one.recommended ? [one.recommended] : [])])];
  const placeholder = choices.length ? say("Or in your own words") : say("Your answer");
  const own = make("input", { type: one.secret ? "password" : "text", autocomplete: "off", required: true, placeholder, "data-key": `${one.id} ${one.text}`, "aria-label": placeholder });
  // The main box answers the first question, but it would show a password as it is typed.
  const hasOwnBox = one.secret || (takesWords(one, shown) && one !== firstInWords(shown));
  return make(
    "fieldset",
    { class: `question ${one.kind === "refused" ? "bad" : "open"}`, tabindex: -1 },
    make("legend", {}, asked(one)),
    make("div", { class: "choices" }, choices.map(offer)),
    hasOwnBox && form({}, () => send(own.value), own, make("button", {}, say("Answer"))),
    faults,
  );
}
