// The box in which the person writes.
import { byId, field, fill, fit, h } from "./dom.js";
import { attempt, call, on } from "./server.js";
import { onView, showing } from "./views.js";

const message = field("message"), error = byId("composer-error"), stop = byId("stop");
let sending = false;

/** @param {string} text */
function setDraft(text) {
  if (message.value !== text) message.value = text;
  fit(message);
  // The storage is this tab's own. A draft too large for it is still in the box.
  sessionStorage.setItem("draft", text.length < 1 << 20 ? text : "");
}
setDraft(sessionStorage.getItem("draft") ?? "");
message.oninput = () => setDraft(message.value);

async function send() {
  const text = message.value;
  if (sending || !text.trim()) return;
  sending = true;
  // The draft is cleared only once loopcode has it, and what was typed meanwhile stays.
  const sent = await attempt(error, () => call("send", { text }));
  if (sent && message.value.startsWith(text)) setDraft(message.value.slice(text.length));
  sending = false;
}

byId("composer").onsubmit = (event) => {
  event.preventDefault();
  send();
};
message.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  send();
};
stop.onclick = () => attempt(error, () => call("stop", {}));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented || event.isComposing) return;
  if (showing("conversation") && !stop.hidden) stop.click();
});

on("conversation", ({ doing, full }) => {
  if (!doing && document.activeElement === stop) message.focus();
  stop.hidden = !doing;
  message.placeholder = doing ? "Add to the task while the agent works" : "Ask for a change, or about the code";
  fill(byId("context"), full >= 0.1 && `Context ${Math.round(100 * full)}% full`);
});

on("status", ({ mode, noSandbox, noReviewer, settings }) => {
  fill(byId("sandbox"), h(noSandbox ? "span.caution" : "span.faint", {}, noSandbox ? "Sandbox off" : "Sandbox on"));
  const more = () => h("a", { href: "#permissions" }, "Review");
  fill(byId("cautions"),
    !!noSandbox && h("p.note.warn", {}, `Commands are not confined: ${noSandbox}`),
    mode === "auto" && !!noReviewer && h("p.note.warn", {}, `Auto mode has no reviewer, so it asks you: ${noReviewer}`),
    !!settings.error && h("p.note.bad", {}, "A settings file is broken, so everything asks. ", more()),
    settings.waiting.length > 0 &&
      h("p.note.warn", {}, "This project's settings would widen permissions, and wait for your trust. ", more()));
});

onView(() => {
  if (!showing("conversation")) return;
  fit(message);
  if (matchMedia("(pointer: coarse)").matches) return; // the keyboard would cover the thread
  message.focus();
});
