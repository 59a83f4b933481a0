import { createHash } from "node:crypto";
import type { ReceiptRow } from "../store/people-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import type { Json } from "../types/json.js";
import { Refusal } from "../types/refusal.js";

const KEPT_MS = 7 * 86_400_000;

const byId = statement<{ id: string }, ReceiptRow>((db, p) =>
  db.selectFrom("receipts").selectAll().where("id", "=", p.id),
);
const forget = statement<{ before: number }, unknown>((db, p) =>
  db.deleteFrom("receipts").where("createdAt", "<", p.before),
);

function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/** Does `work` once for a key. The receipt commits with the work, so neither a crash nor a race doubles it. */
export async function once<T>(session: Session, key: unknown, request: unknown, work: () => Promise<T>): Promise<T> {
  const [id, fingerprint] = [hashOf(key), hashOf(request)];
  await session.lock(`receipt:${id}`);
  const [receipt] = await session.run(byId, { id });
  if (receipt?.fingerprint === fingerprint) return receipt.body.result as T;
  if (receipt) throw new Refusal("key_reused", "This Idempotency-Key came with a different request. Use a new key.");

  const result = await work();
  await session.run(forget, { before: session.now - KEPT_MS });
  await insertRows(session, "receipts", [
    { id, fingerprint, body: { result: result as Json }, createdAt: session.now },
  ]);
  return result;
}
