// The frame of the page: it shows the view that the address names.

import { address } from "./address.js";
import { call } from "./api.js";
import { conversation } from "./conversation.js";
import { make, say } from "./evidence.js";
import { figures } from "./figures.js";
import { history } from "./history.js";
import { model } from "./model.js";
import { applySettings, closeMenu, showNavigation } from "./navigation.js";
import { find, problems, prose, redraw, sheet } from "./parts.js";
import { plans } from "./plans.js";
import { reviews } from "./reviews.js";
import { run } from "./run.js";
import { signIn } from "./session.js";
import { sheets } from "./sheets.js";
import { skill, skills } from "./skills.js";
import { start } from "./start.js";

/** @import { Project, Refusal, View } from "./types.js" */

/** @type {Record<string, View>} */
const VIEWS = { conversation, skills, skill, plans, history, run, reviews, sheets, figures, model };
let leaving = new AbortController();
/** It is unknown until the server has let this browser in. @type {Project | undefined} */
let project;

/** The configuration may change at any time, so each view asks anew. */
async function loadProject() {
  const loaded = /** @type {Project} */ (await call("project"));
  const error = loaded.config_error;
  redraw(find("#banner"), error && make("p", { class: "cause bad" }, make("b", {}, say("The configuration cannot be used. Nothing is planned or run until it is mended.")), " ", prose(error)));
  project = loaded;
  return loaded;
}

/** @type {(content: Node) => void} */
function display(content) {
  find("main").replaceChildren(content);
  find("main").scrollTop = 0;
  document.title = [find("h1")?.textContent, "skillflow"].filter(Boolean).join(" · ");
  (find("[data-first]") ?? find("main")).focus({ preventScroll: true });
  showNavigation(project);
}

function leave() {
  leaving.abort();
  leaving = new AbortController();
  find("#notice").replaceChildren();
  closeMenu();
  return leaving.signal;
}

async function show() {
  const [signal, { name, argument, parameters }] = [leave(), address()];
  const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : start;
  const draw = async () => view({ project: await loadProject(), argument: encodeURIComponent(decodeURIComponent(argument)), parameters, signal });
  /** @type {(refusal: Refusal) => Element} */
  const refused = (refusal) => make("div", { class: "refused" }, sheet(say("This cannot be shown"), "", problems(refusal)));
  const content = await draw().catch(refused);
  if (!signal.aborted) display(content);
}

addEventListener("hashchange", show);
addEventListener("language-changed", show);
addEventListener("lists-changed", () => showNavigation(project));
addEventListener("focus", () => project && loadProject().catch(() => {}));
addEventListener("signed-out", (event) => {
  const hasExpired = project !== undefined && !(event instanceof CustomEvent);
  project = undefined;
  leave();
  display(signIn(hasExpired || find(".sign-in.expired") !== null, show));
});
addEventListener("reconnected", () => {
  if (find(".refused .unreachable")) return void show();
  if (find("#notice .unreachable")) find("#notice").replaceChildren();
  for (const message of document.querySelectorAll(".unreachable")) message.remove();
});
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "Escape") find("#notice").replaceChildren();
  if (event.key !== "/" || isTyping) return;
  event.preventDefault();
  find("main :is(#sentence, [type=search])")?.focus();
});
applySettings();
show();
