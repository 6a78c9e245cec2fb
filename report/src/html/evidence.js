// What a case did, for the report and the chat. Everything from a plan or a server reaches the page as a text node,
// never as markup.

/**
 * The events of docs/command-line.md, as far as the page reads them.
 * @typedef {{headers: Record<string, string>, body: unknown}} Message
 * @typedef {Message & {method: string, url: string, error?: string, response?: Message & {status: number, status_name?: string}}} Exchange
 * @typedef {{index: number, step: string, skill: string, as?: string, cleanup: boolean, outcome: string, message?: string,
 *   waits_for: number[], start_ms: number, duration_ms: number, calls: number, inputs: unknown, output?: unknown,
 *   exchanges: Exchange[], exchanges_dropped: number, warnings?: string[], log?: string, description?: string, captured?: unknown}} Step
 * @typedef {{outcome: string, index?: number, step?: string, reads?: string[], item?: number, subject: string, op: string, expected?: unknown, actual?: unknown,
 *   message?: string, difference?: {path: string}}} Assert
 * @typedef {{case: string, file: string, number: number, outcome: string, flaky: boolean, cause?: string, line?: number,
 *   case_id?: string, tags?: string[], started_at?: string, duration_ms: number, attempt: number, not_retried?: string, unknown_writes: string[],
 *   pages?: Page[], skip?: string, description?: string}} CaseReport
 * @typedef {{url: string, title: string, as?: string, screenshot: string, console: string[],
 *   requests: {method: string, url: string, status?: number, error?: string}[]}} Page
 * @typedef {Pick<Step, "index" | "step" | "cleanup" | "outcome" | "waits_for">} Node
 * @typedef {{report: CaseReport, steps: {step: Step, curls: string[]}[], asserts: Assert[]}} Attempt
 */

/** @type {Record<string, string>} */
const TONES = { passed: "good", flaky: "open", needs_review: "open", interrupted: "open", skipped: "idle", cancelled: "idle", not_run: "idle", waiting: "idle", running: "live" };
/** @type {Record<string, string>} */
const MARKS = { good: "✓", bad: "✗", open: "!", idle: "–", live: "●" };
/** What an operator asks of its expected value. @type {Record<string, () => string>} */
const DEMANDS = {
  ne: () => say("anything but"),
  lt: () => say("less than"),
  le: () => say("at most"),
  gt: () => say("more than"),
  ge: () => say("at least"),
  approx: () => say("about"),
  contains: () => say("something that contains"),
  not_contains: () => say("something that does not contain"),
  matches: () => say("text that matches"),
  starts_with: () => say("text that starts with"),
  ends_with: () => say("text that ends with"),
  one_of: () => say("one of"),
  length: () => say("a length of"),
  exists: () => say("any value"),
  absent: () => say("no value"),
  type: () => say("a value of the type"),
  subset: () => say("at least these fields"),
  schema: () => say("a value that fits the schema"),
};
/** @type {Record<string, string>} */
export const SIGNS = { eq: "=", ne: "≠", lt: "<", le: "≤", gt: ">", ge: "≥" };
/** A longer expected value of a failed assert is shown only in its diff. */
const SHORT_VALUE = 60;
const SHAPES = ["svg", "g", "rect", "text", "path", "marker", "title"];

/** For a page in another language. @type {Map<string, string>} */
export const translations = new Map();
/** @type {(text: string, ...values: unknown[]) => string} */
export const say = (text, ...values) => (translations.get(text) ?? text).replace(/\{(\d)\}/g, (_, at) => String(values[at]));
/** @type {(kind: string) => string} */
export const toneOf = (kind) => TONES[kind] ?? "bad";
/** @type {(kind: string) => string} */
export const words = (kind) => say(kind.replaceAll("_", " "));
/** @type {(ms: number) => string} */
export const time = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);
/** @type {(value: unknown) => string} */
export const pretty = (value) => JSON.stringify(value, null, 2).replace(/"\ufdd0(-?\d+)"/g, "$1");
/** @type {(body: unknown) => string} */
const bodyText = (body) => (typeof body === "string" ? body : pretty(body));

/** @type {(tag: string, attributes: Record<string, string | number | boolean | undefined | ((event: any) => unknown)>, ...children: any[]) => any} */
export function make(tag, attributes, ...children) {
  const node = SHAPES.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    // The chat's content security policy refuses the attribute.
    else if (name === "style") node.style.cssText = String(value);
    else if (value !== undefined) node.setAttribute(name, String(value));
  }
  node.append(...children.flat(4).filter(Boolean));
  return node;
}

/** @type {(kind: string) => Element} */
export const mark = (kind) => make("b", { class: `tone ${toneOf(kind)}`, role: "img", title: words(kind), "aria-label": words(kind) }, MARKS[toneOf(kind)]);
/** @type {(title: unknown, ...content: unknown[]) => Element} */
const titled = (title, ...content) => make("div", {}, make("h4", {}, title), content);
/** @type {(title: string, text?: string) => unknown} */
const code = (title, text) => text && titled(title, make("pre", {}, text));

/** Whether a failed assert is about this step. The step then shows as failed, though its own call went well. @type {(step: string, asserts: Assert[]) => boolean} */
export const isBlamed = (step, asserts) => asserts.some((one) => one.outcome === "failed" && (one.step === step || one.reads?.includes(step)));

/** @type {(attempt: Attempt, hasGraph?: boolean) => Element} */
export function attempt({ report, steps, asserts }, hasGraph = true) {
  const judged = steps.map((one) => (isBlamed(one.step.step, asserts) ? { ...one, step: { ...one.step, outcome: "failed" } } : one));
  judged.sort((left, right) => left.step.index - right.step.index);
  const rows = judged.map((one) => timelineRow(one, report.duration_ms));
  /** @type {(index: number) => void} */
  const open = (index) => {
    rows[index].open = true;
    rows[index].scrollIntoView({ block: "nearest" });
  };
  const notes = [report.cause, report.not_retried && say("Not retried: {0}", report.not_retried)];
  notes.push(...report.unknown_writes.map((write) => say("Check by hand whether this took effect: {0}", write)));
  return make(
    "section",
    { class: "evidence" },
    notes.filter(Boolean).map((note) => make("p", { class: `cause ${toneOf(report.outcome)}` }, note)),
    asserts.length > 0 && [make("h3", {}, say("Asserts")), ...asserts.map(assertion)],
    (report.pages ?? []).map(page),
    steps.length > 0 && hasGraph && [make("h3", {}, say("Graph")), graph(judged.map((one) => one.step), open)],
    steps.length > 0 && [make("h3", {}, say("Timeline and requests")), ...rows],
  );
}

/** @type {(one: Page) => Element[]} */
function page(one) {
  const requests = one.requests.map(({ method, url, status, error }) => [status ?? "—", method, url, error].filter(Boolean).join(" "));
  return [
    make("h3", {}, say("The page when it failed")),
    make("p", {}, make("code", {}, [one.url, one.as && `as ${one.as}`].filter(Boolean).join(" "))),
    one.screenshot && make("img", { class: "screenshot", alt: one.title, src: `data:image/jpeg;base64,${one.screenshot}` }),
    make("div", { class: "pair" }, code(say("Console"), one.console.join("\n")), code(say("The page's requests"), requests.join("\n"))),
  ];
}

/** @type {(one: Assert) => Element} */
function assertion(one) {
  const expected = "expected" in one ? pretty(one.expected).replace(/\n\s*/g, " ") : "";
  const isShown = one.outcome !== "failed" || expected.length <= SHORT_VALUE;
  const parts = one.op === "expect_error" ? [say("is refused with {0}", refusal(one.expected))] : [one.subject, one.op !== "expr" && (SIGNS[one.op] ?? one.op), isShown && expected];
  const claim = [one.step && `${one.step}:`, ...parts].filter(Boolean).join(" ");
  const message = one.message && make("small", {}, ` — ${one.item === undefined ? "" : `item ${one.item + 1}: `}${one.message}`);
  return make("div", {}, make("p", {}, mark(one.outcome), " ", make("code", {}, claim), message), one.outcome === "failed" && diff(one));
}

/** A status, and the message that goes with it. @type {(expected: any) => string} */
const refusal = ({ status, message }) => [[status].flat().join(" / "), message !== undefined && pretty(message)].filter(Boolean).join(" ");
/** @type {(expected: unknown[], actual: unknown[]) => Element} */
const sideBySide = (expected, actual) => make("div", { class: "pair" }, titled(say("Expected"), make("pre", {}, expected)), titled(say("Actual"), make("pre", {}, actual)));

/** @type {(one: Assert) => unknown} */
function diff(one) {
  /** @type {(text: string, tone: string) => Element} */
  const marked = (text, tone) => make("mark", { class: tone }, text);
  if (one.op === "expr") return code(say("The values that it read"), Object.entries(one.actual ?? {}).map(([name, value]) => `${name} = ${pretty(value)}`).join("\n"));
  if (one.op === "expect_error") {
    const { status, body } = /** @type {{status?: number, body?: unknown}} */ (one.actual ?? {});
    const accepted = status ? say("accepted with {0}", status) : say("accepted");
    const actual = body === undefined ? [marked(accepted, "bad")] : [marked(say("refused with {0}", status), "bad"), bodyText(body)];
    return sideBySide([marked(say("refused with {0}", refusal(one.expected)), "good")], actual);
  }
  const [expected, actual] = [one.expected, one.actual].map((value) => (value === undefined ? [say("(missing)")] : pretty(value).split("\n")));
  // Only equality is a diff. Beside any other operator, lines that are the same on both sides would look right.
  if (Object.hasOwn(DEMANDS, one.op)) {
    const demand = [DEMANDS[one.op](), "expected" in one && expected.join("\n")].filter(Boolean).join(" ");
    const length = one.op === "length" && Array.isArray(one.actual) && marked(say("a length of {0}", one.actual.length), "bad");
    return sideBySide([marked(demand, "good")], length ? [length, actual.join("\n")] : [marked(actual.join("\n"), "bad")]);
  }
  /** @type {(line: string) => string} */
  const bare = (line) => line.replace(/,$/, "");
  /** @type {(title: string, lines: string[], others: string[], tone: string) => Element} */
  const side = (title, lines, others, tone) => {
    const shared = new Set(others.map(bare));
    return titled(title, make("pre", {}, lines.map((line) => (shared.has(bare(line)) ? `${line}\n` : make("mark", { class: tone }, line)))));
  };
  const title = one.difference?.path ? say("Actual, first differing at {0}", one.difference.path) : say("Actual");
  return make("div", { class: "pair" }, side(say("Expected"), expected, actual, "good"), side(title, actual, expected, "bad"));
}

/** @type {(steps: Node[], open: (index: number) => void) => Element} */
export function graph(steps, open) {
  const [LETTER, HEIGHT, GAP, LETTERS] = [7.3, 30, 20, 24];
  const labels = steps.map(({ step }) => (step.length > LETTERS ? `…${step.slice(1 - LETTERS)}` : step));
  const ancestors = new Map();
  /** @type {(step: Node) => Set<number>} */
  const before = (step) => {
    if (!ancestors.has(step)) ancestors.set(step, new Set(step.waits_for.flatMap((index) => [index, ...before(steps[index])])));
    return ancestors.get(step);
  };
  const columns = new Map();
  /** @type {(step: Node) => number} */
  const column = (step) => {
    // Clean-up runs last, whatever it is for.
    const earlier = step.cleanup ? steps.slice(0, step.index) : step.waits_for.map((index) => steps[index]);
    if (!columns.has(step)) columns.set(step, Math.max(-1, ...earlier.map(column)) + 1);
    return columns.get(step);
  };
  /** @type {number[][]} */
  const [filled, widths] = [[], []];
  for (const step of steps) widths[column(step)] = Math.max(widths[column(step)] ?? 0, 32 + LETTER * labels[step.index].length);
  /** @type {(column: number) => number} */
  const left = (column) => widths.slice(0, column).reduce((sum, width) => sum + width + GAP, 1);
  const places = steps.map((step) => {
    filled[column(step)] = (filled[column(step)] ?? 0) + 1;
    return { x: left(column(step)), y: 16 + (filled[column(step)] - 1) * (HEIGHT + 12), width: widths[column(step)] };
  });
  const edges = steps.flatMap((step) => {
    const direct = step.waits_for.filter((index) => !step.waits_for.some((other) => before(steps[other]).has(index)));
    return direct.map((index) => {
      const [from, to] = [places[index], places[step.index]];
      const [x1, y1, x2, y2] = [from.x + from.width, from.y + HEIGHT / 2, to.x - 1, to.y + HEIGHT / 2];
      const rise = x2 - x1 > GAP ? HEIGHT + 6 : 0;
      return make("path", { d: `M${x1} ${y1}C${x1 + 14} ${y1 - rise} ${x2 - 14} ${y2 - rise} ${x2} ${y2}`, "marker-end": "url(#arrow)" });
    });
  });
  const nodes = steps.map((step, index) => {
    return make(
      "g",
      { class: toneOf(step.outcome), transform: `translate(${places[index].x} ${places[index].y})`, click: () => open(index) },
      make("title", {}, `${step.step}: ${words(step.outcome)}`),
      make("rect", { width: places[index].width, height: HEIGHT, rx: 6, "stroke-dasharray": step.cleanup ? "4 3" : "none" }),
      make("text", { x: 8, y: 19 }, `${MARKS[toneOf(step.outcome)]} ${labels[index]}`),
    );
  });
  const arrow = make("marker", { id: "arrow", refX: 6, refY: 3, markerWidth: 7, markerHeight: 7, orient: "auto" }, make("path", { d: "M0 0L6 3L0 6z" }));
  const [width, height] = [left(widths.length) - GAP + 1, Math.max(...filled) * (HEIGHT + 12) + 8];
  const size = { viewBox: `0 0 ${width} ${height}`, style: `width: clamp(${0.75 * width}px, 100%, ${width}px)` };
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
  summary.append(make("small", {}, ran ? time(step.duration_ms) : words("skipped")));
  const row = make("details", { toggle: () => row.children.length === 1 && row.append(stepDetails(step, curls)) }, summary);
  row.open = step.outcome === "failed";
  return row;
}

/** @type {(step: Step, curls: string[]) => Element} */
function stepDetails(step, curls) {
  const dropped = step.exchanges_dropped > 0 && say("{0} earlier requests are left out.", step.exchanges_dropped);
  const values = [code(say("Inputs"), pretty(step.inputs)), "output" in step && code(say("Output"), pretty(step.output))];
  return make(
    "div",
    {},
    [step.description, step.message, ...(step.warnings ?? []), dropped].filter(Boolean).map((text) => make("p", {}, text)),
    step.calls > 0 && make("div", { class: "pair" }, values),
    step.captured && code(say("Captured"), pretty(step.captured)),
    step.exchanges.map((one, index) => exchange(one, curls[index])),
    code(say("Log"), step.log),
  );
}

/** @type {(one: Exchange, curl: string) => Element[]} */
function exchange(one, curl) {
  /** @type {(first: string | number, message: Message) => string} */
  const message = (first, { headers, body }) => {
    const head = [first, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)].join("\n");
    return body === null ? head : `${head}\n\n${bodyText(body)}`;
  };
  const response = [one.error, one.response && message(one.response.status_name ?? one.response.status, one.response)].filter(Boolean).join("\n");
  const line = make("pre", {}, curl);
  const click = () => {
    getSelection()?.selectAllChildren(line);
    navigator.clipboard?.writeText(curl);
  };
  const sides = make("div", { class: "pair" }, code(say("Request"), message(`${one.method} ${one.url}`, one)), code(say("Response"), response));
  return curl ? [sides, titled(["curl ", make("button", { click }, say("Copy"))], line)] : [sides];
}
