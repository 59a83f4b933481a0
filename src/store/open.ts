import { join } from "node:path";
import { migrate } from "./migrate.js";
import { openSqlite } from "./sqlite.js";
import type { Store } from "./store.js";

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
    ? await (await import("./postgres.js")).openPostgres(database, leaseMs)
    : await openSqlite(join(home, "muster.db"), clock);
  try {
    await migrate(store);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}
