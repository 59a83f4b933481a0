import { cancelAll } from "../../kernel/commands/tasks.js";
import type { Cause, IssueJobRow, IssueRow, Party, TimelineBody, TriggerOutcome } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import type { Principal } from "../access.js";
import { whyIdle } from "../dependencies.js";
import { launch, takeUp } from "../launch.js";
import { assigneeOf, directoryOf, hasStarted, openJobsOn, personOf } from "../queries.js";
import { nextSeq, record, requestAttention } from "../timeline.js";
import { add, find, get, type IssueTransaction, save, type View } from "../transaction.js";
import { HOP_LIMIT, type Means, makesJob, type Route, type RoutingContext, routeTo } from "./routing.js";

const removeJob = statement<{ id: string }, unknown>((db, p) => db.deleteFrom("issueJobs").where("id", "=", p.id));

export function outcomeOf({ squadId: _squadId, isLeader: _isLeader, ...outcome }: Route): TriggerOutcome {
  return outcome;
}

/** A turn that has no job in the kernel yet. */
export function addJob(
  tx: IssueTransaction,
  { originatorId, autopilotId }: Principal,
  fields: Pick<IssueJobRow, "issueId" | "rootId" | "seq" | "agentId" | "squadId" | "isLeader" | "causes">,
): Promise<IssueJobRow> {
  const blank = { handed: [], decision: null, usage: null, endedAt: null };
  const id = tx.command.newId();
  return add(tx, "issueJobs", { id, ...fields, originatorId, autopilotId, status: "deferred", ...blank });
}

/** Does what a route says, and returns what came of it. */
export async function applyRoute(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  route: Route,
  cause: Cause,
): Promise<TriggerOutcome> {
  const { target, agentId, squadId, isLeader } = route;
  if (route.outcome === "blocked" || agentId === null) return outcomeOf(route);

  const folded = route.jobId ? await find(tx, "issueJobs", route.jobId) : undefined;
  if (folded) {
    await save(tx, "issueJobs", folded, { causes: [...folded.causes, cause] });
    await takeUp(tx, issue, folded);
    return outcomeOf(route);
  }
  const place = { issueId: issue.id, rootId: issue.rootId, seq: await nextSeq(tx, issue) };
  const job = await addJob(tx, principal, { ...place, agentId, squadId, isLeader, causes: [cause] });
  const message = route.outcome === "queued" ? await launch(tx, issue, job) : null;
  if (message === null) return { ...outcomeOf(route), jobId: job.id };
  await tx.session.run(removeJob, job);
  return { target, agentId, outcome: "blocked", reason: "cannot_start", message };
}

/** Updates the counts that the guards go by, for a trigger that an agent caused. */
export async function countTrigger(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  trigger: TriggerOutcome,
  means: Exclude<Means, "comment">,
): Promise<void> {
  const { job } = principal;
  if (!job) return;
  const root = await get(tx, "issues", issue.rootId);
  if (makesJob(trigger)) await save(tx, "issues", root, { hops: root.hops + 1 });
  if (job.isLeader && means !== "host" && trigger.outcome !== "blocked" && trigger.agentId !== null) {
    await save(tx, "issueJobs", job, { handed: [...job.handed, { agentId: trigger.agentId, by: means }] });
  }
  if (trigger.reason !== "hop_limit" || root.hopsTold) return;
  await save(tx, "issues", root, { hopsTold: true });
  const message = `Agents woke each other ${HOP_LIMIT} times with no word from a person. Comment to let them go on.`;
  await record(tx, issue, principal, { type: "notice", code: "hop_limit", message });
  await requestAttention(tx, issue, principal.originatorId, "hop_limit");
}

export async function routeOne(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  target: Party,
  means: Means,
): Promise<Route> {
  return routeTo(await routingContextOf(tx, issue, principal, [target]), principal, target, means);
}

/** Wakes one agent or squad for something other than a new comment, and says so on the timeline. */
export async function wake(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  route: Route,
  cause: Exclude<Cause, { type: "request" }>,
): Promise<TriggerOutcome> {
  const why = cause.type === "comment" ? "fallback" : cause.type;
  // The entry comes first, so that it stands before whatever the job's start records.
  const row = await record(tx, issue, principal, { type: "trigger", cause: why, triggers: [] });
  const trigger = await applyRoute(tx, issue, principal, route, cause);
  await save(tx, "timeline", row, { entry: { ...row.entry, triggers: [trigger] } });
  // A guard's refusal is the agent's to deal with. Any other leaves work that nobody will take up.
  if (["not_allowed", "archived", "cannot_start"].includes(trigger.reason ?? "")) {
    await requestAttention(tx, issue, principal.originatorId, "failure");
  }
  return trigger;
}

export async function routingContextOf(
  view: View,
  issue: IssueRow,
  principal: Principal,
  targets: Party[],
): Promise<RoutingContext> {
  const assignee = assigneeOf(issue);
  const squad: Party | null = principal.squadId ? { type: "squad", id: principal.squadId } : null;
  const open: RoutingContext["open"] = [];
  for (const job of await openJobsOn(view, issue.id)) open.push({ ...job, started: await hasStarted(view, job) });
  return {
    ...(await directoryOf(view, [...targets, assignee, squad])),
    assignee,
    person: await personOf(view, principal.originatorId),
    open,
    hops: (await get(view, "issues", issue.rootId)).hops,
    idle: await whyIdle(view, issue),
  };
}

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
