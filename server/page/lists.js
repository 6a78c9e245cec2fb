// The views that list things: skills, saved plans, runs and the review queue.

import { call, newId } from "./api.js";
import { make, mark, say, time, words } from "./evidence.js";
import { badge, button, complain, environment, environmentPicker, redraw, sheet, table, when } from "./parts.js";

/** @import { Refusal, Review, Run, SavedPlan, Skill, View } from "./types.js" */

const PAUSE_MS = 150;
/** As the server gives them. */
const RUNS_A_PAGE = 100;

/** @type {(label: string, input: () => unknown) => HTMLInputElement} */
const searchBox = (label, input) => make("input", { type: "search", maxlength: 200, placeholder: label, "aria-label": label, "data-first": true, input });

/** @type {(refusal: Refusal) => void} */
const complainOfFile = (refusal) =>
  complain({ ...refusal, diagnostics: refusal.diagnostics?.map((one) => ({ ...one, message: `${one.file}:${one.line}: ${one.message}` })) });

/** A button that opens a saved plan in a new conversation, however often it is clicked. @type {(label: unknown, file: string, kind: string, runs?: boolean) => Element} */
export function opener(label, file, kind, runs = false) {
  const id = newId();
  const open = async () => {
    await call("conversations", { id, file });
    /** @type {(refusal: {code: string}) => unknown} */
    const unlessRunning = (refusal) => refusal.code === "stale" || Promise.reject(refusal);
    if (runs) await call(`conversations/${id}/run`, { revision: 1, env: environment() }).catch(unlessRunning);
    location.hash = `#/conversation/${id}`;
  };
  return button(label, () => open().catch(complainOfFile), { class: kind });
}

/** @type {View} */
export async function skills() {
  const list = make("div", { class: "skills" });
  /** @type {(skill: Skill) => Element} */
  const row = ({ name, description, effect, service, group }) => {
    const details = make("pre", {}, "…");
    const toggle = () => call(`skills/${encodeURIComponent(name)}`).then((skill) => details.replaceChildren(skill.details), complain);
    const marks = make("span", {}, group && badge(group), service && badge(service), badge(words(effect), effect === "write" ? "open" : "live"));
    return make("details", { toggle }, make("summary", {}, make("code", {}, name), make("span", {}, description.split("\n")[0]), marks), details);
  };
  const search = async () => {
    const query = box.value;
    const found = await call(`skills?query=${encodeURIComponent(query)}`);
    if (query === box.value) redraw(list, found.length ? found.map(row) : make("p", { class: "empty" }, say("No skill matches.")));
  };
  let timer = 0;
  const box = searchBox(say("Search by name or meaning"), () => {
    clearTimeout(timer);
    timer = setTimeout(() => search().catch(complain), PAUSE_MS);
  });
  await search();
  return sheet(say("Skills"), say("The actions that a sentence can ask for."), make("div", { class: "tools" }, box), list);
}

/** @type {View} */
export async function plans({ project }) {
  /** @type {[SavedPlan[], Element]} */
  const [all, list] = [await call("plans"), make("div", {})];
  /** @type {(plan: SavedPlan) => unknown[]} */
  const row = ({ file, name, intent, tags, steps, pending_review: pending, valid }) => [
    [opener(name ?? intent ?? file, file, "link"), make("small", {}, file)],
    [tags.map((tag) => badge(tag)), pending && badge(say("Needs review"), "open"), !valid && badge(say("Invalid"), "bad")],
    `${steps ?? ""}`,
    !pending && valid && opener(say("Run"), file, "", true),
  ];
  const draw = () => {
    const found = all.filter(({ file, name, intent, tags }) => [file, name, intent, tags].join(" ").toLowerCase().includes(box.value.toLowerCase()));
    redraw(list, table([say("Plan"), say("Tags"), say("Steps"), say("Run")], found.map(row), all.length ? say("No plan matches.") : say("No plan is saved yet.")));
  };
  const box = searchBox(say("Filter by name, file or tag"), draw);
  draw();
  return sheet(say("Saved plans"), say("The files under plans/, which CI replays."), make("div", { class: "tools" }, box, environmentPicker(project)), list);
}

/** @type {View} */
export async function history({ project, argument }) {
  const offset = Number(argument) || 0;
  /** @type {Run[]} */
  const runs = await call(`runs?offset=${offset}`);
  /** @type {(run: Run) => unknown[]} */
  const row = (run) => [
    [make("a", { href: `#/run/${run.id}` }, run.title), make("small", {}, [when(run.started_at), run.by, run.env].filter(Boolean).join(" · "))],
    [mark(run.outcome), " ", words(run.outcome), " ", run.flaky && badge(words("flaky"), "open")],
    run.passed !== null && `${run.passed} / ${run.cases}`,
    run.duration_ms !== null && time(run.duration_ms),
  ];
  const older = runs.length === RUNS_A_PAGE && make("p", {}, make("a", { href: `#/history/${offset + RUNS_A_PAGE}` }, say("Older runs")));
  const lead = say("The runs of this chat, kept for {0} days. A flaky plan has gone between passing and failing twice in its last 10 runs.", project.keep_days);
  return sheet(say("Run history"), lead, table([say("Plan"), say("Outcome"), say("Cases"), say("Time")], runs.map(row), say("Nothing has run yet.")), older);
}

/** @type {View} */
export async function reviews() {
  /** @type {(review: Review) => unknown} */
  const link = ({ file, conversation, sentence, title }) => {
    if (file) return opener(title, file, "link");
    if (conversation) return make("a", { href: `#/conversation/${conversation}` }, title);
    if (!sentence) return [title, make("small", {}, say("Answer at the terminal, with skillflow cases --review."))];
    const id = newId();
    return button(title, () => call("conversations", { id, sentence }).then(() => location.assign(`#/conversation/${id}`), complain), { class: "link" });
  };
  /** @type {(review: Review) => unknown[]} */
  const row = (review) => [
    link(review),
    review.file || review.case_file ? make("code", {}, review.case_file ?? `plans/${review.file}`) : say("Not saved"),
    review.confidence !== null && `${Math.round(100 * review.confidence)}%`,
  ];
  const rows = (await call("reviews")).map(row);
  const lead = say("Plans that were mostly inferred, or settled by an agent. CI does not pass them until a person approves and saves them.");
  return sheet(say("Review queue"), lead, table([say("Plan"), say("File"), say("Confidence")], rows, say("Nothing waits for review.")));
}
