import type { MemberRow, MessageRow } from "../../store/schema.js";
import { HOST } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import type { ImageRef } from "../../types/transcript.js";
import { chatter } from "../notices.js";
import { recipientNamed, teamOf } from "../queries/members.js";
import { exchanged } from "../queries/messages.js";
import type { JobTransaction } from "../transaction.js";
import { fingerprintOf } from "./approvals.js";

/** Messages that two members may exchange before one of them has to deliver. */
const EXCHANGE_LIMIT = 20;

/** Stores a message and wakes its recipient, unless that waits for something that a message does not change. */
export function post(
  tx: JobTransaction,
  from: MemberRow | string,
  to: MemberRow,
  text: string,
  quiet = false,
  images: ImageRef[] | null = null,
): void {
  const [fromId, sender] = typeof from === "string" ? [null, from] : [from.id, from.name];
  const key = tx.nextKey("messages");
  tx.messages.add({ ...key, toId: to.id, fromId, sender, text, images, quiet, consumedBy: null, createdAt: tx.now });
  if (quiet) return;
  tx.emit({ type: "message.sent", from: sender, to: to.name, text });
  if (to.runId !== null) tx.poked.add(to.id);
  else if (to.wait === null) tx.wake(to, "message");
}

/** A quiet notice waits for the lead's next step, as any does once the job has ended. With no lead, nobody is told. */
export async function tellLead(tx: JobTransaction, text: string, quiet = false): Promise<void> {
  if (tx.job.setup.led) post(tx, HOST, await tx.lead(), text, quiet || tx.job.endedAt !== null);
}

/** Tells the person something. */
export function notice(tx: JobTransaction, text: string): void {
  tx.emit({ type: "job.notice", text });
}

/** Tells the person something, unless this job has told them already. */
export function noticeOnce(tx: JobTransaction, text: string): void {
  const { noticed = [] } = tx.job.setup;
  const fingerprint = fingerprintOf("notice", text);
  if (noticed.includes(fingerprint)) return;
  tx.updateJob({ setup: { ...tx.job.setup, noticed: [...noticed, fingerprint] } });
  notice(tx, text);
}

export function checkMessage(tx: JobTransaction, text: string): void {
  const limit = tx.job.setup.limits.messageChars;
  if (text.trim() === "") throw new Refusal("empty_message", "The message is empty. Say something.");
  if (text.length <= limit || [...text].length <= limit) return;
  const message = `The message is longer than ${limit} characters. Write it to a file, and send the file's path.`;
  throw new Refusal("over_limit", message);
}

/** Sends to one member, or with `*` to all the others. Those that the sender has talked with too long are left out. */
export async function sendMessage(
  tx: JobTransaction,
  from: MemberRow,
  to: string,
  text: string,
): Promise<{ reached: string[]; refused: string[] }> {
  checkMessage(tx, text);
  const named = to.trim() === "*" ? await teamOf(tx) : [await recipientNamed(tx, to, "member")];
  const recipients = named.filter((member) => member !== from);
  if (recipients.length === 0) throw new Refusal("unknown_member", "That would reach only you. Name another member.");

  const outcome = { reached: [] as string[], refused: [] as string[] };
  for (const recipient of recipients) {
    const allowed = await mayTalk(tx, from, recipient);
    if (allowed) post(tx, from, recipient, text);
    outcome[allowed ? "reached" : "refused"].push(recipient.name);
  }
  return outcome;
}

async function mayTalk(tx: JobTransaction, one: MemberRow, other: MemberRow): Promise<boolean> {
  const since = Math.max(one.turn.deliveredAfter, other.turn.deliveredAfter, tx.job.counts.personSpoke);
  if ((await exchanged(tx, one, other, since)) < EXCHANGE_LIMIT) return true;
  if (one.turn.warned[other.id] !== since && other.turn.warned[one.id] !== since) {
    tx.updateTurn(one, { warned: { ...one.turn.warned, [other.id]: since } });
    await tellLead(tx, chatter(one.name, other.name, EXCHANGE_LIMIT));
  }
  return false;
}

/** Adds to a member's context, together with the messages that this renders, and so opens its turn. */
export function takeIn(tx: JobTransaction, member: MemberRow, text: string, messages: MessageRow[] = []): void {
  markRead(tx, member, text, messages);
  tx.updateTurn(member, { open: true, replyFrom: null });
}

/** The same for an agent that keeps a loop of its own, whose turn may have ended while the mail was on its way. */
export function markRead(tx: JobTransaction, member: MemberRow, text: string, messages: MessageRow[]): void {
  const images = messages.flatMap((message) => message.images ?? []);
  const seq = tx.append(member, { type: "step.input", text, ...(images.length > 0 && { images }) });
  for (const message of messages) tx.messages.update(message, { consumedBy: seq });
}
