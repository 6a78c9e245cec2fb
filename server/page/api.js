/** @import { Refusal } from "./types.js" */

/** JSON text that is sent as it is, so that a 64-bit number keeps its digits. */
export class Raw {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** A 64-bit number becomes text behind the mark that `pretty` takes off. @type {(text: string) => any} */
export const parse = (text) =>
  JSON.parse(text, (_, value, /** @type {{source: string} | undefined} */ context = undefined) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "") ? `\ufdd0${context?.source}` : value,
  );

/** @type {(body: object) => string} */
function encode(body) {
  const given = Object.entries(body).filter(([, value]) => value !== undefined);
  return `{${given.map(([name, value]) => `"${name}":${value instanceof Raw ? value.text : JSON.stringify(value)}`)}}`;
}

/** Rejects with a {@link Refusal}. @type {(route: string, body?: object, method?: string) => Promise<any>} */
export async function call(route, body, method = body ? "POST" : "GET") {
  const request = { method, headers: { "Content-Type": "application/json" }, body: body && encode(body) };
  const response = await fetch(`api/${route}`, request).catch(() => {
    throw { code: "unreachable", message: "skillflow does not answer. Is `skillflow chat` still running?" };
  });
  const text = await response.text();
  const answer = response.headers.get("Content-Type")?.includes("json") ? parse(text) : { message: `${response.status} ${text}` };
  if (!response.ok) throw answer;
  return answer;
}

/**
 * Follows an event stream until its end or the signal. The browser resumes it after a break. A hidden tab lets go of it,
 * as a browser has only six connections for all its tabs; the stream then starts over, and old events are passed over.
 * @type {(route: string, signal: AbortSignal, onEvent: (data: any) => void, onEnd: () => void) => void}
 */
export function follow(route, signal, onEvent, onEnd) {
  /** @type {EventSource | undefined} */
  let source;
  let [latest, hasEnded] = [0, false];
  const connect = () => {
    source?.close();
    document.body.classList.remove("offline");
    if (document.hidden || hasEnded || signal.aborted) return;
    source = new EventSource(`api/${route}/events`);
    source.onopen = () => document.body.classList.remove("offline");
    source.onerror = () => {
      document.body.classList.add("offline");
      // It gives up on an answer that is no stream, such as a proxy's error page.
      if (source?.readyState === EventSource.CLOSED) setTimeout(connect, 3000);
    };
    source.onmessage = (event) => {
      if (Number(event.lastEventId) <= latest) return;
      latest = Number(event.lastEventId);
      onEvent(parse(event.data));
    };
    source.addEventListener("end", () => {
      hasEnded = true;
      connect();
      onEnd();
    });
  };
  document.addEventListener("visibilitychange", connect, { signal });
  signal.addEventListener("abort", connect);
  connect();
}

/** With it, a request that is sent twice begins one conversation. @type {() => string} */
export const newId = () => [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => (byte % 36).toString(36)).join("");
