// The frame of the page: its navigation, its settings, and the view that the address names.

import { call } from "./api.js";
import { conversation } from "./conversation.js";
import { make, say } from "./evidence.js";
import { figures } from "./figures.js";
import { isChinese, speak } from "./language.js";
import { history, plans, reviews, skills } from "./lists.js";
import { button, complain, find, form, problems, redraw, sheet } from "./parts.js";
import { run } from "./run.js";
import { start } from "./start.js";

/** @import { Project, Refusal, View } from "./types.js" */

/** @type {Record<string, View>} */
const VIEWS = { conversation, skills, plans, history, run, reviews, figures };
let leaving = new AbortController();
/** @type {Project | undefined} */
let project;

function applySettings() {
  speak(localStorage.getItem("language") ?? navigator.language);
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  document.body.dataset.offline = say("Reconnecting…");
}

/** @type {(name: string, value: string) => void} */
function set(name, value) {
  localStorage.setItem(name, value);
  applySettings();
  (name === "language" ? show : showNavigation)();
}

async function showNavigation() {
  /** @type {[{id: string, title: string, state: string}[], unknown[]]} */
  const [recent, queue] = await Promise.all([call("conversations").catch(() => []), call("reviews").catch(() => [])]);
  /** @type {(to: string, label: unknown, more?: object) => Element} */
  const link = (to, label, more) => make("a", { href: `#/${to}`, "data-key": to, "aria-current": location.hash === `#/${to}` ? "page" : undefined, ...more }, label);
  const isDark = (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  redraw(
    find("nav"),
    button(say("Skip to the content"), () => find("main").focus(), { class: "skip" }),
    make("header", {}, make("img", { src: "icon.svg", alt: "" }), make("div", {}, make("b", {}, "skillflow"), make("small", {}, project?.name))),
    link("", say("New test"), { class: "new" }),
    link("plans", say("Saved plans")),
    link("history", say("Run history")),
    link("reviews", [say("Review queue"), queue.length > 0 && make("span", { class: "badge open" }, `${queue.length}`)]),
    link("skills", say("Skills")),
    link("figures", say("Figures")),
    make("section", {}, recent.length > 0 && make("h2", {}, say("Recent")), recent.map((one) => link(`conversation/${one.id}`, one.title, { title: one.title }))),
    make(
      "footer",
      {},
      button(isChinese() ? "English" : "中文", () => set("language", isChinese() ? "en" : "zh"), { class: "quiet", "data-key": "language" }),
      button(isDark ? say("Light") : say("Dark"), () => set("theme", isDark ? "light" : "dark"), { class: "quiet", "data-key": "theme" }),
    ),
  );
}

function signIn() {
  const token = make("input", { type: "password", autocomplete: "current-password", "aria-label": say("Access token"), "data-first": true });
  const submit = () => call("session", { token: token.value }).then(show, () => complain({ code: "", message: say("That is not the access token.") }));
  const fields = form({ class: "tools" }, submit, token, make("button", { class: "primary" }, say("Sign in")));
  return sheet(say("Access token"), say("Ask whoever started this chat for its access token."), fields);
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const [{ signal }, [, name, argument]] = [leaving, location.hash.split("/")];
  const draw = async () => {
    if (!project || !name) project = await call("project");
    const view = Object.hasOwn(VIEWS, name) ? VIEWS[name] : start;
    return view({ project: /** @type {Project} */ (project), argument: encodeURIComponent(argument ?? ""), signal });
  };
  /** @type {(refusal: Refusal) => Element} */
  const refused = (refusal) => (refusal.code === "unauthorized" ? signIn() : sheet(say("This cannot be shown"), "", problems(refusal)));
  find("#notice").replaceChildren();
  const content = await draw().catch(refused);
  if (signal.aborted) return;
  find("main").replaceChildren(content);
  find("main").scrollTop = 0;
  document.title = [find("h1")?.textContent, "skillflow"].filter(Boolean).join(" · ");
  (find("[data-first]") ?? find("main")).focus({ preventScroll: true });
  showNavigation();
}

addEventListener("hashchange", show);
addEventListener("lists-changed", showNavigation);
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "Escape") find("#notice").replaceChildren();
  if (event.key !== "/" || isTyping) return;
  event.preventDefault();
  find("#sentence, [type=search]")?.focus();
});
applySettings();
show();
