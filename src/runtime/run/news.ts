import { fingerprintOf } from "../../kernel/commands/approvals.js";
import type { RunState } from "../../kernel/commands/runs.js";
import type { News, StepDecision } from "../../kernel/commands/turns.js";
import { teammateNames } from "../../kernel/queries/members.js";
import { inputsOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import {
  messageText,
  PLAN_FIRST,
  ROSTER_NAMES,
  rosterNote,
  type Situation,
  taskParts,
  turnParts,
} from "../../protocols/situation.js";
import type { Step } from "../../runners/runner.js";
import type { MemberRow, MessageRow, TaskRow } from "../../store/schema.js";
import type { TaskInput } from "../../types/assignment.js";
import { paragraphs } from "../../types/text.js";

// What joins a member's context as a step begins.

/** More than this waits for the next step. */
const NEWS_CHARS = 100_000;

/** What a run knows of its member's situation besides the store. */
export interface Background {
  /** The parts that last as long as the run. Unset for a program, which gets its task alone. */
  surroundings?: Situation;
  /** Joins the member's first brief. */
  memory: string;
}

/** The news for a step, and the task in hand. `known`: that task as the run's previous step gave it, if there was one. */
export async function newsFor(
  tx: JobTransaction,
  { member, task }: RunState,
  { messages, isUnbriefed }: Extract<StepDecision, { go: true }>,
  { surroundings, memory }: Background,
  known: Step["task"] | undefined,
): Promise<{ news: News; task: Step["task"] }> {
  const isFirst = known === undefined;
  let [current, parts] = [known ?? null, {} as Situation];
  if (isFirst || isUnbriefed) {
    const inputs = task ? await inputsOf(tx, task) : {};
    parts = partsOf(tx, task, inputs);
    current = task && { name: task.name, goal: task.assignment.goal, inputs, brief: textOf(parts) };
  }
  const mail = mailOf(messages);
  // A lead knows whom it has added, so that alone is no news to it.
  const isQuiet = member.role === "lead" && !isUnbriefed && !mail.text;
  const { turn, ...terms } = parts;
  const { situation, told } = surroundings
    ? untold(member, {
        ...terms,
        ...(isFirst && surroundings),
        ...(!isQuiet && { roster: await rosterOf(tx, member) }),
      })
    : { situation: isUnbriefed ? current?.brief : "", told: undefined };
  const { note, briefed } = member.turn;
  // A person's latest words come last.
  const said = [surroundings && isUnbriefed && turn, mail.text];
  if (messages.every(({ quiet }) => quiet)) said.reverse();
  const text = paragraphs(situation, isUnbriefed && briefed === null && memory, note, ...said);
  return { news: { text, messages: mail.messages, told }, task: current };
}

function partsOf(
  tx: JobTransaction,
  task: TaskRow | null,
  inputs: Record<string, TaskInput>,
  inShort = false,
): Situation {
  if (task?.kind !== "root") return taskParts(task, inputs, inShort);
  const { conversation, planning } = tx.job.setup;
  return {
    ...(conversation ? turnParts(task, inShort) : taskParts(task, inputs, inShort)),
    plan: planning ? PLAN_FIRST : "",
  };
}

/** The parts of its situation that a member has not been told as they now are, and the fingerprints of all. */
function untold(member: MemberRow, parts: Situation): { situation: string; told: News["told"] } {
  const told = { ...member.turn.told };
  const fresh = Object.entries(parts).filter(([name, text]) => {
    // Two tasks may build on the same results, and each must say so.
    const fingerprint = text && fingerprintOf(text, name === "inputs" ? member.taskId : null).slice(0, 12);
    const isNew = fingerprint !== (told[name] ?? "");
    told[name] = fingerprint;
    return isNew;
  });
  return { situation: paragraphs(...fresh.map(([, text]) => text)), told: fresh.length > 0 ? told : undefined };
}

/** All of a member's situation, for one that has lost its context. */
export async function wholeSituation(
  tx: JobTransaction,
  { member, task }: RunState,
  { surroundings }: Background,
): Promise<string> {
  const { turn = "", ...parts } = partsOf(tx, task, task ? await inputsOf(tx, task) : {}, true);
  return textOf({ ...parts, ...surroundings, roster: await rosterOf(tx, member), turn });
}

function textOf(parts: Situation): string {
  return paragraphs(...Object.values(parts));
}

async function rosterOf(tx: JobTransaction, { role }: MemberRow): Promise<string> {
  const { counts, setup } = tx.job;
  if (counts.teammates === 0 || role === "subagent" || role === "reviewer") return "";
  return rosterNote([...(setup.led ? [(await tx.lead()).name] : []), ...(await teammateNames(tx, ROSTER_NAMES + 1))]);
}

/** As many messages as fit in one step. Of a great many deliveries, which ask nothing, only the first are spelt out. */
export function mailOf(unread: MessageRow[]): { text: string; messages: MessageRow[] } {
  const [texts, messages] = [[] as string[], [] as MessageRow[]];
  let [reportChars, mailChars, unlisted] = [0, 0, 0];
  for (const message of unread) {
    if (!message.quiet && mailChars > NEWS_CHARS) break;
    messages.push(message);
    const text = messageText(message);
    if (message.quiet) reportChars += text.length;
    else mailChars += text.length;
    if (message.quiet && reportChars > NEWS_CHARS) unlisted++;
    else texts.push(text);
  }
  return { text: paragraphs(...texts, unlisted > 0 && `${unlisted} more tasks were delivered.`), messages };
}
