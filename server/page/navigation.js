// The side bar: the views, the recent conversations and the settings. On a phone it is a menu.

import { address } from "./address.js";
import { call, withQuery } from "./api.js";
import { make, say } from "./evidence.js";
import { isChinese, speak } from "./language.js";
import { button, find, redraw, searchBox } from "./parts.js";
import { signOut } from "./session.js";

/** @import { Project } from "./types.js" */
/** @typedef {{id: string, title: string}} Recent */

const recentList = make("div", { class: "recent" });
let [query, isOpen, latest] = ["", false, 0];

export function applySettings() {
  speak(localStorage.getItem("language") ?? navigator.language);
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  document.body.dataset.offline = say("Reconnecting…");
}

/** @type {(open: boolean) => void} */
function setMenu(open) {
  isOpen = open;
  find("nav").classList.toggle("opened", open);
  find("nav .menu")?.setAttribute("aria-expanded", String(open));
}

export const closeMenu = () => setMenu(false);

/** @type {(to: string, label: unknown, more?: object) => Element} */
function link(to, label, more) {
  const { name, argument } = address();
  const isCurrent = [name, argument].filter(Boolean).join("/") === to;
  return make("a", { href: `#/${to}`, "data-key": to, "aria-current": isCurrent ? "page" : undefined, click: closeMenu, ...more }, label);
}

/** Most tests begin alike, as with "log in by phone". A title loses the first clauses that it shares with another. @type {(titles: string[]) => string[]} */
function distinct(titles) {
  const all = titles.map((title) => title.split(/(?<=[,，;；、])\s*/));
  return all.map((own, at) => {
    const shared = all.map((other, place) => (titles[place] === titles[at] ? 0 : own.findIndex((clause, nth) => clause !== other[nth])));
    const dropped = Math.max(0, ...shared);
    return dropped ? `… ${own.slice(dropped).join(" ")}` : titles[at];
  });
}

async function showRecent() {
  const asked = query;
  /** @type {Recent[]} */
  const recent = await call(withQuery("conversations", { query })).catch(() => []);
  if (asked !== query) return;
  const labels = distinct(recent.map((one) => one.title));
  const links = recent.map((one, at) => link(`conversation/${one.id}`, make("span", {}, labels[at]), { title: one.title }));
  redraw(recentList, links, !links.length && query && make("small", {}, say("No conversation matches.")));
}

/** With no project, nobody is signed in, and only the settings are shown. @type {(project: Project | undefined) => Promise<void>} */
export async function showNavigation(project) {
  const turn = ++latest;
  const [queue, session] = project ? await Promise.all([call("reviews").catch(() => []), call("session").catch(() => ({})), showRecent()]) : [[], {}];
  if (turn !== latest) return;
  /** @type {(name: string, value: string, event: string) => void} */
  const set = (name, value, event) => {
    localStorage.setItem(name, value);
    applySettings();
    dispatchEvent(new Event(event));
  };
  const search = searchBox(say("Search conversations"), query, (text) => {
    query = text;
    return showRecent();
  });
  search.dataset.key = "recent";
  const isDark = (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  const menu = button(say("Menu"), () => setMenu(!isOpen), { class: "menu", "aria-expanded": isOpen, "data-key": "menu" });
  redraw(
    find("nav"),
    button(say("Skip to the content"), () => find("main").focus(), { class: "skip", "data-key": "skip" }),
    make("header", {}, make("img", { src: "icon.svg", alt: "" }), make("div", {}, make("b", {}, "skillflow"), make("small", {}, project?.name)), menu),
    project && [
      link("", say("New test"), { class: "new" }),
      link("plans", say("Saved plans")),
      link("history", say("Run history")),
      link("sheets", say("Written cases")),
      link("reviews", [say("Review queue"), queue.length > 0 && make("span", { class: "badge open" }, `${queue.length}`)]),
      link("skills", say("Skills")),
      link("figures", say("Figures")),
    ],
    make("section", {}, project && (recentList.hasChildNodes() || query) && [make("h2", {}, say("Recent")), search, recentList]),
    make(
      "footer",
      {},
      button(isChinese() ? "English" : "中文", () => set("language", isChinese() ? "en" : "zh", "language-changed"), { class: "quiet", "data-key": "language" }),
      button(isDark ? say("Light") : say("Dark"), () => set("theme", isDark ? "light" : "dark", "lists-changed"), { class: "quiet", "data-key": "theme" }),
      session.needs_token && button(say("Sign out"), signOut, { class: "quiet", "data-key": "sign-out" }),
    ),
  );
}
