import { join } from "node:path";
import { Refusal } from "../nouns/refusal.js";
import { migrate } from "./migrate.js";
import { openSqlite } from "./sqlite.js";
import type { Store } from "./store.js";

export interface StoreOptions {
  home: string;
  /** A PostgreSQL URL. Without one, the store is a SQLite file in `home`. */
  database?: string;
  clock: () => number;
}

export async function openStore({ home, database, clock }: StoreOptions): Promise<Store> {
  if (database) throw new Refusal("store_unavailable", "This Muster stores in SQLite only. Remove `database`.");
  const store = await openSqlite(join(home, "muster.db"), clock);
  try {
    await migrate(store);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}
