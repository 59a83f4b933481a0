import type { MemberRow, MessageRow, Turn } from "../../store/schema.js";
import type { WaitingFor } from "../../types/task.js";
import { listed } from "../../types/text.js";
import { isCloser, teamCanAdvance } from "../queries/members.js";
import { unreadMessages } from "../queries/messages.js";
import { claimableBy, describeLooseEnds, ownerOf, unfinishedChildrenOf } from "../queries/tasks.js";
import { blockingLock, SHARED_SITE } from "../rules/placement.js";
import type { JobTransaction } from "../transaction.js";
import { dropReviews } from "./children.js";
import { MOST_HOLDS } from "./deliveries.js";
import { needsDirectory } from "./locks.js";
import { takeIn } from "./messages.js";
import { awaitsPeer } from "./outbox.js";
import { briefingOf, type RunState, Waiting } from "./runs.js";
import { giveUp, obstacleToStep, withinStepLimit } from "./steps.js";

// The rules for when a member's turn goes on, and when it ends.

const REMINDERS = 2;

/** Replies in a row with no call. Words that are taken for a delivery may be refused for a cause that is not counted. */
const MOST_REPLIES = 6;

/** Whether the run's task has finished, or its member has ended its turn. */
export function isTurnOver({ run, member }: RunState): boolean {
  return run.taskId !== member.taskId || !member.turn.open;
}

export interface StepRequest {
  /** Whether this run has taken a step. */
  stepped: boolean;
  provider: string | undefined;
  /** A wait that the provider has asked of another job. */
  backoff: { at: number; reason: string } | undefined;
}

/** `isUnbriefed`: the member has yet to be told of its task as it now is. */
export type StepDecision =
  { go: true; messages: MessageRow[]; isUnbriefed: boolean } | { go: false; wait?: WaitingFor };

/** Decides whether the member takes another step. It may throw `Waiting`. */
export async function beginStep(
  tx: JobTransaction,
  state: RunState,
  { stepped, provider, backoff }: StepRequest,
): Promise<StepDecision> {
  const { run, member, task } = state;
  if (run.taskId !== member.taskId || (stepped && !member.turn.open)) return { go: false };
  tx.members.update(member, { wake: null, wakeAt: null });
  if (!stepped && task && task.round.steps > 0) await dropReviews(tx, task);
  const messages = await unreadMessages(tx, member);
  const isUnbriefed = task !== null && member.turn.briefed !== briefingOf(task);
  if (!member.turn.open && !isUnbriefed && messages.every(({ quiet }) => quiet)) return { go: false };

  const nextTask = await nextTaskOf(tx, member);
  if (nextTask === "ready") return { go: false };
  if (nextTask) throw new Waiting(nextTask);

  if (provider !== undefined && backoff) tx.updateJob({ backoffs: { ...tx.job.backoffs, [provider]: backoff } });
  const wait = isCloser(tx, member) ? null : obstacleToStep(tx, provider);
  if (wait) return { go: false, wait };
  return (await withinStepLimit(tx, state)) ? { go: true, messages, isUnbriefed } : { go: false };
}

/**
 * For a member that a message woke with no task: whether one of its own can start now, or could once a run that is
 * already ending has given up its roots. Only a new run can take the task up.
 */
async function nextTaskOf(tx: JobTransaction, member: MemberRow): Promise<"ready" | WaitingFor | null> {
  for (const task of await claimableBy(tx, member)) {
    if (needsDirectory(tx.job, task) && !tx.job.holder) continue;
    const lock = blockingLock(tx.job.locks, task, SHARED_SITE);
    if (!lock) return "ready";
    const holder = await ownerOf(tx, await tx.tasks.get(lock.taskId));
    if (holder?.runId && holder.turn.replyFrom !== null && holder.turn.calls.length === 0) {
      return { kind: "lock", holder: lock.task };
    }
  }
  return null;
}

/** What a member is told as a step begins. */
export interface News {
  text: string;
  /** Those that the text renders. */
  messages: MessageRow[];
  /** The fingerprints of its situation, if that has changed. */
  told: Turn["told"];
}

/** From here on the member counts as briefed on its task, and its note as read. */
export function recordNews(tx: JobTransaction, { member, task }: RunState, { text, messages, told }: News): void {
  if (told) tx.updateTurn(member, { told });
  if (text) takeIn(tx, member, text, messages);
  if (member.turn.note) tx.updateTurn(member, { note: undefined });
  if (task && member.turn.briefed !== briefingOf(task)) {
    tx.updateTurn(member, { briefed: briefingOf(task), open: true, replyFrom: null });
  }
}

/** Ends a member's turn once its open calls are answered. It keeps its task. */
export function restUntilWoken(tx: JobTransaction, member: MemberRow, replyFrom = member.turn.replyFrom): void {
  tx.updateTurn(member, { open: false, replyFrom });
}

/** Counts a hook's holds of a member that is about to rest. Says whether this one stands. */
export function countIdleHold(tx: JobTransaction, member: MemberRow, isHeld: boolean): boolean {
  const holds = isHeld ? member.turn.idleHolds + 1 : 0;
  tx.updateTurn(member, { idleHolds: holds % MOST_HOLDS });
  return isHeld && holds < MOST_HOLDS;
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

  // What is unread by now wakes nobody. If it can be a team's deliveries, the lead is woken for them when all is quiet.
  const hasNews = unread.length > 0 && task?.kind === "root" && tx.job.counts.teammates > 0;
  const mayRest = !task || hasNews || (await canAdvance(tx, state));
  if (mayRest && (!fault || reminders >= REMINDERS)) {
    // A lead that waits in words between the same changes of plan is still going round in circles.
    const repeats = task?.kind === "root" ? member.turn.repeats : undefined;
    return tx.updateTurn(member, { open: false, reminders: 0, repeats });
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
