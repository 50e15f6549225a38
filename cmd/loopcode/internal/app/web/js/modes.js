// The mode picker. It shows the mode that loopcode says is in force, never one that was only chosen.
import { byId, fill, h, sync } from "./dom.js";
import { attempt, call, on, tell } from "./server.js";

const button = byId("mode"), menu = byId("modes");
const entries = () => [...menu.querySelectorAll("button")];

/** @param {boolean} open */
function show(open) {
  menu.hidden = !open;
  button.ariaExpanded = String(open);
  if (open) entries().find((entry) => entry.ariaChecked === "true")?.focus();
}

/** @param {string} mode */
function choose(mode) {
  show(false);
  button.focus();
  attempt(byId("composer-error"), async () => tell("status", await call("mode", { mode })));
}

on("status", (status) => {
  fill(button, h("span.faint", {}, "Mode"), h(status.mode === "bypassPermissions" ? "b.caution" : "b", {}, status.mode));
  sync(menu, status.modes.map((entry) => ({ ...entry, id: entry.mode, current: entry.mode === status.mode })), (entry) =>
    h("button", {
      type: "button", role: "menuitemradio", tabindex: "-1", "data-mode": entry.mode,
      "aria-checked": String(entry.current), "aria-disabled": !entry.offered && "true", click: () => entry.offered && choose(entry.mode),
    }, h("b", {}, entry.mode), h("span.small.faint", {}, entry.summary, !entry.offered && `; only with loopcode app --mode ${entry.mode}`)));
});

button.onclick = () => show(!!menu.hidden);
menu.onkeydown = (event) => {
  const all = entries(), at = all.findIndex((entry) => entry === document.activeElement);
  const to = { ArrowDown: (at + 1) % all.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (event.key === "Escape" || event.key === "Tab") {
    show(false);
    button.focus();
  } else if (to !== undefined) {
    all.at(to)?.focus();
  } else {
    return;
  }
  event.preventDefault();
};
document.addEventListener("pointerdown", (event) => event.target instanceof Element && !event.target.closest(".picker") && show(false));
