import { type IssueTransaction, openIssueTransaction, openView, type View } from "../../issues/transaction.js";
import type { Call } from "../route.js";

export function withView<T>(
  { actor, read }: Pick<Call, "actor" | "read">,
  work: (view: View) => Promise<T>,
): Promise<T> {
  return read((session) => work(openView(session, actor.workspaceId)));
}

/** The request's one command. `work` returns the reply, which is what a repeated request gets too. */
export function withTransaction<T>(
  { actor, host, transact }: Pick<Call, "actor" | "host" | "transact">,
  work: (tx: IssueTransaction) => Promise<T>,
): Promise<T> {
  return transact(async (command) => work(await openIssueTransaction(command, actor.workspaceId, host.startJob)));
}

/** One after another, since they share a transaction. */
export async function mapInTurn<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) results.push(await work(item));
  return results;
}
