// The Changes view: what each line, edit and undo changed, in any workspace.
import { diffOf } from "./diff.js";
import { byId, exact, field, fill, disclosure, h, name, setOptions, sync } from "./dom.js";
import { attempt, call, on, refresher } from "./server.js";
import { undoButton } from "./undo.js";
import { onView, showing } from "./views.js";
import { count, withTilde, when } from "./format.js";

const workspace = field("changes-workspace"), list = byId("change-list"), error = byId("changes-error");
const step = 50;
let most = step;

const changes = refresher((signal) => attempt(error, async () => {
  const found = await call("changes", { workspace: workspace.value, most }, signal);
  const first = list.children.length ? undefined : found.changes[0];
  sync(list, found.changes, (change, old) => {
    const open = change === first || !!old?.querySelector("details[open]");
    return card(change, open, old);
  });
  byId("no-changes").hidden = found.changes.length > 0;
  byId("more-changes").hidden = !found.more;
}));

on("log", () => showing("changes") && changes.soon());
onView(() => {
  if (!showing("changes")) return;
  changes.now();
  attempt(error, async () => {
    const { workspaces } = await call("sources", {});
    setOptions(workspace, workspaces.map((path) => [path, withTilde(path)]));
  });
});
workspace.onchange = () => {
  most = step;
  fill(list);
  changes.now();
};
byId("more-changes").onclick = () => {
  most += step;
  changes.now();
};

/** @param {Change} change @param {boolean} open @param {Element} [old] */
function card(change, open, old) {
  const where = { workspace: workspace.value, id: change.id };
  const subject = change.between ? "Between lines: a background job's work, or yours" : change.line;
  const problem = old?.querySelector(":scope > .error") ?? h("p.error", { role: "alert" });
  const undo = () => undoButton("", { ...where, line: subject, redo: !!change.undoes }, problem, changes.now);
  const others = change.files - change.names.length;
  const summary = [
    h("code.subject", {}, exact(subject)),
    h("span.small.faint", {},
      when(change.time), " · ", name(change.names.join(", ")), others > 0 && ` and ${count(others, "more file")}`),
  ];
  return h(`article.card.change${change.undoneBy ? ".undone" : ""}`, { "data-id": change.id },
    disclosure("files", summary, () => [files(where)], open),
    change.undoneBy ? h("span.badge", {}, "Undone") : undo(),
    /** @type {HTMLElement} */ (problem));
}

/** @param {{workspace: string, id: string}} where */
function files(where) {
  const problem = h("p.error", { role: "alert" });
  const body = h("div", {}, h("p.note.faint", {}, "Loading…"));
  attempt(problem, async () => {
    const found = await call("diff", where).finally(() => fill(body));
    const more = `${count(found.more, "more file")}. loopsh diff ${where.id} shows them all.`;
    const remarks = found.remarks.map((remark) => h("p.note.warn", {}, exact(remark)));
    fill(body, ...remarks, ...found.files.map(file), found.more > 0 && h("p.note", {}, more));
  });
  return h("div", {}, problem, body);
}

/** @param {FileDiff} f */
const file = (f) =>
  h("section.changed", {},
    h("header", {},
      h("code", {}, name(f.name)), f.op !== "modified" && h("span.badge", {}, f.op),
      h("span.small.tally", {},
        f.added > 0 && h("span.plus", {}, `+${f.added}`), f.removed > 0 && h("span.minus", {}, `−${f.removed}`))),
    ...(f.notes ?? []).map((note) => h("p.note.faint", {}, note)),
    !!f.hunks && diffOf(f.hunks));
