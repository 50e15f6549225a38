// The card of one request.
import { diffOf } from "./diff.js";
import { exact, fill, h, name, definitionList } from "./dom.js";
import { guardedButton, onScreen } from "./guard.js";
import { perform, sayRefused } from "./outcome.js";
import { call } from "./server.js";
import { code, codes, markedLine, withTilde, when } from "./format.js";

/** A card is made once and then updated, so that its reason keeps its text and focus. */
export class Card {
  /** @type {"open" | "sending" | "finished"} a card is finished once it has been answered or dismissed */
  progress = "open";
  #closed = false;
  #header = h("header");
  #error = h("p.error", { role: "alert" });
  #reason = /** @type {HTMLInputElement} */ (h("input", {
    type: "text", maxlength: "2000", placeholder: "Reason for the agent (optional)", "aria-label": "Reason for denying",
  }));

  /** @param {Question} request @param {() => void} released is called when the person has finished with the card */
  constructor(request, released) {
    this.request = request;
    this.released = released;
    this.element = h("article.card.request", { tabindex: "0", "aria-label": "Request" },
      this.#header, markedLine(request.parts), !!request.diff && diffOf(request.diff), facts(request),
      this.#answers(), this.#error);
    this.#reason.onkeydown = (event) => this.#onReasonKey(event);
  }

  /** Whether taking the card away would cost the person their text, their focus or an outcome. */
  get inUse() {
    if (this.progress !== "open") return this.progress === "sending";
    return this.#reason.value !== "" || this.element.contains(document.activeElement) || this.#error.hasChildNodes();
  }

  /** @param {Question} request as it now stands */
  update(request) {
    const state = request.waiting && request.until ? countdown(request.until) : when(request.time);
    this.request = request;
    const title = fromRunningLine(request) ? "Let the running line do this?" : "Allow this?";
    this.#show(request.waiting ? title : "Allow this next time?", state, false);
  }

  /** Shows that the request takes no answer any more. */
  close() {
    if (this.#closed) return;
    const dismiss = () => {
      this.progress = "finished";
      this.released();
    };
    this.#show("No longer open", h("button.link", { type: "button", click: dismiss }, "Dismiss"), true);
  }

  /** @param {string} title @param {Node} state @param {boolean} closed */
  #show(title, state, closed) {
    const { own, session, waiting } = this.request;
    this.#closed = closed;
    fill(this.#header, h("h3", {}, title), h("span.small.faint", {}, own ? "loopcode" : name(session), " · ", state));
    this.element.classList.toggle("waiting", waiting && !closed);
    // A button that is disabled loses the focus, and the next key would go to another request.
    if (closed && this.element.querySelector(".guarded:focus")) this.element.focus({ preventScroll: true });
    for (const button of this.element.querySelectorAll(".guarded")) button.toggleAttribute("disabled", closed);
  }

  #answers() {
    const lasts = !!this.request.verdict.remember?.length;
    /** @param {string} classes @param {Choice} choice @param {string} key @param {string} label */
    const button = (classes, choice, key, label) =>
      guardedButton(classes, { "aria-keyshortcuts": key, "data-choice": choice }, () => this.#answer(choice),
        label, h("kbd", { "aria-hidden": "true" }, key));
    const running = fromRunningLine(this.request);
    return h("div.answers", {},
      button(".primary", "once", "y", running ? "Allow until the line ends" : "Allow once"),
      lasts && button("", "session", "s", "For this session"),
      lasts && button("", "always", "a", "Always"),
      !!this.request.each?.length && button("", "each", "e", "Always, each command"),
      !!this.request.reads?.length && button("", "reads", "o", "Always, such reads"),
      h("span.refusal", {}, !running && this.#reason, button(".danger", "deny", "n", "Deny")));
  }

  /** @param {KeyboardEvent} event */
  #onReasonKey(event) {
    if (event.isComposing) return;
    if (event.key === "Escape") event.preventDefault(); // which would stop the agent
    if (event.key !== "Enter" || event.repeat) return;
    if (this.#closed) fill(this.#error, "This request is no longer open, so your reason was not sent.");
    else if (onScreen(this.#reason)) this.#answer("deny");
    else sayRefused("That key did nothing, because the request is not on screen.");
  }

  /** @param {Choice} choice */
  async #answer(choice) {
    if (this.progress !== "open") return;
    this.progress = "sending";
    this.element.ariaBusy = "true";
    const reason = choice === "deny" ? this.#reason.value : "";
    const answered = await perform(this.#error, async () => {
      const { receipt } = await call("answer", { id: this.request.id, choice, reason });
      return receipt;
    });
    this.progress = answered ? "finished" : "open";
    this.element.ariaBusy = null;
    this.released();
  }
}

/** Whether the proxy asks about something that a line wants while it runs. @param {Question} r */
function fromRunningLine(r) {
  return r.action === "Connect";
}

/** @param {Question} r */
function facts(r) {
  const v = r.verdict;
  const noRule = h("span.faint", {}, "None could cover it, so it can only be allowed once");
  return definitionList([
    ["Arguments", codes(r.args)],
    ["Started by", !!r.under && h("code", {}, exact(r.under))],
    ["Why", v.reason],
    ["Needs", v.needs.join(", ")],
    ["Runs", r.how && h(v.sandboxed ? "span" : "strong.caution", {}, r.how)],
    ["In", code(withTilde(r.cwd))],
    ["Rule to save", !fromRunningLine(r) && (codes(v.remember) || noRule)],
    ["Or each", !!r.each?.length && h("span", {}, codes(r.each), " with matchEachCommand switched on")],
    ["Or such reads", !!r.reads?.length && h("span", {}, codes(r.reads), " in your allowReads, for every project")],
  ]);
}

/** @param {string} until */
function countdown(until) {
  const element = h("span");
  const seconds = () => Math.max(0, Math.round((Date.parse(until) - Date.now()) / 1000));
  const tick = () => (element.textContent = `waits ${seconds()} s more`);
  const timer = setInterval(() => (element.isConnected ? tick() : clearInterval(timer)), 1000);
  tick();
  return element;
}
