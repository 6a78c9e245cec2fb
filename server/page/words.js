// A plan as a tester reads it: its sentence, with each part linked to the step or check in words that came from it.

import { make, say } from "./evidence.js";
import { isChinese, translate } from "./language.js";
import { button } from "./parts.js";

/** @import { Conversation, InWords, Line, Source } from "./types.js" */

/** @type {(words: InWords) => Line[]} */
export const linesOf = (words) => (isChinese() ? words.zh : words.en);
/** The reason why a step was added is the planner's, and comes in English. @type {(line: Line) => string} */
export const lineText = ({ text }) => text.replace(/(?<=（自动补充：).*(?=）$)/, translate);
/** @type {(plan: any, pointer: string) => any} */
const itemAt = (plan, pointer) => pointer.split("/").slice(1).reduce((holder, key) => holder?.[key], plan);

/** For each character of the sentence, the pointer of the step or check that it gave. @type {(sentence: string, shown: Conversation, lines: Line[]) => (string | undefined)[]} */
function owners(sentence, { plan, added }, lines) {
  const owner = new Array(sentence.length).fill(undefined);
  const pointers = [...new Set(lines.filter((line) => line.kind !== "setting").map((line) => line.pointer))];
  // A step that was added quotes the words of the step that needs it, so it gets only what is left.
  const isAdded = (/** @type {string} */ pointer) => Number(added.some((at) => pointer === `/plan/${at}`));
  for (const pointer of pointers.sort((left, right) => isAdded(left) - isAdded(right))) {
    const sources = Object.values(/** @type {Record<string, Source>} */ (itemAt(plan, pointer)?.sources ?? {}));
    /** Where the first of its quotes was found. Words that were said twice belong to the step that they stand by. @type {number | undefined} */
    let home;
    for (const quote of sources.flatMap((source) => source?.quote || [])) {
      const places = [...sentence.matchAll(new RegExp(quote.replace(/[^\p{L}\p{N}]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`), "gu"))].map((found) => found.index);
      const free = places.filter((start) => owner.slice(start, start + quote.length).every((own) => own === undefined || own === pointer));
      const [start] = free.sort((left, right) => Math.abs(left - (home ?? 0)) - Math.abs(right - (home ?? 0)));
      if (start !== undefined) owner.fill(pointer, start, start + quote.length);
      home ??= start;
    }
  }
  // The few words between two quotes of one step, as in "buy [a] VIP product", are that step's too.
  for (let [at, last] = [0, -1]; at < owner.length; at++) {
    if (owner[at] && owner[last] === owner[at] && !/[,，;；\n]/.test(sentence.slice(last, at))) owner.fill(owner[at], last, at);
    if (owner[at]) last = at;
  }
  return owner;
}

/** @type {(shown: Conversation, showDetails: (pointer: string) => void) => Element} */
export function inWords(shown, showDetails) {
  const [lines, sentence] = [linesOf(shown.in_words), String(shown.plan?.intent ?? "")];
  const owner = owners(sentence, shown, lines);
  /** @type {(pointer?: string) => void} */
  const light = (pointer) => {
    for (const one of view.querySelectorAll("[data-of]")) one.classList.toggle("lit", one.dataset.of === pointer);
  };
  /** @type {(pointer: string) => object} */
  const linked = (pointer) => ({ "data-of": pointer, mouseenter: () => light(pointer), focusin: () => light(pointer), mouseleave: () => light(), focusout: () => light() });
  /** @type {(text: string, pointer?: string) => unknown} */
  const part = (text, pointer) => {
    if (!pointer) return text;
    /** @type {(event: Event) => void} */
    const click = (event) => {
      event.preventDefault();
      view.querySelector(`li [data-of="${pointer}"]`)?.focus();
    };
    return make("a", { href: location.hash, ...linked(pointer), click }, text, make("sup", {}, lines.find((line) => line.pointer === pointer)?.number ?? "✓"));
  };
  const edges = [...owner.keys()].filter((at) => at === 0 || owner[at] !== owner[at - 1]);
  /** @type {(line: Line, at: number) => Element} */
  const row = (line, at) => {
    const text = button(lineText(line), () => showDetails(line.pointer), { ...linked(line.pointer), title: say("Show its skill and values"), "data-key": `line${at}` });
    return make("li", { "data-pointer": line.pointer, "data-kind": line.kind }, make("span", { class: "lamp", "data-number": line.number ?? "" }), text);
  };
  const quoted = sentence && make("blockquote", {}, edges.map((start, at) => part(sentence.slice(start, edges[at + 1]), owner[start])));
  const view = make("div", { class: "in-words" }, quoted, make("ul", { class: "read-back", "aria-label": say("The plan in words") }, lines.map(row)));
  return view;
}
