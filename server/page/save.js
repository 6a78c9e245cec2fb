import { make, say } from "./evidence.js";
import { button, complain, form, isSecret, modal, problems, redraw } from "./parts.js";

/** @import { Act, Conversation } from "./types.js" */

const NAME_CHARS = 48;

/** @type {(title: string) => string} */
function suggestion(title) {
  const name = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "";
  return name.length > NAME_CHARS ? name.slice(0, NAME_CHARS).replace(/-[^-]*$/, "") : name;
}

/** Saves to the file that the plan came from, or to that of its written case. It asks only if that would lose somebody's change. @type {(shown: Conversation, act: Act) => Promise<unknown>} */
export function saveInPlace(shown, act) {
  const name = shown.case ? undefined : shown.file;
  const question = say("plans/{0} holds changes that this plan does not have. Replace it?", shown.file ?? shown.case?.file);
  return act("save", { name, overwrite: Boolean(name) && !shown.file_changed })
    .catch((refusal) => {
      if (refusal.code !== "exists") throw refusal;
      return confirm(question) ? act("save", { name, overwrite: true }) : undefined;
    })
    .catch(complain);
}

/** Asks for a name, and again before it replaces a file. @type {(shown: Conversation, act: Act) => void} */
export function save(shown, act) {
  const faults = make("div", { class: "faults", role: "alert" });
  const value = shown.file?.replace(/\.json$/, "") ?? suggestion(shown.title);
  const name = make("input", { value, required: true, "aria-label": say("Name"), input: () => faults.replaceChildren() });
  /** @type {(overwrite: boolean) => unknown} */
  const send = (overwrite) =>
    act("save", { name: name.value, overwrite }).then(
      (saved) => saved && dialog.close(),
      (refusal) => redraw(faults, refusal.code === "exists" ? [make("p", {}, say("A plan of this name exists.")), button(say("Replace it"), () => send(true))] : problems(refusal)),
    );
  const fields = form(
    {},
    () => send(false),
    make("div", { class: "path" }, make("code", {}, "plans/"), name, make("code", {}, ".json")),
    isSecret(shown.plan_text) && make("p", { class: "cause open" }, say("A password that you typed is saved as a variable. Its value stays on this machine, out of git.")),
    faults,
    make("footer", {}, button(say("Cancel"), () => dialog.close(), { class: "quiet" }), make("button", { class: "primary" }, say("Save"))),
  );
  const dialog = modal("save", say("Save the plan"), fields);
  name.select();
}
