// Talks to loopcode, by calls and by its stream of events. The addresses are
// relative, so each has the token that is in the page's own.
import { fill } from "./dom.js";

const gone = "loopcode cannot be reached. If it has been stopped, run loopcode app again and use its new link.";

/**
 * @template {keyof Calls} Name
 * @param {Name} name @param {Calls[Name][0]} input @param {AbortSignal} [signal]
 * @returns {Promise<Calls[Name][1]>} rejects with an Error whose message is for the person
 */
export async function call(name, input, signal) {
  const request = { method: "POST", body: JSON.stringify(input), signal };
  const response = await fetch(`api/${name}`, request).catch((error) => {
    throw signal?.aborted ? error : new Error(gone);
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/**
 * Does some work, and shows its failure in an element.
 * @param {Element} place @param {() => Promise<unknown>} work @returns {Promise<boolean>} whether it went well
 */
export async function attempt(place, work) {
  try {
    await work();
    fill(place);
    return true;
  } catch (error) {
    if (error instanceof Error && error.name !== "AbortError") fill(place, error.message);
    return false;
  }
}

/**
 * Keeps a view fresh. However often it is told that the view is stale, it runs one load at a time,
 * and then waits several times as long as that took, so that a long log cannot swamp the machine.
 * @param {(signal: AbortSignal) => Promise<unknown>} load must not reject
 */
export function refresher(load) {
  let stale = false, busy = false, controller = new AbortController();
  async function run() {
    const { signal } = controller;
    for (busy = true; stale && !signal.aborted; ) {
      stale = false;
      const start = performance.now();
      await load(signal);
      await new Promise((resume) => setTimeout(resume, Math.max(200, 5 * (performance.now() - start))));
    }
    busy &&= signal.aborted;
  }
  return {
    soon() {
      stale = true;
      if (!busy) run();
    },
    /** For when the person has asked for something else: what is on its way is dropped. */
    now() {
      controller.abort();
      controller = new AbortController();
      stale = true;
      run();
    },
  };
}

const hub = new EventTarget();

/** @template {keyof Events} Name @param {Name} name @param {(value: Events[Name]) => void} listener */
export function on(name, listener) {
  hub.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}

/** @template {keyof Events} Name @param {Name} name @param {Events[Name]} detail */
export const emit = (name, detail) => hub.dispatchEvent(new CustomEvent(name, { detail }));

/**
 * Opens the stream, and opens it again whenever it drops.
 * @param {(problem: string) => void} report is given "" once it is up
 */
export function connect(report) {
  const stream = new EventSource("api/stream");
  for (const name of /** @type {const} */ (["status", "conversation", "requests", "log"])) {
    stream.addEventListener(name, (event) => emit(name, JSON.parse(event.data)));
  }
  stream.onopen = () => report("");
  stream.onerror = () => {
    report(`${gone} Trying to reconnect…`);
    stream.close();
    setTimeout(connect, 1000, report);
  };
}
