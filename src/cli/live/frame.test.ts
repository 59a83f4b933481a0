import { expect, test } from "vitest";
import type { ApprovalRecord, JobStatus, TaskRecord } from "../../types/status.js";
import { type Board, frame } from "./frame.js";
import { type Prompt, press, promptFor } from "./prompt.js";

const usage = { tokens: 1500, costUsd: 0.25 };
const task = (name: string, more = {}) =>
  ({
    name,
    owner: name,
    status: "pending",
    version: 1,
    usage,
    deliveries: [],
    waitingFor: null,
    ...more,
  }) as unknown as TaskRecord;
const approval = (more = {}) =>
  ({
    id: "a1",
    member: "api",
    tool: "bash",
    args: { command: "ls" },
    reason: "a rule",
    like: [],
    deniedBefore: null,
    ...more,
  }) as ApprovalRecord;

function board(tasks: TaskRecord[], prompt?: Prompt): Board {
  const status = { id: "j", status: "in_progress", createdAt: 0, usage, paused: null, approvals: [], tasks };
  const doing = { members: new Map([["busy", "bash npm test"]]), tasks: new Map() };
  return { status: status as unknown as JobStatus, doing, prompt, queued: 0 };
}

const draw = (shown: Board, rows: number) => frame(shown, { columns: 60, rows, colour: false }, 2000);

test("of many tasks it shows those that need a person, then those at work", () => {
  const tasks = Array.from({ length: 2000 }, (_, n) => task(`t${n}`));
  tasks.push(task("busy", { status: "in_progress" }));
  tasks.push(task("asks", { status: "in_progress", waitingFor: { kind: "approval", id: "a1" } }));

  expect(draw(board(tasks), 6)).toEqual([
    "Job j  ● in progress  2.0s, 1.5k tokens, $0.25",
    "  busy  ● in progress  1.5k $0.25  bash npm test",
    "  asks  ● in progress  1.5k $0.25  waits for your approval (a1)",
    "  and 2000 more",
    "2000 pending, 2 in progress · Ctrl-C parks the job",
  ]);
});

test("it never outgrows the terminal, and a request keeps its keys", () => {
  const tasks = Array.from({ length: 50 }, (_, n) => task(`t${n}`));
  const prompt = promptFor(approval({ args: { command: "x".repeat(5000) }, like: ["Bash(x *)"] }));
  for (let rows = 2; rows < 120; rows++) {
    const drawn = draw(board(tasks, prompt), rows);
    expect(drawn.length).toBeLessThan(rows);
    if (rows >= 7) expect(drawn.join("\n")).toContain("[y] yes  [a] always  [n] no");
  }
});

test("the end of a long call can be scrolled to, with nothing hidden in it", () => {
  let prompt = promptFor(approval({ args: { command: `${"true\n".repeat(40)}\x1b[8mrm x` } }));
  expect(draw(board([], prompt), 15).join("\n")).toMatch(/lines 1 to \d+ of 43/);
  for (let n = 0; n < 9; n++) prompt = press(prompt, "", { pageDown: true }) as Prompt;
  expect(draw(board([], prompt), 15).join("\n")).toContain("| \\u001b[8mrm x");
});

test("only a single y approves, and always needs a rule to add", () => {
  const prompt = promptFor(approval());
  expect(press(prompt, "y", {})).toEqual({ kind: "approve", always: false });
  for (const input of ["a", "\r", "yes, but"]) expect(press(prompt, input, {})).toBe(prompt);
  expect(press(promptFor(approval({ like: ["Bash(ls *)"] })), "a", {})).toEqual({ kind: "approve", always: true });
});

test("a denial may be silent, but an answer may not", () => {
  expect(press(press(promptFor(approval()), "n", {}) as Prompt, "\r", { return: true })).toEqual({
    kind: "deny",
    text: "",
  });
  const question = promptFor(approval({ tool: "ask_user" }));
  expect(press(question, "\r", { return: true })).toEqual(question);
  expect(press(question, "yes\nboth\r", {})).toEqual({ kind: "reply", text: "yes both" });
});
