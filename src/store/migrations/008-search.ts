import { searchKey } from "../../types/name.js";
import type { IssueRow, IssueTextRow, TimelineRow } from "../squad-schema.js";
import { type Executor, insertRows, type Query, statement } from "../statement.js";
import { workspaceTable } from "./table.js";

const BATCH = 500;

type IssueText = Pick<IssueRow, "id" | "workspaceId" | "number" | "title" | "body">;

const issues = statement<{ id: string }, IssueText>((db, p) =>
  db
    .selectFrom("issues")
    .select(["id", "workspaceId", "number", "title", "body"])
    .where("id", ">", p.id)
    .orderBy("id")
    .limit(BATCH),
);
const entries = statement<{ id: string }, TimelineRow>((db, p) =>
  db.selectFrom("timeline").selectAll().where("id", ">", p.id).orderBy("id").limit(BATCH),
);

/** Neither database folds letter case in every script, so what is stored already is folded here. */
async function fill(session: Executor): Promise<void> {
  for (let last: { id: string } | undefined = { id: "" }; last; ) {
    const rows: IssueText[] = await session.run(issues, last);
    const texts = rows.map(({ id, workspaceId, number, title, body }): IssueTextRow => {
      const folded = searchKey(`#${number} ${title} ${body}`);
      return { id, workspaceId, issueId: id, agentId: null, originatorId: null, folded };
    });
    await insertRows(session, "issueTexts", texts);
    last = rows.at(-1);
  }
  for (let last: { id: string } | undefined = { id: "" }; last; ) {
    const rows: TimelineRow[] = await session.run(entries, last);
    const texts = rows.flatMap(({ id, workspaceId, issueId, author, originatorId, entry }): IssueTextRow[] => {
      if (entry.type !== "comment") return [];
      const agentId = author.type === "agent" ? author.id : null;
      return [{ id, workspaceId, issueId, agentId, originatorId, folded: searchKey(entry.body) }];
    });
    await insertRows(session, "issueTexts", texts);
    last = rows.at(-1);
  }
}

export function search(): (Query | typeof fill)[] {
  const columns = { id: "text", issueId: "text", agentId: "text?", originatorId: "text?", folded: "text" } as const;
  return [workspaceTable("issueTexts", ["id"], columns, { issueId: "issues" }), fill];
}
