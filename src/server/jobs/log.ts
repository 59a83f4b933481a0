import { eventsAfter } from "../../kernel/queries/log.js";
import { findMember } from "../../kernel/queries/members.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { EventRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { JobEvent } from "../../types/event.js";
import { Refusal } from "../../types/refusal.js";
import type { Page } from "../paging.js";

/** How many events one request looks through for those of a type, so that it never holds the store for long. */
const MOST_SCANNED = 2000;

const ofMember = statement<{ jobId: string; memberId: number; after: number; limit: number }, EventRow>((db, p) =>
  db
    .selectFrom("events")
    .selectAll()
    .where("jobId", "=", p.jobId)
    .where("memberId", "=", p.memberId)
    .where("seq", ">", p.after)
    .orderBy("seq")
    .limit(p.limit),
);

async function transcriptAfter(tx: JobTransaction, name: string, after: number, limit: number): Promise<JobEvent[]> {
  const member = await findMember(tx, name);
  if (!member) throw new Refusal("unknown_member", `This job has no member "${name}". Its status lists them.`);
  const rows = await tx.session.run(ofMember, { jobId: tx.job.id, memberId: member.id, after, limit });
  return rows.map(({ seq, jobId, at, body }) => ({ seq, jobId, at, ...body }));
}

/** The cursor is the `seq` of the last event that was looked at. */
export async function logPage(
  tx: JobTransaction,
  { cursor = 0, limit, member, type }: { cursor?: number; limit: number; member?: string; type?: string },
): Promise<Page<JobEvent>> {
  const wanted = type ? MOST_SCANNED : limit + 1;
  const seen = await (member ? transcriptAfter(tx, member, cursor, wanted) : eventsAfter(tx, cursor, wanted));
  const found = seen.filter((event) => !type || event.type === type);
  const last = found.length > limit ? found[limit - 1] : seen[wanted - 1];
  return { items: found.slice(0, limit), nextCursor: last ? String(last.seq) : null };
}
