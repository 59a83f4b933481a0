import type { MemberRow, MessageRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import { type JobTransaction, oldestFirst } from "../transaction.js";

const unread = statement<{ jobId: string; toId: number; quiet: boolean }, MessageRow>((db, p) =>
  db
    .selectFrom("messages")
    .selectAll()
    .where("jobId", "=", p.jobId)
    .where("toId", "=", p.toId)
    .where("quiet", "<=", p.quiet)
    .where("consumedBy", "is", null),
);
const sent = statement<{ jobId: string; fromId: number; toId: number; after: number }, { id: number }>((db, p) =>
  db
    .selectFrom("messages")
    .select("id")
    .where("jobId", "=", p.jobId)
    .where("fromId", "=", p.fromId)
    .where("toId", "=", p.toId)
    .where("id", ">", p.after),
);

async function unreadOf(tx: JobTransaction, member: MemberRow, quiet: boolean): Promise<MessageRow[]> {
  if (tx.job.counts.messages === 0) return [];
  return (await tx.messages.where(unread, { toId: member.id, quiet })).sort(oldestFirst);
}

export function unreadMessages(tx: JobTransaction, member: MemberRow): Promise<MessageRow[]> {
  return unreadOf(tx, member, true);
}

/** Whether a message waits that is worth a model call. */
export async function hasMail(tx: JobTransaction, member: MemberRow): Promise<boolean> {
  return (await unreadOf(tx, member, false)).length > 0;
}

/** How many messages two members have exchanged since the message `after`. */
export async function exchanged(tx: JobTransaction, one: MemberRow, other: MemberRow, after: number): Promise<number> {
  const out = await tx.messages.select(sent, { fromId: one.id, toId: other.id, after });
  const back = await tx.messages.select(sent, { fromId: other.id, toId: one.id, after });
  return out.length + back.length;
}

const fromOutside = statement<{ jobId: string; toId: number; sender: string }, MessageRow>((db, p) =>
  db
    .selectFrom("messages")
    .selectAll()
    .where("jobId", "=", p.jobId)
    .where("toId", "=", p.toId)
    .where("fromId", "is", null)
    .where("sender", "=", p.sender),
);

/** All that a sender who is no member has written to a member. */
export async function messagesFrom(tx: JobTransaction, sender: string, { id }: MemberRow): Promise<MessageRow[]> {
  return tx.job.counts.messages === 0
    ? []
    : (await tx.messages.where(fromOutside, { toId: id, sender })).sort(oldestFirst);
}

type OfJob = { jobId: string };

const messages = statement<OfJob, MessageRow>((db, p) =>
  db.selectFrom("messages").selectAll().where("jobId", "=", p.jobId).orderBy("id"),
);

export function allMessages(tx: JobTransaction): Promise<MessageRow[]> {
  return tx.messages.select(messages, {});
}
