import type { OutboxRow, PeerRow } from "../../store/cluster-schema.js";
import type { MemberRow } from "../../store/schema.js";
import { insertRows, statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import { HOST, PERSON } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { isFinished } from "../../types/task.js";
import { head, listed } from "../../types/text.js";
import { findMember, recipientNamed, teamOf } from "../queries/members.js";
import type { JobTransaction } from "../transaction.js";
import { checkMessage, post } from "./messages.js";

// Messages to and from other instances.

export type Address = Pick<OutboxRow, "peer" | "toMember" | "toJob">;

const ADDRESS = /^([\w-]+):(\P{Cc}{1,128})@(\w{1,64})$/u;

const peers = statement<unknown, PeerRow>((db) => db.selectFrom("peers").selectAll().orderBy("name"));
const remove = statement<Pick<OutboxRow, "jobId" | "seq">, { seq: number }>((db, p) =>
  db.deleteFrom("outbox").where("jobId", "=", p.jobId).where("seq", "=", p.seq).returning("seq"),
);

export function allPeers(session: Session): Promise<PeerRow[]> {
  return session.run(peers, {});
}

export function addressText({ peer, toMember, toJob }: Address): string {
  return `${peer}:${toMember}@${toJob}`;
}

/** Reads `peer:member@job`, unless a member of this job has that very name. */
export async function addressIn(tx: JobTransaction, to: string): Promise<Address | undefined> {
  const [, peer, toMember = "", toJob = ""] = ADDRESS.exec(to.trim()) ?? [];
  return peer && !(await findMember(tx, to)) ? { peer, toMember, toJob: toJob.toLowerCase() } : undefined;
}

/** Puts a message in the outbox, as part of its sender's command. */
export async function sendOut(tx: JobTransaction, from: MemberRow | null, to: Address, text: string): Promise<void> {
  checkMessage(tx, text);
  const known = [...new Set((await allPeers(tx.session)).map(({ name }) => name))];
  if (!known.includes(to.peer)) {
    const advice = known.length > 0 ? `The peers are: ${listed(known)}.` : "A person can add peers in config.yaml.";
    throw new Refusal("unknown_peer", `There is no peer "${head(to.peer, 60)}". ${advice}`);
  }
  const sender = from?.name ?? PERSON;
  const seq = tx.emit({ type: "message.sent", from: sender, to: addressText(to), text });
  const row = { jobId: tx.job.id, seq, fromId: from?.id ?? null, sender, ...to, text, createdAt: tx.now };
  await insertRows(tx.session, "outbox", [row]);
}

/** False if another process has taken it out already. */
export async function takeOut(session: Session, message: OutboxRow): Promise<boolean> {
  return (await session.run(remove, message)).length > 0;
}

/** Tells the sender that a peer will never take its message, since it may be waiting for the reply. */
export async function bounce(tx: JobTransaction, message: OutboxRow, reason: string): Promise<void> {
  const quoted = JSON.stringify(head(reason, 500));
  const text = `The message to ${addressText(message)} was not delivered. The peer said: ${quoted}`;
  const sender = message.fromId === null ? null : await tx.members.get(message.fromId);
  if (sender && !sender.dismissed && !isFinished((await tx.root()).status)) post(tx, HOST, sender, text);
  else if (tx.job.endedAt === null) tx.emit({ type: "job.notice", text });
}

/** Takes in a peer's message. Its sender's address is its mark, so it can pass for no person's and no member's. */
export async function receive(tx: JobTransaction, from: Address, to: string, text: string): Promise<void> {
  const { status } = await tx.root();
  if (isFinished(status)) throw new Refusal("job_finished", `The job is ${status}, so nobody reads its messages.`);
  checkMessage(tx, text);
  if (to === PERSON) tx.emit({ type: "message.sent", from: addressText(from), to, text });
  else post(tx, addressText(from), await recipientNamed(tx, to, "member"), text);
}

/** Whether a task waits for a reply from another instance, which may come although nothing runs here. */
export async function awaitsPeer(tx: JobTransaction): Promise<boolean> {
  for (const { taskId, turn } of await teamOf(tx)) {
    if (taskId !== null && turn.replyFrom !== null && (await addressIn(tx, turn.replyFrom))) return true;
  }
  return false;
}
