// A plan as readable steps. Each value wears its source, and can be edited in place.

import { make, mark, SIGNS, say, toneOf } from "./evidence.js";
import { translate } from "./language.js";
import { badge, button, isReference, purpose, short } from "./parts.js";

/** @import { Conversation, Field, Skill, Source } from "./types.js" */
/** @import { ValueEditors } from "./values.js" */

/** Matches the rest of a pointer that leads from a group with `repeat` into its lists. */
const IN_GROUP = /^\/(steps|asserts|finally)\//;
/** What a step holds beside its fields. It is edited in the JSON. */
const CONTROLS = ["when", "for_each", "after", "until", "retry", "timeout", "optional", "tolerance"];
/** Of the steps of a sub-plan, the first of these that any has is shown. */
const TELLING = ["failed", "running", "cancelled", "waiting", "passed", "skipped"];

/** @type {(field: Field) => [name: string, tone: string]} */
function origin({ source, value, changed }) {
  if (source?.reason === "it was set by hand") return [say("edited"), "good"];
  switch (source?.source) {
    case "extracted":
      return [changed ? say("told") : say("said"), "plain"];
    case "screenshot_based":
      return [say("seen on the page"), "plain"];
    case "context_based":
      return isReference(value) ? [say("linked"), "plain"] : [say("inferred"), "live"];
    case "common_sense":
      return [say("guessed"), "open"];
    case "unknown":
      return [say("unknown"), "bad"];
    default:
      return ["", "plain"];
  }
}

/** @type {(shown: Conversation, skills: Skill[], editors: ValueEditors, isBusy: boolean, lightWords: (quotes: string[], nth: number) => void) => unknown[]} */
export function steps(shown, skills, editors, isBusy, lightWords) {
  const plan = shown.plan ?? {};
  /** @type {(string | undefined)[]} */
  const leads = [];
  /** @type {(pointer: string, item: any, draw: (chips: Element[]) => unknown[], inner?: () => unknown[]) => Element} */
  const row = (pointer, item, draw, inner) => {
    const fields = shown.fields.filter((field) => field.pointer?.startsWith(`${pointer}/`) && !(inner && IN_GROUP.test(field.pointer.slice(pointer.length))));
    const slot = make("div", {}, fields.map((field) => editors.of(field)));
    /** @type {(field: Field) => Element} */
    const chipOf = (field) => {
      const key = (field.pointer ?? "").slice(pointer.length + 1);
      const isAsked = field.source?.source === "unknown" && shown.questions.length > 0;
      const click = () => (isAsked ? /** @type {HTMLElement} */ (document.querySelector(".question"))?.focus() : isBusy || editors.open(field, item.skill, slot));
      return chip(field, key, click);
    };
    const quotes = Object.values(/** @type {Record<string, Source>} */ (item.sources ?? {})).flatMap((source) => source?.quote || []);
    const nth = leads.filter((lead) => lead === quotes[0]).length;
    leads.push(pointer.startsWith("/plan") && item.sources?.skill?.source === "extracted" ? quotes[0] : undefined);
    const [enter, leave] = [() => lightWords(quotes.map(String), nth), () => lightWords([], 0)];
    const controls = CONTROLS.filter((key) => key in item).map((key) => make("small", {}, make("code", {}, `${key} ${short(item[key])}`)));
    const line = make("div", { class: "values" }, draw(fields.map(chipOf)), controls);
    return make("li", { "data-pointer": pointer, mouseenter: enter, focusin: enter, mouseleave: leave, focusout: leave }, make("span", { class: "lamp" }), line, inner ? make("div", {}, slot, inner()) : slot);
  };
  /** `list` is the pointer to `items`. @type {(list: string, items: any) => Element[]} */
  const calls = (list, items) =>
    (items ?? []).map((/** @type {any} */ step, /** @type {number} */ at) => {
      const isAdded = list === "/plan" && shown.added.includes(at);
      const output = step.outputs_as && make("small", { class: "output" }, `→ $${step.outputs_as}`);
      const about = make("span", { class: "about" }, purpose(skills.find((skill) => skill.name === step.skill)?.description));
      /** @type {(chips: Element[]) => unknown[]} */
      const draw = ([skill, ...values]) => [make("div", { class: "head" }, skill, isAdded && badge(say("added"), "live"), about, output), values];
      return row(`${list}/${at}`, step, draw, step.steps ? () => round(`${list}/${at}`, step) : undefined);
    });
  /** @type {(list: string, items: any) => Element[]} */
  const checks = (list, items) =>
    (items ?? []).map((/** @type {any} */ check, /** @type {number} */ at) => {
      const subject = [check.step, check.of !== "output" && check.of, check.field].filter(Boolean).join(" › ");
      const claim = !check.expr && make("code", {}, `${subject} ${Object.hasOwn(SIGNS, check.op ?? "eq") ? SIGNS[check.op ?? "eq"] : check.op}`);
      return row(`${list}/${at}`, check, (chips) => [claim, chips]);
    });
  /** What a step with `repeat` does in each round. @type {(pointer: string, step: any) => unknown[]} */
  const round = (pointer, step) => [
    group(say("Steps"), calls(`${pointer}/steps`, step.steps), "numbered"),
    group(say("Asserts"), checks(`${pointer}/asserts`, step.asserts), "checks"),
    group(say("Clean-up"), calls(`${pointer}/finally`, step.finally), "numbered"),
  ];
  /** @type {(key: string) => Element[]} */
  const named = (key) => (Object.keys(plan[key] ?? {}).length ? [row(`/${key}`, {}, (chips) => chips)] : []);
  /** @type {(title: string, items: Element[], kind: string) => unknown} */
  const group = (title, items, kind) => items.length > 0 && [make("h2", {}, title), make("ol", { class: `steps ${kind}` }, items)];
  return [
    group(say("For each of"), named("matrix"), "named"),
    group(say("Variables"), named("vars"), "named"),
    group(say("Steps"), calls("/plan", plan.plan), "numbered"),
    group(say("Asserts"), checks("/asserts", plan.asserts), "checks"),
    group(say("Clean-up"), calls("/finally", plan.finally), "numbered"),
  ];
}

/** @type {(field: Field, key: string, click: () => unknown) => Element} */
function chip(field, key, click) {
  const [{ source, first, changed }, [name, tone]] = [field, origin(field)];
  const isSkill = key === "skill" || key === "use";
  const captions = { expect_error: say("refused with"), expected: "", expr: "", skill: "", use: say("sub-plan") };
  const caption = new Map(Object.entries(captions)).get(key) ?? key.replace("inputs/", "").replace("/", ".");
  const value = tone === "bad" ? "?" : isSkill || key === "expr" ? String(field.value) : short(field.value);
  const lines = [
    source?.reason && translate(String(source.reason)),
    source?.quote && `“${source.quote}”`,
    changed && say("First guess: {0}. Changed by {1}.", first?.value === null || !first ? "–" : short(first.value), changed.by),
  ].filter(Boolean);
  const tip = lines.length > 0 && make("span", { role: "tooltip", id: `tip${field.pointer}` }, lines.map((line) => make("span", {}, line)));
  const face = [caption && make("span", { class: "name" }, caption), make("code", {}, value), name && !(isSkill && tone === "plain") && make("i", {}, name)];
  const attributes = { "data-key": field.pointer ?? "", "aria-describedby": tip ? tip.id : undefined };
  return make("span", { class: `chip ${tone}${isSkill ? " skill" : ""}${isReference(field.value) ? " linked" : ""}` }, button(face, click, attributes), tip);
}

/** Shows on each step and assert how it is doing in the run. @type {(body: Element, nodes: {pointer: string, outcome: string}[]) => void} */
export function light(body, nodes) {
  for (const row of /** @type {NodeListOf<HTMLElement>} */ (body.querySelectorAll("[data-pointer]"))) {
    const outcome = TELLING.find((telling) => nodes.some((node) => node.pointer === row.dataset.pointer && node.outcome === telling));
    row.className = outcome ? toneOf(outcome) : "";
    row.querySelector(".lamp")?.replaceChildren(...(outcome && outcome !== "waiting" ? [mark(outcome)] : []));
  }
}
