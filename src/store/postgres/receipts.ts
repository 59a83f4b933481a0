import { randomUUID } from "node:crypto";
import type pg from "pg";
import { NOW, type PostgresSession } from "./session.js";

// Each connection counts its writing transactions in a row of its own, inside the transaction. So the row says whether
// a commit that got no answer took effect. `pg_xact_status` cannot: after a crash, a lost id is given out again.

export const CREATE_RECEIPTS =
  "create table if not exists commit_receipts (id uuid primary key, turn bigint not null, at timestamptz not null)";
export const FORGET_RECEIPTS = "delete from commit_receipts where at < now() - interval '7 days'";

const upsert = (change: string): string =>
  `insert into commit_receipts values ($1, $2, now()) on conflict (id) do update set at = now()${change}`;
const SIGN = `${upsert(", turn = $2")} returning ${NOW}`;
// Writing the row waits for the transaction in doubt, if that is still open.
const CHECK = `${upsert("")} returning turn`;

export interface Receipt {
  id: string;
  turn: number;
}

const latest = new WeakMap<pg.PoolClient, Receipt>();

export async function sign(session: PostgresSession, client: pg.PoolClient): Promise<Receipt> {
  const { id, turn } = latest.get(client) ?? { id: randomUUID(), turn: 0 };
  const receipt = { id, turn: turn + 1 };
  latest.set(client, receipt);
  await session.askWithClock(SIGN, [receipt.id, receipt.turn]);
  return receipt;
}

export async function wasCommitted(session: PostgresSession, { id, turn }: Receipt): Promise<boolean> {
  return (await session.ask(CHECK, [id, 0]))[0]?.turn === turn;
}
