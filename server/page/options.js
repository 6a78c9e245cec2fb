// A list of options under a text box. The arrow keys move through it, and Enter takes an option only once one is marked.

import { make } from "./evidence.js";
import { isComposing } from "./parts.js";

/** @typedef {{text: string, label: unknown, note?: string}} Option */

let count = 0;

/** Gives the list, and a function that fills it. @type {(box: HTMLElement, name: string, take: (option: Option) => unknown) => [Element, (options: Option[]) => void]} */
export function optionList(box, name, take) {
  const list = make("ul", { class: "options", role: "listbox", id: `options${++count}`, "aria-label": name, hidden: true });
  /** @type {Option[]} */
  let shown = [];
  let marked = -1;
  /** @type {(at: number) => void} */
  const markAt = (at) => {
    marked = at;
    for (const [place, item] of [...list.children].entries()) item.ariaSelected = String(place === at);
    box.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
    list.children[at]?.scrollIntoView({ block: "nearest" });
  };
  /** @type {(options: Option[]) => void} */
  const fill = (options) => {
    /** The box keeps the focus. @type {(event: Event) => void} */
    const mousedown = (event) => event.preventDefault();
    /** @type {(option: Option, at: number) => Element} */
    const item = (option, at) => make("li", { role: "option", id: `${list.id}-${at}`, mousedown, click: () => take(option) }, option.label, option.note && make("small", {}, option.note));
    shown = options;
    list.replaceChildren(...options.map(item));
    list.hidden = !options.length;
    markAt(-1);
  };
  box.setAttribute("aria-controls", list.id);
  box.setAttribute("aria-autocomplete", "list");
  box.addEventListener("keydown", (event) => {
    if (list.hidden || isComposing(event)) return;
    if (event.key === "ArrowDown") markAt((marked + 1) % shown.length);
    else if (event.key === "ArrowUp" && marked >= 0) markAt(marked - 1);
    else if (event.key === "Enter" && marked >= 0) take(shown[marked]);
    else return;
    event.preventDefault();
  });
  return [list, fill];
}
