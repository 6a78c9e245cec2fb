import { attempt, make, mark, say, time, toneOf, translations, words } from "./evidence.js";
import { EVIDENCE } from "./evidence-chinese.js";
import { matrix } from "./matrix.js";
import { strengthSection } from "./strength.js";

/** @import { Attempt, CaseReport } from "./evidence.js" */
/** @import { Strength } from "./strength.js" */

const PAGE = 200;
const ORDER = ["bad", "open", "idle", "good"];
/** @type {(selector: string) => HTMLInputElement} */
const find = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));
/** @type {(block: Element | null) => any} */
const read = (block) => JSON.parse(block?.textContent ?? "");

if (navigator.language.startsWith("zh")) {
  document.documentElement.lang = "zh-CN";
  for (const [english, chinese] of Object.entries(EVIDENCE)) translations.set(english, chinese);
  find("input").placeholder = find("input").ariaLabel = say("Filter by name, file or tag");
}

// The list of cases

const run = read(find("script.run"));
/** By file. Only some commands measure it. @type {Map<string | undefined, Strength>} */
const strengths = new Map([...document.querySelectorAll("script.strength")].flatMap(read).map((one) => [one.file, one]));
const cases = [...document.querySelectorAll("script.summary")].map((block) => {
  /** @type {CaseReport} */
  const summary = read(block);
  const kind = summary.flaky ? "flaky" : (summary.outcome ?? (summary.skip ? "skipped" : "not_run"));
  return { ...summary, kind, block: block.nextElementSibling, text: [summary.case, summary.file, summary.tags].join(" ").toLowerCase() };
});
/** @type {(one: {kind: string}) => number} */
const rank = (one) => ORDER.indexOf(toneOf(one.kind));
cases.sort((left, right) => rank(left) - rank(right) || left.file.localeCompare(right.file) || left.number - right.number);
const counts = new Map();
for (const { kind } of cases) counts.set(kind, (counts.get(kind) ?? 0) + 1);
/** @type {string | null} */
let chosenKind = null;

function showHeader() {
  document.title = `skillflow: ${say("{0} of {1} passed", run.passed, run.cases)}`;
  const outcome = make("span", { class: `tone ${toneOf(run.outcome)}` }, words(run.cases > 0 && run.skipped === run.cases ? "nothing_ran" : run.outcome).toUpperCase());
  const started = cases.map((one) => one.started_at).filter(Boolean).sort()[0];
  const when = make("small", {}, [time(run.duration_ms), started && new Date(started).toLocaleString()].filter(Boolean).join(" · "));
  const shares = [...counts].map(([kind, count]) => make("div", { class: toneOf(kind), style: `flex: ${count}` }));
  find("header").append(make("h1", {}, outcome, ` ${say("{0} of {1} passed", run.passed, run.cases)} `, when), make("div", { class: "meter" }, shares));
  for (const [kind, count] of counts) {
    /** @type {(event: Event) => void} */
    const click = (event) => {
      chosenKind = chosenKind === kind ? null : kind;
      for (const button of find("#kinds").children) button.ariaPressed = String(button === event.currentTarget && chosenKind !== null);
      showList();
    };
    find("#kinds").append(make("button", { "aria-pressed": false, click }, mark(kind), ` ${count} ${words(kind)}`));
  }
}

function showList(limit = PAGE) {
  const wanted = find("input").value.toLowerCase().split(/\s+/);
  const matching = cases.filter((one) => (chosenKind ?? one.kind) === one.kind && wanted.every((word) => one.text.includes(word)));
  /** @type {(one: (typeof cases)[number]) => Element} */
  const row = (one) => {
    const strength = strengths.get(one.file);
    const name = make("span", {}, one.case, !one.case.startsWith(one.file) && make("small", {}, one.file));
    return make("a", { href: `#${cases.indexOf(one)}` }, mark(one.kind), name, one.outcome && make("small", {}, [time(one.duration_ms), ...(strength ? [`${Math.floor(100 * strength.score + 1e-6)}%`] : [])].join(" · ")));
  };
  find("#cases").replaceChildren(...matching.slice(0, limit).map(row));
  if (matching.length > limit) find("#cases").append(make("button", { click: () => showList(limit * 2) }, say("Show more of {0}", matching.length)));
  if (!matching.length) find("#cases").append(make("p", { style: "margin: .7rem" }, say("No case matches.")));
  markCurrent();
}

function markCurrent() {
  for (const link of find("#cases").querySelectorAll("a")) link.ariaCurrent = String(link.hash === (location.hash || "#0"));
}

// One case

function showCase() {
  const written = new URLSearchParams(location.hash.slice(1)).get("case");
  const one = written ? cases.find((each) => each.case_id === written) : cases[Number(location.hash.slice(1))];
  markCurrent();
  if (!one) return;
  const facts = [words(one.kind), one.file + (one.line ? `:${one.line}` : ""), ...(one.tags ?? []).map((tag) => `#${tag}`)];
  /** @type {Attempt[]} */
  const attempts = read(one.block);
  /** @type {(each: Attempt) => unknown} */
  const numbered = (each) => [attempts.length > 1 && make("h3", {}, say("Attempt {0}", each.report.attempt)), attempt(each)];
  const title = [make("h2", {}, mark(one.kind), " ", one.case), make("small", {}, facts.join(" · ")), [one.skip, one.description].filter(Boolean).map((text) => make("p", {}, text))];
  const rows = cases.flatMap((each, at) => (each.file === one.file ? [{ ...each, name: each.case, outcome: each.kind, at }] : []));
  const strength = strengths.get(one.file);
  const wasInMatrix = document.activeElement?.closest(".matrix");
  const table = rows.length > 1 && matrix(rows, one.number, (row) => location.assign(`#${row.at}`));
  find("main").replaceChildren(make("div", {}, title, table, strength && strengthSection(strength), attempts.map(numbered)));
  find(".matrix [aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  if (wasInMatrix) find(".matrix [aria-pressed=true]")?.focus();
  find("main").scrollTop = 0;
}

showHeader();
showList();
showCase();
find("input").addEventListener("input", () => showList());
addEventListener("hashchange", showCase);
