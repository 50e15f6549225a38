// Guarded buttons: those that answer, undo or trust. The page changes by itself, so a click may land on a
// button that the person did not aim at. A guarded button takes one only after it has stood still on the screen.
import { h } from "./dom.js";
import { sayRefused } from "./outcome.js";

/** Milliseconds that a person needs to notice a change. */
export const reaction = 600;
const samplePeriod = 100;

/**
 * @typedef {object} Sample
 * @property {string} position where the button is on the screen
 * @property {string} layout what else stays the same while the person only scrolls
 * @property {number} layoutChanged when the layout last changed
 * @property {number} moved when the page last moved the button
 */
/** @type {WeakMap<Element, Sample>} */
let samples = new WeakMap();

/** @type {{x: number, y: number} | undefined} */
let pointer;
/** @type {Element | undefined} the button under the pointer, unless it has been clicked */
let aimedAt;
/** @type {Element | undefined} the button that was clicked last, while the pointer stays on it */
let clicked;
/** @type {Element | undefined} a button that the page put in the place of aimedAt */
let swappedIn;

/** Notes where a button is, and reports whether it has stood still. @param {Element} button */
export function hasStoodStill(button) {
  const now = performance.now();
  const box = button.getBoundingClientRect();
  const pane = button.closest(".pane");
  if (!pane || !box.width) {
    samples.delete(button);
    return false;
  }
  const position = [box.x, box.y].map(Math.round).join();
  const layout = [box.x, box.y + pane.scrollTop, pane.scrollHeight, pane.clientHeight].map(Math.round).join();
  const last = samples.get(button) ?? { position, layout, layoutChanged: now, moved: now };
  const layoutChanged = layout === last.layout ? last.layoutChanged : now;
  // A scroll soon after a change of layout is the page's own, as when the thread follows its end.
  const moved = position !== last.position && now - layoutChanged < reaction ? now : last.moved;
  samples.set(button, { position, layout, layoutChanged, moved });
  return now - moved >= reaction;
}

function underPointer() {
  const element = pointer && document.elementFromPoint(pointer.x, pointer.y);
  return element?.closest(".guarded") ?? undefined;
}

/** Notices when one button takes the place of another under a resting pointer. */
function watchPointer() {
  const button = underPointer();
  if (button && button === clicked) return;
  if (aimedAt && button && button !== aimedAt && !hasStoodStill(button)) swappedIn = button;
  aimedAt = button;
}

addEventListener("pointermove", (event) => {
  watchPointer();
  pointer = event.pointerType === "touch" ? undefined : { x: event.clientX, y: event.clientY };
  const button = underPointer();
  if (button !== swappedIn) swappedIn = undefined;
  if (button !== clicked) clicked = undefined;
  aimedAt = clicked ? undefined : button;
});
document.documentElement.addEventListener("pointerleave", () => (pointer = aimedAt = swappedIn = undefined));
document.addEventListener("visibilitychange", () => (samples = new WeakMap()));

setInterval(() => {
  if (document.hidden) return;
  for (const button of document.querySelectorAll(".guarded")) {
    const disabled = String(!hasStoodStill(button));
    if (button.ariaDisabled !== disabled) button.ariaDisabled = disabled;
  }
  watchPointer();
}, samplePeriod);

/**
 * Reports whether a click was meant for the button that got it, and says so if not.
 * @param {Element} button @param {UIEvent} click
 */
function intended(button, click) {
  if (click.detail > 1) return false; // a double click counts once
  const byPointer = click.detail === 1;
  const displaced = byPointer && button === swappedIn;
  if (byPointer) [clicked, aimedAt, swappedIn] = [button, undefined, undefined];
  if (hasStoodStill(button) && !displaced) return true;
  sayRefused("That click did nothing, because the page had changed under the pointer. Look again, then click.");
  return false;
}

/**
 * Makes a guarded button, which takes no further click while its action is under way.
 * @param {string} classes as in ".primary"
 * @param {Record<string, string>} attributes
 * @param {() => Promise<unknown>} action
 * @param {import("./dom.js").Child[]} children
 */
export function guardedButton(classes, attributes, action, ...children) {
  const button = h(`button.guarded${classes}`, { type: "button", "aria-disabled": "true", ...attributes }, ...children);
  async function act() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await action().finally(() => (button.ariaBusy = null));
  }
  button.addEventListener("click", (click) => intended(button, click) && act());
  button.addEventListener("press", act); // from keys.js, which has made its own checks
  return button;
}

/** Reports whether all of an element's height shows in its pane. @param {Element} element */
export function onScreen(element) {
  const box = element.getBoundingClientRect(), pane = element.closest(".pane")?.getBoundingClientRect();
  return !!pane && box.height > 0 && box.top >= pane.top - 1 && box.bottom <= pane.bottom + 1;
}
