// The review queue. Each row says why it waits, and offers what ends the wait.

import { call, withQuery } from "./api.js";
import { make, say } from "./evidence.js";
import { opener } from "./opening.js";
import { announce, badge, button, complain, prose, redraw, sheet } from "./parts.js";
import { asked } from "./question.js";
import { more } from "./results.js";
import { lineText, linesOf } from "./words.js";

/** @import { Review, View } from "./types.js" */

const ROWS = 50;

/** @type {(review: Review) => [label: string, explanation: string]} */
function reasonOf({ reason, changes }) {
  switch (reason) {
    case "questions":
      return [changes ? say("Changed, with questions") : say("Questions"), ""];
    case "answered":
      return [say("Not saved"), say("Its questions are answered. Read the plan, and save it.")];
    case "unplanned":
      return [say("No plan"), say("The case has no plan yet.")];
    case "changed":
      return [say("Changed"), say("The case has changed since its plan was made.")];
    case "edited":
      return [say("Edited"), say("Somebody edited the plan. Does it still do what the case says?")];
    case "conflict":
      return [say("Changed and edited"), say("The case has changed, and somebody edited its plan.")];
    case "clash":
      return [say("Same id"), say("Give each case its own id, or let this one take the plan over.")];
    case "unusable":
      return [say("Cannot be planned"), say("Mend the case in its file.")];
    case "outdated":
      return [say("Outdated"), say("The case of this plan has changed. Import its file again.")];
    case "lost":
      return [say("File not found"), say("The case waits for answers, but its file cannot be read here. Upload the file again.")];
    case "unsaved":
      return [say("Not saved"), say("This plan awaits approval, and is in no file yet.")];
    default:
      return [say("Needs approval"), say("The plan was mostly inferred, or changed by something other than a person.")];
  }
}

/** @type {(review: Review) => unknown[]} */
function details({ problem, changes, questions, in_words: words }) {
  /** @type {(tag: string, title: string, lines: string[]) => unknown} */
  const changed = (tag, title, lines) => lines.length > 0 && make("p", {}, make("small", {}, title), lines.map((line) => make(tag, {}, line)));
  const lines = words && linesOf(words).map((line) => make("li", { class: line.kind }, line.number && `${line.number}. `, lineText(line)));
  return [
    problem && make("p", { class: "faults" }, prose(problem)),
    changes && make("div", { class: "changes" }, changed("del", say("It said"), changes.removed), changed("ins", say("It now says"), changes.added)),
    questions?.map((one) => make("p", {}, asked(one))),
    lines && make("ul", { class: "read-back", "aria-label": say("The plan in words") }, lines),
  ];
}

/** @type {(review: Review, change: (route: string, body?: object, method?: string) => unknown) => unknown[]} */
function actions(review, change) {
  const { reason, file, version, conversation, case_file: sheetName } = review;
  const decide = (/** @type {string} */ decision) => () => change("reviews/decide", { case_file: sheetName, case: review.case, decision });
  const openCase = () => call("conversations", { case: review.case }).then(({ id }) => location.assign(`#/conversation/${id}`), complain);
  const openPlan = file && opener(say("Open the plan"), file, "");
  switch (reason) {
    case "pending":
      return [button(say("Approve"), () => change("reviews/approve", { file, version }), { class: "primary" }), openPlan];
    case "edited":
    case "conflict":
      return [button(say("Keep the plan"), decide("keep"), { class: "primary" }), button(say("Plan the case again"), decide("plan_again")), openPlan];
    case "clash":
      return [button(say("Plan the case again"), decide("plan_again"))];
    case "unsaved":
      return [button(say("Open"), () => location.assign(`#/conversation/${conversation}`), { class: "primary" })];
    case "lost":
      return [button(say("Forget this file's cases"), () => change(withQuery("sheets", { name: sheetName }), undefined, "DELETE"))];
    case "outdated":
    case "unusable":
      return [openPlan];
    default:
      return [button(conversation ? say("Go on") : reason === "questions" ? say("Answer") : say("Plan it"), openCase, { class: "primary" })];
  }
}

/** @type {View} */
export async function reviews() {
  const list = make("div", { tabindex: -1, class: "reviews" });
  /** @type {Review[]} */
  let queue = await call("reviews");
  let [limit, isAtWork] = [ROWS, false];
  /** @type {(review: Review, at: number) => Element} */
  const card = (review, at) => {
    /** @type {(route: string, body?: object, method?: string) => Promise<void>} */
    const change = async (route, body, method) => {
      if (isAtWork) return;
      [isAtWork, node.ariaBusy] = [true, "true"];
      await call(route, body, method).then(() => announce(say("Done: {0}", review.title)), complain);
      queue = await call("reviews").catch(() => queue);
      isAtWork = false;
      draw();
      (list.children[Math.min(at, queue.length - 1)] ?? list).focus();
      dispatchEvent(new Event("lists-changed"));
    };
    const [label, explanation] = reasonOf(review);
    const facts = [review.case_file && [review.case_file, review.place].filter(Boolean).join(", "), review.file && `plans/${review.file}`];
    const confidence = review.reason === "pending" && review.confidence !== null && badge(say("Confidence {0}%", Math.round(100 * review.confidence)));
    const head = make("header", {}, make("h2", {}, review.title), make("span", {}, badge(label, "open"), confidence));
    const node = make("article", { tabindex: -1, "aria-label": review.title }, head, make("small", {}, facts.filter(Boolean).join(" · ")), make("p", {}, explanation), details(review), make("footer", {}, actions(review, change)));
    return node;
  };
  const showMore = () => {
    limit *= 2;
    draw();
  };
  const draw = () => redraw(list, queue.length ? queue.slice(0, limit).map(card) : make("p", { class: "empty" }, say("Nothing waits for review.")), more(queue.length, limit, showMore));
  // The second click of a double click would approve the row that has moved up.
  list.addEventListener("click", (/** @type {MouseEvent} */ event) => event.detail > 1 && event.stopPropagation(), { capture: true });
  draw();
  return sheet(say("Review queue"), say("Written cases and plans that need an answer or a decision from a person."), list);
}
