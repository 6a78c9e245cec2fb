import { call, newId } from "./api.js";
import { composer } from "./composer.js";
import { make, say } from "./evidence.js";
import { isChinese } from "./language.js";
import { button, hasChinese } from "./parts.js";

/** @import { View } from "./types.js" */

const EXAMPLES = 4;

/** The empty state. @type {View} */
export async function start({ project }) {
  const [id, skills] = [newId(), await call("skills")];
  const box = composer("new", () => skills, async (sentence) => {
    await call("conversations", { id, sentence });
    location.hash = `#/conversation/${id}`;
    return true;
  });
  const text = /** @type {HTMLTextAreaElement} */ (box.querySelector("textarea"));
  text.placeholder = say("Say what to do, and what should be true afterwards");
  text.dataset.first = "";
  /** @type {(example: string) => number} */
  const isForeign = (example) => Number(hasChinese(example) !== isChinese());
  /** @type {(example: string) => Element} */
  const offer = (example) =>
    button(example, () => {
      text.value = example;
      box.requestSubmit();
    });
  const examples = project.examples.toSorted((left, right) => isForeign(left) - isForeign(right)).slice(0, EXAMPLES);
  const noModel = [say("No model is set up, so the built-in reader plans. It knows only plain wording."), " ", make("a", { href: "#/model" }, say("Set up a model"))];
  return make(
    "div",
    { class: "start" },
    make("h1", {}, say("What should be tested?")),
    make("p", { class: "lead" }, say("One sentence, in English or Chinese. You see the plan before anything runs.")),
    box,
    !project.model && make("p", { class: "cause open" }, noModel),
    examples.length > 0 && make("div", { class: "examples" }, make("h2", {}, say("From this project")), examples.map(offer)),
    project.model && make("small", {}, say("Sentences are read by {0}, and checked by rule.", project.model)),
  );
}
