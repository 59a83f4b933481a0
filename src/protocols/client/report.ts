import { requestDispatch } from "../../kernel/commands/job.js";
import { markRead } from "../../kernel/commands/messages.js";
import { saveSession } from "../../kernel/commands/steps.js";
import { outcomeOf } from "../../kernel/notices.js";
import { allMessages, hasMail, unreadMessages } from "../../kernel/queries/messages.js";
import { jobStatus } from "../../kernel/queries/status.js";
import { acceptedDelivery, childrenOf, describeLooseEnds, taskNamed } from "../../kernel/queries/tasks.js";
import { type JobTransaction, LEAD_ID } from "../../kernel/transaction.js";
import type { MessageRow, TaskRow } from "../../store/schema.js";
import { HOST, PERSON } from "../../types/name.js";
import { isFinished } from "../../types/task.js";
import { head, lines, listed, paragraphs } from "../../types/text.js";
import { messageText } from "../situation.js";
import { isForClient } from "./dispatch.js";
import { REOPEN, TELL_PERSON, WAIT_NEXT, YOUR_MOVE } from "./text.js";

/** Clients cut off longer results. */
const REPORT_CHARS = 40_000;
const ITEMS_SHOWN = 100;
const MESSAGES_RECALLED = 10;

/** The last event and the last message that the client has been told of. It is kept as the lead's session. */
type Told = { seq: number; message: number };

export async function toldSoFar(tx: JobTransaction): Promise<Told> {
  return ((await tx.lead()).session as Told | null) ?? { seq: 0, message: 0 };
}

/** Whether waiting any longer would be in vain, or would leave mail unread. */
export async function needsClient(tx: JobTransaction): Promise<boolean> {
  return tx.job.endedAt !== null || isForClient(tx.job.paused) || hasMail(tx, await tx.lead());
}

/** What has happened since the client was last told. From here on that counts as read. */
export async function tellNews(tx: JobTransaction): Promise<string> {
  const [lead, told] = [await tx.lead(), await toldSoFar(tx)];
  const news = (await inboxOf(tx)).filter(({ id }) => id > told.message).map(messageText);
  const unread = await unreadMessages(tx, lead);
  if (unread.length > 0) {
    markRead(tx, lead, fitted(unread.map(messageText)), unread);
    // A job is not closed while a person's message to its lead is unread.
    if (unread.some(({ sender }) => sender === PERSON)) requestDispatch(tx);
  }
  saveSession(tx, lead, { seq: tx.job.seq, message: tx.job.counts.messages });
  // A client that comes back to a job that has ended may never have seen what it was told.
  if (tx.job.endedAt !== null && news.length === 0) return describeJob(tx);
  return paragraphs(await headline(tx), fitted(news), await nextStep(tx));
}

export async function describeJob(tx: JobTransaction): Promise<string> {
  const tasks: string[] = [];
  for (const task of await childrenOf(tx, await tx.root()))
    if (task.kind === "team") tasks.push(await describe(tx, task));
  const messages = (await inboxOf(tx)).filter(({ sender }) => sender !== HOST).slice(-MESSAGES_RECALLED);
  return paragraphs(await headline(tx), fitted([...messages.map(messageText), ...tasks]), await nextStep(tx));
}

export async function describeTask(tx: JobTransaction, name: string): Promise<string> {
  return describe(tx, await taskNamed(tx, name));
}

async function describe(tx: JobTransaction, task: TaskRow): Promise<string> {
  if (isFinished(task.status)) return outcomeOf(task, await acceptedDelivery(tx, task));
  return `Task "${task.name}" is ${task.status} after ${task.round.steps} steps.`;
}

async function inboxOf(tx: JobTransaction): Promise<MessageRow[]> {
  return (await allMessages(tx)).filter(({ toId }) => toId === LEAD_ID);
}

function fitted(items: string[]): string {
  const shown = items.slice(0, ITEMS_SHOWN);
  const rest = items.length - shown.length;
  const cut = shown.map((item) => head(item, Math.floor(REPORT_CHARS / shown.length)));
  return paragraphs(...cut, rest > 0 && `And ${rest} more. team_status reads any task by its name.`);
}

async function headline(tx: JobTransaction): Promise<string> {
  const { id, status, branch, files, tasks, usage } = await jobStatus(tx);
  if (!isFinished(status)) return `Job ${id} is ${tx.job.paused ? "paused" : "running"}.`;
  const root = tasks.find(({ kind }) => kind === "root");
  const last = root?.deliveries.at(-1);
  return lines(
    `Job ${id} is ${status}, after ${usage.tokens} tokens.`,
    root?.failure && `${root.failure.message}\n${REOPEN}`,
    status === "completed" && last?.checks.length && `Its checks passed: ${listed(last.checks.map((c) => c.command))}`,
    files && `A person has ${files} its changes.`,
    branch && `The work is on the branch ${branch}. \`muster apply ${id}\` brings it into the checkout.`,
  );
}

async function nextStep(tx: JobTransaction): Promise<string> {
  const { id, paused, endedAt } = tx.job;
  if (endedAt !== null) return "";
  if (isForClient(paused)) {
    const looseEnds = (await describeLooseEnds(tx)).slice(0, 30).map((end) => `- ${end}`);
    return lines("Nothing can advance without you.", ...looseEnds, YOUR_MOVE);
  }
  const asks = (await jobStatus(tx)).approvals
    .filter(({ status }) => status === "pending")
    .map(({ id: code, member, tool, args }) => {
      const answer = `\`muster approve ${code} --job ${id}\` or \`muster deny ${code} --job ${id}\``;
      return `"${member}" asks to use ${tool} with ${head(JSON.stringify(args), 1000)}. It waits for ${answer}.`;
    });
  if (paused && "reason" in paused) asks.push(`${paused.reason} The job then goes on with \`muster resume ${id}\`.`);
  return lines(...asks, asks.length > 0 ? TELL_PERSON : WAIT_NEXT);
}
