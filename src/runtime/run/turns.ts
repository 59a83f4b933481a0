import { dropReviews } from "../../kernel/commands/children.js";
import { takeIn } from "../../kernel/commands/messages.js";
import { awaitsPeer } from "../../kernel/commands/outbox.js";
import { type Acting, briefingOf } from "../../kernel/commands/runs.js";
import { giveUp, obstacleToStep, withinStepLimit } from "../../kernel/commands/steps.js";
import { unreadMessages } from "../../kernel/queries/inbox.js";
import { isCloser, teamCanAdvance } from "../../kernel/queries/members.js";
import { inputsOf, unfinishedChildrenOf } from "../../kernel/queries/tasks.js";
import { describeLooseEnds } from "../../kernel/queries/waits.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { WaitingFor } from "../../nouns/task.js";
import { listed, paragraphs } from "../../nouns/text.js";
import { briefOf, messageText } from "../../protocols/news.js";
import type { Step } from "../../runners/runner.js";
import type { MessageRow } from "../../store/schema.js";
import { Waiting } from "../../tools/job-tool.js";
import { nextTaskOf } from "./next-task.js";

// The rules for when a member's turn goes on, and what joins its context when it does.

const REMINDERS = 2;
/** More than this waits for the next step. */
const NEWS_CHARS = 100_000;

export interface Opening {
  provider: string | undefined;
  /** Whether this run has taken a step. */
  stepped: boolean;
  /** Joins the member's first brief. */
  preface: string;
  /** The task as the previous step gave it. */
  known: Step["task"];
}

export type Next = { go: true; task: Step["task"]; hasNews: boolean } | { go: false; wait?: WaitingFor };

/** Whether the run's task has finished, or its member has ended its turn. */
export function isTurnOver({ run, member }: Acting): boolean {
  return run.taskId !== member.taskId || !member.turn.open;
}

/** Decides whether the member takes another step, and if so gives it its news. It may throw `Waiting`. */
export async function openStep(tx: JobTransaction, acting: Acting, opening: Opening): Promise<Next> {
  const { run, member, task } = acting;
  if (run.taskId !== member.taskId || (opening.stepped && !member.turn.open)) return { go: false };
  tx.members.update(member, { wake: null, wakeAt: null });
  if (!opening.stepped && task && task.round.steps > 0) await dropReviews(tx, task);
  const messages = await unreadMessages(tx, member);
  const isUnbriefed = task !== null && member.turn.briefed !== briefingOf(task);
  if (!member.turn.open && !isUnbriefed && messages.every(({ quiet }) => quiet)) return { go: false };

  const nextTask = await nextTaskOf(tx, member);
  if (nextTask === "ready") return { go: false };
  if (nextTask) throw new Waiting(nextTask);

  const wait = isCloser(tx, member) ? null : obstacleToStep(tx, opening.provider);
  if (wait) return { go: false, wait };
  if (!(await withinStepLimit(tx, acting))) return { go: false };

  let current = opening.known;
  if (task && (isUnbriefed || !current)) {
    const inputs = await inputsOf(tx, task);
    current = { name: task.name, goal: task.assignment.goal, inputs, brief: briefOf(task, inputs) };
  }
  const mail = mailOf(messages);
  const preface = isUnbriefed && member.turn.briefed === null && opening.preface;
  const news = paragraphs(isUnbriefed && current?.brief, preface, mail.text);
  if (news) takeIn(tx, member, news, mail.messages);
  if (isUnbriefed) tx.updateTurn(member, { briefed: briefingOf(task) });
  return { go: true, task: current, hasNews: mail.messages.length > 0 };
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

/** What follows a reply with no call: the member rests if it may, is reminded if it may not, and at last fails. */
export async function afterWords(tx: JobTransaction, acting: Acting, reminder: string): Promise<void> {
  const { member, task } = acting;
  if (!member.turn.open) return;
  const unread = await unreadMessages(tx, member);
  if (unread.some(({ quiet }) => !quiet)) return;

  if (!task || unread.length > 0 || (await canAdvance(tx, acting))) {
    return tx.updateTurn(member, { open: false, reminders: 0, repeat: null });
  }
  if (member.turn.reminders < REMINDERS) {
    tx.updateTurn(member, { reminders: member.turn.reminders + 1 });
    return takeIn(tx, member, reminder);
  }
  const looseEnds = task.kind === "root" ? await describeLooseEnds(tx) : [];
  if (looseEnds.length > 0) return giveUp(tx, acting, "stalled", `Nothing can advance: ${listed(looseEnds, 10)}.`);
  await giveUp(tx, acting, "no_delivery", `It stopped without delivering, after ${REMINDERS} reminders.`);
}

async function canAdvance(tx: JobTransaction, { task }: Acting): Promise<boolean> {
  if (task?.kind === "root") return (await teamCanAdvance(tx)) || awaitsPeer(tx);
  return task !== null && (await unfinishedChildrenOf(tx, task)).length > 0;
}
