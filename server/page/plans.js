// The saved plans with their last results, to run all, a tag or a selection.

import { remember } from "./address.js";
import { call, poll, withQuery } from "./api.js";
import { make, say } from "./evidence.js";
import { opener, suiteStarter } from "./opening.js";
import { badge, button, complain, environment, environmentPicker, hasWords, searchBox, sheet, table, when, whenChanged } from "./parts.js";
import { evidenceLink, hasFailed, more, ROWS, trend, verdict } from "./results.js";

/** @import { SavedPlan, View } from "./types.js" */

const REFRESH_MS = 3000;
/** The ticked files. They stay ticked while the tester looks at a run and comes back. @type {Set<string>} */
const ticked = new Set();

/** @type {(plan: SavedPlan) => unknown} */
function lastResult({ last, case_changed: isBehind }) {
  if (!last) return make("small", {}, say("Not run yet"));
  const doubt = last.outdated ? say("changed since") : last.partial && say("only some cases");
  const link = make("a", { href: evidenceLink(last), class: doubt || isBehind ? "doubtful" : undefined, "data-key": `last ${last.file}` }, verdict(last));
  return [link, doubt && badge(doubt, "open"), make("small", {}, when(last.started_at))];
}

/** @type {View} */
export async function plans({ project, parameters, signal }) {
  const load = () => call(withQuery("plans", { env: environment(project) }));
  /** @type {SavedPlan[]} */
  let all = await load();
  let [query, tag, limit] = [parameters.q ?? "", parameters.tag ?? "", ROWS];
  const content = make("div", {});
  const update = whenChanged(content);

  /** @type {(files: string[], label: string, key: string) => Element} */
  const tick = (files, label, key) => {
    const change = () => {
      for (const file of files) ticked[box.checked ? "add" : "delete"](file);
      draw();
    };
    const box = make("input", { type: "checkbox", "aria-label": label, "data-key": `tick ${key}`, change });
    box.checked = files.every((file) => ticked.has(file));
    return box;
  };
  /** @type {(name: string) => Element} */
  const tagButton = (name) => {
    const choose = () => {
      tag = tag === name ? "" : name;
      remember({ tag });
      draw();
    };
    return button(`#${name}`, choose, { class: "tag", "aria-pressed": name === tag, "data-key": `tag ${name}` });
  };
  /** @type {(plan: SavedPlan) => unknown[]} */
  const row = (plan) => {
    const { file, name, intent, tags, pending_review: pending, valid } = plan;
    const marks = [tags.map((own) => badge(own)), pending && badge(say("Needs review"), "open"), plan.case_changed && badge(say("Its case has changed"), "open"), !valid && badge(say("Invalid"), "bad")];
    return [
      tick([file], say("Select {0}", file), file),
      [opener(name ?? intent ?? file, file, "link"), make("small", {}, file, " ", marks)],
      lastResult(plan),
      plan.last && trend(plan.last.trend),
      valid ? !pending && opener(say("Run"), file, "run", project) : opener(say("Repair"), file, "repair"),
    ];
  };
  /** @type {(found: SavedPlan[]) => unknown[]} */
  const starters = (found) => {
    const [env, main] = [environment(project), { class: "primary", disabled: !found.length }];
    const [selected, failed] = [all.filter((plan) => ticked.has(plan.file)), found.filter((plan) => plan.last && hasFailed(plan.last.outcome))];
    /** @type {(chosen: SavedPlan[]) => {files: string[], env?: string}} */
    const of = (chosen) => ({ files: chosen.map((plan) => plan.file), env });
    const first = () => {
      if (selected.length) return suiteStarter(say("Run the {0} selected", selected.length), of(selected), { class: "primary" });
      if (query.trim()) return suiteStarter(say("Run the {0} shown", found.length), of(found), main);
      return tag ? suiteStarter(say("Run the tag {0}", tag), { tag, env }, main) : suiteStarter(say("Run all"), { env }, main);
    };
    return [first(), failed.length > 0 && suiteStarter(say("Rerun the {0} that failed", failed.length), of(failed), { "data-key": "rerun" })];
  };
  const draw = () =>
    update([all, query, tag, limit, [...ticked], environment(project)], () => {
      const found = all.filter((plan) => hasWords(query, plan.file, plan.name, plan.intent, plan.tags) && (!tag || plan.tags.includes(tag)));
      const tags = [...new Set([...all.flatMap((plan) => plan.tags), tag].filter(Boolean))].sort();
      const tickAll = [tick(found.map((plan) => plan.file), say("Select all that are shown"), "all"), make("span", { class: "unseen", "aria-hidden": true }, say("Select all that are shown"))];
      const heads = [tickAll, say("Plan"), say("Last result"), say("Trend"), make("span", { class: "unseen" }, say("Run"))];
      const showMore = () => {
        limit *= 2;
        draw();
      };
      return [
        make("div", { class: "tools" }, starters(found), make("span", { class: "tags" }, tags.map(tagButton))),
        make("div", { class: "with-ticks" }, table(heads, found.slice(0, limit).map(row), all.length ? say("No plan matches.") : say("No plan is saved yet."))),
        more(found.length, limit, showMore),
      ];
    });
  const refresh = async () => {
    all = await load();
    draw();
  };
  const box = searchBox(say("Filter by name, file or tag"), query, (text) => {
    query = text;
    draw();
  });
  // At once, so that a click straight after typing still finds the filter on its way back.
  box.addEventListener("input", () => remember({ q: box.value }));
  box.dataset.first = "";
  draw();
  poll(signal, () => REFRESH_MS, refresh);
  const tools = make("div", { class: "tools" }, box, environmentPicker(project, () => refresh().catch(complain)));
  return sheet(say("Saved plans"), say("The files under plans/, which CI replays."), tools, content);
}
