// The boxes in which single values of a plan are edited. They outlast a redraw, so applying one keeps what is typed in another.

import { call, Raw } from "./api.js";
import { make, pretty, say } from "./evidence.js";
import { optionList } from "./options.js";
import { button, form, hasWords, isReference, isSecret, problems, purpose, redraw } from "./parts.js";

/** @import { Option } from "./options.js" */
/** @import { Act, Field, Skill, SkillDetails } from "./types.js" */

const OPTIONS_SHOWN = 50;

/** Text stays text, so "008" keeps its zeros. In place of anything else, JSON is read as JSON. @type {(typed: string, old: unknown) => unknown} */
function typedLike(typed, old) {
  if (typeof old === "string" && !isReference(old) && !old.startsWith("\ufdd0")) return typed;
  try {
    JSON.parse(typed);
    return new Raw(typed);
  } catch {
    return typed;
  }
}

/** @type {(text: string, description?: string) => Option} */
const option = (text, description) => ({ text, label: make("code", {}, text), note: purpose(description) });

/** What may stand at the pointer: a skill, an identity or the value of an enum. @type {(pointer: string, skills: Skill[], skill?: string) => Promise<Option[]>} */
async function optionsFor(pointer, skills, skill) {
  const input = /\/inputs\/([^/]+)$/.exec(pointer)?.[1];
  if (!input && pointer.endsWith("/skill")) {
    // Skills of the same group, such as the ways to pay, are the likeliest replacements.
    const group = skills.find((one) => one.name === skill)?.group;
    const rank = (/** @type {Skill} */ one) => Number(!group || one.group !== group);
    return skills.toSorted((left, right) => rank(left) - rank(right)).map((one) => option(one.name, one.description));
  }
  /** @type {SkillDetails | undefined} */
  const details = skill && (input || pointer.endsWith("/as")) ? await call(`skills/${encodeURIComponent(skill)}`).catch(() => undefined) : undefined;
  if (!input) return details?.identities.map((name) => option(name)) ?? [];
  return details?.inputs.find((one) => one.name === input)?.choices.map(({ value, description }) => option(String(value), description)) ?? [];
}

export class ValueEditors {
  /** By pointer. @type {Map<string, Element>} */
  #open = new Map();
  #skills;
  #act;

  /** @param {Skill[]} skills @param {Act} act */
  constructor(skills, act) {
    this.#skills = skills;
    this.#act = act;
  }

  /** @param {Field} field */
  of({ pointer }) {
    return this.#open.get(pointer ?? "");
  }

  /** Whether a value has been typed and not applied. */
  hasUnapplied() {
    return [...this.#open.values()].some((editor) => [...editor.querySelectorAll("input")].some((input) => input.value !== input.defaultValue));
  }

  /** Closes the boxes of values that the plan no longer has. @param {Field[]} fields */
  keepOnly(fields) {
    for (const pointer of this.#open.keys()) if (!fields.some((field) => field.pointer === pointer)) this.#open.delete(pointer);
  }

  /** Closes the boxes in which nothing was typed. */
  closeUntouched() {
    for (const [pointer, editor] of this.#open) if ([...editor.querySelectorAll("input")].every((input) => input.value === input.defaultValue)) this.#close(pointer);
  }

  /** @param {string} pointer */
  #close(pointer) {
    this.#open.get(pointer)?.remove();
    this.#open.delete(pointer);
  }

  /** @param {Field} field @param {string | undefined} skill is that of the field's step. @param {Element} slot */
  open(field, skill, slot) {
    this.closeUntouched();
    const editor = this.of(field) ?? this.#editor(field, skill);
    this.#open.set(field.pointer ?? "", editor);
    slot.append(editor);
    editor.querySelector("input")?.focus();
    editor.querySelector("input")?.select();
  }

  /** @param {Field} field @param {string | undefined} skill @returns {Element} */
  #editor(field, skill) {
    const [{ label, value }, pointer] = [field, field.pointer ?? ""];
    const close = () => {
      this.#close(pointer);
      /** @type {HTMLElement | null} */ (document.querySelector(`[data-key="${CSS.escape(pointer)}"]`))?.focus();
    };
    const text = typeof value === "string" ? value.replace("\ufdd0", "") : pretty(value).replace(/\n\s*/g, " ");
    const keydown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close();
    const input = make("input", { type: isSecret(value) ? "password" : "text", value: isSecret(value) ? "" : text, "aria-label": label, autocomplete: "off", keydown });
    const faults = make("div", { class: "faults", role: "alert" });
    const apply = () => this.#act("edits", { pointer, value: typedLike(input.value, value) }).then((changed) => changed && close(), (refusal) => redraw(faults, problems(refusal)));
    const [list, fill] = optionList(input, say("Choices"), (chosen) => {
      input.value = chosen.text;
      apply();
    });
    optionsFor(pointer, this.#skills, skill).then((options) => {
      const narrow = () => fill(options.filter((one) => input.value === text || hasWords(input.value, one.text, one.note)).slice(0, OPTIONS_SHOWN));
      input.addEventListener("input", narrow);
      narrow();
    });
    const controls = [make("button", { class: "primary" }, say("Apply")), button(say("Cancel"), close, { class: "quiet" })];
    return make("div", {}, form({ class: "edit" }, apply, make("code", {}, label), input, controls), list, faults);
  }
}
