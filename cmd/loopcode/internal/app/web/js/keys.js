// Keys that press a guarded button: a request's letters, and Enter or Space on a button in focus.
// Such a key counts only when it is pressed by itself, so that typed text presses nothing.
import { onScreen, reaction, hasStoodStill } from "./guard.js";
import { sayRefused } from "./outcome.js";
import { onView, showing } from "./views.js";

/** Milliseconds of silence after a key before it counts. */
const pause = 500;

let last = { key: "", time: -Infinity };
/** @type {{button: HTMLElement, timer: number} | undefined} the press that waits for its pause */
let pending;
/** Why keys are off, if they are. They stay off until the person clicks, presses Tab or changes view. */
let suspended = "";

/** Switches keys off, because the next may be meant for something else. @param {string} cause */
export function suspendKeys(cause) {
  suspended = cause;
  document.body.classList.toggle("keys-off", !!cause);
}
const resumeKeys = () => suspendKeys("");

function cancel() {
  clearTimeout(pending?.timer);
  pending?.button.classList.remove("pressed");
  pending = undefined;
}

/** @param {HTMLElement} button */
function press(button) {
  button.classList.add("pressed");
  const timer = setTimeout(() => {
    cancel();
    if (button.isConnected && !button.matches(":disabled")) button.dispatchEvent(new CustomEvent("press"));
    else sayRefused("That key did nothing, because what it was for has gone.");
  }, pause);
  pending = { button, timer };
}

/**
 * Finds the button that a key stands for, and what must be on screen for the key to count.
 * @param {Element} target @param {string} key
 * @returns {{button: HTMLElement, needed: Element[]} | undefined}
 */
function find(target, key) {
  if (target instanceof HTMLElement && target.matches(".guarded") && (key === "enter" || key === " ")) {
    return { button: target, needed: [target] };
  }
  const first = showing("approvals") ? document.querySelector("#waiting > .request") : null;
  const card = target.closest(".request") ?? first;
  const button = /^[a-z]$/.test(key) && card?.querySelector(`button[aria-keyshortcuts=${key}]`);
  if (!card || !(button instanceof HTMLElement)) return undefined;
  return { button, needed: [button, ...card.querySelectorAll(".line")] };
}

/** Says why a key cannot press its button, or returns "". @param {HTMLElement} button @param {Element[]} needed */
function whyNotPressable(button, needed) {
  if (suspended) return `${suspended}. To use keys again, click the request or press Tab`;
  if (button.matches(":disabled")) return "the request is no longer open";
  if (!needed.every(onScreen)) return "what it would answer is not all on screen. Scroll to it, or use its buttons";
  if (!hasStoodStill(button)) return "the page had just changed. Look again, then press it";
  return "";
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target, timeStamp } = event;
  const key = event.key?.toLowerCase() ?? ""; // autofill sends events with no key
  if (key === "tab") {
    resumeKeys();
    last = { key: "", time: -Infinity };
  }
  if (key === "escape" && pending) {
    event.preventDefault();
    cancel();
  }
  const isText = [...key].length === 1 || key === "backspace" || key === "dead" || event.isComposing;
  if (!(target instanceof Element) || !(isText || key === "enter")) return;

  const before = last;
  const alone = timeStamp - before.time >= reaction && !event.repeat;
  last = { key, time: timeStamp };
  const elsewhere = target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey;
  const found = elsewhere ? undefined : find(target, key);
  if (found) event.preventDefault();
  if (pending && key === "enter") return; // people press Enter after an answer out of habit
  const cancelled = !!pending;
  cancel();
  if (elsewhere) return;

  // Space alone scrolls, and the same key twice is only impatience. Any other stray character is typing.
  const strayLetter = !found && isText && key !== " ";
  const inWord = !alone && !!before.key && before.key !== key && isText;
  if ((strayLetter || inWord) && (found || showing("approvals") || target.closest(".request, .guarded"))) {
    suspendKeys("you were typing");
  }
  if (!found && !cancelled) return;
  const why = found ? whyNotPressable(found.button, found.needed) : "";
  if (found && alone && !why) press(found.button);
  else sayRefused(`That key did nothing, because ${why || "it was not pressed by itself"}.`);
}

addEventListener("keydown", onKey, { capture: true });
// A button takes Space on its release, and onKey has dealt with the press.
addEventListener("keyup", (event) => {
  if (event.key === " " && event.target instanceof Element && event.target.matches(".guarded")) event.preventDefault();
});
// The next key may have been meant for the window that had the keyboard before.
addEventListener("focus", (event) => (last = { key: "", time: event.timeStamp }));
addEventListener("pointerdown", resumeKeys);
onView(resumeKeys);
