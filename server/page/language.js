import { PAGE } from "./chinese.js";
import { translations } from "./evidence.js";
import { EVIDENCE } from "./evidence-chinese.js";
import { PLANNER } from "./planner-chinese.js";

/** The planner's texts as patterns, where `{0}` stands for any words. Those that start with their own words are tried first. */
const PATTERNS = Object.entries(PLANNER)
  .sort(([left], [right]) => Number(left.startsWith("{")) - Number(right.startsWith("{")) || right.length - left.length)
  .map(([english, chinese]) => {
    const pattern = english.replace(/[.?*+^$()[\]\\|]/g, "\\$&").replace(/\{\d\}/g, "(.+?)");
    return { pattern: new RegExp(`^${pattern}$`, "s"), chinese };
  });

/** @type {() => boolean} */
export const isChinese = () => document.documentElement.lang.startsWith("zh");

/** @type {(language: string) => void} */
export function speak(language) {
  document.documentElement.lang = language.startsWith("zh") ? "zh-CN" : "en";
  translations.clear();
  if (isChinese()) for (const [english, chinese] of Object.entries({ ...EVIDENCE, ...PAGE })) translations.set(english, chinese);
}

/** A question, reason or message from the server. One with no translation stays English. @type {(text: string) => string} */
export function translate(text) {
  if (!isChinese()) return text;
  for (const { pattern, chinese } of PATTERNS) {
    const parts = pattern.exec(text);
    if (parts) return chinese.replace(/\{(\d)\}/g, (_, at) => translate(parts[Number(at) + 1]));
  }
  return text;
}
