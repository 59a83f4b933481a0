import type { AttentionRow, IssueRow } from "../../store/squad-schema.js";
import { statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import { enqueue, factId } from "./outbox.js";

// These say only what the board shows to everyone. They name no agent and quote none, since it may be private.

const NEWS = {
  in_review: "The issue is ready for review.",
  blocked: "The issue is blocked.",
  done: "The issue is done.",
  cancelled: "The issue was cancelled.",
};

const nameOf = statement<{ id: string }, { name: string }>((db, p) =>
  db.selectFrom("users").select("name").where("id", "=", p.id),
);

export function subjectOf({ number, title }: Pick<IssueRow, "number" | "title">): string {
  return `#${number} ${title}`;
}

/** Follows a change of status. A child that a leader has delegated is that leader's to deal with. */
export async function notifyOfStatus(session: Session, issue: IssueRow): Promise<void> {
  if (!(issue.status in NEWS) || issue.delegator) return;
  const kind = issue.status as keyof typeof NEWS;
  const body = { kind, subject: subjectOf(issue), message: NEWS[kind], issueId: issue.id };
  await enqueue(session, issue.workspaceId, factId(issue.id, issue.seq), body);
}

/** Follows an agent's mention of a person, or work that has stopped until that person looks at it. */
export async function notifyOfAttention(
  session: Session,
  issue: IssueRow,
  userId: string,
  why: AttentionRow["why"],
): Promise<void> {
  // The move to `blocked` has said so.
  if (why === "failure" && issue.status === "blocked" && !issue.delegator) return;
  const name = (await session.run(nameOf, { id: userId }))[0]?.name;
  const [kind, message] =
    why === "mention"
      ? (["mention", `A comment mentions ${name}.`] as const)
      : ([
          "attention",
          `The ${why === "pull_request" ? "issue's pull request" : "issue"} needs a look from ${name}.`,
        ] as const);
  const body = { kind, subject: subjectOf(issue), message, issueId: issue.id };
  await enqueue(session, issue.workspaceId, `${factId(issue.id, issue.seq)}-${userId}`, body);
}
