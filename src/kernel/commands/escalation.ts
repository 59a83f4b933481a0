import type { MemberRow, TaskRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import { PERSON } from "../../types/name.js";
import type { Failure } from "../../types/task.js";
import { handover } from "../notices.js";
import { messagesFrom } from "../queries/messages.js";
import { refusedDeliveries } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";

// Escalation is a revision of a task that has just failed. Its member stays, and runs as the next contender.

/** What the next contender is told of the version that failed. */
export async function handoverOf(
  tx: JobTransaction,
  task: TaskRow,
  owner: MemberRow,
  failure: Failure,
): Promise<string> {
  const last = (await refusedDeliveries(tx, task)).sort((left, right) => left.id - right.id).at(-1)?.delivery;
  const read = (await messagesFrom(tx, PERSON, owner)).filter(({ consumedBy }) => consumedBy !== null);
  const leadsTeam = task.kind === "root" && tx.job.counts.teammates > 0;
  return handover(failure, last, { said: read.map(({ text }) => text), leadsTeam, isIsolated: task.site === task.id });
}

const dropPrompt = statement<{ jobId: string; id: number }, unknown>((db, p) =>
  db.deleteFrom("prompts").where("jobId", "=", p.jobId).where("id", "=", p.id),
);

/**
 * Makes a member that has no run the contender that a task has come to, with a fresh context. For a task that has not
 * escalated, that is the member as it joined. Says whether anything changed.
 */
export async function becomeContender(tx: JobTransaction, member: MemberRow, task: TaskRow): Promise<boolean> {
  const { contenders, ...profile } = member.profile;
  const at = task.totals.escalations ?? 0;
  const next = contenders?.all[at];
  if (!contenders || !next || at === contenders.at) return false;

  // A person may have given it another model since.
  const all = contenders.all.with(contenders.at, { profile, policy: member.policy });
  tx.members.update(member, { profile: { ...next.profile, contenders: { all, at } }, policy: next.policy });
  await clearContext(tx, member);
  return true;
}

/** The member's next step begins with nothing of its earlier ones. Its transcript stays in the log. */
export async function clearContext(tx: JobTransaction, member: MemberRow): Promise<void> {
  tx.members.update(member, { session: null });
  const forgotten = { briefed: null, told: undefined, shown: undefined, compact: undefined, repeats: undefined };
  tx.updateTurn(member, { ...forgotten, keepFrom: tx.job.seq + 1, retries: 0, resumes: 0 });
  await tx.session.run(dropPrompt, { jobId: member.jobId, id: member.id });
}
