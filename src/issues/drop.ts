import { cancelAll } from "../kernel/commands/finish.js";
import type { IssueJobRow, IssueRow, TimelineBody } from "../store/squad-schema.js";
import type { Principal } from "./routing.js";
import { record } from "./timeline.js";
import { type IssueTransaction, save } from "./transaction.js";

export type DropReason = Pick<Extract<TimelineBody, { type: "dropped" }>, "reason" | "message">;

/** Takes an agent's turn away, on record. A job in the kernel is cancelled, and ends as any other does. */
export async function dropJob(
  tx: IssueTransaction,
  issue: IssueRow,
  by: Principal,
  job: IssueJobRow,
  why: DropReason,
): Promise<void> {
  await record(tx, issue, { ...by, job }, { type: "dropped", agentId: job.agentId, ...why });
  if (job.status === "deferred") return save(tx, "issueJobs", job, { status: "cancelled", endedAt: tx.session.now });
  const jobTx = await tx.job(job.id);
  await cancelAll(jobTx, [await jobTx.root()], why.message);
}
