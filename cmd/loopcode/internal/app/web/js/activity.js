// The Activity view: the log, one page at a time, with its filters.
import { drawChart } from "./chart.js";
import { byId, exact, field, fill, disclosure, h, name, setOptions, sync, definitionList } from "./dom.js";
import { attempt, call, on, refresher } from "./server.js";
import { onView, showing } from "./views.js";
import { badge, ruleSource, code, count, withTilde, when } from "./format.js";

const error = byId("activity-error");
/** @type {number[]} where each older page that the person went to starts; with none, the newest is shown */
let pageStarts = [];
let older = 0;

/** @returns {Filter} */
function filter() {
  const value = (/** @type {string} */ id) => field(`filter-${id}`).value || undefined;
  const hours = Number(value("hours"));
  return {
    Text: value("text"), Decision: value("decision"), Session: value("session"), Workspace: value("workspace"),
    Since: hours ? new Date(Date.now() - hours * 3600_000).toISOString() : undefined,
  };
}

const rows = refresher((signal) => attempt(error, async () => {
  const page = await call("rows", { ...filter(), Before: pageStarts.at(-1) ?? 0 }, signal);
  sync(byId("rows"), page.rows, (row, old) => draw(row, !!old?.hasAttribute("open")));
  older = page.older;
  byId("older").hidden = !older;
  byId("newer").hidden = !pageStarts.length;
  fill(byId("live"), pageStarts.length ? `Page ${pageStarts.length + 1}` : "Live");
  byId("no-rows").hidden = page.rows.length > 0;
  const [title, advice] = Object.values(filter()).some(Boolean) || pageStarts.length
    ? ["No line matches", "Widen the filters to see more."]
    : ["The log is empty",
      "Every line that an agent sends through loopsh appears here, with what was decided and why."];
  fill(byId("no-rows"), h("h2", {}, title), h("p", {}, advice));
}));

// Its error is not shown, since the rows already report a log that cannot be read.
const chart = refresher((signal) => attempt(h("p"), async () => {
  drawChart(byId("chart"), await call("stats", filter(), signal));
}));

function restart() {
  pageStarts = [];
  rows.now();
  chart.now();
}

on("log", () => {
  if (!showing("activity")) return;
  if (!pageStarts.length) rows.soon();
  chart.soon();
});

async function loadSources() {
  const { sessions, workspaces } = await call("sources", {});
  setOptions(field("filter-session"), [["", "Any"], ...sessions.map((id) => [id, id])]);
  setOptions(field("filter-workspace"), [["", "Any"], ...workspaces.map((path) => [path, withTilde(path)])]);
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
function goToPage(to) {
  pageStarts = to;
  rows.now();
  byId("activity-title").focus();
  byId("rows").scrollIntoView();
}
byId("older").onclick = () => goToPage(pageStarts.includes(older) ? pageStarts : [...pageStarts, older]);
byId("newer").onclick = () => goToPage(pageStarts.slice(0, -1));

/** @param {Row} row @param {boolean} open */
function draw(row, open) {
  const files = (row.changed?.length ?? 0) + (row.moreChanged ?? 0);
  const failed = row.decision === "allow" && !!row.exit;
  const outcome = [files > 0 && count(files, "file"), failed && `exit ${row.exit}`].filter(Boolean).join(" · ");
  const line = h("code", {}, row.parent && "↳ ", name(row.line.slice(0, 300)));
  const summary = [when(row.time), badge(row), line, h("span.small.faint", {}, outcome)];
  return disclosure("row", summary, () => details(row), open);
}

/** @param {import("./dom.js").Child[][]} all */
const lines = (all) => all.length > 0 && h("div", {}, ...all.map((line) => h("div", {}, ...line)));

/** @param {Contact} c */
const contact = (c) =>
  [code(c.host), !!c.what && exact(` ${c.what}`), c.count > 1 && ` (${c.count} times)`, !!c.refused && exact(`, refused: ${c.refused}`)];

/** @param {Row} row */
function details(row) {
  const reviews = (row.review ?? []).map((r) =>
    [`${r.stage}: ${r.verdict}, by ${r.model} in ${r.ms} ms`, !!r.quote && `, quoting “${r.quote}”`]);
  const changed = (row.changed ?? []).map((f) => [code(f.path), ` ${f.op}`]);
  if (row.moreChanged) changed.push([`and ${count(row.moreChanged, "more file")}`]);
  const end = row.exit === undefined ? "with no end on record" : `exit ${row.exit}`;
  return [
    h("pre.line", { tabindex: "0" }, exact(row.line)),
    definitionList([
      ["Why", row.reason],
      ["Rule", ruleSource(row)],
      ["Reviewer", lines(reviews)],
      ["Needs", row.needs.join(", ")],
      ["Grants", row.grants.map((grant) => `${grant.access} ${grant.path}`).join(", ")],
      ["Ran", row.decision === "allow" && !row.tool && `${row.sandboxed ? "confined" : "unconfined"}, ${end}`],
      ["Changed", lines(changed)],
      ["In git", lines((row.repository ?? []).map((sentence) => [exact(sentence)]))],
      ["Contacted", lines((row.contacts ?? []).map(contact))],
      ["No undo", row.unsaved],
      ["In", code(withTilde(row.cwd))],
      ["Session", h("span", {}, code(row.session), `, in ${row.mode} mode`)],
      ["Id", code(row.id)],
    ]),
  ];
}
