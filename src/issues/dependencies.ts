import type { IssueRow } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { insertRows } from "../store/writes.js";
import { Refusal } from "../types/refusal.js";
import { forField } from "./fields.js";
import { dependenciesOf, issueNamed } from "./queries.js";
import { settlementOf } from "./timeline.js";
import type { IssueTransaction, View } from "./transaction.js";

const clear = statement<{ id: string }, unknown>((db, p) =>
  db.deleteFrom("issueDependencies").where("issueId", "=", p.id),
);

export async function unmetDependencies(view: View, issue: IssueRow): Promise<IssueRow[]> {
  return (await dependenciesOf(view, issue.id)).filter(({ status }) => settlementOf(status) !== "delivered");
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
