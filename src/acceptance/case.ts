import { lineOf } from "../kernel/commands/children.js";
import type { RunState } from "../kernel/commands/runs.js";
import { changesPassedUnder, segmentsOf } from "../kernel/commands/segments.js";
import { unreadMessages } from "../kernel/queries/inbox.js";
import { unfinishedChildrenOf } from "../kernel/queries/tasks.js";
import { describeLooseEnds } from "../kernel/queries/waits.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import type { Change } from "../types/delivery.js";
import { PERSON } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { tooEarly, UNREAD } from "./findings.js";

/** What the store knows about a task that asks to be completed. */
export interface Case {
  task: TaskRow;
  /** What its children have had accepted. */
  passed: Change[];
  /** Its own, and those that a person approved for a command. */
  roots: string[];
  /** The checks of the tasks above it, which will judge its work too. */
  laterChecks: string[];
  /** False for the root of a job with no lead, which has no work of its own to be judged on. */
  authored: boolean;
}

export function taskInHand({ task }: RunState): TaskRow {
  if (task) return task;
  throw new Refusal("no_task", "You hold no task now. Answer any message, then reply without a tool call.");
}

export async function openCase(tx: JobTransaction, state: RunState): Promise<Case> {
  const task = taskInHand(state);
  // Work that may have been merged already has to be recorded, whatever has happened since.
  if (!task.landing) await checkNothingIsOpen(tx, state);
  const authored = task.kind !== "root" || tx.job.setup.led;
  if (!task.writes) return { task, passed: [], roots: [], laterChecks: [], authored };

  const approved = (await segmentsOf(tx, task.id)).flatMap(({ roots }) => roots);
  const above = (await lineOf(tx, task)).slice(1);
  return {
    task,
    passed: await changesPassedUnder(tx, task.id),
    roots: [...task.assignment.roots, ...approved],
    laterChecks: above.flatMap(({ assignment }) => assignment.checks.map(({ command }) => command)),
    authored,
  };
}

/** Refuses a completion that would leave work unfinished under the task, or guidance unread. */
export async function checkNothingIsOpen(tx: JobTransaction, state: RunState): Promise<void> {
  const task = taskInHand(state);
  const children = await unfinishedChildrenOf(tx, task);
  // Only this very request can have a reviewer at work, and it goes on waiting for that.
  if (children.some(({ kind }) => kind === "review")) return;
  const looseEnds =
    task.kind === "root" ? await describeLooseEnds(tx) : children.map(({ name, status }) => `"${name}" is ${status}`);
  if (looseEnds.length > 0) throw new Refusal("too_early", tooEarly(looseEnds));

  // A teammate is woken for its mail afterwards. A subagent or the lead would never read it.
  const unread = task.kind === "team" ? [] : await unreadMessages(tx, state.member);
  if (unread.some(({ sender }) => task.kind === "subagent" || sender === PERSON)) {
    throw new Refusal("too_early", UNREAD);
  }
}
