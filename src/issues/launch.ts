import { setGoal } from "../kernel/commands/job.js";
import type { JobTransaction } from "../kernel/transaction.js";
import { recordOrigin } from "../people/job-access.js";
import { projectNamed } from "../people/projects.js";
import type { JobRequest } from "../protocols/protocol.js";
import type { IssueJobRow, IssueRow } from "../store/squad-schema.js";
import type { BranchInput } from "../types/assignment.js";
import { Refusal } from "../types/refusal.js";
import { agentPrincipal, ownsStatus } from "./access.js";
import { shareBudget } from "./budget.js";
import { inputsOf } from "./dependencies.js";
import { goalOf } from "./jobs/briefing.js";
import { noteStart, requestFor } from "./pulls/publishing.js";
import { jobsOn, labelOf, personOf } from "./queries.js";
import { setStatus } from "./timeline.js";
import { get, type IssueTransaction, save } from "./transaction.js";
import { isClosedTo } from "./visibility.js";

/** Stored with each job, so these names never change. */
export const PROTOCOL = { worker: "issue", leader: "squad", quickCreate: "quick-create" } as const;

/** Gives an agent's turn its job in the kernel. */
export async function startAgent(
  tx: IssueTransaction,
  job: IssueJobRow,
  projectId: string,
  request: Pick<JobRequest, "goal" | "protocol" | "branch" | "inputs" | "base" | "sharesPull">,
): Promise<JobTransaction> {
  const { session, workspaceId } = tx;
  const agent = await get(tx, "agents", job.agentId);
  const jobTx = await tx.startJob(tx.command, {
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
  await save(tx, "issueJobs", job, { status: "active" });
  return jobTx;
}

/** Starts a job whose turn has come. If it cannot run, returns why, since a bad profile must not lose a comment. */
export async function launch(tx: IssueTransaction, issue: IssueRow, job: IssueJobRow): Promise<string | null> {
  const root = await get(tx, "issues", issue.rootId);
  const isFirst = !(await jobsOn(tx, issue.id)).some(({ status }) => status === "completed");
  const isAssigned = job.causes.some(({ type }) => type === "assignment");
  const inputs: BranchInput[] = [];
  for (const { rootId, ...input } of isFirst || isAssigned ? await inputsOf(tx, issue) : []) {
    if (!(await isClosedTo(tx, await personOf(tx, job.originatorId), { rootId }))) inputs.push(input);
    else if (!input.isOptional) {
      return `It depends on ${input.label}, whose work is not open to whoever asked. Have an admin start it, or remove the dependency.`;
    }
  }
  const forPull = await requestFor(tx, root);
  const jobTx = await startAgent(tx, job, issue.projectId, {
    ...forPull,
    goal: labelOf(issue),
    protocol: job.isLeader ? PROTOCOL.leader : PROTOCOL.worker,
    branch: root.branch ?? `muster/issue-${root.number}-${root.id.slice(0, 8)}`,
    inputs: [...inputs, ...(forPull.inputs ?? [])],
  }).catch((error: unknown) => {
    if (error instanceof Refusal) return error.message;
    throw error;
  });
  if (typeof jobTx === "string") return jobTx;

  // What one job may spend by the settings is what the whole family may, until a person says otherwise.
  const budget = { maxTokens: jobTx.job.budget.maxTokens, ...root.budget };
  await save(tx, "issues", root, { budget, branch: jobTx.job.setup.branch?.name });
  await noteStart(tx, root, jobTx);
  await shareBudget(tx, root.id);
  await takeUp(tx, issue, job);
  return null;
}

/** What follows when a job that has not started gets a reason to run. */
export async function takeUp(tx: IssueTransaction, issue: IssueRow, job: IssueJobRow): Promise<void> {
  if (job.status !== "active") return;
  await refreshGoal(tx, issue, job);
  const moves = ["todo", "blocked", "in_review"].includes(issue.status) && !issue.held;
  if (moves && !job.isLeader && ownsStatus(job, issue)) await setStatus(tx, issue, agentPrincipal(job), "in_progress");
}

/** Brings the goal of a job that has not started up to date with its causes. */
export async function refreshGoal(tx: IssueTransaction, issue: IssueRow, job: IssueJobRow): Promise<void> {
  if (job.status !== "active") return;
  await setGoal(await tx.job(job.id), await goalOf(tx, issue, job));
}
