import { askForLook } from "../../runtime/pull-requests.js";
import type { PullRequestRow } from "../../store/pull-request-schema.js";
import type { IssueRow } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import type { PullRequest } from "../../types/status.js";
import { agentPrincipal } from "../access.js";
import { isSame } from "../comments/mentions.js";
import { dropJob } from "../comments/triggers.js";
import { familyOf, issuesOnBranch, openJobsOn, timelineOf } from "../queries.js";
import { followUp } from "../status.js";
import { type Attribution, record, setStatus } from "../timeline.js";
import { get, type IssueTransaction, save } from "../transaction.js";

// What follows from a merge, whether the watch or GitHub's webhook is the first to hear of it.

export const BY_FORGE: Attribution = { author: { type: "forge", id: "forge" }, job: null, originatorId: null };

const inProject = statement<{ projectId: string }, PullRequestRow>((db, p) =>
  db
    .selectFrom("pullRequests")
    .innerJoin("issues", "issues.id", "pullRequests.id")
    .innerJoin("origins", "origins.jobId", "pullRequests.jobId")
    .selectAll("pullRequests")
    .where("issues.projectId", "=", p.projectId)
    .where("issues.status", "!=", "done"),
);

/** Marks as done the issue whose work was merged, and those of its children that were in review. */
async function markDone(tx: IssueTransaction, root: IssueRow, by: Attribution): Promise<IssueRow[]> {
  if (root.status === "cancelled") return [];
  const family = await familyOf(tx, root);
  const merged = family.filter((issue) => (issue === root ? issue.status !== "done" : issue.status === "in_review"));
  for (const issue of merged) {
    await setStatus(tx, issue, by, "done");
    await save(tx, "issues", issue, { held: null });
    await followUp(tx, issue, by);
  }
  return merged;
}

/** Each pull request counts once, so that what a person has reopened stays open. */
export async function noteMerged(
  tx: IssueTransaction,
  root: IssueRow,
  pullRequest: PullRequest,
  detail: string | null,
): Promise<IssueRow[]> {
  const isKnown = (await timelineOf(tx, root.id)).some(
    ({ entry }) => entry.type === "pull" && entry.action === "merged" && entry.pullRequest?.url === pullRequest.url,
  );
  if (isKnown) return [];
  await record(tx, root, BY_FORGE, { type: "pull", action: "merged", pullRequest, detail });
  // Nobody would get what these make. With no cause left, their end is no failure.
  for (const job of await openJobsOn(tx, root.id)) {
    if (!job.causes.every((cause) => cause.type === "comment" && cause.by.type === "forge")) continue;
    await save(tx, "issueJobs", job, { causes: [] });
    await dropJob(tx, root, agentPrincipal(job), job, { reason: "closed", message: "The pull request was merged." });
  }
  return markDone(tx, root, BY_FORGE);
}

/** For GitHub's webhook. `branch` is that of Muster's pull request, or a family's own that a person has pushed. */
export async function closeMerged(
  tx: IssueTransaction,
  projectId: string,
  branch: string,
  delivery: string,
): Promise<IssueRow[]> {
  const row = (await tx.session.run(inProject, { projectId })).find(({ body }) => body.branch === branch);
  if (row?.body.pull) {
    // The look brings the row up to date, and ends the watch.
    if (row.body.pull.state !== "merged") await askForLook(tx.session, row.id, row.jobId, { watch: true });
    return noteMerged(tx, await get(tx, "issues", row.id), { ...row.body.pull, state: "merged" }, null);
  }
  const by = { author: { type: "github", id: delivery }, job: null, originatorId: null } as const;
  const root = (await issuesOnBranch(tx, branch)).find((issue) => issue.projectId === projectId);
  // A delivery that comes again must not close what a person has reopened.
  if (!root || (await timelineOf(tx, root.id)).some(({ author }) => isSame(author, by.author))) return [];
  return markDone(tx, root, by);
}
