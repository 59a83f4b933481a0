import { fence, RunOver } from "../kernel/commands/runs.js";
import { LEAD_ID } from "../kernel/transaction.js";
import type { Actor } from "../people/actor.js";
import type { IssueJobRow, IssueRow } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import type { Principal } from "./routing.js";
import { find, type View } from "./transaction.js";

export function userPrincipal(userId: string): Principal {
  return { author: { type: "user", id: userId }, originatorId: userId, autopilotId: null, squadId: null, job: null };
}

/** An agent acts with its job's lineage, and has no authority of its own. */
export function agentPrincipal(job: IssueJobRow): Principal {
  const { agentId, originatorId, autopilotId, squadId } = job;
  return { author: { type: "agent", id: agentId }, originatorId, autopilotId, squadId, job };
}

export async function activeJob(view: View, jobId: string): Promise<IssueJobRow> {
  const job = await find(view, "issueJobs", jobId);
  if (job?.status === "active") return job;
  throw new Refusal("forbidden", "This job has no turn on an issue. A comment on the issue starts one that has.");
}

/** A run's token stands only for the agent of a job on an issue, and only while the run lives. */
export async function principalOf(view: View, { userId, run }: Actor): Promise<Principal> {
  if (!run) return userPrincipal(userId);
  const job = await activeJob(view, run.jobId);
  const state = await fence(await view.job(job.id), run.runId).catch((error: unknown) => {
    throw error instanceof RunOver ? new Refusal("unauthorized", "This token's run has ended.") : error;
  });
  if (state.member.id === LEAD_ID) return agentPrincipal(job);
  throw new Refusal("forbidden", "Only the agent that was woken acts on the issue. Report to it instead.");
}

/** An agent acts on its own issue only. */
export function checkActsOn({ job }: Principal, issue: IssueRow): void {
  if (!job || job.issueId === issue.id) return;
  throw new Refusal("forbidden", "A run may act only on the issue that its job is for.");
}

/** Only the assignee does: not one that was mentioned, and in a squad only the leader. */
export function ownsStatus(job: IssueJobRow, issue: IssueRow): boolean {
  return issue.assigneeId === (job.isLeader ? job.squadId : job.agentId);
}
