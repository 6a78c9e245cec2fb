// Signing in with the access token, and out again.

import { call } from "./api.js";
import { make, say } from "./evidence.js";
import { complain, drafts, form, problems, redraw, sheet } from "./parts.js";

/** @import { Refusal } from "./types.js" */

/** @type {(hasExpired: boolean, goOn: () => unknown) => Element} */
export function signIn(hasExpired, goOn) {
  const token = make("input", { type: "password", autocomplete: "current-password", required: true, "aria-label": say("Access token"), "data-first": true });
  const faults = make("div", { class: "faults", role: "alert" });
  /** @type {(refusal: Refusal) => void} */
  const refused = (refusal) => redraw(faults, refusal.code === "unauthorized" ? make("p", {}, say("That is not the access token.")) : problems(refusal));
  const submit = () => call("session", { token: token.value }).then(goOn, refused);
  const fields = form({ class: `tools sign-in${hasExpired ? " expired" : ""}` }, submit, token, make("button", { class: "primary" }, say("Sign in")));
  const lead = hasExpired ? say("Your session has ended. Sign in again to go on where you were.") : say("Ask whoever started this chat for its access token.");
  return sheet(say("Access token"), lead, fields, faults);
}

export function signOut() {
  const leave = () => {
    // What was typed and not sent may hold a password, and is not for the next person at this browser.
    drafts.clear();
    dispatchEvent(new CustomEvent("signed-out"));
  };
  return call("session", undefined, "DELETE").then(leave, complain);
}
