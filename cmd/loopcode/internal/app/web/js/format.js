// Formats verdicts, paths and times, the same way in every view.
import { exact, h, name } from "./dom.js";
import { on } from "./server.js";

/** @type {Record<Stage, string>} */
export const stages = {
  rule: "Rule", policy: "Policy", sandbox: "Sandbox", mode: "Mode", reviewer: "Reviewer", person: "You", input: "Input",
  agent: "Agent",
};

/** A verdict in a word or three. @param {Verdict} v */
export function badge(v) {
  const by = stages[v.stage]?.toLowerCase() ?? v.stage;
  const text = { allow: `Allowed by ${by}`, deny: `Denied by ${by}`, ask: "Asking" }[v.decision];
  return h(`span.badge.${v.decision}`, {}, text);
}

/** A line, with its risky parts marked. @param {Part[]} parts */
export const markedLine = (parts) =>
  h("pre.line", { tabindex: "0" },
    ...parts.map((part) => (part.risky ? h("mark", {}, exact(part.text)) : exact(part.text))));

/** @param {string} text */
export const code = (text) => h("code", {}, name(text));

/** @param {string[] | null | undefined} texts */
export const codes = (texts) => !!texts?.length && h("span.codes", {}, ...texts.map(code));

/** The rule that decided, if one did. @param {Verdict} v */
export const ruleSource = (v) => !!v.rule && h("span", {}, code(v.rule), " in ", name(v.source));

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

const today = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const otherDay = new Intl.DateTimeFormat([], {
  month: "short", day: "numeric", hour: "numeric", minute: "numeric", hourCycle: "h23",
});

/** @param {string} stamp */
export function when(stamp) {
  const date = new Date(stamp);
  const format = date.toDateString() === new Date().toDateString() ? today : otherDay;
  return h("time", { datetime: stamp }, format.format(date));
}

let home = "";
on("status", (status) => (home = status.home));

/** A path, with ~ for home. @param {string} path */
export const withTilde = (path) => (home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path);
