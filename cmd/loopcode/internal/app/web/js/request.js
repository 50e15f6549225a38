// The card of one request, and lists of them.
import { diffOf } from "./diff.js";
import { exact, h, name, sync, terms } from "./dom.js";
import { attempt, call } from "./server.js";
import { code, codes, markedLine, tidy, when } from "./words.js";

// A key or a click that was meant for what stood there before must not answer a
// request. So a list takes no answer until it, and the keyboard, have been still for this long.
const stillness = 600;

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

/** @param {HTMLElement} list */
export function disarm(list) {
  list.classList.remove("armed");
  clearTimeout(timers.get(list));
  timers.set(list, setTimeout(() => list.classList.add("armed"), stillness));
}

/** @param {HTMLElement} list @param {Question[]} requests */
export function drawRequests(list, requests) {
  const before = [...list.children];
  sync(list, requests, card);
  const moved = before.some((element, i) => list.children[i] !== element);
  if (moved || !before.length) disarm(list);
  for (const element of list.children) if (!before.includes(element)) disarm(/** @type {HTMLElement} */ (element));
}

// Keys may have been meant for the window that had them before. The click that brings this one forward is aimed, so it counts.
let focused = -stillness;
addEventListener("focus", () => (focused = performance.now()));

/** Presses the button of a card that a key stands for. @param {Element} card @param {KeyboardEvent} event */
export function press(card, event) {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
  event.preventDefault();
  const button = card.querySelector(`button[aria-keyshortcuts=${event.key.toLowerCase()}]`);
  if (button instanceof HTMLElement && card.matches(".armed > .armed") && performance.now() - focused > stillness) button.click();
  else disarm(/** @type {HTMLElement} */ (card)); // someone is typing, and not at this card
}

/** @param {Question} r */
function card(r) {
  const v = r.verdict, rules = v.remember ?? [], error = h("p.error", { role: "alert" });
  const reason = /** @type {HTMLInputElement} */ (h("input", { type: "text", maxlength: "2000", placeholder: "Reason for the agent (optional)", "aria-label": "Reason for denying" }));

  /** @param {Choice} choice */
  async function answer(choice) {
    if (!element.matches(".armed > .armed") || element.ariaBusy) return;
    element.ariaBusy = "true";
    if (!(await attempt(error, () => call("answer", { id: r.id, choice, reason: choice === "deny" ? reason.value : "" })))) element.ariaBusy = null;
  }
  /** @param {string} classes @param {Choice} choice @param {string} key @param {string} label */
  const button = (classes, choice, key, label) =>
    h(`button${classes}`, { type: "button", "aria-keyshortcuts": key, "data-choice": choice, click: () => answer(choice) }, label, h("kbd", { "aria-hidden": "true" }, key));
  reason.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) answer("deny");
  };

  const element = h(`article.card.request${r.waiting ? ".waiting" : ""}`, { tabindex: "0", "aria-label": "Request" },
    h("header", {},
      h("h3", {}, r.waiting ? "Allow this?" : "Allow this next time?"),
      h("span.small.faint", {}, r.own ? "loopcode" : name(r.session), " · ", r.waiting && r.until ? countdown(r.until) : when(r.time))),
    markedLine(r.parts),
    !!r.diff && diffOf(r.diff),
    terms([
      ["Arguments", codes(r.args)],
      ["Started by", !!r.under && h("code", {}, exact(r.under))],
      ["Why", v.reason],
      ["Needs", v.needs.join(", ")],
      ["Runs", r.how && h(v.sandboxed ? "span" : "strong.caution", {}, r.how)],
      ["In", code(tidy(r.cwd))],
      ["Rule to save", codes(rules) || h("span.faint", {}, "None could cover it, so it can only be allowed once")],
      ["Or each", !!r.each?.length && h("span", {}, codes(r.each), " with matchEachCommand switched on")],
    ]),
    h("div.answers", {},
      button(".primary", "once", "y", "Allow once"),
      rules.length > 0 && button("", "session", "s", "For this session"),
      rules.length > 0 && button("", "always", "a", "Always"),
      !!r.each?.length && button("", "each", "e", "Always, each command"),
      h("span.refusal", {}, reason, button(".danger", "deny", "n", "Deny"))),
    error);
  element.addEventListener("keydown", (event) => press(element, event));
  return element;
}

/** @param {string} until */
function countdown(until) {
  const element = h("span");
  const tick = () => (element.textContent = `waits ${Math.max(0, Math.round((Date.parse(until) - Date.now()) / 1000))} s more`);
  const timer = setInterval(() => (element.isConnected ? tick() : clearInterval(timer)), 1000);
  tick();
  return element;
}
