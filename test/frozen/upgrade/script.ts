import { assign, read, team, WAIT } from "../../support/jobs.js";
import {
  bash,
  call,
  complete,
  type ModelRequest,
  type Script,
  type ScriptedReply,
  write,
} from "../../support/model.js";

export const FILES = { "README.md": "# Sample\n", "old.txt": "old\n", "docs/guide.md": "# Guide\n" };
export const SETTINGS = {
  sandbox: "off",
  permissions: { ask: ["Bash(touch *)"], allow: ["Bash(test *)", "Bash(rm *)"] },
};

const remember = (key: string, scope: string) => call("memory_write", { key, scope, content: `NOTE-${key}` });
const recall = (key: string, scope: string) => call("memory_read", { key, scope });
const twoFiles = (name: string) => [read(), write(`${name}-1.txt`), write(`${name}-2.txt`), complete("Wrote both.")];
const writer = (name: string, more = {}) => assign(name, { roots: [name], checks: [`test -f ${name}/x`], ...more });

/** What the lead does, by the word in its goal. */
const LEADS: Record<string, ScriptedReply[]> = {
  remember: [[remember("build", "team"), remember("habit", "own")], complete("Noted.", [], { no_changes: true })],
  recall: [[recall("build", "team"), recall("habit", "own")], complete("Recalled.", [], { no_changes: true })],
  fail: [call("fail", { reason: "It cannot be done." }), write("second-try.txt"), complete("It could.")],
  change: [[write("README.md", "# Changed\n"), write("new.txt"), bash("rm old.txt")], complete("Changed.")],
  budget: twoFiles("budget"),
  approval: [bash("touch approved.txt"), complete("Touched.")],
  unfinished: twoFiles("unfinished"),
};
const TEAMS: Record<string, ScriptedReply> = {
  worktree: team(writer("merged")),
  crash: team(writer("early"), writer("late", { depends_on: ["early"] })),
};

const handOver = ({ text }: ModelRequest) =>
  call("issue_comment", { body: `${/\[@coder\]\(\S+\)/.exec(text)?.[0]} Over to you.` });

/** The model, before and after the upgrade. `cut` is awaited by the call that is open when a process is killed. */
export function scriptWith(cut: () => Promise<unknown>): Script {
  return {
    lead({ text, step }) {
      const word = /GOAL-(\w+)/.exec(text)?.[1] ?? "";
      if (LEADS[word]) return LEADS[word][step];
      if (step === 0) return TEAMS[word];
      return text.includes("LAST-PART") ? complete("All is done.") : WAIT;
    },
    merged: [write("merged/x"), complete("LAST-PART")],
    early: [write("early/x"), complete("Wrote it.")],
    late: [write("late/x"), () => cut().then(() => complete("LAST-PART"))],
    chief: ({ text, step }) =>
      [
        text.includes("FIXED") ? call("issue_status", { status: "in_review" }) : handOver,
        call("squad_record", { outcome: "action", reason: "Assessed." }),
      ][step],
    coder: ({ text, step }) =>
      (text.includes("ONE-MORE")
        ? [[read("fix.txt"), write("more.txt")], complete("FIXED more.")]
        : [write("fix.txt", "FIRST-FIX\n"), complete("FIXED it.")])[step],
    watcher: [complete("All is quiet.", [], { no_changes: true })],
  };
}
