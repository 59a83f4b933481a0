import { isAdmin } from "../../people/users.js";
import { notifyOfAttention } from "../../runtime/webhooks/issues.js";
import type { Cause, CommentBody, IssueRow, Party, TimelineRow, TriggerOutcome } from "../../store/squad-schema.js";
import { Refusal } from "../../types/refusal.js";
import { checkActsOn, type Principal } from "../access.js";
import { delegatorFor } from "../delegation.js";
import { checkUnchanged, forField } from "../fields.js";
import { refreshGoal } from "../launch.js";
import { commentsOf, hasStarted, openJobsOn, personOf } from "../queries.js";
import { indexComment } from "../search.js";
import { hold, markSeen, record, requestAttention } from "../timeline.js";
import { find, get, type IssueTransaction, save, type View } from "../transaction.js";
import { seesEntry } from "../visibility.js";
import { isNote, isSame, readMentions } from "./mentions.js";
import { addresseesOf, type Comment, type Route, routeComment } from "./routing.js";
import { applyRoute, countTrigger, dropJob, outcomeOf, routingContextOf } from "./triggers.js";

export interface Draft {
  body: string;
  replyTo?: string | null;
}

async function commentById(view: View, { originatorId }: Principal, id: string): Promise<TimelineRow<CommentBody>> {
  const row = await find(view, "timeline", id);
  const isSeen = row && (await seesEntry(view, await personOf(view, originatorId), row));
  if (isSeen && row.entry.type === "comment") return row as TimelineRow<CommentBody>;
  throw new Refusal("not_found", "There is no such comment. `muster issue show` gives each comment's id.");
}

async function readDraft(
  view: View,
  issue: IssueRow,
  principal: Principal,
  { body, replyTo }: Draft,
): Promise<Comment> {
  if (!replyTo) return { body, repliesTo: null };
  const { issueId, author, jobId } = await forField(["replyTo"], commentById(view, principal, replyTo));
  if (issueId !== issue.id) {
    throw new Refusal("not_found", "That comment is on another issue. Reply to it there.", ["replyTo"]);
  }
  if (author.type !== "agent") return { body, repliesTo: null };
  const job = jobId ? await find(view, "issueJobs", jobId) : undefined;
  const squad = job?.isLeader && job.squadId ? await find(view, "squads", job.squadId) : undefined;
  const leads = squad?.leaderId === author.id && !squad.archived;
  return { body, repliesTo: leads ? { type: "squad", id: squad.id } : { type: "agent", id: author.id } };
}

async function routesOf(view: View, issue: IssueRow, principal: Principal, comment: Comment): Promise<Route[]> {
  const targets = addresseesOf(null, principal.author, comment);
  return routeComment(await routingContextOf(view, issue, principal, targets), principal, comment);
}

export async function previewComment(
  view: View,
  issue: IssueRow,
  principal: Principal,
  draft: Draft,
): Promise<TriggerOutcome[]> {
  checkActsOn(principal, issue);
  return (await routesOf(view, issue, principal, await readDraft(view, issue, principal, draft))).map(outcomeOf);
}

/** Saves a comment together with the jobs that it triggers. */
export async function postComment(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  draft: Draft,
): Promise<TimelineRow<CommentBody>> {
  checkActsOn(principal, issue);
  const comment = await readDraft(tx, issue, principal, draft);
  const { body, replyTo = null } = draft;
  const row = await record<CommentBody>(tx, issue, principal, {
    type: "comment",
    body,
    replyTo,
    triggers: [],
    edited: null,
  });
  await indexComment(tx, row);
  await markSeen(tx, issue, principal);
  await cancelFallbacks(tx, issue, principal, replyTo);
  await deliver(tx, issue, principal, row, comment);
  return row;
}

/** Wakes whomever a saved comment calls on, and adds the outcomes to it. */
async function deliver(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  row: TimelineRow<CommentBody>,
  comment: Comment,
): Promise<TriggerOutcome[]> {
  const triggers: TriggerOutcome[] = [];
  const isPlain = addresseesOf(null, principal.author, comment).length === 0;
  for (const route of await routesOf(tx, issue, principal, comment)) {
    const { target, fallback = false } = route;
    const isLeaderItself = route.isLeader && route.squadId === principal.squadId;
    const delegator = isLeaderItself ? null : delegatorFor(principal.job, issue.id);
    const cause = {
      type: "comment",
      commentId: row.id,
      by: principal.author,
      target,
      delegator,
      fallback,
      isPlain,
    } as const;
    const trigger = await applyRoute(tx, issue, principal, route, cause);
    await countTrigger(tx, issue, principal, trigger, "mention");
    triggers.push(trigger);
    // The assignee must hear of it later, also if it has had its first turn already.
    if (trigger.reason === "dependencies" && !issue.held) await hold(tx, issue, principal);
  }
  await save(tx, "timeline", row, { entry: { ...row.entry, triggers: [...row.entry.triggers, ...triggers] } });

  const earlier = readMentions(comment.before ?? "");
  const isNew = (party: Party): boolean => ![principal.author, ...earlier].some((each) => isSame(each, party));
  for (const { type, id } of readMentions(comment.body).filter(isNew)) {
    const person = type === "user" ? await personOf(tx, id) : null;
    if (!person || !(await seesEntry(tx, person, row))) continue;
    await requestAttention(tx, issue, id, "mention");
    // Anyone may read the channel, so only a comment that is open to all is told of.
    if (principal.job && (await seesEntry(tx, null, row))) await notifyOfAttention(tx.session, issue, id, "mention");
  }
  return triggers;
}

/** An agent has answered the comments that its job was given, and the one that it replies to. */
async function cancelFallbacks(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
  replyTo: string | null,
): Promise<void> {
  const own = principal.job;
  if (!own) return;
  for (const job of new Set([own, ...(await openJobsOn(tx, issue.id))])) {
    if (job.agentId !== own.agentId) continue;
    const causes = job.causes.map((cause) =>
      cause.type === "comment" && (job === own || cause.commentId === replyTo) ? { ...cause, fallback: false } : cause,
    );
    await save(tx, "issueJobs", job, { causes });
  }
}

/** Returns the outcomes of the mentions that the edit adds, which are triggered on the editor's own authority. */
export async function editComment(
  tx: IssueTransaction,
  id: string,
  editor: Principal,
  draft: Draft & { expected?: { body?: string } },
): Promise<TriggerOutcome[]> {
  const row = await commentById(tx, editor, id);
  const issue = await get(tx, "issues", row.issueId);
  checkActsOn(editor, issue);
  const isOwn = isSame(row.author, editor.author);
  const person = editor.job ? null : await personOf(tx, editor.originatorId);
  if (!isOwn && !(person && isAdmin(person))) {
    throw new Refusal("forbidden", "Only its author, an admin or an owner may edit a comment. Reply to it instead.");
  }
  const { body, replyTo = row.entry.replyTo } = draft;
  if (replyTo !== row.entry.replyTo) {
    throw new Refusal("bad_request", "An edit cannot change what a comment replies to. Post a new one.", ["replyTo"]);
  }
  const before = row.entry.body;
  if (body === before) return [];
  checkUnchanged("comment", { body: before }, draft.expected);

  await save(tx, "timeline", row, {
    entry: { ...row.entry, body, edited: { by: editor.author, at: tx.session.now } },
    jobId: isOwn ? (editor.job?.id ?? null) : null,
    originatorId: isOwn ? editor.originatorId : null,
  });
  await indexComment(tx, row);
  await withdraw(tx, issue, editor, row, before);
  // A note called on nobody, so each mention is new once it stops being one.
  return deliver(tx, issue, editor, row, { body, repliesTo: null, before: isNote(before) ? "" : before });
}

/** What has not run yet stays only if it rests on the editor's own authority, and the new text still asks for it. */
async function withdraw(
  tx: IssueTransaction,
  issue: IssueRow,
  editor: Principal,
  { id, entry: { body } }: TimelineRow<CommentBody>,
  before: string,
): Promise<void> {
  const [mentioned, mentions] = [readMentions(before), readMentions(body)];
  const removed = mentioned.filter((party) => !mentions.some((each) => isSame(each, party)));

  for (const job of await openJobsOn(tx, issue.id)) {
    if (!commentsOf(job).includes(id)) continue;
    const started = await hasStarted(tx, job);
    const causes = job.causes.flatMap((cause): Cause[] => {
      if (cause.type !== "comment" || cause.commentId !== id) return [cause];
      const isOwn = isSame(cause.by, editor.author) && job.originatorId === editor.originatorId;
      if (isOwn && !isNote(body) && !removed.some((party) => isSame(party, cause.target))) return [cause];
      return started ? [{ ...cause, fallback: false }] : [];
    });
    await save(tx, "issueJobs", job, { causes });
    if (started) continue;
    await refreshGoal(tx, issue, job);
    const message = "The comment that it rested on was edited.";
    if (causes.length === 0) await dropJob(tx, issue, editor, job, { reason: "edited", message });
  }
}
