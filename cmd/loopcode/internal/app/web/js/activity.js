// The log. The page holds one page of it at a time, however long it is.
import { drawChart } from "./chart.js";
import { byId, exact, field, fill, folded, h, name, offer, sync, terms } from "./dom.js";
import { attempt, call, on, refresher } from "./server.js";
import { onView, showing } from "./views.js";
import { badge, cited, code, count, tidy, when } from "./words.js";

const error = byId("activity-error");
/** @type {number[]} where each page that the person went back to starts; with none, the newest is shown */
let trail = [];
let older = 0;

/** @returns {Filter} */
function filter() {
  const value = (/** @type {string} */ id) => field(`filter-${id}`).value || undefined, hours = Number(value("hours"));
  const Since = hours ? new Date(Date.now() - hours * 3600_000).toISOString() : undefined;
  return { Text: value("text"), Decision: value("decision"), Session: value("session"), Workspace: value("workspace"), Since };
}

const rows = refresher((signal) => attempt(error, async () => {
  const page = await call("rows", { ...filter(), Before: trail.at(-1) ?? 0 }, signal);
  sync(byId("rows"), page.rows, (row, old) => draw(row, !!old?.hasAttribute("open")));
  older = page.older;
  byId("older").hidden = !older;
  byId("newer").hidden = !trail.length;
  fill(byId("live"), trail.length ? `Page ${trail.length + 1}` : "Live");
  byId("no-rows").hidden = page.rows.length > 0;
  fill(byId("no-rows"), ...(Object.values(filter()).some(Boolean) || trail.length
    ? [h("h2", {}, "No line matches"), h("p", {}, "Widen the filters to see more.")]
    : [h("h2", {}, "The log is empty"), h("p", {}, "Every line that an agent sends through loopsh appears here, with what was decided and why.")]));
}));

// The rows report a log that cannot be read.
const chart = refresher((signal) => attempt(h("p"), async () => drawChart(byId("chart"), await call("stats", filter(), signal))));

function restart() {
  trail = [];
  rows.now();
  chart.now();
}

on("log", () => {
  if (!showing("activity")) return;
  if (!trail.length) rows.soon();
  chart.soon();
});

async function loadSources() {
  const { sessions, workspaces } = await call("sources", {});
  offer(field("filter-session"), [["", "Any"], ...sessions.map((id) => /** @type {[string, string]} */ ([id, id]))]);
  offer(field("filter-workspace"), [["", "Any"], ...workspaces.map((path) => /** @type {[string, string]} */ ([path, tidy(path)]))]);
}

onView(() => {
  if (!showing("activity")) return;
  restart();
  attempt(error, loadSources);
});
byId("filters").onpointerenter = () => attempt(error, loadSources);

let typing = 0;
byId("filters").oninput = (event) => {
  clearTimeout(typing);
  typing = setTimeout(restart, event.target === byId("filter-text") ? 250 : 0);
};
byId("filters").onsubmit = (event) => event.preventDefault();

/** @param {number[]} to */
function turn(to) {
  trail = to;
  rows.now();
  byId("activity-title").focus();
  byId("rows").scrollIntoView();
}
byId("older").onclick = () => turn(trail.includes(older) ? trail : [...trail, older]);
byId("newer").onclick = () => turn(trail.slice(0, -1));

/** @param {Row} row @param {boolean} open */
function draw(row, open) {
  const changed = row.changed ?? [], files = changed.length + (row.moreChanged ?? 0), ran = row.decision === "allow";
  const outcome = [files > 0 && count(files, "file"), ran && !!row.exit && `exit ${row.exit}`].filter(Boolean).join(" · ");
  const summary = [when(row.time), badge(row), h("code", {}, row.parent && "↳ ", name(row.line.slice(0, 300))), h("span.small.faint", {}, outcome)];
  const lines = (/** @type {import("./dom.js").Child[][]} */ all) => all.length > 0 && h("div", {}, ...all.map((line) => h("div", {}, ...line)));
  return folded("row", summary, () => [
    h("pre.line", { tabindex: "0" }, exact(row.line)),
    terms([
      ["Why", row.reason],
      ["Rule", cited(row)],
      ["Reviewer", lines((row.review ?? []).map((r) => [`${r.stage}: ${r.verdict}, by ${r.model} in ${r.ms} ms`, !!r.quote && `, quoting “${r.quote}”`]))],
      ["Needs", row.needs.join(", ")],
      ["Ran", ran && !row.tool && `${row.sandboxed ? "confined" : "unconfined"}, ${row.exit === undefined ? "with no end on record" : `exit ${row.exit}`}`],
      ["Changed", lines([...changed.map((f) => [code(f.path), ` ${f.op}`]), ...(row.moreChanged ? [[`and ${count(row.moreChanged, "more file")}`]] : [])])],
      ["No undo", row.unsaved],
      ["In", code(tidy(row.cwd))],
      ["Session", h("span", {}, code(row.session), `, in ${row.mode} mode`)],
      ["Id", code(row.id)],
    ]),
  ], open);
}
