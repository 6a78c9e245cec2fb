// The buttons that lead from a list into a conversation or a run.

import { call, newId } from "./api.js";
import { make, say } from "./evidence.js";
import { button, complain, environment, modal, prose } from "./parts.js";

/** @import { Project, Refusal, SavedPlan } from "./types.js" */

/** Opens a saved plan in a new conversation, however often it is clicked. With `runIn`, it also runs the plan. @type {(label: unknown, file: string, kind: string, runIn?: Project) => Element} */
export function opener(label, file, kind, runIn) {
  const id = newId();
  const open = async () => {
    await call("conversations", { id, file, repair: true });
    /** @type {(refusal: Refusal) => unknown} */
    const unlessRunning = (refusal) => refusal.code === "stale" || Promise.reject(refusal);
    if (runIn) await call(`conversations/${id}/run`, { revision: 1, env: environment(runIn) }).catch(unlessRunning);
    location.hash = `#/conversation/${id}`;
  };
  return button(label, () => open().catch(complain), { class: kind, "data-key": `${kind} ${file}` });
}

/** Starts a run of saved plans, and goes to it. @type {(label: string, asked: {tag?: string, files?: string[], env?: string}, more?: Record<string, string | boolean>) => HTMLButtonElement} */
export function suiteStarter(label, asked, more) {
  const id = newId();
  /** @type {(selection: object) => Promise<unknown>} */
  const start = (selection) => call("suite-runs", { id, ...selection }).then(() => location.assign(`#/run/${id}`));
  /** An invalid plan stops the whole run, as in CI. Leaving it out is a person's choice. @type {(refusal: Refusal) => Promise<void>} */
  const offerTheRest = async (refusal) => {
    if (refusal.code !== "invalid_plan") throw refusal;
    /** @type {SavedPlan[]} */
    const all = await call("plans");
    const invalid = all.filter((plan) => !plan.valid && (asked.files?.includes(plan.file) ?? true));
    const isWanted = (/** @type {SavedPlan} */ plan) => plan.valid && (asked.files?.includes(plan.file) ?? true) && (!asked.tag || plan.tags.includes(asked.tag));
    const files = all.filter(isWanted).map((plan) => plan.file);
    /** @type {(plan: SavedPlan) => Element} */
    const item = ({ file }) => make("li", {}, opener(file, file, "link"), " ", make("small", {}, prose(refusal.diagnostics?.find((one) => one.file.replaceAll("\\", "/").endsWith(`plans/${file}`))?.message ?? "")));
    const rest = files.length > 0 && button(say("Run the valid plans ({0})", files.length), () => start({ files, env: asked.env }).catch(complain), { class: "primary" });
    const footer = make("footer", {}, button(say("Cancel"), () => dialog.close(), { class: "quiet" }), rest);
    const dialog = modal("suite", say("Nothing ran, because these plans are invalid"), make("ul", {}, invalid.map(item)), footer);
  };
  return button(label, () => start(asked).catch(offerTheRest).catch(complain), { "data-key": "suite", ...more });
}
