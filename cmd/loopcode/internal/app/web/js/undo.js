// The button that takes a change back, in the conversation and in the list of changes.
import { fill } from "./dom.js";
import { guardedButton } from "./guard.js";
import { perform } from "./outcome.js";
import { call } from "./server.js";

/**
 * @param {string} classes
 * @param {{workspace: string, id: string, line: string, redo: boolean}} change redo is set if it is itself an undo
 * @param {Element} problem is where a failure shows
 * @param {() => void} [ended] is called after each attempt
 */
export function undoButton(classes, { workspace, id, line, redo }, problem, ended) {
  async function undo() {
    /** @type {string[]} */
    let notes = [];
    await perform(problem, async () => {
      ({ notes } = await call("undo", { workspace, id }));
      return `${redo ? "Redone, by taking back" : "Undone"}: ${line.slice(0, 200)}`;
    });
    if (notes.length) fill(problem, `Undone. Note:\n${notes.join("\n")}`);
    ended?.();
  }
  return guardedButton(classes, {}, undo, redo ? "Redo" : "Undo");
}
