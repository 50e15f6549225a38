// The thread: messages, replies, and calls with their verdicts and output.
import { diffOf } from "./diff.js";
import { byId, exact, fill, disclosure, h } from "./dom.js";
import { attempt, call, on } from "./server.js";
import { undoButton } from "./undo.js";
import { onView } from "./views.js";
import { badge, code, withTilde } from "./format.js";

const thread = byId("thread"), pane = byId("thread-pane");
/** @type {string[]} what each element of the thread was drawn from */
let drawn = [];

on("conversation", (patch) => {
  // After a dropped connection most items are as they were, and keep what is open or selected in them.
  while (patch.whole && thread.children.length > patch.items.length) thread.lastElementChild?.remove();
  drawn.length = thread.children.length;
  for (const item of patch.items) {
    const old = thread.children[item.index];
    const state = JSON.stringify(item);
    if (drawn[item.index] === state) continue;
    drawn[item.index] = state;
    const element = draw(item, old);
    if (old) old.replaceWith(element);
    else thread.append(element);
    if (!item.ended) element.querySelector(".output")?.scrollTo(0, Number.MAX_SAFE_INTEGER);
    if (item.kind === "message") following = true;
  }
  const queued = patch.queued.map((text) => h("div.message.queued", {}, h("span.small.faint", {}, "Queued"), text));
  fill(byId("queued"), ...queued);
  if (byId("doing").textContent !== patch.doing) fill(byId("doing"), patch.doing);
  byId("welcome").hidden = thread.children.length > 0;
  byId("clear").hidden = !thread.children.length;
});

on("status", (status) => {
  fill(byId("welcome"), status.noModel
    ? h("div.empty", {}, h("h2", {}, "There is no model to talk to yet"), h("pre.advice", {}, status.noModel),
      h("p", {}, "The other views work without one: they supervise any agent that runs under loopsh."))
    : h("div.empty", {}, h("h2", {}, "What shall we work on?"),
      h("p", {}, "The agent reads, builds and tests in ", code(withTilde(status.workspace)),
        " by itself, and asks before it reaches further. Each change can be undone.")));
});

byId("clear").onclick = () => {
  if (!confirm("Start a new conversation? The model will not remember this one.")) return;
  attempt(byId("composer-error"), () => call("clear", {}));
};

// The pane follows the end of the thread, unless the person has scrolled up from it.
let following = true, lastTop = 0;
const follow = () => following && pane.scrollTo(0, pane.scrollHeight);
pane.onscroll = () => {
  const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
  following = atEnd || (following && pane.scrollTop >= lastTop);
  lastTop = pane.scrollTop;
};
pane.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("summary")) following = false;
});
const sizes = new ResizeObserver(follow);
sizes.observe(pane);
sizes.observe(byId("thread-end"));
onView(follow);

/** @param {Item} item @param {Element} [old] */
function draw(item, old) {
  const text = item.text ?? "";
  switch (item.kind) {
    case "reply":
      return h("div.reply", {}, ...(item.body ?? []).map(markdown));
    case "thinking":
      return disclosure("thinking", ["Reasoning"], () => [text], !!old?.hasAttribute("open"));
    case "call":
      return drawCall(item, old);
    case "void":
      return h("div", { hidden: true });
    default:
      return h(`div.${item.kind}`, { role: item.kind === "failure" && "alert" }, text);
  }
}

/** @param {MarkdownNode} node @returns {Node | string} */
function markdown({ tag, text = "", href, start, children = [] }) {
  if (!tag) return text;
  const link = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  const attributes = href ? link : { start: start?.toString() };
  return h(tag, attributes, text, ...children.map(markdown));
}

/** @param {Item} item @param {Element} [old] */
function drawCall({ tool = "", subject = "", text = "", rows = [], ended, undone }, old) {
  const row = rows.findLast((r) => !r.parent);
  const isLine = tool === "Bash";
  const error = h("p.error", { role: "alert" });
  const output = () => [h("pre.output", { tabindex: "0" }, text.replaceAll("\r\n", "\n").trimEnd())];
  const undo = () => undoButton(".quiet", { workspace: "", id: ended?.row ?? "", line: subject, redo: false }, error);
  // What a file tool read is seldom of interest. What a command prints, and any failure, is.
  const result = () => isLine || ended?.failed
    ? output()[0]
    : disclosure("result", [ended?.summary ?? "Result"], output, !!old?.querySelector(".result[open]"));
  const confinement = row?.sandboxed
    ? h("span.small.faint", {}, "confined")
    : h("span.small.caution", {}, "unconfined");
  return h(`div.card.call${ended ? "" : ".running"}`, {},
    h("header", {},
      h("span.tool", {}, isLine ? "$" : tool),
      h("code.subject", {}, exact(subject)),
      h("span.verdict", {},
        isLine && row?.decision === "allow" && confinement,
        row && h("span", { title: row.reason }, badge(row)))),
    ...rows.filter((r) => r.parent).map((r) => h("p.nested", {}, h("code", {}, exact(r.line)), badge(r))),
    !!text.trim() && result(),
    !!ended?.diff && diffOf(ended.diff),
    !!ended?.diff && !!ended.row && h("footer", {}, error, undone ? h("span.badge", {}, "Undone") : undo()));
}
