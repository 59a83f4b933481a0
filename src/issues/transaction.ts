import { createHash } from "node:crypto";
import type { Command } from "../kernel/kernel.js";
import { JobTransaction } from "../kernel/transaction.js";
import type { StartJob } from "../protocols/protocol.js";
import type { SquadTables } from "../store/squad-schema.js";
import { insertRows, type Statement, statement, updateRow } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { Refusal } from "../types/refusal.js";

type Table = Exclude<keyof SquadTables, "issueDependencies" | "issueTexts" | "attentions">;
type Key = { workspaceId: string; id: string };

/** One transaction's look at one workspace. A row is one object, however often it is read. */
export interface View {
  session: Session;
  workspaceId: string;
  seen: Map<string, unknown>;
  job(id: string): Promise<JobTransaction>;
}

/** A view that may write. */
export interface IssueTransaction extends View {
  command: Command;
  startJob: StartJob;
}

export function openView(session: Session, workspaceId: string): View {
  async function job(id: string): Promise<JobTransaction> {
    const row = await session.lockJob(id);
    if (!row) throw new Error(`Job ${id} is active on an issue, and is not in the store.`);
    return new JobTransaction(session, row, () => "");
  }
  return { session, workspaceId, seen: new Map(), job };
}

/**
 * Commands on a workspace's issues take turns. One of them can reach a parent, dependents and a whole squad's issues,
 * and finer locks would have to be taken in an order that is known only afterwards.
 */
export async function openIssueTransaction(
  command: Command,
  workspaceId: string,
  startJob: StartJob,
): Promise<IssueTransaction> {
  await lockIssues(command.session, workspaceId);
  return { session: command.session, workspaceId, seen: new Map(), job: command.job, command, startJob };
}

export function lockIssues(session: Session, workspaceId: string): Promise<void> {
  return session.lock(`issues:${workspaceId}`);
}

/** Runs a query for whole rows of the view's workspace. */
export async function select<Params, Row extends Key>(
  view: View,
  query: Statement<Params & { workspaceId: string }, Row>,
  params: Params,
): Promise<Row[]> {
  const rows = await view.session.run(query, { ...params, workspaceId: view.workspaceId });
  for (const row of rows) if (!view.seen.has(row.id)) view.seen.set(row.id, row);
  return rows.map((row) => view.seen.get(row.id) as Row);
}

const byId = new Map<Table, Statement<Key, Key>>();

export async function find<Name extends Table>(
  view: View,
  table: Name,
  id: string,
): Promise<SquadTables[Name] | undefined> {
  const query =
    byId.get(table) ??
    statement<Key, Key>((db, p) =>
      db
        .selectFrom(table as "agents")
        .selectAll()
        .where("workspaceId", "=", p.workspaceId)
        .where("id", "=", p.id),
    );
  byId.set(table, query);
  return (await select(view, query, { id }))[0] as SquadTables[Name] | undefined;
}

export function notFound(noun: string): Refusal {
  return new Refusal("not_found", `There is no such ${noun}. \`muster ${noun} list\` shows those that there are.`);
}

export async function get<Name extends "agents" | "squads" | "issues" | "autopilots">(
  view: View,
  table: Name,
  id: string,
): Promise<SquadTables[Name]> {
  const row = await find(view, table, id);
  if (!row) throw notFound(table.slice(0, -1));
  return row;
}

/** A UUID that follows from the kernel's ids, so that a seed replays it. */
export function newUuid({ command }: IssueTransaction): string {
  const hex = createHash("sha256").update(command.newId()).update(command.newId()).digest("hex");
  return hex.replace(/(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

export async function add<Name extends Table>(
  tx: IssueTransaction,
  table: Name,
  fields: Omit<SquadTables[Name], keyof Key | "createdAt"> & { id?: string },
): Promise<SquadTables[Name]> {
  const { workspaceId, session } = tx;
  const row = { ...fields, id: fields.id ?? newUuid(tx), workspaceId, createdAt: session.now } as SquadTables[Name];
  await insertRows(session, table, [row as never]);
  tx.seen.set(row.id, row);
  return row;
}

/** Changes a row at once, in the store and in memory. What is `undefined` stays as it is. */
export async function save<Name extends Table>(
  tx: IssueTransaction,
  table: Name,
  row: SquadTables[Name],
  patch: Partial<SquadTables[Name]>,
): Promise<void> {
  const changes = Object.entries(patch).filter(([name, value]) => value !== undefined && value !== row[name as "id"]);
  if (changes.length === 0) return;
  const changed = Object.fromEntries(changes);
  await updateRow(tx.session, table, Object.assign(row, changed), Object.keys(changed));
}
