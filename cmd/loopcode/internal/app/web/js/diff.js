// Drawing a unified diff.
import { exact, h, name } from "./dom.js";

// The browser lays out only the blocks that are in sight, so a long diff costs little more than a short one.
const blockLines = 100;
const longestLine = 5000;

/** @typedef {{kind: "added" | "removed" | "same" | "gap" | "note" | "file", text: string, old?: number, new?: number, twin?: string}} Line */

/** @param {string} diff hunks, with or without the headers of files */
function parse(diff) {
  /** @type {Line[]} */
  const lines = [];
  let oldAt = 0, newAt = 0, oldLeft = 0, newLeft = 0, oldName = "";
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const sign = line[0], text = line.slice(1), inHunk = oldLeft > 0 || newLeft > 0;
    const hunk = line.match(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/);
    if (inHunk && (sign === " " || sign === "-" || sign === "+")) {
      lines.push({ kind: sign === " " ? "same" : sign === "+" ? "added" : "removed", text, old: sign === "+" ? undefined : oldAt++, new: sign === "-" ? undefined : newAt++ });
      if (sign !== "+") oldLeft--;
      if (sign !== "-") newLeft--;
    } else if (hunk) {
      [oldAt, oldLeft, newAt, newLeft] = hunk.slice(1).map((number) => Number(number ?? 1));
      if (lines.length && lines.at(-1)?.kind !== "file") lines.push({ kind: "gap", text: "" });
    } else if (line.startsWith("--- ")) {
      oldName = line.slice(4);
    } else if (line.startsWith("+++ ")) {
      lines.push({ kind: "file", text: (line === "+++ /dev/null" ? oldName : line.slice(4)).replace(/^[ab]\//, "") });
    } else if (line && !line.startsWith("diff ")) {
      lines.push({ kind: "note", text: line.replace(/^\\ /, "") });
    }
  }
  return paired(lines);
}

/** Where as many lines were added as removed, takes each for a new version of its counterpart. @param {Line[]} lines */
function paired(lines) {
  for (let at = 0; at < lines.length; ) {
    let removed = 0, added = 0;
    while (lines[at + removed]?.kind === "removed") removed++;
    while (lines[at + removed + added]?.kind === "added") added++;
    for (let i = at; removed === added && i < at + removed; i++) {
      [lines[i].twin, lines[i + removed].twin] = [lines[i + removed].text, lines[i].text];
    }
    at += Math.max(1, removed + added);
  }
  return lines;
}

/** Returns a line's text, with the stretch in which it differs from its twin marked. @param {Line} line */
function stressed({ text, twin }) {
  if (text.length > longestLine) return [exact(text.slice(0, longestLine)), h("span.escape", {}, `… ${text.length - longestLine} more characters`)];
  // A file's own line endings are noise, unless they are what changed.
  if (text.endsWith("\r") && (twin?.endsWith("\r") ?? true)) [text, twin] = [text.slice(0, -1), twin?.slice(0, -1)];
  if (twin === undefined || twin.length > longestLine) return [exact(text)];
  const [mine, theirs] = [text, twin].map((side) => side.match(/[\p{L}\p{M}\p{N}_]+|[^]/gu) ?? []);
  const most = Math.min(mine.length, theirs.length);
  let start = 0, end = 0;
  while (start < most && mine[start] === theirs[start]) start++;
  while (start + end < most && mine.at(-1 - end) === theirs.at(-1 - end)) end++;
  const piece = (/** @type {number} */ from, /** @type {number} */ to) => exact(mine.slice(from, to).join(""));
  if (start + end === 0) return [exact(text)];
  return [piece(0, start), h("b", {}, piece(start, mine.length - end)), piece(mine.length - end, mine.length)];
}

/** @param {Line} line */
function draw(line) {
  if (line.kind === "file" || line.kind === "note" || line.kind === "gap") return h(`div.${line.kind}`, {}, name(line.text));
  const tag = { added: "ins", removed: "del", same: "div" }[line.kind];
  return h(`${tag}.code`, { "data-at": String(line.new ?? line.old) }, ...stressed(line));
}

/** @param {string} diff */
export function diffOf(diff) {
  const lines = parse(diff), element = h("div.diff", { tabindex: "0", role: "group", "aria-label": "Diff" });
  // A block is filled when it comes near, or else in a moment when the page is idle, so that a search finds its text.
  /** @type {Map<Element, Line[]>} */
  const unfilled = new Map();
  const complete = (/** @type {Element} */ block) => {
    block.append(...(unfilled.get(block) ?? []).map(draw));
    block.removeAttribute("style");
    unfilled.delete(block);
    near.unobserve(block);
  };
  const near = new IntersectionObserver((entries) => entries.forEach((entry) => entry.isIntersecting && complete(entry.target)));
  for (let at = 0; at < lines.length; at += blockLines) {
    const block = element.appendChild(h(lines.length > blockLines ? "div.block" : "div"));
    block.style.height = `calc(var(--line) * ${Math.min(blockLines, lines.length - at)})`;
    unfilled.set(block, lines.slice(at, at + blockLines));
    near.observe(block);
  }
  const next = () => {
    const [block] = unfilled.keys();
    if (!block) return;
    complete(block);
    setTimeout(() => (element.isConnected ? next() : undefined), 10);
  };
  next();
  return element;
}
