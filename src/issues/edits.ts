import { isAdmin } from "../people/actor.js";
import type { Cause, CommentBody, IssueRow, TimelineRow, TriggerOutcome } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { commentById, type Draft, deliver } from "./comments.js";
import { dropJob } from "./drop.js";
import { refreshGoal } from "./launch.js";
import { isNote, isSame, readMentions } from "./mentions.js";
import { openJobsOn } from "./queries.js";
import type { Principal } from "./routing.js";
import { hasStarted, personOf } from "./scene.js";
import { checkActsOn } from "./speaker.js";
import { get, type IssueTransaction, save } from "./transaction.js";

/** Returns the outcomes of the mentions that the edit adds, which are triggered on the editor's own authority. */
export async function editComment(
  tx: IssueTransaction,
  id: string,
  editor: Principal,
  draft: Draft,
): Promise<TriggerOutcome[]> {
  const row = await commentById(tx, id);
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

  await save(tx, "timeline", row, {
    entry: { ...row.entry, body, edited: { by: editor.author, at: tx.session.now } },
    jobId: isOwn ? (editor.job?.id ?? null) : null,
    originatorId: isOwn ? editor.originatorId : null,
  });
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
    if (!job.causes.some((cause) => cause.type === "comment" && cause.commentId === id)) continue;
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
