// One conversation: its thread beside its plan. The server's state is the only state, so any tab may show it.

import { call, follow } from "./api.js";
import { composer } from "./composer.js";
import { editor, hasUnapplied } from "./editor.js";
import { graph, make, say } from "./evidence.js";
import { heal } from "./heal.js";
import { opener } from "./opening.js";
import { announce, badge, button, complain, environment, redraw, whenChanged } from "./parts.js";
import { Progress } from "./progress.js";
import { firstInWords } from "./question.js";
import { happened, planned } from "./reply.js";
import { light, steps } from "./steps.js";
import { lightWords, thread } from "./thread.js";
import { isBusy, isWhole, toolbar } from "./toolbar.js";
import { ValueEditors } from "./values.js";
import { inWords } from "./words.js";

/** @import { Act, Conversation, GraphNode, Skill, Tab, View } from "./types.js" */

/** An invalid file that was opened to be repaired has a text and no plan. @type {(shown: Conversation) => boolean} */
const isBroken = (shown) => shown.plan === null && shown.plan_text !== null;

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
  /** @type {Tab} */
  let tab = hasUnapplied(shown.id) || isBroken(shown) ? "json" : "words";
  let [isWaiting, isRewording] = [false, false];
  const [entries, ending, hint, bar, picture, body, results] = ["entries", "ending", "hint", "toolbar", "picture", "body", "results"].map((name) => make("div", { class: name }));
  const updateEnding = whenChanged(ending);

  /** @type {Act} */
  const act = async (to, fields, method) => {
    if (isWaiting) return undefined;
    if (hasUnapplied(shown.id)) throw { message: say("The JSON has changes that are not applied. Apply or discard them first.") };
    if (editors.hasUnapplied() && to !== "edits") throw { message: say("A value is being edited. Apply or cancel that first.") };
    if (to !== "edits") editors.closeUntouched();
    isWaiting = true;
    document.querySelector("#notice")?.replaceChildren();
    const changed = await call(`${route}/${to}`, { revision: shown.revision, ...fields }, method).finally(() => {
      isWaiting = false;
    });
    update(changed);
    results.hidden &&= to !== "run";
    return changed;
  };
  const editors = new ValueEditors(skills, act);
  const answered = () => (isRewording ? undefined : firstInWords(shown));
  /** @type {(words: string) => Promise<unknown>} */
  const send = (words) => (answered() ? act("answers", { answer: words }) : act("messages", { text: words }));
  const box = composer(shown.id, () => (answered() ? [] : skills), send);
  const text = /** @type {HTMLTextAreaElement} */ (box.querySelector("textarea"));

  const healer = button(say("Find the cause"), () => heal(shown, () => act("run", { env: environment(project) }).catch(complain)), { "data-key": "heal" });

  const drawProgress = () => {
    const nodes = progress?.nodes(shown.graph) ?? outline(shown).map((node) => ({ ...node, outcome: "waiting" }));
    /** @type {(index: number) => void} */
    const open = (index) => body.querySelector(`[data-pointer="${nodes[index].pointer}"] button`)?.focus();
    redraw(picture, tab === "steps" && nodes.length > 0 && graph(nodes, open));
    light(body, progress ? [...nodes, ...progress.asserts()] : []);
    const run = progress?.ending();
    updateEnding(run ?? null, () => {
      requestAnimationFrame(() => run && entries.scrollTo(0, entries.scrollHeight));
      return run && happened(run);
    });
  };
  /** @type {(to: Tab) => void} */
  const switchTo = (to) => {
    tab = to;
    results.hidden = to === "json";
    drawPlan();
  };
  /** @type {(pointer: string) => void} */
  const showDetails = (pointer) => {
    switchTo("steps");
    (body.querySelector(`[data-pointer="${CSS.escape(pointer)}"] button`) ?? body.querySelector("[data-pointer] button"))?.focus();
  };
  const drawPlan = () => {
    const views = {
      words: () => inWords(shown, showDetails),
      steps: () => steps(shown, skills, editors, isBusy(shown), (quotes, nth) => lightWords(entries, quotes, nth)),
      json: () => editor(shown, act, isBusy(shown)),
    };
    const waiting = make("p", { class: "empty" }, shown.state === "planning" ? say("The plan will appear here.") : say("There is no plan yet."));
    editors.keepOnly(shown.fields);
    redraw(bar, toolbar(shown, project, act, tab, switchTo));
    redraw(body, notes(shown), shown.plan ? views[tab]() : isBroken(shown) ? views.json() : waiting);
    drawProgress();
  };
  const drawHint = () => {
    const [asked, isChange] = [firstInWords(shown), isWhole(shown) || shown.entries.some((entry) => entry.kind === "follow_up")];
    const toggle = () => {
      isRewording = !isRewording;
      drawHint();
      text.focus();
    };
    const other = isRewording ? say("Answer the question instead") : isChange ? say("Say the change another way") : say("Say the whole test another way");
    redraw(hint, asked && !isBusy(shown) && button(other, toggle, { class: "link", "data-key": "hint" }));
    const otherwise = isChange ? say("Change it: add a step, swap one, or give another value") : say("Say the whole test another way");
    text.placeholder = answered() ? (asked?.quote ? say("Answer about “{0}”", asked.quote) : say("Answer in your own words")) : otherwise;
  };
  const draw = () => {
    if (progress?.id !== (shown.run ?? undefined)) {
      progress?.stop();
      progress = shown.run ? new Progress(shown.run, results, signal, { onChange: drawProgress, offer: healer }) : undefined;
    }
    const hadFocus = entries.contains(document.activeElement);
    redraw(entries, make("h1", { class: "unseen" }, shown.title), thread(shown, [planned(shown, skills), ending], act, isBusy(shown)));
    /** @type {HTMLButtonElement} */ (box.querySelector("button")).disabled = isBusy(shown);
    drawHint();
    drawPlan();
    text.toggleAttribute("data-first", !isBroken(shown));
    // The focus goes to the question and not to its first choice, so that a key which is held down does not answer that too.
    if (hadFocus) (entries.querySelector(".question:has(button)") ?? text).focus({ preventScroll: true });
    requestAnimationFrame(() => (entries.querySelector(".question") ?? entries.lastElementChild)?.scrollIntoView({ block: "nearest" }));
  };
  /** @type {(changed: Conversation) => void} */
  const update = (changed) => {
    if (changed.revision < shown.revision || (changed.revision === shown.revision && changed.stage === shown.stage)) return;
    [shown, isRewording] = [changed, false];
    document.querySelector("#notice")?.replaceChildren();
    draw();
    announce([...entries.querySelectorAll(isBusy(shown) ? ".status" : "dl.reply, .question, .status")].map((part) => part.innerText).join(" "));
    if (!isBusy(shown)) dispatchEvent(new Event("lists-changed"));
  };

  draw();
  follow(`${route}/events`, signal, update, () => location.replace("#/"));
  const plan = make("section", { class: "plan", "aria-label": say("Plan") }, bar, make("div", { class: "scroll" }, picture, results, body));
  return make("div", { class: "conversation" }, make("section", { class: "thread", "aria-label": say("Conversation") }, entries, hint, box), plan);
}

/** @type {(shown: Conversation) => unknown} */
function notes(shown) {
  const { plan, planned_by: reader, cases, file, saved, case: written, forgotten_secrets: forgotten } = shown;
  const facts = plan && [
    saved && badge(say("Saved as plans/{0}", file), "good"),
    isWhole(shown) && plan.review === "pending" && badge(say("Needs review"), "open"),
    [plan.allow ?? []].flat().map((rule) => badge(say("Waives {0}", rule), "open")),
    cases > 1 && badge(say("{0} cases", cases)),
    typeof plan.confidence === "number" && badge(say("Confidence {0}%", Math.round(100 * plan.confidence))),
    written && badge(say("Case {0} of {1}", written.id, written.sheet)),
    reader && (reader.name ? badge(say("Read by {0}", reader.name)) : make("a", { href: "#/model", class: "badge idle" }, say("Read with no model"))),
  ];
  const lost = forgotten.length > 0 && make("p", { class: "cause open" }, say("A typed password is not kept over a restart. Edit its value and type it again."));
  const outdated = shown.file_changed && make("p", { class: "cause open" }, say("plans/{0} has been changed or removed since. ", file), opener(say("Open the file"), file ?? "", "link"));
  return [facts && make("div", { class: "facts" }, facts), outdated, lost];
}
