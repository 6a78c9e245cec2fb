// The plan as JSON, checked as it is typed.

import { call } from "./api.js";
import { make, say } from "./evidence.js";
import { button, drafts, mistake, problems, redraw } from "./parts.js";

/** @import { Act, Conversation, Diagnostic, Refusal } from "./types.js" */

const PAUSE_MS = 300;

/** By conversation, the plan that its JSON was typed on. @type {Map<string, string | null>} */
const bases = new Map();

/** @type {(shown: Conversation, act: Act, isBusy: boolean) => Element} */
export function editor(shown, act, isBusy) {
  const home = `${shown.id} json`;
  if (!drafts.has(home)) bases.set(shown.id, shown.plan_text);
  const text = make("textarea", { spellcheck: false, wrap: "off", "aria-label": say("The plan as JSON"), "data-key": "json" });
  const [gutter, faults] = [make("div", { class: "gutter", "aria-hidden": true }), make("div", { class: "faults", role: "alert" })];
  text.value = drafts.get(home) ?? shown.plan_text;
  /** @type {(diagnostics: Diagnostic[]) => void} */
  const number = (diagnostics) => {
    const lines = text.value.split("\n").map((/** @type {string} */ _, /** @type {number} */ at) => {
      const here = diagnostics.filter((one) => one.line === at + 1);
      return make("div", { class: here.length ? "wrong" : undefined, title: here.map((one) => one.message).join("\n") }, `${at + 1}`);
    });
    redraw(gutter, lines);
    text.rows = lines.length;
  };
  /** @type {(one: Diagnostic) => void} */
  const goTo = ({ line, column }) => {
    const start = text.value.split("\n", line - 1).reduce((/** @type {number} */ sum, /** @type {string} */ one) => sum + one.length + 1, column - 1);
    text.focus({ preventScroll: true });
    text.setSelectionRange(start, start);
    gutter.children[line - 1]?.scrollIntoView({ block: "center" });
  };
  /** @type {(refusal: Refusal) => void} */
  const refuse = (refusal) => {
    /** @type {(one: Diagnostic) => Element} */
    const placed = (one) => make("p", {}, button(say("Line {0}", one.line), () => goTo(one), { class: "quiet" }), mistake(one));
    number(refusal.diagnostics ?? []);
    redraw(faults, refusal.diagnostics?.map(placed) ?? problems(refusal));
  };
  const check = async () => {
    const checked = text.value;
    const refusal = await call("check", { plan_text: checked, conversation: shown.id }).then(() => null, (refusal) => refusal);
    if (checked !== text.value) return;
    if (!refusal) return redraw(faults, make("p", { class: "tone good" }, say("The plan is valid.")));
    refuse(refusal);
    // A file that was opened to be repaired starts at its first error.
    if (shown.plan === null && checked === shown.plan_text && refusal.diagnostics && document.activeElement !== text) goTo(refusal.diagnostics[0]);
  };
  const apply = () => {
    const typed = text.value;
    drafts.delete(home);
    act("plan", { plan_text: typed, drop_questions: true }, "PUT").catch((refusal) => {
      drafts.set(home, typed);
      refuse(refusal);
    });
  };
  const discard = () => {
    text.value = shown.plan_text;
    changed();
  };
  const label = shown.questions.length ? say("Apply, and leave {0} unanswered", shown.questions.length) : say("Apply");
  const buttons = [button(say("Discard"), discard, { class: "quiet" }), button(label, apply, { class: "primary" })];
  const conflict = make("p", { class: "cause open" }, say("The plan has changed since you began to type. Applying replaces that change."));
  let timer = 0;
  const changed = () => {
    const isSame = text.value === shown.plan_text;
    drafts.set(home, text.value);
    if (isSame) {
      drafts.delete(home);
      bases.set(shown.id, shown.plan_text);
    }
    conflict.hidden = bases.get(shown.id) === shown.plan_text;
    for (const one of buttons) one.disabled = isSame || isBusy;
    number([]);
    clearTimeout(timer);
    timer = setTimeout(check, PAUSE_MS);
  };
  text.addEventListener("input", changed);
  changed();
  return make("div", { class: "editor" }, make("div", { class: "text" }, gutter, text), make("footer", {}, make("div", {}, conflict, faults), buttons));
}

/** Whether the JSON holds changes that Run and Save would leave out. @type {(id: string) => boolean} */
export const hasUnapplied = (id) => drafts.has(`${id} json`);
