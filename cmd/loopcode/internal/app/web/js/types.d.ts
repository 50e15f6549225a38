// What the server sends. Each type mirrors one in package app, or one that it embeds.

type Decision = "allow" | "ask" | "deny";
type Stage = "input" | "rule" | "policy" | "sandbox" | "mode" | "reviewer" | "person" | "agent";
type Choice = "once" | "session" | "always" | "each" | "reads" | "deny";

interface Verdict {
  decision: Decision; stage: Stage; reason: string; rule: string; source: string;
  needs: string[]; grants: {path: string; access: string}[]; sandboxed: boolean; remember: string[] | null;
  review?: { stage: string; model: string; verdict: string; quote?: string; ms: number }[];
}
interface Part { text: string; risky?: boolean }
interface Explanation extends Verdict { parts: Part[]; how: string; hint: string; reviewable: boolean }

interface Question {
  id: string; time: string; session: string; line: string; args?: string[]; cwd: string; under?: string; action?: string;
  verdict: Verdict; each?: string[]; reads?: string[]; parts: Part[]; how: string;
  waiting: boolean; until?: string; own: boolean; diff?: string;
}

interface Row extends Verdict {
  id: string; time: string; session: string; cwd: string; line: string; mode: string; tool?: string; parent?: string;
  asked?: boolean; exit?: number; changed?: { path: string; op: string }[]; moreChanged?: number; unsaved?: string;
  repository?: string[]; contacts?: Contact[];
}
interface Contact { host: string; what?: string; refused?: string; count: number }
interface Filter { Text?: string; Decision?: string; Session?: string; Workspace?: string; Since?: string }
interface Stats {
  rows: number; asked: number; stages: { stage: Stage; allowed: number; denied: number; open: number }[] | null;
}

interface MarkdownNode {
  tag?: keyof HTMLElementTagNameMap; text?: string; href?: string; start?: number; children?: MarkdownNode[];
}
interface Item {
  index: number; kind: "message" | "reply" | "thinking" | "call" | "notice" | "failure" | "void";
  text?: string; body?: MarkdownNode[]; tool?: string; subject?: string; rows?: Row[]; undone?: boolean;
  ended?: { summary: string; failed?: boolean; denied?: boolean; row?: string; diff?: string };
}
interface Patch { whole: boolean; items: Item[]; queued: string[]; doing: string; full: number }

interface Change {
  id: string; line: string; time: string; files: number; names: string[];
  undoes?: string[]; undoneBy?: string; between?: boolean;
}
interface FileDiff { name: string; op: string; added: number; removed: number; notes: string[] | null; hunks: string }

interface Entry { key: string; value: string; source: string }
interface SettingsReport {
  rules: { decision: Decision; rule: string; source: string }[];
  settings: Entry[]; waiting: Entry[]; warnings: string[]; error: string;
}
interface Status {
  session: string; workspace: string; home: string; model: string; mode: string;
  modes: { mode: string; summary: string; offered: boolean }[];
  noSandbox: string; noModel: string; noReviewer: string; settings: SettingsReport;
}

/** The stream's events, by name. */
interface Events { status: Status; conversation: Patch; requests: Question[]; log: number }

/** Each call's input and output, by name. */
interface Calls {
  send: [{ text: string }, {}];
  stop: [{}, {}];
  clear: [{}, {}];
  mode: [{ mode: string }, Status];
  answer: [{ id: string; choice: Choice; reason: string }, { receipt: string }];
  changes: [{ workspace: string; most: number }, { changes: Change[]; more: boolean }];
  diff: [{ workspace: string; id: string }, { remarks: string[]; files: FileDiff[]; more: number }];
  undo: [{ workspace: string; id: string }, { notes: string[] }];
  rows: [Filter & { Before: number }, { rows: Row[]; older: number }];
  stats: [Filter, Stats];
  sources: [{}, { workspaces: string[]; sessions: string[] }];
  explain: [{ line: string }, Explanation];
  trust: [{ entries: Entry[] }, {}];
}
