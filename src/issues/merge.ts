import type { IssueRow } from "../store/squad-schema.js";
import { type Desk, save } from "./desk.js";
import { isSame } from "./mentions.js";
import { familyOf, issuesOnBranch, timelineOf } from "./queries.js";
import { followUp } from "./status.js";
import { setStatus } from "./timeline.js";

/** Marks as done the issue whose branch was merged, and those of its children that were in review. */
export async function closeMerged(
  desk: Desk,
  projectId: string,
  branch: string,
  delivery: string,
): Promise<IssueRow[]> {
  const signer = { author: { type: "github", id: delivery }, job: null, originatorId: null } as const;
  const root = (await issuesOnBranch(desk, branch)).find((issue) => issue.projectId === projectId);
  if (!root || root.status === "cancelled") return [];
  // A delivery that comes again must not close what a person has reopened.
  if ((await timelineOf(desk, root.id)).some(({ author }) => isSame(author, signer.author))) return [];

  const family = await familyOf(desk, root);
  const merged = family.filter((issue) => (issue === root ? issue.status !== "done" : issue.status === "in_review"));
  for (const issue of merged) {
    await setStatus(desk, issue, signer, "done");
    await save(desk, "issues", issue, { held: null });
    await followUp(desk, issue, signer);
  }
  return merged;
}
