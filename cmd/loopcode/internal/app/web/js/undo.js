// The button that takes a change back, in the conversation and in the list of changes.
import { fill } from "./dom.js";
import { guardedButton } from "./guard.js";
import { sayDone } from "./outcome.js";
import { attempt, call } from "./server.js";

/**
 * @param {string} classes
 * @param {{workspace: string, id: string, line: string, redo: boolean}} change redo is set if it is itself an undo
 * @param {Element} fault is where a failure shows
 * @param {() => void} [ended] is called after each attempt
 */
export function undoButton(classes, { workspace, id, line, redo }, fault, ended) {
  async function undo() {
    /** @type {string[]} */
    let left = [];
    const done = await attempt(fault, async () => ({ left } = await call("undo", { workspace, id })));
    const outcome = redo ? "Redone, by taking back" : "Undone";
    if (done) sayDone(`${outcome}: ${line.slice(0, 200)}${left.length ? "\nSome files could not be put back." : ""}`);
    if (left.length) fill(fault, `Undone, but for what could not be put back:\n${left.join("\n")}`);
    ended?.();
  }
  return guardedButton(classes, {}, undo, redo ? "Redo" : "Undo");
}
