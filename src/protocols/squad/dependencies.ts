import { Refusal } from "../../nouns/refusal.js";
import type { IssueRow } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import { insertRows } from "../../store/writes.js";
import { type Desk, find, type View } from "./desk.js";
import { dependenciesOf } from "./queries.js";
import { settlementOf } from "./timeline.js";

const byNumber = statement<{ workspaceId: string; number: number }, { id: string }>((db, p) =>
  db.selectFrom("issues").select("id").where("workspaceId", "=", p.workspaceId).where("number", "=", p.number),
);
const clear = statement<{ id: string }, unknown>((db, p) =>
  db.deleteFrom("issueDependencies").where("issueId", "=", p.id),
);

/** An issue by its id or its number. */
export async function issueNamed(view: View, given: string): Promise<IssueRow> {
  const number = Number(/^#?(\d{1,9})$/.exec(given)?.[1]);
  const [numbered] = number ? await view.session.run(byNumber, { workspaceId: view.workspaceId, number }) : [];
  const issue = await find(view, "issues", numbered?.id ?? given);
  if (issue) return issue;
  throw new Refusal("not_found", `There is no issue "${given.slice(0, 40)}". Give an issue's id or its number.`);
}

export async function unmetDependencies(view: View, issue: IssueRow): Promise<IssueRow[]> {
  return (await dependenciesOf(view, issue.id)).filter(({ status }) => settlementOf(status) !== "delivered");
}

export async function setDependencies(desk: Desk, issue: IssueRow, given: string[]): Promise<void> {
  const wanted = new Set<IssueRow>();
  for (const each of given) wanted.add(await issueNamed(desk, each));

  const paths = new Map([...wanted].map((each) => [each, [issue, each]]));
  for (const [reached, path] of paths) {
    if (reached === issue) {
      const cycle = path.map(({ number }) => `#${number}`).join(" → ");
      throw new Refusal("dependency_cycle", `That would make a cycle: ${cycle}. Leave one out.`, ["dependsOn"]);
    }
    for (const next of await dependenciesOf(desk, reached.id)) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  await desk.session.run(clear, issue);
  const rows = [...wanted].map(({ id }) => ({ issueId: issue.id, onId: id }));
  await insertRows(desk.session, "issueDependencies", rows);
}
