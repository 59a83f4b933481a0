import type { Notification, NotificationRow, WebhookRow } from "../../store/notification-schema.js";
import { insertRows, statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";

// Servers register their webhooks in the store. So any process can add a notification, whatever its own settings say.

type Key = Pick<NotificationRow, "webhookId" | "id">;

const ofWorkspace = statement<{ workspaceId: string }, { id: string }>((db, p) =>
  db.selectFrom("webhooks").select("id").distinct().where("workspaceId", "=", p.workspaceId),
);
const unregister = statement<Omit<WebhookRow, "id">, unknown>((db, p) =>
  db.deleteFrom("webhooks").where("workspaceId", "=", p.workspaceId).where("home", "=", p.home),
);
const dropOrphans = statement<unknown, unknown>((db) =>
  db.deleteFrom("notifications").where("webhookId", "not in", db.selectFrom("webhooks").select("id")),
);
const dropOlder = statement<{ webhookId: string; before: number }, unknown>((db, p) =>
  db.deleteFrom("notifications").where("webhookId", "=", p.webhookId).where("createdAt", "<", p.before),
);
const insert = statement<NotificationRow, unknown>((db, { webhookId, id, body, tries, dueAt, createdAt }) =>
  db
    .insertInto("notifications")
    .values({ webhookId, id, body, tries, dueAt, createdAt })
    .onConflict((conflict) => conflict.doNothing()),
);
const oldest = statement<{ webhookId: string }, NotificationRow>((db, p) =>
  db
    .selectFrom("notifications")
    .selectAll()
    .where("webhookId", "=", p.webhookId)
    .orderBy("createdAt")
    .orderBy("id")
    .limit(1),
);
const setDue = statement<Key & { tries: number; dueAt: number }, unknown>((db, p) =>
  db
    .updateTable("notifications")
    .set({ tries: p.tries, dueAt: p.dueAt })
    .where("webhookId", "=", p.webhookId)
    .where("id", "=", p.id),
);
const remove = statement<Key, unknown>((db, p) =>
  db.deleteFrom("notifications").where("webhookId", "=", p.webhookId).where("id", "=", p.id),
);

/** Older news is of no use, and a webhook that is gone for good must not fill the store. */
const KEPT_MS = 3 * 86_400_000;

/** Replaces a home's webhooks. What waited for one that nobody names any more is dropped. */
export async function registerWebhooks(session: Session, owner: Omit<WebhookRow, "id">, ids: string[]): Promise<void> {
  await session.lock("webhooks");
  await session.run(unregister, owner);
  const rows = ids.map((id) => ({ ...owner, id }));
  await insertRows(session, "webhooks", rows);
  await session.run(dropOrphans, {});
}

/** Names a fact by its place in a job's log or an issue's timeline, so that those of one moment sort in order. */
export function factId(of: string, seq: number): string {
  return `${of}-${String(seq).padStart(8, "0")}`;
}

/** Part of the command that makes the fact. `id` names the fact. */
export async function enqueue(session: Session, workspaceId: string, id: string, body: Notification): Promise<void> {
  const { now } = session;
  for (const { id: webhookId } of await session.run(ofWorkspace, { workspaceId })) {
    await session.run(dropOlder, { webhookId, before: now - KEPT_MS });
    await session.run(insert, { webhookId, id, body, tries: 0, dueAt: now, createdAt: now });
  }
}

/** The oldest, if it may be tried now. The others wait behind it, so that they arrive in order. */
export async function nextDue(session: Session, webhookId: string): Promise<NotificationRow | undefined> {
  const [row] = await session.run(oldest, { webhookId });
  return row && row.dueAt <= session.now ? row : undefined;
}

/** Takes the next notification, and keeps other nodes from it for `forMs`. */
export async function claim(session: Session, webhookId: string, forMs: number): Promise<NotificationRow | undefined> {
  await session.lock(`webhook:${webhookId}`);
  await session.run(dropOlder, { webhookId, before: session.now - KEPT_MS });
  const row = await nextDue(session, webhookId);
  if (!row) return undefined;
  const claimed = { ...row, tries: row.tries + 1 };
  await postpone(session, claimed, forMs);
  return claimed;
}

export async function postpone(session: Session, row: NotificationRow, forMs: number): Promise<void> {
  await session.run(setDue, { ...row, dueAt: Math.ceil(session.now + forMs) });
}

export async function takeOut(session: Session, row: Key): Promise<void> {
  await session.run(remove, row);
}
