// The mode picker. It shows the mode that loopcode says is in force, never one that was only chosen.
import { byId, fill, h, sync } from "./dom.js";
import { attempt, call, on, emit } from "./server.js";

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
  attempt(byId("composer-error"), async () => emit("status", await call("mode", { mode })));
}

on("status", (status) => {
  const mode = h(status.mode === "bypassPermissions" ? "b.caution" : "b", {}, status.mode);
  fill(button, h("span.faint", {}, "Mode"), mode);
  const modes = status.modes.map((entry) => ({ ...entry, id: entry.mode, current: entry.mode === status.mode }));
  sync(menu, modes, menuItem);
});

/** @param {Status["modes"][number] & {current: boolean}} entry */
function menuItem({ mode, summary, offered, current }) {
  const attributes = {
    type: "button", role: "menuitemradio", tabindex: "-1", "data-mode": mode,
    "aria-checked": String(current), "aria-disabled": !offered && "true", click: () => offered && choose(mode),
  };
  const description = h("span.small.faint", {}, summary, !offered && `; only with loopcode app --mode ${mode}`);
  return h("button", attributes, h("b", {}, mode), description);
}

button.onclick = () => show(!!menu.hidden);
menu.onkeydown = (event) => {
  const all = entries();
  const at = all.findIndex((entry) => entry === document.activeElement);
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
document.addEventListener("pointerdown", (event) => {
  if (event.target instanceof Element && !event.target.closest(".picker")) show(false);
});
