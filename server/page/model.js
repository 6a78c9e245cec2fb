import { make, say } from "./evidence.js";
import { prose, sheet } from "./parts.js";

/** @import { View } from "./types.js" */

/** How to set up a model. @type {View} */
export async function model({ project }) {
  const now = project.model ? say("Sentences are read by {0}, and checked by rule.", project.model) : say("No model is set up, so the built-in reader plans. It knows only plain wording.");
  const steps = [
    [prose(say("Name the provider and the model in `skillflow.toml`. The provider is `anthropic`, `openai` or `ollama`, for example.")), make("pre", {}, '[model]\nprovider = "openai"\nname = "MODEL-NAME"')],
    [prose(say("Put the provider's key in the file `.env` beside it. A local model needs no key.")), make("pre", {}, "OPENAI_API_KEY=…")],
    [say("Go on with a new test. The chat takes the change in without a restart."), " ", make("a", { href: "#/" }, say("New test"))],
  ];
  const more = prose(say("The model gets the sentence and the descriptions of the skills, and no secret. `docs/models.md` lists every provider and setting."));
  return sheet(say("Set up a model"), now, make("ol", { class: "guide" }, steps.map((step) => make("li", {}, step))), make("p", {}, more));
}
