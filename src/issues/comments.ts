import type { CommentBody, Delegator, IssueRow, Party, TimelineRow, TriggerOutcome } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { type Desk, find, save, type View } from "./desk.js";
import { forField } from "./fields.js";
import { isSame, readMentions } from "./mentions.js";
import { openJobsOn } from "./queries.js";
import { addresseesOf, type Comment, type Route, routeComment, type Speaker } from "./routing.js";
import { personOf, sceneOf } from "./scene.js";
import { checkSpeaksOn } from "./speaker.js";
import { hearFrom, putBefore, record } from "./timeline.js";
import { account, carryOut, outcomeOf } from "./triggers.js";

export interface Draft {
  body: string;
  replyTo?: string | null;
}

export async function commentById(view: View, id: string): Promise<TimelineRow<CommentBody>> {
  const row = await find(view, "timeline", id);
  if (row?.entry.type === "comment") return row as TimelineRow<CommentBody>;
  throw new Refusal("not_found", "There is no such comment. `muster issue show` gives each comment's id.");
}

async function readDraft(view: View, issue: IssueRow, { body, replyTo }: Draft): Promise<Comment> {
  if (!replyTo) return { body, repliesTo: null };
  const { issueId, author, jobId } = await forField(["replyTo"], commentById(view, replyTo));
  if (issueId !== issue.id) {
    throw new Refusal("not_found", "That comment is on another issue. Reply to it there.", ["replyTo"]);
  }
  if (author.type !== "agent") return { body, repliesTo: null };
  const job = jobId ? await find(view, "issueJobs", jobId) : undefined;
  const squad = job?.isLeader && job.squadId ? await find(view, "squads", job.squadId) : undefined;
  const leads = squad?.leaderId === author.id && !squad.archived;
  return { body, repliesTo: leads ? { type: "squad", id: squad.id } : { type: "agent", id: author.id } };
}

async function routesOf(view: View, issue: IssueRow, speaker: Speaker, comment: Comment): Promise<Route[]> {
  const targets = addresseesOf(null, speaker.author, comment);
  return routeComment(await sceneOf(view, issue, speaker, targets), speaker, comment);
}

export async function previewComment(
  view: View,
  issue: IssueRow,
  speaker: Speaker,
  draft: Draft,
): Promise<TriggerOutcome[]> {
  checkSpeaksOn(speaker, issue);
  return (await routesOf(view, issue, speaker, await readDraft(view, issue, draft))).map(outcomeOf);
}

/** Saves a comment together with the jobs that it triggers. */
export async function postComment(
  desk: Desk,
  issue: IssueRow,
  speaker: Speaker,
  draft: Draft,
): Promise<TimelineRow<CommentBody>> {
  checkSpeaksOn(speaker, issue);
  const comment = await readDraft(desk, issue, draft);
  const { body, replyTo = null } = draft;
  const row = await record<CommentBody>(desk, issue, speaker, {
    type: "comment",
    body,
    replyTo,
    triggers: [],
    edited: null,
  });
  await hearFrom(desk, issue, speaker);
  await cancelFallbacks(desk, issue, speaker, replyTo);
  await deliver(desk, issue, speaker, row, comment);
  return row;
}

/** Wakes whomever a saved comment calls on, and adds the outcomes to it. */
export async function deliver(
  desk: Desk,
  issue: IssueRow,
  speaker: Speaker,
  row: TimelineRow<CommentBody>,
  comment: Comment,
): Promise<TriggerOutcome[]> {
  const triggers: TriggerOutcome[] = [];
  for (const route of await routesOf(desk, issue, speaker, comment)) {
    const { target, fallback = false } = route;
    const delegator = delegatorOf(speaker, issue, route);
    const cause = { type: "comment", commentId: row.id, by: speaker.author, target, delegator, fallback } as const;
    const trigger = await carryOut(desk, issue, speaker, route, cause);
    await account(desk, issue, speaker, trigger, "mention");
    triggers.push(trigger);
  }
  await save(desk, "timeline", row, { entry: { ...row.entry, triggers: [...row.entry.triggers, ...triggers] } });

  const earlier = readMentions(comment.before ?? "");
  const isNew = (party: Party): boolean => ![speaker.author, ...earlier].some((each) => isSame(each, party));
  for (const { type, id } of readMentions(comment.body).filter(isNew)) {
    if (type === "user" && (await personOf(desk, id))) await putBefore(desk, issue, id, "mention");
  }
  return triggers;
}

/** A leader hears how the work that it delegated ends, also when its worker has passed some of it on. */
function delegatorOf({ job }: Speaker, issue: IssueRow, route: Route): Delegator | null {
  if (!job?.squadId || (route.isLeader && route.squadId === job.squadId)) return null;
  const { squadId, originatorId, autopilotId } = job;
  if (job.isLeader) return { squadId, issueId: issue.id, originatorId, autopilotId };
  return job.causes.flatMap((cause) => (cause.type === "comment" && cause.delegator) || [])[0] ?? null;
}

/** An agent has answered the comments that its job was given, and the one that it replies to. */
async function cancelFallbacks(desk: Desk, issue: IssueRow, speaker: Speaker, replyTo: string | null): Promise<void> {
  const own = speaker.job;
  if (!own) return;
  for (const job of new Set([own, ...(await openJobsOn(desk, issue.id))])) {
    if (job.agentId !== own.agentId) continue;
    const causes = job.causes.map((cause) =>
      cause.type === "comment" && (job === own || cause.commentId === replyTo) ? { ...cause, fallback: false } : cause,
    );
    await save(desk, "issueJobs", job, { causes });
  }
}
