import { setGoal } from "../kernel/commands/job.js";
import type { JobTransaction } from "../kernel/transaction.js";
import { recordOrigin } from "../people/origins.js";
import { projectNamed } from "../people/projects.js";
import type { JobRequest } from "../protocols/protocol.js";
import type { IssueJobRow, IssueRow } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { shareBudget } from "./budget.js";
import { type Desk, get, save } from "./desk.js";
import { goalOf } from "./goal.js";
import { labelOf } from "./queries.js";
import { agentSpeaker, ownsStatus } from "./speaker.js";
import { setStatus } from "./timeline.js";

/** Stored with each job, so these names never change. */
export const PROTOCOL = { worker: "issue", leader: "squad", quickCreate: "quick-create" } as const;

/** Gives an agent's turn its job in the kernel. */
export async function startAgent(
  desk: Desk,
  job: IssueJobRow,
  projectId: string,
  request: Pick<JobRequest, "goal" | "protocol" | "branch">,
): Promise<JobTransaction> {
  const { session, workspaceId } = desk;
  const agent = await get(desk, "agents", job.agentId);
  const tx = await desk.startJob(desk.command, {
    ...request,
    id: job.id,
    dir: (await projectNamed(session, workspaceId, projectId)).dir,
    leadName: agent.name,
    profile: agent.profile ?? undefined,
    isolationInGit: "worktree",
    // The project's checks are for changes, and a leader makes none.
    ...(job.isLeader && { roots: [], checks: [] }),
  });
  await recordOrigin(session, { jobId: job.id, workspaceId, projectId, originatorId: job.originatorId });
  await save(desk, "issueJobs", job, { status: "active" });
  return tx;
}

/** Starts a job whose turn has come. If it cannot run, returns why, since a bad profile must not lose a comment. */
export async function launch(desk: Desk, issue: IssueRow, job: IssueJobRow): Promise<string | null> {
  const root = await get(desk, "issues", issue.rootId);
  const tx = await startAgent(desk, job, issue.projectId, {
    goal: labelOf(issue),
    protocol: job.isLeader ? PROTOCOL.leader : PROTOCOL.worker,
    branch: root.branch ?? `muster/issue-${root.number}-${root.id.slice(0, 8)}`,
  }).catch((error: unknown) => {
    if (error instanceof Refusal) return error.message;
    throw error;
  });
  if (typeof tx === "string") return tx;

  // What one job may spend by the settings is what the whole family may, until a person says otherwise.
  const budget = { maxTokens: tx.job.budget.maxTokens, ...root.budget };
  await save(desk, "issues", root, { budget, branch: tx.job.setup.branch?.name });
  await shareBudget(desk, root.id);
  await brief(desk, issue, job);
  const moves = ["todo", "blocked", "in_review"].includes(issue.status) && !issue.held;
  if (moves && !job.isLeader && ownsStatus(job, issue)) await setStatus(desk, issue, agentSpeaker(job), "in_progress");
  return null;
}

/** Brings the goal of a job that has not started up to date with its causes. */
export async function brief(desk: Desk, issue: IssueRow, job: IssueJobRow): Promise<void> {
  if (job.status !== "active") return;
  await setGoal(await desk.job(job.id), await goalOf(desk, issue, job));
}
