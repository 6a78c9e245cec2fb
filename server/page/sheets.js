// The files of written cases: upload one, follow its import, run its cases and download their results.

import { call, download, poll, upload, withQuery } from "./api.js";
import { make, say } from "./evidence.js";
import { suiteStarter } from "./opening.js";
import { badge, button, complain, environment, environmentPicker, problems, prose, redraw, sheet, whenChanged } from "./parts.js";

/** @import { Project, Refusal, Sheet, View } from "./types.js" */

const [BUSY_MS, IDLE_MS] = [400, 3000];
const ENDINGS = ".xlsx,.xlsm,.xls,.csv,.tsv,.feature,.md,.markdown,.txt";
const ENCODINGS = ["utf-8", "gbk", "big5", "utf-16le", "windows-1252"];
const PROBLEMS_SHOWN = 20;

/** @type {(one: Sheet) => boolean} */
const isImporting = (one) => one.import !== null && one.import.error === null;

/** @type {(one: Sheet, project: Project, change: (route: string, body?: object, method?: string) => unknown) => Element} */
function card(one, project, change) {
  const { name, cases, files, waiting, manual } = one;
  const [env, disabled] = [environment(project), isImporting(one)];
  const counts = [badge(say("{0} in all", cases)), badge(say("{0} ready to run", files.length), "good"), manual > 0 && badge(say("{0} manual", manual))];
  const progress = [make("progress", { max: cases, value: one.import?.done, "aria-label": name }), " ", say("{0} of {1} done", one.import?.done, cases)];
  const remove = () => confirm(say("Remove {0}? Its plans stay.", name)) && change(withQuery("sheets", { name }), undefined, "DELETE");
  /** @type {(file: string) => Element} */
  const orphan = (file) => make("p", { class: "cause open" }, say("The case of plans/{0} is gone from this file.", file), " ", button(say("Remove the plan"), () => change(withQuery("sheets/orphans", { name: file }), undefined, "DELETE")));
  return make(
    "article",
    { "aria-label": name },
    make("header", {}, make("h2", {}, name), make("span", {}, !disabled && counts)),
    make("p", {}, disabled ? progress : waiting > 0 && make("a", { href: "#/reviews", "data-key": `waiting ${name}` }, say("{0} in the review queue", waiting))),
    [one.import?.error, ...one.problems.slice(0, PROBLEMS_SHOWN)].map((problem) => problem && make("p", { class: "faults" }, prose(problem))),
    one.problems.length > PROBLEMS_SHOWN && make("p", { class: "faults" }, say("and {0} more", one.problems.length - PROBLEMS_SHOWN)),
    one.orphans.map(orphan),
    make(
      "footer",
      {},
      suiteStarter(say("Run those that are ready ({0})", files.length), { files, env }, { class: "primary", disabled: disabled || !files.length, "data-key": `run ${name}` }),
      button(say("Download the results"), () => download(withQuery("sheets/results", { name, env })).catch(complain), { disabled, "data-key": `results ${name}` }),
      button(say("Import again"), () => change("sheets/import", { name }), { disabled, "data-key": `import ${name}` }),
      one.uploaded && button(say("Remove"), remove, { class: "quiet", disabled }),
    ),
  );
}

/** @type {(uploaded: () => Promise<unknown>) => Element} */
function uploader(uploaded) {
  const faults = make("div", { class: "faults", role: "alert" });
  const encoding = make("select", {}, ENCODINGS.map((name) => make("option", {}, name)));
  const columns = make("textarea", { rows: 2, placeholder: "steps=What to do\nexpected=Outcome" });
  /** @type {(file: File, replace?: boolean) => Promise<unknown>} */
  const send = (file, replace) => {
    /** @type {(refusal: Refusal) => void} */
    const refused = (refusal) => {
      const replacer = button(say("Replace it"), () => send(file, true), { class: "primary" });
      redraw(faults, refusal.code === "exists" ? [make("p", {}, prose(refusal.message)), replacer] : problems(refusal));
      replacer.focus();
    };
    redraw(faults);
    return upload(withQuery("sheets", { name: file.name, encoding: encoding.value, columns: columns.value, replace }), file).then(uploaded, refused);
  };
  const change = () => {
    const [file] = picker.files;
    // Emptied, so that choosing the same file again is a change too.
    picker.value = "";
    return file && send(file);
  };
  const picker = make("input", { type: "file", accept: ENDINGS, hidden: true, change });
  const options = make(
    "details",
    { class: "more" },
    make("summary", {}, say("Encoding and column names")),
    make("div", { class: "fields" }, make("label", {}, say("Encoding"), encoding), make("label", {}, say("Your own headings, as FIELD=HEADING on each line"), columns)),
  );
  return make("div", {}, button(say("Upload a file"), () => picker.click(), { class: "primary", "data-first": true }), picker, options, faults);
}

/** @type {View} */
export async function sheets({ project, signal }) {
  const list = make("div", { class: "reviews" });
  const update = whenChanged(list);
  /** @type {Sheet[]} */
  let all = [];
  const refresh = async () => {
    const waited = all.map((one) => one.waiting).join();
    all = await call("sheets");
    update([all, environment(project)], () => (all.length ? all.map((one) => card(one, project, change)) : make("p", { class: "empty" }, say("No file of cases has been imported yet."))));
    if (waited !== all.map((one) => one.waiting).join()) dispatchEvent(new Event("lists-changed"));
  };
  /** @type {(route: string, body?: object, method?: string) => unknown} */
  const change = (route, body, method) => call(route, body, method).then(refresh).catch(complain);
  await refresh();
  let waitedMs = 0;
  // It ticks fast, so that an import which has just begun shows at once.
  poll(signal, () => BUSY_MS, async () => {
    waitedMs = all.some(isImporting) || waitedMs >= IDLE_MS ? 0 : waitedMs + BUSY_MS;
    if (waitedMs === 0) await refresh();
  });
  const lead = say("Test cases in Excel, CSV, Gherkin or Markdown. Each case with an id becomes a plan under plans/.");
  return sheet(say("Written cases"), lead, make("div", { class: "tools top" }, uploader(refresh), environmentPicker(project, refresh)), list);
}
