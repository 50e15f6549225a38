// Drawing a unified diff.
import { exact, h, name } from "./dom.js";

// The browser lays out only the blocks that are in sight, so a long diff costs little more than a short one.
const blockLines = 100;
const longestLine = 5000;

/**
 * @typedef {object} Line
 * @property {"added" | "removed" | "same" | "gap" | "note" | "file"} kind
 * @property {string} text
 * @property {number} [number] in the new file or, if it was removed, in the old
 * @property {string} [counterpart] the text that it replaces, or is replaced by
 */

/** @param {string} diff hunks, with or without the headers of files */
function parse(diff) {
  /** @type {Line[]} */
  const lines = [];
  let oldAt = 0, newAt = 0, oldLeft = 0, newLeft = 0, oldName = "";
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const sign = line[0], text = line.slice(1);
    const inHunk = oldLeft > 0 || newLeft > 0;
    const hunk = line.match(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/);
    if (inHunk && (sign === " " || sign === "-" || sign === "+")) {
      const kind = /** @type {const} */ ({ " ": "same", "+": "added", "-": "removed" })[sign];
      lines.push({ kind, text, number: sign === "-" ? oldAt : newAt });
      if (sign !== "+") [oldAt, oldLeft] = [oldAt + 1, oldLeft - 1];
      if (sign !== "-") [newAt, newLeft] = [newAt + 1, newLeft - 1];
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

/** Where as many lines were added as removed, makes each the counterpart of one of the others. @param {Line[]} lines */
function paired(lines) {
  for (let at = 0; at < lines.length; ) {
    let removed = 0, added = 0;
    while (lines[at + removed]?.kind === "removed") removed++;
    while (lines[at + removed + added]?.kind === "added") added++;
    for (let i = at; removed === added && i < at + removed; i++) {
      lines[i].counterpart = lines[i + removed].text;
      lines[i + removed].counterpart = lines[i].text;
    }
    at += Math.max(1, removed + added);
  }
  return lines;
}

/** Returns a line's text, with the part that differs from its counterpart in bold. @param {Line} line */
function highlighted({ text, counterpart }) {
  if (text.length > longestLine) {
    return [exact(text.slice(0, longestLine)), h("span.escape", {}, `… ${text.length - longestLine} more characters`)];
  }
  // A file's own line endings are noise, unless they are what changed.
  if (text.endsWith("\r") && (counterpart?.endsWith("\r") ?? true)) {
    text = text.slice(0, -1);
    counterpart = counterpart?.slice(0, -1);
  }
  if (counterpart === undefined || counterpart.length > longestLine) return [exact(text)];
  const [mine, theirs] = [text, counterpart].map((side) => side.match(/[\p{L}\p{M}\p{N}_]+|[^]/gu) ?? []);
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
  if (line.kind === "file" || line.kind === "note" || line.kind === "gap") {
    return h(`div.${line.kind}`, {}, name(line.text));
  }
  const tag = { added: "ins", removed: "del", same: "div" }[line.kind];
  return h(`${tag}.code`, { "data-at": String(line.number) }, ...highlighted(line));
}

/** @param {string} diff */
export function diffOf(diff) {
  const lines = parse(diff);
  const element = h("div.diff", { tabindex: "0", role: "group", "aria-label": "Diff" });
  // A block is filled when it comes near, or else in a moment when the page is idle, so that a search finds its text.
  /** @type {Map<Element, Line[]>} */
  const unfilled = new Map();
  const complete = (/** @type {Element} */ block) => {
    block.append(...(unfilled.get(block) ?? []).map(draw));
    block.removeAttribute("style");
    unfilled.delete(block);
    near.unobserve(block);
  };
  const near = new IntersectionObserver((entries) => {
    for (const entry of entries) if (entry.isIntersecting) complete(entry.target);
  });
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
