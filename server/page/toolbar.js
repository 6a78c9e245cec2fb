// The buttons above a conversation's plan.

import { call } from "./api.js";
import { make, say } from "./evidence.js";
import { button, complain, environment, environmentPicker } from "./parts.js";
import { save, saveInPlace } from "./save.js";

/** @import { Act, Conversation, Project, Tab } from "./types.js" */

/** @type {(shown: Conversation) => boolean} */
export const isBusy = (shown) => ["planning", "running"].includes(shown.state);
/** Whether nothing but a review is open. @type {(shown: Conversation) => boolean} */
export const isWhole = (shown) => shown.plan !== null && shown.questions.every((question) => question.kind === "review");

/** @type {(shown: Conversation, project: Project, act: Act, current: Tab, switchTo: (tab: Tab) => void) => unknown[]} */
export function toolbar(shown, project, act, current, switchTo) {
  const isPending = isWhole(shown) && shown.plan?.review === "pending";
  const tab = (/** @type {string} */ label, /** @type {Tab} */ name) => button(label, () => switchTo(name), { "aria-pressed": name === current, "data-key": label });
  const cancel = () => call(`conversations/${shown.id}/cancel`, {}).catch(complain);
  const run = (/** @type {Event} */ event) => /** @type {MouseEvent} */ (event).detail < 2 && act("run", { env: environment(project) }).catch(complain);
  const remove = () =>
    confirm(say("Delete this conversation and its runs? Saved plans stay.")) &&
    call(`conversations/${shown.id}?revision=${shown.revision}`, undefined, "DELETE").catch(complain);
  const approve = () => act("approve").then((approved) => approved && (approved.file || approved.case) && saveInPlace(approved, act), complain);
  const main = isPending
    ? button(say("Approve"), approve, { class: "primary", "data-key": "run", disabled: isBusy(shown) })
    : button(say("Run"), run, { class: "primary", "data-key": "run", disabled: shown.state !== "ready" });
  return [
    make("div", { class: "tabs" }, tab(say("In words"), "words"), tab(say("Steps"), "steps"), tab("JSON", "json")),
    make("span", { class: "gap" }),
    button(say("Delete"), remove, { class: "quiet", disabled: isBusy(shown) }),
    button(isPending ? say("Save for review") : say("Save"), () => (shown.case ? saveInPlace : save)(shown, act), { "data-key": "save", disabled: isBusy(shown) || !isWhole(shown) }),
    environmentPicker(project),
    // Beside Run and not in its place, so that a double click does not cancel.
    isBusy(shown) && button(say("Cancel"), cancel, { "data-key": "run" }),
    main,
  ];
}
