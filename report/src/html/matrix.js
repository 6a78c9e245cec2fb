import { make, mark, say, time, words } from "./evidence.js";

/** @typedef {{name: string, number: number, outcome: string, duration_ms?: number}} MatrixCase */

/** The axes and values in a case's name, such as `pay [by=card, type=vip]`. @type {(name: string) => string[][]} */
function valuesIn(name) {
  const label = /\[([^\s=[\]]+=.*)\]$/s.exec(name)?.[1];
  return label?.split(/, (?=[^\s=,]+=)/).map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]) ?? [];
}

/**
 * The cases of one plan, with a column for each axis. They stand in the plan's own order, however they ended.
 * @type {<Case extends MatrixCase>(cases: Case[], current: number | undefined, choose: (one: Case) => unknown) => Element}
 */
export function matrix(cases, current, choose) {
  const rows = cases.toSorted((left, right) => left.number - right.number).map((one) => ({ one, values: valuesIn(one.name) }));
  const axes = rows[0].values.map(([axis]) => axis);
  // A value may itself look like `, name=`. The whole name is then safer than wrong columns.
  const hasAxes = axes.length > 0 && rows.every(({ values }) => values.map(([axis]) => axis).join() === axes.join());
  const heads = ["#", ...(hasAxes ? axes : [say("Case")]), say("Outcome"), say("Time")];
  const body = rows.map(({ one, values }, at) => {
    const texts = hasAxes ? values.map(([, value]) => value) : [one.name];
    const attributes = { type: "button", "data-key": `case${one.number}`, "aria-pressed": one.number === current, "aria-label": `${texts.join(", ")}: ${words(one.outcome)}` };
    const cells = [`${at + 1}`, ...texts, make("button", attributes, mark(one.outcome), " ", words(one.outcome)), one.duration_ms !== undefined && time(one.duration_ms)];
    return make("tr", { click: () => choose(one) }, cells.map((cell) => make("td", {}, cell)));
  });
  const head = make("tr", {}, heads.map((text) => make("th", { scope: "col" }, text)));
  return make("div", { class: "matrix" }, make("table", { "aria-label": say("Cases") }, make("thead", {}, head), make("tbody", {}, body)));
}
