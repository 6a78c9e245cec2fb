// Why a run failed, and the fixes for what is only drift.

import { call } from "./api.js";
import { make, say } from "./evidence.js";
import { badge, button, modal, problems, prose, redraw } from "./parts.js";

/** @import { Cause, Conversation, Healing } from "./types.js" */

/** @type {(cause: Cause, choose: (choice: string) => unknown) => Element} */
function causeBox({ kind, state, summary, rounds, evidence, fix, choices, source }, choose) {
  const kinds = { environment: say("Environment"), drift: say("Drift"), bug: say("Product bug"), undecided: say("Undecided") };
  const states = {
    verified: say("Verified live"),
    verified_offline: say("Verified offline only, as the environment is not disposable"),
    verified_in_part: say("It works, and the plan then stops at other drift"),
    held_back: say("Held back, as the plan does not pass with it"),
    question: say("Choose only if you know"),
    handed_over: say("Handed over"),
  };
  const tone = state.startsWith("verified") ? "good" : kind === "bug" ? "bad" : "open";
  const facts = [...rounds.map(({ tried, result }) => `${tried}: ${result}`), ...evidence, ...(source ? [source] : [])];
  return make(
    "div",
    { class: `cause ${tone}` },
    make("div", {}, badge(kinds[kind], tone), make("small", {}, states[state])),
    make("p", {}, prose(summary)),
    make("ul", {}, facts.map((fact) => make("li", {}, prose(fact)))),
    fix && make("p", {}, make("b", {}, prose(fix.description)), " ", badge(say("Confidence {0}%", Math.round(100 * fix.confidence)))),
    choices.map((choice) => button(choice, () => choose(choice))),
  );
}

/** @type {(shown: Conversation, runAgain: () => unknown) => void} */
export function heal(shown, runAgain) {
  const [found, faults, actions] = [make("div", { role: "status" }), make("div", { class: "faults", role: "alert" }), make("footer", {})];
  const changelog = make("textarea", { rows: 3, "aria-label": say("The API's changelog") });
  /** @type {Record<string, string>} */
  const answers = {};
  let isAtWork = false;
  const close = button(say("Close"), () => dialog.close(), { class: "quiet" });

  /** @type {(proposal: string, commit: boolean) => unknown} */
  const apply = (proposal, commit) =>
    call(`proposals/${proposal}/apply`, { commit }).then(
      ({ branch }) => {
        redraw(faults);
        found.append(make("p", { class: "cause good" }, branch ? say("Committed on the new branch {0}.", branch) : say("The fix is written.")));
        const again = button(say("Run again"), () => [dialog.close(), runAgain()], { class: "primary" });
        redraw(actions, close, again);
        again.focus();
      },
      (refusal) => redraw(faults, problems(refusal)),
    );
  /** @type {(healing: Healing) => void} */
  const show = ({ causes, files, proposal }) => {
    const boxes = causes.map((cause) => causeBox(cause, (choice) => look(Object.assign(answers, { [cause.id]: choice }))));
    redraw(found, boxes.length ? boxes : make("p", {}, say("The plan passes now; there is nothing to heal.")), files.map((file) => make("pre", {}, file.diff)));
    const writers = proposal && [button(say("Commit on a new branch"), () => apply(proposal, true)), button(say("Apply"), () => apply(proposal, false), { class: "primary" })];
    redraw(actions, close, writers);
  };
  /** @type {(chosen: Record<string, string>) => Promise<void>} */
  const look = async (chosen) => {
    if (isAtWork) return;
    isAtWork = true;
    redraw(found, make("p", {}, say("Looking for the cause…")));
    redraw(faults);
    redraw(actions, close);
    const asked = call(`conversations/${shown.id}/heal`, { revision: shown.revision, changelog: changelog.value, answers: chosen });
    await asked.then(show, (refusal) => [redraw(found), redraw(faults, problems(refusal))]);
    isAtWork = false;
  };

  const more = make("details", { class: "more" }, make("summary", {}, say("The API's changelog")), changelog, button(say("Look again"), () => look({})));
  const dialog = modal("heal", say("Why it failed"), found, more, faults, actions);
  dialog.addEventListener("close", () => isAtWork && call(`conversations/${shown.id}/cancel`, {}).catch(() => {}));
  look({});
}
