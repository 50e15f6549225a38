// The bar under every view that says what the last action did, and why one did nothing.
import { byId, fill, h } from "./dom.js";
import { when } from "./words.js";

const bar = byId("outcome"), done = byId("done"), refused = byId("refused");

/** Says what an action did. @param {string} text */
export function sayDone(text) {
  fill(done, h("span.faint", {}, when(new Date().toISOString())), " ", text);
  fill(refused);
}

/** Says why a key or a click did nothing. What was last done stays. @param {string} text */
export const sayRefused = (text) => fill(refused, text);

bar.querySelector("button")?.addEventListener("click", () => {
  fill(done);
  fill(refused);
});
