import { recordDelivery } from "../kernel/commands/deliveries.js";
import type { Decision, IssueJobRow } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { type Desk, get, save } from "./desk.js";
import { agentSpeaker } from "./speaker.js";
import { record } from "./timeline.js";

export async function decide(desk: Desk, job: IssueJobRow, outcome: Decision, reason: string): Promise<void> {
  await save(desk, "issueJobs", job, { decision: { outcome, reason } });
  if (job.issueId === null) return;
  await record(desk, await get(desk, "issues", job.issueId), agentSpeaker(job), { type: "decision", outcome, reason });
}

/** Keeps a leader's decision and completes its job. It changed no file, so there is nothing to judge. */
export async function recordDecision(desk: Desk, job: IssueJobRow, outcome: Decision, reason: string): Promise<void> {
  if (!job.isLeader) throw new Refusal("forbidden", "Only a squad's leader records a decision. Call complete instead.");
  const tx = await desk.job(job.id);
  const root = await tx.root();
  if (root.status !== "in_progress") throw new Refusal("job_finished", "This turn has ended. Do nothing more.");
  if (job.issueId === null && outcome === "action") {
    throw new Refusal("no_issue", "You have not written the issue. Call issue_create first, or record failed.");
  }
  await decide(desk, job, outcome, reason);
  await recordDelivery(tx, root, {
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
    at: tx.now,
  });
}
