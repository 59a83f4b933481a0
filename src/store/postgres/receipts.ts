import { randomUUID } from "node:crypto";
import type pg from "pg";
import type { PostgresSession } from "./session.js";

// Each connection counts its writing transactions in a row of its own, inside the transaction. So the row says whether
// a commit that got no answer took effect. `pg_xact_status` cannot: after a crash, a lost id is given out again.

export const CREATE_RECEIPTS =
  "create table if not exists commit_receipts (id uuid primary key, turn bigint not null, at timestamptz not null)";
export const FORGET_RECEIPTS = "delete from commit_receipts where at < now() - interval '7 days'";

const upsert = (first: string, turn: string): string =>
  `insert into commit_receipts as old values ($1, ${first}, now()) on conflict (id) do update set at = now(), turn = ${turn}`;
// Writing the row waits for the transaction in doubt, if that has signed. If it has not, it may still be on its way,
// so the receipt is made void, and signing a void one breaks the column's constraint.
const CHECK = `${upsert("-1", "case when old.turn = $2 then old.turn else -1 end")} returning turn`;
const SIGN = upsert("$2", "case when old.turn >= 0 then excluded.turn end");

export interface Receipt {
  id: string;
  turn: number;
}

const latest = new WeakMap<pg.PoolClient, Receipt>();

export function sign(session: PostgresSession, client: pg.PoolClient): Receipt {
  const { id, turn } = latest.get(client) ?? { id: randomUUID(), turn: 0 };
  const receipt = { id, turn: turn + 1 };
  latest.set(client, receipt);
  session.defer(SIGN, [receipt.id, receipt.turn]);
  return receipt;
}

export async function wasCommitted(session: PostgresSession, { id, turn }: Receipt): Promise<boolean> {
  return (await session.query<{ turn: number }>(CHECK, [id, turn]))[0]?.turn === turn;
}
