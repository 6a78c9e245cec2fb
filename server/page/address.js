// The page's address, such as `#/plans?q=pay`. Filters live in it, so that Back, a reload and a shared link keep them.

import { withQuery } from "./api.js";

/** @type {() => {name: string, argument: string, parameters: Record<string, string>}} */
export function address() {
  const [path, query] = location.hash.split("?");
  const [, name = "", argument = ""] = path.split("/");
  return { name, argument, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes the address without drawing the view anew, and without a new entry in the browser's history. @type {(changes: Record<string, unknown>) => void} */
export function remember(changes) {
  history.replaceState(null, "", withQuery(location.hash.split("?")[0], { ...address().parameters, ...changes }));
}
