// The bar under every view that says what the last action did, and why one did nothing.
import { byId, fill, h } from "./dom.js";
import { attempt } from "./server.js";
import { when } from "./format.js";

const bar = byId("outcome"), done = byId("done"), refused = byId("refused");

/** Says what an action did. @param {string} text */
export function sayDone(text) {
  fill(done, h("span.faint", {}, when(new Date().toISOString())), " ", text);
  fill(refused);
}

/** Says why a key or a click did nothing. What was last done stays. @param {string} text */
export const sayRefused = (text) => fill(refused, text);

/**
 * Carries out an action of the person's, and says how it went. A failure shows beside its button, and in the
 * bar too, since the button may be out of sight by then.
 * @param {Element} place @param {() => Promise<string>} action returns what it did
 * @returns {Promise<boolean>} whether it went well
 */
export async function perform(place, action) {
  const succeeded = await attempt(place, async () => sayDone(await action()));
  if (!succeeded) sayRefused(`That failed: ${place.textContent}`);
  return succeeded;
}

bar.querySelector("button")?.addEventListener("click", () => {
  fill(done);
  fill(refused);
});
