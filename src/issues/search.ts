import { type Expression, type SqlBool, sql } from "kysely";
import type { CommentBody, IssueRow, IssueTextRow, TimelineRow } from "../store/squad-schema.js";
import { type Builder, insertRows, placeholder, type Statement, statement } from "../store/statement.js";
import { searchKey } from "../types/name.js";
import type { Person } from "./access.js";
import { type IssueTransaction, select, type View } from "./transaction.js";

const removeText = statement<{ id: string }, unknown>((db, p) => db.deleteFrom("issueTexts").where("id", "=", p.id));

async function index(
  { session, workspaceId }: IssueTransaction,
  row: Omit<IssueTextRow, "workspaceId">,
): Promise<void> {
  await session.run(removeText, row);
  await insertRows(session, "issueTexts", [{ ...row, workspaceId }]);
}

export function indexIssue(tx: IssueTransaction, { id, number, title, body }: IssueRow): Promise<void> {
  const folded = searchKey(`#${number} ${title} ${body}`);
  return index(tx, { id, issueId: id, agentId: null, originatorId: null, folded });
}

export function indexComment(tx: IssueTransaction, row: TimelineRow<CommentBody>): Promise<void> {
  const { id, issueId, author, originatorId, entry } = row;
  const agentId = author.type === "agent" ? author.id : null;
  return index(tx, { id, issueId, agentId, originatorId, folded: searchKey(entry.body) });
}

const FILTERS = ["status", "assigneeId", "parentId", "projectId"] as const;

/** An empty filter lets everything through. */
export interface IssueFilter extends Record<(typeof FILTERS)[number], string> {
  /** Only the issues that were put before this person. */
  attentionOf: string;
  /** Words that are all in its title, its body or its comments. */
  words: string;
  /** Only lower numbers. */
  before: number;
  limit: number;
}

type Params = IssueFilter & Person & { workspaceId: string };

/** The issues that have each word in some text that the person may read. It reads the texts once, for any number. */
function matching(db: Builder, count: number) {
  const param = placeholder<string>;
  const tests = Array.from(
    { length: count },
    (_, n): Expression<SqlBool> => sql`folded like ${param(`word${n}`)} escape '!'`,
  );
  const hidden = db
    .selectFrom("agents")
    .select("id")
    .where("visibility", "=", "private")
    .where("ownerId", "!=", param("userId"));
  return db
    .selectFrom("issueTexts")
    .select("issueId")
    .where((eb) => eb.or(tests))
    .where((eb) =>
      eb.or([
        eb("agentId", "is", null),
        eb(param("role"), "!=", "member"),
        eb("issueTexts.originatorId", "=", param("userId")),
        eb("agentId", "not in", hidden),
      ]),
    )
    .groupBy("issueId")
    .having((eb) => eb.and(tests.map((test) => sql<boolean>`count(case when ${test} then 1 end) > 0`)));
}

/** By the number of words. */
const listings: Statement<Params, IssueRow>[] = [];

function listing(count: number): Statement<Params, IssueRow> {
  // A search starts from its matches. Shown the plain column, a database would walk all issues in order instead.
  const number = count > 0 ? sql<number>`number + 0` : sql.ref<number>("number");
  listings[count] ??= statement<Params, IssueRow>((db, p) =>
    db
      .selectFrom("issues")
      .selectAll()
      .where("workspaceId", "=", p.workspaceId)
      .where(number, "<", p.before)
      .where((eb) => eb.and(FILTERS.map((name) => eb.or([eb(p[name], "=", ""), eb(name, "=", p[name])]))))
      .where((eb) =>
        eb.or([
          eb(p.attentionOf, "=", ""),
          eb("id", "in", eb.selectFrom("attentions").select("issueId").where("userId", "=", p.attentionOf)),
        ]),
      )
      .$if(count > 0, (query) => query.where("id", "in", matching(db, count)))
      .orderBy(number, "desc")
      .limit(p.limit),
  );
  return listings[count];
}

/** Newest first. */
export function findIssues(view: View, { userId, role }: Person, filter: IssueFilter): Promise<IssueRow[]> {
  const words = [...new Set(searchKey(filter.words).split(" "))].filter(Boolean);
  const patterns = words.map((word, n) => [`word${n}`, `%${word.replace(/[!%_]/g, "!$&")}%`]);
  return select(view, listing(words.length), { ...filter, userId, role, ...Object.fromEntries(patterns) });
}
