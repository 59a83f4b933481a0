import type { IssueRow } from "../store/squad-schema.js";
import { isSame } from "./mentions.js";
import { familyOf, issuesOnBranch, timelineOf } from "./queries.js";
import { followUp } from "./status.js";
import { setStatus } from "./timeline.js";
import { type IssueTransaction, save } from "./transaction.js";

/** Marks as done the issue whose branch was merged, and those of its children that were in review. */
export async function closeMerged(
  tx: IssueTransaction,
  projectId: string,
  branch: string,
  delivery: string,
): Promise<IssueRow[]> {
  const by = { author: { type: "github", id: delivery }, job: null, originatorId: null } as const;
  const root = (await issuesOnBranch(tx, branch)).find((issue) => issue.projectId === projectId);
  if (!root || root.status === "cancelled") return [];
  // A delivery that comes again must not close what a person has reopened.
  if ((await timelineOf(tx, root.id)).some(({ author }) => isSame(author, by.author))) return [];

  const family = await familyOf(tx, root);
  const merged = family.filter((issue) => (issue === root ? issue.status !== "done" : issue.status === "in_review"));
  for (const issue of merged) {
    await setStatus(tx, issue, by, "done");
    await save(tx, "issues", issue, { held: null });
    await followUp(tx, issue, by);
  }
  return merged;
}
