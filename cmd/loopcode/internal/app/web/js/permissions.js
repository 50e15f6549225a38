// The Permissions view: the rules in force, and the box that explains a verdict.
import { byId, field, fill, fit, h, name, sync, definitionList } from "./dom.js";
import { guardedButton } from "./guard.js";
import { perform } from "./outcome.js";
import { attempt, call, on, refresher } from "./server.js";
import { ruleSource, code, codes, count, markedLine, stages } from "./format.js";

const line = field("try"), trustError = byId("trust-error");

const explanation = refresher((signal) => attempt(byId("try-error"), async () => {
  const verdict = line.value.trim() ? await call("explain", { line: line.value }, signal) : undefined;
  fill(byId("explanation"), ...(verdict ? explain(verdict) : []));
}));
line.oninput = () => {
  fit(line);
  explanation.soon();
};

/** @param {Explanation} e */
function explain(e) {
  const asks = e.reviewable ? "Goes to the reviewer" : "Asks you";
  const outcome = { allow: "Runs unasked", ask: asks, deny: "Is denied" }[e.decision];
  return [
    h("p", {}, h(`span.badge.${e.decision}`, {}, outcome)),
    e.parts.length > 1 && markedLine(e.parts),
    definitionList([
      ["Why", e.reason],
      ["Stage", stages[e.stage]],
      ["Rule", ruleSource(e)],
      ["Needs", e.decision !== "deny" && e.needs.join(", ")],
      ["Runs", e.decision !== "deny" && e.how],
      ["Always saves", e.decision === "ask" && (codes(e.remember) || "Nothing: it can only be allowed once")],
      ["Hint", e.hint],
    ]),
  ];
}

/** @param {string[]} heads @param {import("./dom.js").Child[][]} rows */
const table = (heads, rows) =>
  h("table.card.listing", {},
    h("tr", {}, ...heads.map((head) => h("th", { scope: "col" }, head))),
    ...rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell)))));

/** @param {string} file */
const source = (file) => h("span.small.faint", {}, name(file));

/** @param {Entry[]} entries */
const entryTable = (entries) =>
  table(["Setting", "Value", "From"],
    entries.map((e) => [e.key.replace(/^permissions\./, ""), code(e.value), source(e.source)]));

/** @param {SettingsReport["rules"]} rules */
const ruleTable = (rules) =>
  table(["Decision", "Rule", "From"],
    rules.map((r) => [h(`span.badge.${r.decision}`, {}, r.decision), code(r.rule), source(r.source)]));

/** @param {Entry[]} entries */
function trust(entries) {
  const accept = () => perform(trustError, async () => {
    await call("trust", { entries });
    return `Trusted ${count(entries.length, "setting")} of this project.`;
  });
  return h("div.card.padded.waiting", {},
    h("h2", {}, "Do you trust this project's settings?"),
    h("p.faint", {}, "These came with the repository, and would widen what an agent may do. " +
      "They count once you trust them, until any of them changes."),
    entryTable(entries),
    h("p", {}, guardedButton(".primary", { id: "trust" }, accept, "Trust these settings")));
}

on("status", ({ mode, settings }) => {
  fill(byId("try-note"), `Judged as the agent's next line would be, in ${mode} mode. Nothing is run or logged.`);
  fill(byId("settings-faults"),
    !!settings.error &&
      h("p.note.bad", { role: "alert" }, `Nothing is allowed unasked until this is mended: ${settings.error}`),
    ...settings.warnings.map((warning) => h("p.note.warn", {}, warning)));
  const untrusted = settings.waiting.length ? [{ id: "trust", entries: settings.waiting }] : [];
  sync(byId("untrusted"), untrusted, ({ entries }) => trust(entries));
  fill(byId("settings"),
    h("h2", {}, "Rules, in the order they are tried"),
    settings.rules.length
      ? ruleTable(settings.rules)
      : h("p.faint", {}, "There are none. Answering “Always” saves one, or you can write them in ",
        code("~/.loopcode/settings.json"), "."),
    settings.settings.length > 0 && h("h2", {}, "Other settings"),
    settings.settings.length > 0 && entryTable(settings.settings));
  explanation.soon();
});
