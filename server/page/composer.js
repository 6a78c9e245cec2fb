// The box for a sentence, which suggests what the catalogue can do while a clause is typed.

import { make, say } from "./evidence.js";
import { optionList } from "./options.js";
import { complain, drafts, form, hasChinese, isComposing, purpose } from "./parts.js";

/** @import { Option } from "./options.js" */
/** @import { Skill } from "./types.js" */

const SUGGESTIONS = 5;
/** Everything up to the start of the last clause. */
const EARLIER_CLAUSES = /^.*(?:[,，;；。、\n]|\b(?:then|and)\s|然后|再)\s*/is;

/** The skills that a clause may be the beginning of, each with words that name it. @type {(clause: string, skills: Skill[]) => Option[]} */
function suggestions(clause, skills) {
  const [typed, inChinese] = [clause.trim().toLowerCase(), hasChinese(clause)];
  if (typed.length < (inChinese ? 1 : 2)) return [];
  /** @type {(text: string) => boolean} */
  const fits = (text) => typed.split(/\s+/).every((word) => (inChinese ? text : ` ${text}`).toLowerCase().includes(inChinese ? word : ` ${word}`));
  const found = skills.flatMap((skill) => {
    const about = purpose(skill.description, inChinese);
    const own = [...skill.phrases.filter((phrase) => hasChinese(phrase) === inChinese), skill.name.replaceAll("_", " "), about];
    const text = own.find((one) => one.toLowerCase().startsWith(typed)) ?? own.find(fits);
    return text && text.toLowerCase() !== typed ? [{ text, label: text, note: text === about ? skill.name : about }] : [];
  });
  /** @type {(option: Option) => number} */
  const rank = ({ text }) => Number(!text.toLowerCase().startsWith(typed));
  return found.sort((left, right) => rank(left) - rank(right)).slice(0, SUGGESTIONS);
}

/** Its text is kept under `key` until `send` has taken it. @type {(key: string, skills: () => Skill[], send: (text: string) => Promise<unknown>) => HTMLFormElement} */
export function composer(key, skills, send) {
  const box = make("textarea", { id: "sentence", rows: 2, "aria-label": say("Sentence") });
  const earlier = () => EARLIER_CLAUSES.exec(box.value)?.[0] ?? "";
  const keep = () => (box.value.trim() ? drafts.set(key, box.value) : drafts.delete(key));
  const [list, suggest] = optionList(box, say("Suggestions"), ({ text }) => {
    box.value = earlier() + text;
    suggest([]);
    keep();
  });
  const submit = async () => {
    const sent = box.value;
    suggest([]);
    if (sent.trim() && (await send(sent).catch(complain)) && box.value === sent) box.value = "";
    keep();
  };
  const node = form({ class: "composer" }, submit, box, make("button", { class: "primary" }, say("Send")), list);
  box.value = drafts.get(key) ?? "";
  box.addEventListener("input", () => {
    keep();
    suggest(box.selectionEnd === box.value.length ? suggestions(box.value.slice(earlier().length), skills()) : []);
  });
  box.addEventListener("blur", () => suggest([]));
  box.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Escape") suggest([]);
    if (event.key !== "Enter" || event.shiftKey || event.defaultPrevented || isComposing(event)) return;
    event.preventDefault();
    node.requestSubmit();
  });
  return node;
}
