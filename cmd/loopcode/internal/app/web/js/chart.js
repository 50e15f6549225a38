// The chart of which stage decided how many lines.
import { fill, h } from "./dom.js";
import { count, stages } from "./format.js";

/** @type {Stage[]} shown even when they decided nothing */
const always = ["rule", "policy", "sandbox", "reviewer", "person"];

/** @param {HTMLElement} figure @param {Stats} stats */
export function drawChart(figure, stats) {
  figure.hidden = !stats.rows;
  const bars = /** @type {Stage[]} */ (Object.keys(stages))
    .map((stage) => stats.stages?.find((s) => s.stage === stage) ?? { stage, allowed: 0, denied: 0 })
    .filter((s) => s.allowed + s.denied > 0 || always.includes(s.stage));
  const longest = Math.max(1, ...bars.map((s) => s.allowed + s.denied));
  /** @param {Decision} decision @param {number} n */
  function segment(decision, n) {
    const element = h(`span.segment.${decision}`);
    element.style.width = `${(100 * n) / longest}%`;
    return n > 0 && element;
  }
  const unasked = Math.floor((100 * (stats.rows - stats.asked)) / stats.rows);
  fill(figure,
    h("figcaption", {},
      h("b", {}, `${unasked}%`), h("span.faint", {}, `of ${count(stats.rows, "action")} needed nobody`)),
    h("table", { "aria-label": "What settled them" }, ...bars.map((s) =>
      h("tr", {},
        h("th", { scope: "row" }, stages[s.stage]),
        h("td.track", { "aria-hidden": "true" }, h("div", {}, segment("allow", s.allowed), segment("deny", s.denied))),
        h("td.small", {}, `${s.allowed.toLocaleString()} allowed`),
        h(s.denied ? "td.small.minus" : "td.small.faint", {}, `${s.denied.toLocaleString()} denied`)))));
}
