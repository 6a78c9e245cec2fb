// Everything from a plan or a server reaches the page as a text node, never as markup.

/**
 * The events of docs/command-line.md, as far as the page reads them.
 * @typedef {{headers: Record<string, string>, body: unknown}} Message
 * @typedef {Message & {method: string, url: string, error?: string, response?: Message & {status: number}}} Exchange
 * @typedef {{index: number, step: string, skill: string, as?: string, cleanup: boolean, outcome: string, message?: string,
 *   waits_for: number[], start_ms: number, duration_ms: number, calls: number, inputs: unknown, output?: unknown,
 *   exchanges: Exchange[], exchanges_dropped: number, warnings?: string[], log?: string}} Step
 * @typedef {{outcome: string, step?: string, item?: number, subject: string, op: string, expected?: unknown, actual?: unknown,
 *   message?: string, difference?: {path: string}}} Assert
 * @typedef {{case: string, file: string, number: number, outcome: string, flaky: boolean, cause?: string, line?: number,
 *   tags?: string[], started_at?: string, duration_ms: number, attempt: number, not_retried?: string, unknown_writes: string[]}} CaseReport
 * @typedef {{report: CaseReport, steps: {step: Step, curls: string[]}[], asserts: Assert[]}} Attempt
 */

const PAGE = 200;
/** @type {Record<string, string>} */
const TONES = { passed: "good", flaky: "open", needs_review: "open", interrupted: "open", skipped: "idle", cancelled: "idle", not_run: "idle" };
/** @type {Record<string, string>} */
const MARKS = { good: "✓", bad: "✗", open: "!", idle: "–" };
const ORDER = ["bad", "open", "idle", "good"];
const SHAPES = ["svg", "g", "rect", "text", "path", "marker", "title"];

/** @type {(kind: string) => string} */
const toneOf = (kind) => TONES[kind] ?? "bad";
/** @type {(kind: string) => string} */
const words = (kind) => kind.replace("_", " ");
/** @type {(ms: number) => string} */
const time = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);
/** @type {(value: unknown) => string} */
const pretty = (value) => JSON.stringify(value, null, 2).replace(/"\ufdd0(-?\d+)"/g, "$1");
/** @type {(body: unknown) => string} */
const bodyText = (body) => (typeof body === "string" ? body : pretty(body));
/** @type {(selector: string) => HTMLInputElement} */
const find = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));
/** @type {(block: Element | null) => any} */
const read = (block) => JSON.parse(block?.textContent ?? "");

/** @type {(tag: string, attributes: Record<string, string | number | boolean | EventListener>, ...children: any[]) => any} */
function make(tag, attributes, ...children) {
  const node = SHAPES.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, String(value));
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

/** @type {(kind: string) => Element} */
const mark = (kind) => make("b", { class: `tone ${toneOf(kind)}`, title: words(kind) }, MARKS[toneOf(kind)]);
/** @type {(title: unknown, ...content: unknown[]) => Element} */
const titled = (title, ...content) => make("div", {}, make("h4", {}, title), content);
/** @type {(title: string, text?: string) => unknown} */
const code = (title, text) => text && titled(title, make("pre", {}, text));

// The list of cases

const run = read(find("script.run"));
const cases = [...document.querySelectorAll("script.summary")].map((block) => {
  /** @type {CaseReport} */
  const summary = read(block);
  const kind = summary.flaky ? "flaky" : (summary.outcome ?? "not_run");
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
  document.title = `skillflow: ${run.passed} of ${run.cases} passed`;
  const outcome = make("span", { class: `tone ${toneOf(run.outcome)}` }, words(run.outcome).toUpperCase());
  const started = cases.map((one) => one.started_at).filter(Boolean).sort()[0];
  const when = make("small", {}, [time(run.duration_ms), started && new Date(started).toLocaleString()].filter(Boolean).join(" · "));
  const shares = [...counts].map(([kind, count]) => make("div", { class: toneOf(kind), style: `flex: ${count}` }));
  find("header").append(make("h1", {}, outcome, ` ${run.passed} of ${run.cases} passed `, when), make("div", { class: "meter" }, shares));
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
    const name = make("span", {}, one.case, !one.case.startsWith(one.file) && make("small", {}, one.file));
    return make("a", { href: `#${cases.indexOf(one)}` }, mark(one.kind), name, one.outcome && make("small", {}, time(one.duration_ms)));
  };
  find("#cases").replaceChildren(...matching.slice(0, limit).map(row));
  if (matching.length > limit) find("#cases").append(make("button", { click: () => showList(limit * 2) }, `Show more of ${matching.length}`));
  if (!matching.length) find("#cases").append(make("p", { style: "margin: .7rem" }, "No case matches."));
  markCurrent();
}

function markCurrent() {
  for (const link of find("#cases").querySelectorAll("a")) link.ariaCurrent = String(link.hash === (location.hash || "#0"));
}

// One case

function showCase() {
  const one = cases[Number(location.hash.slice(1))];
  markCurrent();
  if (!one) return;
  const facts = [words(one.kind), one.file + (one.line ? `:${one.line}` : ""), ...(one.tags ?? []).map((tag) => `#${tag}`)];
  /** @type {Attempt[]} */
  const attempts = read(one.block);
  /** @type {(each: Attempt) => unknown} */
  const numbered = (each) => [attempts.length > 1 && make("h3", {}, `Attempt ${each.report.attempt}`), attempt(each)];
  const title = [make("h2", {}, mark(one.kind), " ", one.case), make("small", {}, facts.join(" · "))];
  find("main").replaceChildren(make("div", {}, title, attempts.map(numbered)));
  find("main").scrollTop = 0;
}

/** @type {(attempt: Attempt) => Element} */
function attempt({ report, steps, asserts }) {
  steps.sort((left, right) => left.step.index - right.step.index);
  const rows = steps.map((one) => timelineRow(one, report.duration_ms));
  /** @type {(index: number) => void} */
  const open = (index) => {
    rows[index].open = true;
    rows[index].scrollIntoView({ block: "nearest" });
  };
  const notes = [report.cause, report.not_retried && `Not retried: ${report.not_retried}`];
  notes.push(...report.unknown_writes.map((write) => `Check by hand whether this took effect: ${write}`));
  return make(
    "section",
    {},
    notes.filter(Boolean).map((note) => make("p", { class: `cause ${toneOf(report.outcome)}` }, note)),
    asserts.length > 0 && [make("h3", {}, "Asserts"), ...asserts.map(assertion)],
    steps.length > 0 && [make("h3", {}, "Graph"), graph(steps.map((one) => one.step), open), make("h3", {}, "Timeline and requests"), ...rows],
  );
}

/** @type {(one: Assert) => Element} */
function assertion(one) {
  const expected = "expected" in one && one.outcome !== "failed" ? pretty(one.expected).replace(/\n\s*/g, " ") : "";
  const claim = [one.step && `${one.step}:`, one.subject, one.op !== "expr" && one.op, expected].filter(Boolean).join(" ");
  const message = one.message && make("small", {}, ` ${one.item === undefined ? "" : `item ${one.item + 1}: `}${one.message}`);
  return make("div", {}, make("p", {}, mark(one.outcome), " ", make("code", {}, claim), message), one.outcome === "failed" && diff(one));
}

/** @type {(one: Assert) => unknown} */
function diff(one) {
  const [expected, actual] = [one.expected, one.actual].map((value) => (value === undefined ? ["(missing)"] : pretty(value).split("\n")));
  if (one.op === "expr") return code("Where", actual.join("\n"));
  /** @type {(line: string) => string} */
  const bare = (line) => line.replace(/,$/, "");
  /** @type {(title: string, lines: string[], others: string[], tone: string) => Element} */
  const side = (title, lines, others, tone) => {
    const shared = new Set(others.map(bare));
    return titled(title, make("pre", {}, lines.map((line) => (shared.has(bare(line)) ? `${line}\n` : make("mark", { class: tone }, line)))));
  };
  const where = one.difference?.path ? `, first differing at ${one.difference.path}` : "";
  return make("div", { class: "pair" }, side("Expected", expected, actual, "good"), side(`Actual${where}`, actual, expected, "bad"));
}

/** @type {(steps: Step[], open: (index: number) => void) => Element} */
function graph(steps, open) {
  const [WIDTH, HEIGHT, GAP, LETTERS] = [148, 30, 22, 18];
  const ancestors = new Map();
  /** @type {(step: Step) => Set<number>} */
  const before = (step) => {
    if (!ancestors.has(step)) ancestors.set(step, new Set(step.waits_for.flatMap((index) => [index, ...before(steps[index])])));
    return ancestors.get(step);
  };
  const columns = new Map();
  /** @type {(step: Step) => number} */
  const column = (step) => {
    // Clean-up runs last, whatever it is for.
    const earlier = step.cleanup ? steps.slice(0, step.index) : step.waits_for.map((index) => steps[index]);
    if (!columns.has(step)) columns.set(step, Math.max(-1, ...earlier.map(column)) + 1);
    return columns.get(step);
  };
  /** @type {number[]} */
  const filled = [];
  const places = steps.map((step) => {
    filled[column(step)] = (filled[column(step)] ?? 0) + 1;
    return { x: 1 + column(step) * (WIDTH + GAP), y: 16 + (filled[column(step)] - 1) * (HEIGHT + 12) };
  });
  const edges = steps.flatMap((step) => {
    const direct = step.waits_for.filter((index) => !step.waits_for.some((other) => before(steps[other]).has(index)));
    return direct.map((index) => {
      const [from, to] = [places[index], places[step.index]];
      const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x - 1, to.y + HEIGHT / 2];
      const rise = x2 - x1 > GAP ? HEIGHT + 6 : 0;
      return make("path", { d: `M${x1} ${y1}C${x1 + 14} ${y1 - rise} ${x2 - 14} ${y2 - rise} ${x2} ${y2}`, "marker-end": "url(#arrow)" });
    });
  });
  const nodes = steps.map((step, index) => {
    const label = step.step.length > LETTERS ? `…${step.step.slice(1 - LETTERS)}` : step.step;
    return make(
      "g",
      { class: toneOf(step.outcome), transform: `translate(${places[index].x} ${places[index].y})`, click: () => open(index) },
      make("title", {}, `${step.step}: ${step.outcome}`),
      make("rect", { width: WIDTH, height: HEIGHT, rx: 6, "stroke-dasharray": step.cleanup ? "4 3" : "none" }),
      make("text", { x: 8, y: 19 }, `${MARKS[toneOf(step.outcome)]} ${label}`),
    );
  });
  const arrow = make("marker", { id: "arrow", refX: 6, refY: 3, markerWidth: 7, markerHeight: 7, orient: "auto" }, make("path", { d: "M0 0L6 3L0 6z" }));
  const size = { width: filled.length * (WIDTH + GAP) - GAP + 2, height: Math.max(...filled) * (HEIGHT + 12) + 8 };
  return make("div", { class: "graph" }, make("svg", size, arrow, edges, nodes));
}

/** @type {(row: Attempt["steps"][number], total: number) => HTMLDetailsElement} */
function timelineRow({ step, curls }, total) {
  /** @type {(ms: number) => number} */
  const share = (ms) => (99 * ms) / (total || 1);
  const ran = step.outcome !== "skipped";
  const bar = ran && make("div", { class: `bar ${toneOf(step.outcome)}`, style: `margin-left: ${share(step.start_ms)}%; width: ${share(step.duration_ms)}%` });
  const name = [step.cleanup && "finally", step.step, !step.step.endsWith(step.skill) && `(${step.skill})`, step.as && `as ${step.as}`];
  const summary = make("summary", {}, mark(step.outcome), make("span", {}, name.filter(Boolean).join(" ")), make("div", {}, bar));
  summary.append(make("small", {}, ran ? time(step.duration_ms) : "skipped"));
  const row = make("details", { toggle: () => row.children.length === 1 && row.append(stepDetails(step, curls)) }, summary);
  row.open = step.outcome === "failed";
  return row;
}

/** @type {(step: Step, curls: string[]) => Element} */
function stepDetails(step, curls) {
  const dropped = step.exchanges_dropped > 0 && `${step.exchanges_dropped} earlier requests are left out.`;
  const values = [code("Inputs", pretty(step.inputs)), "output" in step && code("Output", pretty(step.output))];
  return make(
    "div",
    {},
    [step.message, ...(step.warnings ?? []), dropped].filter(Boolean).map((text) => make("p", {}, text)),
    step.calls > 0 && make("div", { class: "pair" }, values),
    step.exchanges.map((one, index) => exchange(one, curls[index])),
    code("Log", step.log),
  );
}

/** @type {(one: Exchange, curl: string) => Element[]} */
function exchange(one, curl) {
  /** @type {(first: string | number, message: Message) => string} */
  const message = (first, { headers, body }) => {
    const head = [first, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)].join("\n");
    return body === null ? head : `${head}\n\n${bodyText(body)}`;
  };
  const response = [one.error, one.response && message(one.response.status, one.response)].filter(Boolean).join("\n");
  const line = make("pre", {}, curl);
  const click = () => {
    getSelection()?.selectAllChildren(line);
    navigator.clipboard?.writeText(curl);
  };
  const sides = make("div", { class: "pair" }, code("Request", message(`${one.method} ${one.url}`, one)), code("Response", response));
  return [sides, titled(["curl ", make("button", { click }, "Copy")], line)];
}

showHeader();
showList();
showCase();
find("input").addEventListener("input", () => showList());
addEventListener("hashchange", showCase);
