import { recordDelivery } from "../../kernel/commands/deliveries.js";
import { acceptedDelivery } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type {
  Decision,
  IssueJobRow,
  IssueRow,
  IssueStatus,
  Party,
  TimelineBody,
  TriggerOutcome,
} from "../../store/squad-schema.js";
import { Refusal } from "../../types/refusal.js";
import { lines } from "../../types/text.js";
import { admit, agentPrincipal, ownsStatus, userPrincipal } from "../access.js";
import { shareBudget } from "../budget.js";
import { postComment } from "../comments/comments.js";
import { type DropReason, dropJob, routeOne, wake } from "../comments/triggers.js";
import { delegatorOfChild, delegatorsOf, openWorkOf } from "../delegation.js";
import { whyIdle } from "../dependencies.js";
import { launch } from "../launch.js";
import { noteEnd } from "../pulls/publishing.js";
import {
  assigneeOf,
  commentsOf,
  directoryOf,
  heirOf,
  labelOf,
  nameOf,
  openJobsOn,
  personOf,
  timelineOf,
} from "../queries.js";
import { followUp, report } from "../status.js";
import { record, requestAttention, setStatus } from "../timeline.js";
import { find, get, type IssueTransaction, save } from "../transaction.js";
import { quoted, WHY_BLOCKED } from "./prompts.js";

type Move = Extract<TimelineBody, { type: "status" }>;

/** A job's summary, or the reason why it has none. */
interface Result {
  failed: boolean;
  text: string;
}

/** All that follows from the end of a job on an issue, in the job's last command. */
export async function endTurn(tx: IssueTransaction, job: IssueJobRow, jobTx: JobTransaction): Promise<void> {
  if (job.status !== "active") return;
  const root = await jobTx.root();
  const status = root.status === "completed" || root.status === "failed" ? root.status : "cancelled";
  const text = root.failure?.message ?? root.cancelReason ?? (await acceptedDelivery(jobTx, root))?.summary ?? "";
  await save(tx, "issueJobs", job, { status, usage: jobTx.job.usage, endedAt: tx.session.now });
  const hasRun = jobTx.job.counts.runs > 0;
  if (job.isLeader && !job.decision && hasRun) await decide(tx, job, "failed", `It recorded no decision. ${text}`);
  if (job.issueId === null) return;

  const issue = await get(tx, "issues", job.issueId);
  const principal = agentPrincipal(job);
  if (!job.isLeader && status === "completed") await postComment(tx, issue, principal, { body: text });
  else if (!job.decision && wasAsked(job)) await record(tx, issue, principal, { type: "failure", reason: text });
  await conclude(tx, issue, job, { failed: status !== "completed" || job.decision?.outcome === "failed", text });
  await startDeferred(tx, issue);
  await shareBudget(tx, issue.rootId);
  await noteEnd(tx, issue, job);
}

async function conclude(
  tx: IssueTransaction,
  issue: IssueRow,
  job: IssueJobRow,
  { failed, text }: Result,
): Promise<void> {
  const principal = agentPrincipal(job);
  const news = lines(`${await nameOf(tx, principal.author)} ${failed ? "did not finish" : "finished"}:`, quoted(text));
  const comments = job.causes.filter((cause) => cause.type === "comment");
  const delegators = delegatorsOf(job);

  const owns = ownsStatus(job, issue);
  const move = await lastMoveBy(tx, issue, job);
  const next = owns ? await statusAfter(tx, issue, job, failed, move) : null;
  if (next) await setStatus(tx, issue, principal, next);
  // A job that moved the issue sees that through, although the issue has gone to someone else since.
  const follows = owns || (move && !failed);
  const isReported =
    (follows && (await followUp(tx, issue, principal, wasAsked(job) ? news : undefined))) ||
    (await reportUnsettled(tx, issue, job, news));
  for (const delegator of delegators) await report(tx, delegator, principal, news);
  if (failed && wasAsked(job) && !isReported && delegators.length === 0 && issue.status !== "cancelled") {
    await requestAttention(tx, issue, job.originatorId, "failure");
  }

  const assignee = assigneeOf(issue);
  if (!assignee || assignee.type === "user" || issue.status === "cancelled") return;
  for (const cause of comments.filter(({ fallback }) => fallback)) {
    const asker = userPrincipal(job.originatorId);
    const route = await routeOne(tx, issue, asker, assignee, "comment");
    await wake(tx, issue, asker, route, { ...cause, fallback: false });
  }
}

/** The worker of a child that a person has meanwhile reassigned or put aside settles nothing, and has still ended. */
async function reportUnsettled(
  tx: IssueTransaction,
  issue: IssueRow,
  job: IssueJobRow,
  news: string,
): Promise<boolean> {
  const wasAssigned = !job.isLeader && job.causes.some(({ type }) => type === "assignment");
  if (!issue.delegator || !wasAssigned || issue.reported !== null) return false;
  await report(tx, issue.delegator, agentPrincipal(job), news, `The child issue ${labelOf(issue)} is ${issue.status}.`);
  return true;
}

/** False if an edit took away all that it was to run for. */
function wasAsked({ causes }: IssueJobRow): boolean {
  return causes.length > 0;
}

/** The issue's latest change of status, if this job made it. */
async function lastMoveBy(tx: IssueTransaction, issue: IssueRow, job: IssueJobRow): Promise<Move | undefined> {
  const last = (await timelineOf(tx, issue.id, job.seq)).findLast(({ entry }) => entry.type === "status");
  return last?.entry.type === "status" && last.jobId === job.id ? last.entry : undefined;
}

/** Where the end of its assignee's job takes an issue, if anywhere. */
async function statusAfter(
  tx: IssueTransaction,
  issue: IssueRow,
  job: IssueJobRow,
  failed: boolean,
  move?: Move,
): Promise<IssueStatus | null> {
  if (!wasAsked(job)) return move?.from ?? null;
  // A leader may have delegated after its move to review. One whose squad was archived ends a turn for each report.
  const claimsReview = job.isLeader
    ? move?.to === "in_review"
    : !failed && issue.status === "in_progress" && job.causes.some(({ type }) => type === "report");
  if (claimsReview && (await openWorkOf(tx, issue, job.squadId)).length > 0) return "in_progress";
  // A leader moves its issue itself. If it fails on a child, the leader above would otherwise wait for good.
  if (job.isLeader && !(failed && (await delegatorOfChild(tx, issue)))) return null;
  if (issue.status === "in_progress") return failed ? "blocked" : "in_review";
  // A worker's own move to review does not outlast its failure: its work never reached the branch.
  const isUndone = issue.status === "todo" ? !issue.held : !job.isLeader && move?.to === "in_review";
  return failed && isUndone ? "blocked" : null;
}

/** Starts each deferred job whose agent is free. The leader is resolved, and the gate passed, as things stand now. */
async function startDeferred(tx: IssueTransaction, issue: IssueRow): Promise<void> {
  const waiting = (await openJobsOn(tx, issue.id)).filter(({ status }) => status === "deferred");
  for (const job of waiting) {
    if (await dropIfIdle(tx, issue, job)) continue;
    const why = await tryToStart(tx, issue, job);
    if (!why) continue;
    await dropJob(tx, issue, agentPrincipal(job), job, why);
    await conclude(tx, issue, job, { failed: true, text: why.message });
    // What that set going may itself be waiting behind the job that was dropped.
    return startDeferred(tx, issue);
  }
}

/** A job that nobody called for by name does not start once its issue has been put aside. Its comments wait for To do. */
async function dropIfIdle(tx: IssueTransaction, issue: IssueRow, job: IssueJobRow): Promise<boolean> {
  const reason = await whyIdle(tx, issue);
  const isUncalled = job.causes.every(
    (cause) => cause.type === "assignment" || (cause.type === "comment" && cause.isPlain),
  );
  if (!reason || reason === "dependencies" || !isUncalled || !wasAsked(job)) return false;
  for (const id of commentsOf(job)) {
    const row = await find(tx, "timeline", id);
    if (row?.entry.type !== "comment") continue;
    const triggers = row.entry.triggers.map(
      ({ target, agentId, ...rest }): TriggerOutcome =>
        rest.jobId === job.id ? { target, agentId, outcome: "blocked", reason } : { target, agentId, ...rest },
    );
    await save(tx, "timeline", row, { entry: { ...row.entry, triggers } });
  }
  await save(tx, "issueJobs", job, { causes: [] });
  await dropJob(tx, issue, agentPrincipal(job), job, { reason, message: `The issue is in ${issue.status}.` });
  return true;
}

async function tryToStart(tx: IssueTransaction, issue: IssueRow, job: IssueJobRow): Promise<DropReason | null> {
  const target: Party =
    job.isLeader && job.squadId ? heirOf(await get(tx, "squads", job.squadId)) : { type: "agent", id: job.agentId };
  const { agent, reason } = admit(await directoryOf(tx, [target]), await personOf(tx, job.originatorId), target);
  if (reason) return { reason, message: `It was not started: ${WHY_BLOCKED[reason]}.` };
  await save(tx, "issueJobs", job, { agentId: agent.id, isLeader: target.type === "squad" });
  const open = await openJobsOn(tx, issue.id);
  if (open.some(({ agentId, status }) => agentId === agent.id && status === "active")) return null;
  const message = await launch(tx, issue, job);
  return message === null ? null : { reason: "cannot_start", message };
}

async function decide(tx: IssueTransaction, job: IssueJobRow, outcome: Decision, reason: string): Promise<void> {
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
