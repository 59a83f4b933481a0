import { recordDelivery } from "../kernel/commands/finish.js";
import type { Decision, IssueJobRow } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { agentPrincipal } from "./speaker.js";
import { record } from "./timeline.js";
import { get, type IssueTransaction, save } from "./transaction.js";

export async function decide(tx: IssueTransaction, job: IssueJobRow, outcome: Decision, reason: string): Promise<void> {
  await save(tx, "issueJobs", job, { decision: { outcome, reason } });
  if (job.issueId === null) return;
  await record(tx, await get(tx, "issues", job.issueId), agentPrincipal(job), { type: "decision", outcome, reason });
}

/** Keeps a leader's decision and completes its job. It changed no file, so there is nothing to judge. */
export async function recordDecision(
  tx: IssueTransaction,
  job: IssueJobRow,
  outcome: Decision,
  reason: string,
): Promise<void> {
  if (!job.isLeader) throw new Refusal("forbidden", "Only a squad's leader records a decision. Call complete instead.");
  const jobTx = await tx.job(job.id);
  const root = await jobTx.root();
  if (root.status !== "in_progress") throw new Refusal("job_finished", "This turn has ended. Do nothing more.");
  if (job.issueId === null && outcome === "action") {
    throw new Refusal("no_issue", "You have not written the issue. Call issue_create first, or record failed.");
  }
  await decide(tx, job, outcome, reason);
  await recordDelivery(jobTx, root, {
    version: root.version,
    summary: reason,
    output: { outcome },
    paths: [],
    skipped: [],
    inputs: {},
    verdict: "accepted",
    findings: [],
    risk: "D1",
    riskReasons: [],
    checked: false,
    checks: [],
    review: null,
    changedPaths: [],
    at: jobTx.now,
  });
}
