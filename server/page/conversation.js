// One conversation: its thread beside its plan. The server's state is the only state, so any tab may show it.

import { call, follow } from "./api.js";
import { editor, hasUnapplied } from "./editor.js";
import { graph, make, say } from "./evidence.js";
import { heal } from "./heal.js";
import { opener } from "./lists.js";
import { announce, badge, button, complain, composer, environment, environmentPicker, redraw } from "./parts.js";
import { Progress } from "./run.js";
import { save } from "./save.js";
import { light, steps } from "./steps.js";
import { lightWords, thread } from "./thread.js";

/** @import { Act, Conversation, GraphNode, Project, Skill, View } from "./types.js" */

/** @type {(shown: Conversation) => boolean} */
const isBusy = (shown) => ["planning", "running"].includes(shown.state);
/** @type {(shown: Conversation) => boolean} */
const isWhole = (shown) => shown.plan !== null && shown.questions.every((question) => question.kind === "review");

/** A draft that is not valid yet has no graph, and is drawn in the order of its steps. @type {(shown: Conversation) => GraphNode[]} */
function outline({ graph, plan }) {
  /** @type {(step: {skill?: string, use?: string, repeat?: number}, index: number) => GraphNode} */
  const node = (step, index) => ({ index, step: step.skill ?? step.use ?? `repeat ${step.repeat}`, waits_for: index ? [index - 1] : [], cleanup: false, pointer: `/plan/${index}` });
  return graph.length ? graph : (plan?.plan.map(node) ?? []);
}

/** @type {View} */
export async function conversation({ project, argument, signal }) {
  const route = `conversations/${argument}`;
  /** @type {Conversation} */
  let shown = await call(route);
  /** @type {Skill[]} */
  const skills = await call("skills");
  /** @type {Progress | undefined} */
  let progress;
  let [isWaiting, isJson] = [false, hasUnapplied(shown.id)];
  const [entries, bar, picture, body, results] = ["entries", "toolbar", "picture", "body", "results"].map((name) => make("div", { class: name }));

  /** @type {Act} */
  const act = async (to, fields, method) => {
    if (isWaiting) return undefined;
    if (hasUnapplied(shown.id)) throw { message: say("The JSON has changes that are not applied. Apply or discard them first.") };
    const edited = [...body.querySelectorAll("input")].find((input) => input.value !== input.defaultValue);
    if (edited && to !== "edits") throw { message: say("A value is being edited. Apply or cancel that first.") };
    isWaiting = true;
    document.querySelector("#notice")?.replaceChildren();
    const changed = await call(`${route}/${to}`, { revision: shown.revision, ...fields }, method).finally(() => {
      isWaiting = false;
    });
    update(changed);
    results.hidden &&= to !== "run";
    return changed;
  };
  const box = composer(shown.id, (text) => act("messages", { text }));
  const text = /** @type {HTMLTextAreaElement} */ (box.querySelector("textarea"));

  const healer = button(say("Find the cause"), () => heal(shown, () => act("run", { env: environment() }).catch(complain)), { "data-key": "heal" });

  const drawProgress = () => {
    const nodes = progress?.nodes(shown.graph) ?? outline(shown).map((node) => ({ ...node, outcome: "waiting" }));
    /** @type {(index: number) => void} */
    const open = (index) => body.querySelector(`[data-pointer="${nodes[index].pointer}"] button`)?.focus();
    redraw(picture, nodes.length > 0 && graph(nodes, open));
    light(body, progress ? [...nodes, ...progress.asserts()] : []);
  };
  const drawPlan = () => {
    const switchTo = (/** @type {boolean} */ json) => {
      isJson = json;
      results.hidden = json;
      drawPlan();
    };
    redraw(bar, toolbar(shown, project, act, isJson, switchTo));
    const waiting = make("p", { class: "empty" }, shown.state === "planning" ? say("The plan will appear here.") : say("There is no plan yet."));
    const content = () => (isJson ? editor(shown, act, isBusy(shown)) : steps(shown, skills, act, isBusy(shown), (quotes, nth) => lightWords(entries, quotes, nth)));
    redraw(body, notes(shown), shown.plan ? content() : waiting);
    drawProgress();
  };
  const draw = () => {
    if (progress?.id !== (shown.run ?? undefined)) {
      progress?.stop();
      progress = shown.run ? new Progress(shown.run, results, signal, drawProgress, healer) : undefined;
    }
    const hadFocus = entries.contains(document.activeElement) || (document.activeElement === text && !text.value);
    redraw(entries, make("h1", { class: "unseen" }, shown.title), thread(shown, act, isBusy(shown)));
    text.placeholder = isWhole(shown) || shown.entries.some((entry) => entry.kind === "follow_up") ? say("Change it: add a step, swap one, or give another value") : say("Or say the whole test another way");
    /** @type {HTMLButtonElement} */ (box.querySelector("button")).disabled = isBusy(shown);
    drawPlan();
    const next = entries.querySelector(".question .primary") ?? entries.querySelector(".question :is(button, input)") ?? text;
    for (const control of [next, text]) control.toggleAttribute("data-first", control === next);
    // A key that is held down must not answer the next question too.
    if (hadFocus) (next === text ? text : next.closest(".question")).focus({ preventScroll: true });
    requestAnimationFrame(() => (entries.querySelector(".question") ?? entries.lastElementChild)?.scrollIntoView({ block: "nearest" }));
  };
  /** @type {(changed: Conversation) => void} */
  const update = (changed) => {
    if (changed.revision < shown.revision || (changed.revision === shown.revision && changed.stage === shown.stage)) return;
    shown = changed;
    document.querySelector("#notice")?.replaceChildren();
    draw();
    announce(entries.querySelector(".question, .status")?.textContent ?? "");
    if (!isBusy(shown)) dispatchEvent(new Event("lists-changed"));
  };

  draw();
  follow(route, signal, update, () => location.replace("#/"));
  const plan = make("section", { class: "plan", "aria-label": say("Plan") }, bar, make("div", { class: "scroll" }, picture, results, body));
  return make("div", { class: "conversation" }, make("section", { class: "thread", "aria-label": say("Conversation") }, entries, box), plan);
}

/** @type {(shown: Conversation, project: Project, act: Act, isJson: boolean, switchTo: (json: boolean) => void) => unknown[]} */
function toolbar(shown, project, act, isJson, switchTo) {
  const isPending = isWhole(shown) && shown.plan?.review === "pending";
  const tab = (/** @type {string} */ label, /** @type {boolean} */ json) => button(label, () => switchTo(json), { "aria-pressed": json === isJson, "data-key": label });
  const cancel = () => call(`conversations/${shown.id}/cancel`, {}).catch(complain);
  const run = (/** @type {Event} */ event) => /** @type {MouseEvent} */ (event).detail < 2 && act("run", { env: environment() }).catch(complain);
  const remove = () =>
    confirm(say("Delete this conversation and its runs? Saved plans stay.")) &&
    call(`conversations/${shown.id}?revision=${shown.revision}`, undefined, "DELETE").catch(complain);
  const approve = () => act("approve").then((approved) => approved?.file && save(approved, act), complain);
  const main = isPending
    ? button(say("Approve"), approve, { class: "primary", "data-key": "run", disabled: isBusy(shown) })
    : button(say("Run"), run, { class: "primary", "data-key": "run", disabled: shown.state !== "ready" });
  return [
    make("div", { class: "tabs" }, tab(say("Steps"), false), tab("JSON", true)),
    make("span", { class: "gap" }),
    button(say("Delete"), remove, { class: "quiet", disabled: isBusy(shown) }),
    button(isPending ? say("Save for review") : say("Save"), () => save(shown, act), { "data-key": "save", disabled: isBusy(shown) || !isWhole(shown) }),
    environmentPicker(project),
    // Beside Run and not in its place, so that a double click does not cancel.
    isBusy(shown) && button(say("Cancel"), cancel, { "data-key": "run" }),
    main,
  ];
}

/** @type {(shown: Conversation) => unknown} */
function notes(shown) {
  const { plan, planned_by: reader, cases, file, saved, forgotten_secrets: forgotten } = shown;
  const facts = plan && [
    saved && badge(say("Saved as plans/{0}", file), "good"),
    isWhole(shown) && plan.review === "pending" && badge(say("Needs review"), "open"),
    [plan.allow ?? []].flat().map((rule) => badge(say("Waives {0}", rule), "open")),
    cases > 1 && badge(say("{0} cases", cases)),
    typeof plan.confidence === "number" && badge(say("Confidence {0}%", Math.round(100 * plan.confidence))),
    reader && badge(reader.name ? say("Read by {0}", reader.name) : say("Built-in reader")),
  ];
  const lost = forgotten.length > 0 && make("p", { class: "cause open" }, say("A typed password is not kept over a restart. Edit its value and type it again."));
  const outdated = shown.file_changed && make("p", { class: "cause open" }, say("plans/{0} has been changed or removed since. ", file), opener(say("Open the file"), file ?? "", "link"));
  return [facts && make("div", { class: "facts" }, facts), outdated, lost];
}
