// Runs before a page's own scripts, and tells whether the page is done.
{
  // A longer timer is taken for housekeeping, and not for the rest of what a step began.
  const SOON_MS = 2000;
  const timers = new Set();
  let changedAt = 0;
  new MutationObserver(() => {
    changedAt = performance.now();
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  const { setTimeout: later } = globalThis;
  /** @type {(name: string, note: (given: any[], result: any) => void) => void} */
  const watch = (name, note) => {
    /** @type {ProxyHandler<Function>} */
    const handler = {
      apply(call, _, given) {
        const result = Reflect.apply(call, globalThis, given);
        note(given, result);
        return result;
      },
    };
    Reflect.set(globalThis, name, new Proxy(Reflect.get(globalThis, name), handler));
  };
  watch("setTimeout", ([, delay], id) => {
    if (delay > 0 && delay <= SOON_MS) {
      timers.add(id);
      later(() => timers.delete(id), delay);
    }
  });
  watch("setInterval", ([, delay], id) => delay <= SOON_MS && timers.add(id));
  for (const name of ["clearTimeout", "clearInterval"]) watch(name, ([id]) => timers.delete(id));

  const refreshesIn = () => Number.parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content") ?? "");
  Reflect.set(globalThis, Symbol.for("skillflow"), {
    stillFor: () => performance.now() - changedAt,
    hasPlans: () => timers.size > 0 || refreshesIn() * 1000 <= SOON_MS,
  });
}
