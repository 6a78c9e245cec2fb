import { make, say } from "./evidence.js";
import { button, form, isSecret, modal, problems, redraw } from "./parts.js";

/** @import { Act, Conversation } from "./types.js" */

const NAME_CHARS = 48;

/** @type {(title: string) => string} */
function suggestion(title) {
  const name = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "";
  return name.length > NAME_CHARS ? name.slice(0, NAME_CHARS).replace(/-[^-]*$/, "") : name;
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
    isSecret(shown.plan_text) && make("p", { class: "cause open" }, say("The file will hold the typed password. To keep it out, put it under [secrets] and edit the value to $vars.NAME.")),
    faults,
    make("footer", {}, button(say("Cancel"), () => dialog.close(), { class: "quiet" }), make("button", { class: "primary" }, say("Save"))),
  );
  const dialog = modal("save", say("Save the plan"), fields);
  name.select();
}
