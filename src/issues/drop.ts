import { cancelAll } from "../kernel/commands/tasks.js";
import type { IssueJobRow, IssueRow, TimelineBody } from "../store/squad-schema.js";
import { type Desk, save } from "./desk.js";
import type { Speaker } from "./routing.js";
import { record } from "./timeline.js";

export type Dropping = Pick<Extract<TimelineBody, { type: "dropped" }>, "reason" | "message">;

/** Takes an agent's turn away, on record. A job in the kernel is cancelled, and ends as any other does. */
export async function dropJob(
  desk: Desk,
  issue: IssueRow,
  by: Speaker,
  job: IssueJobRow,
  why: Dropping,
): Promise<void> {
  await record(desk, issue, { ...by, job }, { type: "dropped", agentId: job.agentId, ...why });
  if (job.status === "deferred")
    return save(desk, "issueJobs", job, { status: "cancelled", endedAt: desk.session.now });
  const tx = await desk.job(job.id);
  await cancelAll(tx, [await tx.root()], why.message);
}
