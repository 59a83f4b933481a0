import type { EventRow, MemberRow, OpenCall } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { JobEvent } from "../../types/event.js";
import { callsOf, type Entry, type ToolCall, wordsOf } from "../../types/transcript.js";
import type { JobTransaction } from "../transaction.js";

const page = statement<{ jobId: string; after: number; limit: number }, EventRow>((db, p) =>
  db
    .selectFrom("events")
    .selectAll()
    .where("jobId", "=", p.jobId)
    .where("seq", ">", p.after)
    .orderBy("seq")
    .limit(p.limit),
);
const transcript = statement<{ jobId: string; memberId: number; from: number }, Pick<EventRow, "seq" | "body">>(
  (db, p) =>
    db
      .selectFrom("events")
      .select(["seq", "body"])
      .where("jobId", "=", p.jobId)
      .where("memberId", "=", p.memberId)
      .where("seq", ">=", p.from)
      .orderBy("seq"),
);

function toEntry({ seq, body }: Pick<EventRow, "seq" | "body">): Entry {
  return { seq, ...body } as Entry;
}

export async function eventsAfter(tx: JobTransaction, after: number, limit: number): Promise<JobEvent[]> {
  if (after >= tx.job.seq) return [];
  const rows = await tx.session.run(page, { jobId: tx.job.id, after, limit });
  return rows.map(({ seq, jobId, at, body }) => Object.assign({ seq, jobId, type: body.type, at }, body));
}

/** A member's entries from `from` on, oldest first. */
export async function transcriptOf(tx: JobTransaction, member: MemberRow, from: number): Promise<Entry[]> {
  return (await tx.session.run(transcript, { jobId: tx.job.id, memberId: member.id, from })).map(toEntry);
}

export async function storedCall(tx: JobTransaction, { reply, index, implied }: OpenCall): Promise<ToolCall> {
  const [event] = await eventsAfter(tx, reply - 1, 1);
  if (implied && event?.type === "step.reply") {
    const summary = wordsOf(event).trim() || "(no summary)";
    return { id: "", name: "complete", args: { summary } };
  }
  const call = event?.type === "step.reply" ? callsOf(event)[index] : undefined;
  if (!call) throw new Error(`Event ${reply} of job ${tx.job.id} has no call ${index}.`);
  return call;
}
