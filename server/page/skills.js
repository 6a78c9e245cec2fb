// The catalogue, and the page of one skill, where it can be tried.

import { remember } from "./address.js";
import { call, withQuery } from "./api.js";
import { attempt, make, mark, say, toneOf, words } from "./evidence.js";
import { badge, environment, environmentPicker, form, problems, purpose, redraw, searchBox, sheet, short } from "./parts.js";

/** @import { Input, Skill, SkillDetails, View } from "./types.js" */

/** @type {(skill: Skill) => Element} */
const marks = ({ effect, service, group }) => make("span", {}, group && badge(group), service && badge(service), badge(words(effect), effect === "write" ? "open" : "live"));

/** @type {View} */
export async function skills({ parameters }) {
  const list = make("div", { class: "skills" });
  /** @type {(one: Skill) => Element} */
  const row = (one) => make("a", { href: `#/skill/${encodeURIComponent(one.name)}` }, make("code", {}, one.name), make("span", {}, purpose(one.description)), marks(one));
  /** @type {(query: string) => Promise<void>} */
  const search = async (query) => {
    const found = await call(withQuery("skills", { query }));
    if (query === box.value) redraw(list, found.length ? found.map(row) : make("p", { class: "empty" }, say("No skill matches.")));
  };
  const box = searchBox(say("Search by name or meaning"), parameters.q ?? "", search);
  box.addEventListener("input", () => remember({ q: box.value }));
  box.dataset.first = "";
  await search(box.value);
  return sheet(say("Skills"), say("The actions that a sentence can ask for."), make("div", { class: "tools" }, box), list);
}

/** @type {(input: Input) => HTMLInputElement | HTMLSelectElement} */
function control({ name, secret, choices, types }) {
  const values = choices.length || types.join() !== "boolean" ? choices : [true, false].map((value) => ({ value, description: "" }));
  if (!values.length) return make("input", { name, type: secret ? "password" : "text", autocomplete: "off", placeholder: types.join(" | ") });
  const options = values.map(({ value, description }) => make("option", { value: typeof value === "string" ? value : short(value) }, [String(value), purpose(description)].filter(Boolean).join(" — ")));
  return make("select", { name }, make("option", { value: "" }, "–"), options);
}

/** @type {View} */
export async function skill({ project, argument }) {
  /** @type {SkillDetails} */
  const shown = await call(`skills/${argument}`);
  const [result, controls] = [make("div", { class: "results", role: "status" }), shown.inputs.map(control)];
  const identity = make("select", {}, make("option", { value: "" }, say("The default identity")), shown.identities.map((name) => make("option", {}, name)));
  const send = make("button", { class: "primary" }, say("Send the request"));
  let isAtWork = false;
  const submit = async () => {
    if (isAtWork) return;
    isAtWork = true;
    redraw(result, make("p", { class: "status running" }, say("Running…")));
    const inputs = Object.fromEntries(controls.filter((one) => one.value !== "").map((one) => [one.name, one.value]));
    await call(`skills/${argument}/call`, { inputs, as: identity.value || undefined, env: environment(project) }).then(
      ({ report, step }) => {
        const evidence = attempt({ report, steps: step ? [{ step, curls: step.curls }] : [], asserts: [] }, false);
        for (const details of evidence.querySelectorAll("details")) details.open = true;
        redraw(result, make("p", { class: `outcome ${toneOf(report.outcome)}` }, mark(report.outcome), make("b", {}, report.outcome === "passed" ? say("It answered") : words(report.outcome))), evidence);
      },
      (refusal) => redraw(result, make("div", { class: "faults" }, problems(refusal))),
    );
    isAtWork = false;
  };
  /** @type {(input: Input, at: number) => Element} */
  const field = ({ name, required, description }, at) => make("label", {}, make("span", {}, make("code", {}, name), " ", make("small", {}, [!required && say("optional"), purpose(description)].filter(Boolean).join(" · "))), controls[at]);
  const fields = form(
    { class: "fields" },
    submit,
    shown.inputs.map(field),
    shown.identities.length > 0 && make("label", {}, say("Identity"), identity),
    make("div", { class: "tools" }, send, environmentPicker(project), shown.effect === "write" && make("small", {}, say("This really changes data, and nothing cleans up after it."))),
  );
  const details = make("details", { class: "more" }, make("summary", {}, say("All its inputs and outputs")), make("pre", {}, shown.details));
  return sheet(shown.name, purpose(shown.description), marks(shown), details, make("h2", {}, say("Try it")), fields, result);
}
