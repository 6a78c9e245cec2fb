// The small things that every view is made of.

import { make, pretty, say } from "./evidence.js";
import { isChinese, translate } from "./language.js";

/** @import { Diagnostic, Project, Refusal } from "./types.js" */

const STAND_IN = /HIDDEN\d{9}X/g;
const TYPING_PAUSE_MS = 150;

/** What is typed and not sent. It may hold a password, so it stays in memory, and leaving the page asks first. @type {Map<string, string>} */
export const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/** @type {(selector: string) => HTMLElement} */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
/** @type {(value: unknown) => boolean} */
export const isSecret = (value) => typeof value === "string" && value.search(STAND_IN) >= 0;
/** @type {(value: unknown) => boolean} */
export const isReference = (value) => typeof value === "string" && /^\$\p{L}/u.test(value);
/** On one line, with its secrets hidden. @type {(value: unknown) => string} */
export const short = (value) => (isReference(value) ? String(value) : pretty(value ?? null).replace(/\n\s*/g, " ").replace(STAND_IN, "••••"));
/** @type {(text: string, tone?: string) => Element} */
export const badge = (text, tone = "idle") => make("span", { class: `badge ${tone}` }, text);
/** @type {(at: string) => string} */
export const when = (at) => new Date(at).toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
/** The server's words, with what it puts in backticks as code. @type {(text: string) => unknown[]} */
export const prose = (text) => translate(text).split("`").map((part, at) => (at % 2 ? make("code", {}, part) : part));
/** @type {(one: Diagnostic) => unknown[]} */
export const mistake = (one) => [prose(one.message), " — ", make("small", {}, prose(one.help))];
/** @type {(refusal: Refusal) => Element[]} */
export const problems = (refusal) => (refusal.diagnostics?.map(mistake) ?? [prose(refusal.message)]).slice(0, 5).map((one) => make("p", { class: refusal.code === "unreachable" ? "unreachable" : undefined }, one));
/** For a screen reader. @type {(text: string) => void} */
export const announce = (text) => find("#spoken").replaceChildren(text);

/** @type {(label: unknown, click: (event: Event) => unknown, more?: Record<string, string | boolean | undefined>) => HTMLButtonElement} */
export function button(label, click, { disabled, ...more } = {}) {
  return Object.assign(make("button", { type: "button", click, ...more }, label), { disabled });
}

/** @type {(attributes: Record<string, string>, submit: () => unknown, ...children: unknown[]) => HTMLFormElement} */
export function form(attributes, submit, ...children) {
  const node = make("form", attributes, children);
  node.addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  });
  return node;
}

/** When it closes, the focus goes back to the control whose `data-key` is `key`. @type {(key: string, title: string, ...children: unknown[]) => HTMLDialogElement} */
export function modal(key, title, ...children) {
  const close = () => {
    dialog.remove();
    find(`[data-key="${key}"]`)?.focus();
  };
  const dialog = make("dialog", { class: key, "aria-labelledby": "dialog-title", close }, make("h2", { id: "dialog-title" }, title), children);
  find("main").append(dialog);
  dialog.showModal();
  return dialog;
}

/** @type {(refusal: Refusal) => void} */
export function complain(refusal) {
  // The page has gone to its sign-in, which says all that is needed.
  if (refusal.code === "unauthorized") return;
  const close = button("×", () => find("#notice").replaceChildren(), { class: "quiet", "aria-label": say("Close") });
  find("#notice").replaceChildren(make("div", {}, problems(refusal)), close);
}

/** Replaces what `parent` holds. The control with the same `data-key` gets the focus and the typed text back. @type {(parent: Element, ...children: unknown[]) => void} */
export function redraw(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const boxes = () => /** @type {HTMLInputElement[]} */ ([...parent.querySelectorAll("input[data-key]:not([type=checkbox])")]);
  const typed = new Map(boxes().map((box) => [box.dataset.key, box.value]));
  parent.replaceChildren(...make("div", {}, children).childNodes);
  for (const box of boxes()) box.value = typed.get(box.dataset.key) ?? box.value;
  if (key) /** @type {HTMLElement | null} */ (parent.querySelector(`[data-key="${CSS.escape(key)}"]`))?.focus({ preventScroll: true });
}

/** An input method takes Enter to choose its characters. Safari tells so only by the key's code. @type {(event: KeyboardEvent) => boolean} */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;
/** @type {(text: string) => boolean} */
export const hasChinese = (text) => /\p{Script=Han}/u.test(text);

/** The first sentence of a description that is in the wanted language, or else its first. @type {(description?: string, inChinese?: boolean) => string} */
export function purpose(description = "", inChinese = isChinese()) {
  const sentences = description.split(/\. |。|\n/).filter((one) => one.trim());
  return (sentences.find((one) => hasChinese(one) === inChinese) ?? sentences[0] ?? "").trim().replace(/\.$/, "");
}

/** Whether every word of the query is in one of the texts, in any order. @type {(query: string, ...texts: unknown[]) => boolean} */
export function hasWords(query, ...texts) {
  const all = texts.flat().join(" ").toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => all.includes(word));
}

/** `search` gets the text once the typing pauses. @type {(label: string, value: string, search: (text: string) => unknown) => HTMLInputElement} */
export function searchBox(label, value, search) {
  let timer = 0;
  const input = () => {
    clearTimeout(timer);
    timer = setTimeout(() => box.isConnected && Promise.resolve(search(box.value)).catch(complain), TYPING_PAUSE_MS);
  };
  const box = make("input", { type: "search", maxlength: 200, value, placeholder: label, "aria-label": label, input });
  return box;
}

/** Gives a function that redraws `parent` only when its data has changed, so that polling disturbs no pointer or selection. @type {(parent: Element) => (data: unknown, draw: () => unknown) => void} */
export function whenChanged(parent) {
  let drawn = "";
  return (data, draw) => {
    if (drawn === JSON.stringify(data)) return;
    drawn = JSON.stringify(data);
    redraw(parent, draw());
  };
}

/** The environment that this tab runs in. None is the one that the chat was started with. @type {(project: Project) => string | undefined} */
export const environment = (project) => project.envs.find((name) => name === sessionStorage.getItem("environment"));

/** @type {(project: Project, onChange?: () => unknown) => unknown} */
export function environmentPicker(project, onChange) {
  const names = project.env ? project.envs : ["", ...project.envs];
  const change = () => {
    sessionStorage.setItem("environment", picker.value);
    onChange?.();
  };
  const options = names.map((name) => make("option", { value: name }, name || say("Default environment")));
  const picker = make("select", { id: "environment", "aria-label": say("Environment"), "data-key": "environment", change }, options);
  picker.value = environment(project) ?? project.env ?? "";
  return names.length > 1 && picker;
}

/** @type {(title: string, lead: string, ...content: unknown[]) => Element} */
export const sheet = (title, lead, ...content) => make("div", { class: "sheet" }, make("h1", {}, title), make("p", { class: "lead" }, lead), content);

/** @type {(heads: unknown[], rows: unknown[][], whenEmpty: string) => Element} */
export function table(heads, rows, whenEmpty) {
  if (!rows.length) return make("p", { class: "empty" }, whenEmpty);
  const head = make("tr", {}, heads.map((text) => make("th", { scope: "col" }, text)));
  return make("table", { class: "list" }, make("thead", {}, head), make("tbody", {}, rows.map((cells) => make("tr", {}, cells.map((cell) => make("td", {}, cell))))));
}
