import { join } from "node:path";
import { Refusal } from "../types/refusal.js";
import { unavailable, untilTrouble } from "./health.js";
import { kernel } from "./migrations/001-kernel.js";
import { people } from "./migrations/002-people.js";
import { squads } from "./migrations/003-squads.js";
import { cluster } from "./migrations/004-cluster.js";
import { prompts } from "./migrations/005-prompts.js";
import { files } from "./migrations/006-files.js";
import { conversation } from "./migrations/007-conversation.js";
import { search } from "./migrations/008-search.js";
import { leavers } from "./migrations/009-leavers.js";
import { notifications } from "./migrations/010-notifications.js";
import { dismissals } from "./migrations/011-dismissals.js";
import { pullRequests } from "./migrations/012-pull-requests.js";
import { openSqlite } from "./sqlite.js";
import { builder, insertRows, type Query, statement } from "./statement.js";
import type { Session, Store } from "./store.js";

export interface StoreOptions {
  home: string;
  /** A PostgreSQL URL. Without one, the store is a SQLite file in `home`. */
  database?: string;
  /** For SQLite. PostgreSQL uses the server's clock, which all nodes share. */
  clock: () => number;
  /** PostgreSQL ends a transaction that is idle for this long. */
  leaseMs?: number;
}

export async function openStore({ home, database, clock, leaseMs = 30_000 }: StoreOptions): Promise<Store> {
  const store = database
    ? await (await import("./postgres/store.js")).openPostgres(database, leaseMs)
    : await openSqlite(join(home, "muster.db"), clock);
  try {
    await untilTrouble(store.health, migrate(store), (trouble) => Promise.reject(unavailable(trouble)));
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** A function rewrites rows where SQL cannot. */
type Step = Query | ((session: Session) => Promise<void>);

/** A migration's number is its place here. Once released, one is never changed. */
const MIGRATIONS: (() => Step[])[] = [
  kernel,
  people,
  squads,
  cluster,
  prompts,
  files,
  conversation,
  search,
  leavers,
  notifications,
  dismissals,
  pullRequests,
];

const applied = statement((db) => db.selectFrom("migrations").select("version").orderBy("version", "desc").limit(1));

async function versionOf(session: Session): Promise<number> {
  const version = (await session.run(applied, {}))[0]?.version ?? 0;
  if (version <= MIGRATIONS.length) return version;
  throw new Refusal(
    "newer_database",
    `This database was written by a newer Muster (format ${version}; this one reads up to ${MIGRATIONS.length}). Upgrade Muster to open it.`,
  );
}

/** Brings the schema up to date. Processes that start together do it once between them. */
export async function migrate(store: Store): Promise<void> {
  // An up-to-date store opens without the write lock. Whatever made this read fail is met again below.
  if ((await store.read(versionOf).catch(() => 0)) === MIGRATIONS.length) return;

  await store.write(async (session) => {
    const run = (query: Query): Promise<unknown> => session.run({ build: () => query }, {});
    await session.lock("migrations");
    await run(
      builder.schema
        .createTable("migrations")
        .ifNotExists()
        .addColumn("version", "integer", (column) => column.primaryKey()),
    );
    const current = await versionOf(session);
    for (const [offset, migration] of MIGRATIONS.slice(current).entries()) {
      for (const step of migration()) await (typeof step === "function" ? step(session) : run(step));
      await insertRows(session, "migrations", [{ version: current + offset + 1 }]);
    }
  });
}
