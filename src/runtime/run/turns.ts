import { fingerprintOf } from "../../kernel/commands/approvals.js";
import { dropReviews } from "../../kernel/commands/children.js";
import { takeIn } from "../../kernel/commands/messages.js";
import { awaitsPeer } from "../../kernel/commands/outbox.js";
import { briefingOf, type RunState } from "../../kernel/commands/runs.js";
import { giveUp, obstacleToStep, withinStepLimit } from "../../kernel/commands/steps.js";
import { unreadMessages } from "../../kernel/queries/inbox.js";
import { isCloser, teamCanAdvance, teammateNames } from "../../kernel/queries/members.js";
import { inputsOf, unfinishedChildrenOf } from "../../kernel/queries/tasks.js";
import { describeLooseEnds } from "../../kernel/queries/waits.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { messageText, ROSTER_NAMES, rosterNote, type Situation, taskParts } from "../../protocols/news.js";
import type { Step } from "../../runners/runner.js";
import type { MemberRow, MessageRow } from "../../store/schema.js";
import { Waiting } from "../../tools/job-tool.js";
import type { WaitingFor } from "../../types/task.js";
import { listed, paragraphs } from "../../types/text.js";
import { nextTaskOf } from "./next-task.js";

// The rules for when a member's turn goes on, and what joins its context when it does.

const REMINDERS = 2;
/** Replies in a row with no call. Words that are taken for a delivery may be refused for a cause that is not counted. */
const MOST_REPLIES = 6;
/** More than this waits for the next step. */
const NEWS_CHARS = 100_000;

export interface Opening {
  provider: string | undefined;
  /** Brings in what the provider has told other jobs. */
  holdBack?(tx: JobTransaction): void;
  /** Whether this run has taken a step. */
  stepped: boolean;
  /** The parts of its situation that last as long as the run. Unset for a program, which gets its task alone. */
  surroundings?: Situation;
  /** Joins the member's first brief. */
  memory?: string;
  /** The task as this run's previous step gave it. Unset before its first. */
  known?: Step["task"];
}

export type Next = { go: true; task: Step["task"]; hasNews: boolean } | { go: false; wait?: WaitingFor };

/** Whether the run's task has finished, or its member has ended its turn. */
export function isTurnOver({ run, member }: RunState): boolean {
  return run.taskId !== member.taskId || !member.turn.open;
}

/** Decides whether the member takes another step, and if so gives it its news. It may throw `Waiting`. */
export async function openStep(tx: JobTransaction, state: RunState, opening: Opening): Promise<Next> {
  const { run, member, task } = state;
  if (run.taskId !== member.taskId || (opening.stepped && !member.turn.open)) return { go: false };
  tx.members.update(member, { wake: null, wakeAt: null });
  if (!opening.stepped && task && task.round.steps > 0) await dropReviews(tx, task);
  const messages = await unreadMessages(tx, member);
  const isUnbriefed = task !== null && member.turn.briefed !== briefingOf(task);
  if (!member.turn.open && !isUnbriefed && messages.every(({ quiet }) => quiet)) return { go: false };

  const nextTask = await nextTaskOf(tx, member);
  if (nextTask === "ready") return { go: false };
  if (nextTask) throw new Waiting(nextTask);

  opening.holdBack?.(tx);
  const wait = isCloser(tx, member) ? null : obstacleToStep(tx, opening.provider);
  if (wait) return { go: false, wait };
  if (!(await withinStepLimit(tx, state))) return { go: false };

  const { surroundings, known } = opening;
  const isFirst = known === undefined;
  let [current, parts] = [known ?? null, {} as Situation];
  if (isFirst || isUnbriefed) {
    const inputs = task ? await inputsOf(tx, task) : {};
    parts = taskParts(task, inputs);
    current = task && { name: task.name, goal: task.assignment.goal, inputs, brief: textOf(parts) };
  }
  const mail = mailOf(messages);
  const { note, briefed } = member.turn;
  let situation = isUnbriefed ? current?.brief : "";
  if (surroundings) {
    // A lead knows whom it has added, so that alone is no news to it.
    const isQuiet = member.role === "lead" && !isUnbriefed && !mail.text;
    const roster = isQuiet ? undefined : { roster: await rosterOf(tx, member) };
    situation = untold(tx, member, { ...parts, ...(isFirst && surroundings), ...roster });
  }
  const news = paragraphs(situation, isUnbriefed && briefed === null && opening.memory, note, mail.text);
  if (news) takeIn(tx, member, news, mail.messages);
  if (note) tx.updateTurn(member, { note: undefined });
  if (isUnbriefed) tx.updateTurn(member, { briefed: briefingOf(task), open: true, replyFrom: null });
  return { go: true, task: current, hasNews: mail.messages.length > 0 };
}

/** The parts of its situation that a member has not been told as they now are. They count as told from here on. */
function untold(tx: JobTransaction, member: MemberRow, parts: Situation): string {
  const told = { ...member.turn.told };
  const fresh = Object.entries(parts).filter(([name, text]) => {
    // Two tasks may build on the same results, and each must say so.
    const fingerprint = text && fingerprintOf(text, name === "inputs" ? member.taskId : null).slice(0, 12);
    const isNew = fingerprint !== (told[name] ?? "");
    told[name] = fingerprint;
    return isNew;
  });
  if (fresh.length > 0) tx.updateTurn(member, { told });
  return paragraphs(...fresh.map(([, text]) => text));
}

/** All of a member's situation, for one that has lost its context. */
export async function wholeSituation(
  tx: JobTransaction,
  { member, task }: RunState,
  surroundings?: Situation,
): Promise<string> {
  const parts = taskParts(task, task ? await inputsOf(tx, task) : {}, true);
  return textOf({ ...parts, ...surroundings, roster: await rosterOf(tx, member) });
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

/** A reply with no call. */
export interface Words {
  seq: number;
  reminder: string;
  /** What is wrong with it, if it was cut off or is a call written as text. */
  fault: { advice: string; cause: string } | null;
  /** Whether checks that someone else has set can decide on changes that the member has made. */
  isCheckable: boolean;
  /** Whether words are what was asked for, and it has some. */
  isAnswer: boolean;
}

/** The member rests if it may, delivers if its words can do that, is reminded otherwise, and at last fails. */
export async function afterWords(tx: JobTransaction, state: RunState, words: Words): Promise<void> {
  const { member, task } = state;
  const { fault } = words;
  const { open, reminders } = member.turn;
  if (!open) return;
  const unread = await unreadMessages(tx, member);
  if (unread.some(({ quiet }) => !quiet)) return tx.updateTurn(member, { note: fault?.advice });

  const mayRest = !task || unread.length > 0 || (await canAdvance(tx, state));
  if (mayRest && (!fault || reminders >= REMINDERS)) {
    return tx.updateTurn(member, { open: false, reminders: 0, repeats: undefined });
  }
  tx.updateTurn(member, { reminders: reminders + 1 });
  const looseEnds = task?.kind === "root" ? await describeLooseEnds(tx) : [];
  const delivers = words.isAnswer || (words.isCheckable && reminders > 0);
  if (delivers && !fault && looseEnds.length === 0 && reminders < MOST_REPLIES) {
    return tx.updateTurn(member, { calls: [{ reply: words.seq, index: 0, started: false, implied: true }] });
  }
  if (reminders < REMINDERS) return tx.updateTurn(member, { note: fault?.advice ?? words.reminder });

  if (looseEnds.length > 0) return giveUp(tx, state, "stalled", `Nothing can advance: ${listed(looseEnds, 10)}.`);
  const message = `It stopped without delivering, after ${REMINDERS} reminders.`;
  await giveUp(tx, state, "no_delivery", fault ? `${message} ${fault.cause}` : message);
}

async function canAdvance(tx: JobTransaction, { task }: RunState): Promise<boolean> {
  if (task?.kind === "root") return (await teamCanAdvance(tx)) || awaitsPeer(tx);
  return task !== null && (await unfinishedChildrenOf(tx, task)).length > 0;
}
