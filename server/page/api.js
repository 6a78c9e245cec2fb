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

const GATEWAY_FAILURES = [502, 503, 504];
const PROBE_MS = 1500;
let isProbing = false;

/** Asks until the server answers again, and then tells the page with the event `reconnected`. */
async function probe() {
  if (isProbing) return;
  isProbing = true;
  while (!(await fetch("api/session").then((response) => response.ok, () => false))) await pause(PROBE_MS);
  isProbing = false;
  dispatchEvent(new Event("reconnected"));
}

/** @type {(ms: number) => Promise<void>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Gives a response that succeeded, or rejects with a {@link Refusal}. @type {(route: string, request?: RequestInit) => Promise<Response>} */
async function send(route, request) {
  const response = await fetch(`api/${route}`, request).catch(() => undefined);
  if (!response || GATEWAY_FAILURES.includes(response.status)) {
    probe();
    throw { code: "unreachable", message: "skillflow does not answer. Is `skillflow chat` still running?" };
  }
  if (response.ok) return response;
  if (response.status === 401 && route !== "session") dispatchEvent(new Event("signed-out"));
  throw await read(response);
}

/** @type {(response: Response) => Promise<any>} */
async function read(response) {
  const text = await response.text();
  return response.headers.get("Content-Type")?.includes("json") ? parse(text) : { message: `${response.status} ${text}` };
}

/** Rejects with a {@link Refusal}. @type {(route: string, body?: object, method?: string) => Promise<any>} */
export const call = (route, body, method = body ? "POST" : "GET") =>
  send(route, { method, headers: { "Content-Type": "application/json" }, body: body && encode(body) }).then(read);

/** @type {(route: string, file: File) => Promise<any>} */
export const upload = (route, file) => send(route, { method: "PUT", body: file }).then(read);

/** Saves the answer as a file. A plain link would save a refusal too. @type {(route: string) => Promise<void>} */
export async function download(route) {
  const response = await send(route);
  const name = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "");
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A route with those of the parameters that have a value. @type {(route: string, parameters: Record<string, unknown>) => string} */
export function withQuery(route, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return given.length ? `${route}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : route;
}

/**
 * Calls `refresh` again and again until the signal, while the tab is in view. A slow answer lengthens the pause, so that a
 * large project is not kept busy.
 * @type {(signal: AbortSignal, ms: () => number, refresh: () => Promise<unknown>) => Promise<void>}
 */
export async function poll(signal, ms, refresh) {
  for (let took = 0; ; ) {
    await pause(Math.max(ms(), 4 * took));
    if (signal.aborted) return;
    const started = performance.now();
    if (!document.hidden) await refresh().catch(() => {});
    took = performance.now() - started;
  }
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
    source = new EventSource(`api/${route}`);
    source.onopen = () => document.body.classList.remove("offline");
    source.onerror = () => {
      document.body.classList.add("offline");
      if (source?.readyState !== EventSource.CLOSED) return;
      // It gives up on an answer that is no stream, such as a proxy's error page. Only a call can tell an ended session.
      call("project").catch(() => {});
      setTimeout(connect, 3000);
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
