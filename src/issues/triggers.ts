import type { Cause, IssueJobRow, IssueRow, Party, TriggerOutcome } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { add, type Desk, find, get, save } from "./desk.js";
import { brief, launch } from "./launch.js";
import { HOP_LIMIT, type Means, makesJob, type Route, routeTo, type Speaker } from "./routing.js";
import { sceneOf } from "./scene.js";
import { nextSeq, putBefore, record } from "./timeline.js";

const removeJob = statement<{ id: string }, unknown>((db, p) => db.deleteFrom("issueJobs").where("id", "=", p.id));

export function outcomeOf({ squadId: _squadId, isLeader: _isLeader, ...outcome }: Route): TriggerOutcome {
  return outcome;
}

/** A turn that has no job in the kernel yet. */
export function addJob(
  desk: Desk,
  { originatorId, autopilotId }: Speaker,
  fields: Pick<IssueJobRow, "issueId" | "rootId" | "seq" | "agentId" | "squadId" | "isLeader" | "causes">,
): Promise<IssueJobRow> {
  const blank = { handed: [], decision: null, usage: null, endedAt: null };
  const id = desk.command.newId();
  return add(desk, "issueJobs", { id, ...fields, originatorId, autopilotId, status: "deferred", ...blank });
}

/** Does what a route says, and returns what came of it. */
export async function carryOut(
  desk: Desk,
  issue: IssueRow,
  speaker: Speaker,
  route: Route,
  cause: Cause,
): Promise<TriggerOutcome> {
  const { target, agentId, squadId, isLeader } = route;
  if (route.outcome === "blocked" || agentId === null) return outcomeOf(route);

  const folded = route.jobId ? await find(desk, "issueJobs", route.jobId) : undefined;
  if (folded) {
    await save(desk, "issueJobs", folded, { causes: [...folded.causes, cause] });
    await brief(desk, issue, folded);
    return outcomeOf(route);
  }
  const place = { issueId: issue.id, rootId: issue.rootId, seq: await nextSeq(desk, issue) };
  const job = await addJob(desk, speaker, { ...place, agentId, squadId, isLeader, causes: [cause] });
  const message = route.outcome === "queued" ? await launch(desk, issue, job) : null;
  if (message === null) return { ...outcomeOf(route), jobId: job.id };
  await desk.session.run(removeJob, job);
  return { target, agentId, outcome: "blocked", reason: "cannot_start", message };
}

/** Keeps the books that the guards go by, for a trigger that an agent caused. */
export async function account(
  desk: Desk,
  issue: IssueRow,
  speaker: Speaker,
  trigger: TriggerOutcome,
  means: Means,
): Promise<void> {
  const { job } = speaker;
  if (!job) return;
  const root = await get(desk, "issues", issue.rootId);
  if (makesJob(trigger)) await save(desk, "issues", root, { hops: root.hops + 1 });
  if (job.isLeader && means !== "host" && trigger.outcome !== "blocked" && trigger.agentId !== null) {
    await save(desk, "issueJobs", job, { handed: [...job.handed, { agentId: trigger.agentId, by: means }] });
  }
  if (trigger.reason !== "hop_limit" || root.hopsTold) return;
  await save(desk, "issues", root, { hopsTold: true });
  const message = `Agents woke each other ${HOP_LIMIT} times with no word from a person. Comment to let them go on.`;
  await record(desk, issue, speaker, { type: "notice", code: "hop_limit", message });
  await putBefore(desk, issue, speaker.originatorId, "hop_limit");
}

export async function routeOne(
  desk: Desk,
  issue: IssueRow,
  speaker: Speaker,
  target: Party,
  means: Means,
): Promise<Route> {
  return routeTo(await sceneOf(desk, issue, speaker, [target]), speaker, target, means);
}

/** Wakes one agent or squad for something other than a new comment, and says so on the timeline. */
export async function wake(
  desk: Desk,
  issue: IssueRow,
  speaker: Speaker,
  route: Route,
  cause: Exclude<Cause, { type: "request" }>,
): Promise<TriggerOutcome> {
  const why = cause.type === "comment" ? "fallback" : cause.type;
  // The entry comes first, so that it stands before whatever the job's start records.
  const row = await record(desk, issue, speaker, { type: "trigger", cause: why, triggers: [] });
  const trigger = await carryOut(desk, issue, speaker, route, cause);
  await save(desk, "timeline", row, { entry: { ...row.entry, triggers: [trigger] } });
  // A guard's refusal is the agent's to deal with. Any other leaves work that nobody will take up.
  if (["not_allowed", "archived", "cannot_start"].includes(trigger.reason ?? "")) {
    await putBefore(desk, issue, speaker.originatorId, "failure");
  }
  return trigger;
}
