import type { IdleReason, IssueRow } from "../store/squad-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { BranchInput } from "../types/assignment.js";
import { Refusal } from "../types/refusal.js";
import { forField } from "./fields.js";
import { dependenciesOf, issueNamed, openJobsOn, timelineOf } from "./queries.js";
import { settlementOf } from "./timeline.js";
import { get, type IssueTransaction, type View } from "./transaction.js";

const clear = statement<{ id: string }, unknown>((db, p) =>
  db.deleteFrom("issueDependencies").where("issueId", "=", p.id),
);

/** An agent may move its issue to review in the middle of a job, and the work is on the branch only after that. */
async function isDelivered(view: View, issue: IssueRow): Promise<boolean> {
  if (settlementOf(issue.status) !== "delivered") return false;
  const open = await openJobsOn(view, issue.id);
  if (open.length === 0) return true;
  const move = (await timelineOf(view, issue.id)).findLast(({ entry }) => entry.type === "status");
  return !open.some(({ id }) => id === move?.jobId);
}

export async function waitsForDependency(view: View, issue: IssueRow): Promise<boolean> {
  for (const each of await dependenciesOf(view, issue.id)) if (!(await isDelivered(view, each))) return true;
  return false;
}

/** Why nothing but a mention or a reply starts the issue's assignee, if that is so. */
export async function whyIdle(view: View, issue: IssueRow): Promise<IdleReason | undefined> {
  if (issue.status === "backlog") return "backlog";
  if (issue.status === "done" || issue.status === "cancelled") return "closed";
  return (await waitsForDependency(view, issue)) ? "dependencies" : undefined;
}

export interface Input extends BranchInput {
  rootId: string;
}

/** The other families' branches that an issue builds on: for its own dependencies, and for those of its parents. */
export async function inputsOf(view: View, issue: IssueRow): Promise<Input[]> {
  const inputs = new Map<string, Input>();
  const reached = new Set([issue]);
  for (const each of reached) {
    if (each.parentId !== null && each.rootId === issue.rootId) reached.add(await get(view, "issues", each.parentId));
    for (const dependency of await dependenciesOf(view, each.id)) {
      if (dependency.projectId !== issue.projectId || !(await isDelivered(view, dependency))) continue;
      const { branch } = await get(view, "issues", dependency.rootId);
      // One that no agent has worked on passes on what it depends on itself.
      if (branch === null) reached.add(dependency);
      else if (dependency.rootId !== issue.rootId) {
        inputs.set(branch, {
          branch,
          rootId: dependency.rootId,
          label: `#${dependency.number}`,
          isOptional: dependency.status === "done",
        });
      }
    }
  }
  return [...inputs.values()];
}

export async function setDependencies(tx: IssueTransaction, issue: IssueRow, given: string[]): Promise<void> {
  const wanted = new Set<IssueRow>();
  for (const [at, each] of given.entries()) wanted.add(await forField(["dependsOn", at], issueNamed(tx, each)));

  const paths = new Map([...wanted].map((each) => [each, [issue, each]]));
  for (const [reached, path] of paths) {
    if (reached === issue) {
      const cycle = path.map(({ number }) => `#${number}`).join(" → ");
      throw new Refusal("dependency_cycle", `That would make a cycle: ${cycle}. Leave one out.`, ["dependsOn"]);
    }
    for (const next of await dependenciesOf(tx, reached.id)) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  await tx.session.run(clear, issue);
  const rows = [...wanted].map(({ id }) => ({ workspaceId: issue.workspaceId, issueId: issue.id, onId: id }));
  await insertRows(tx.session, "issueDependencies", rows);
}
