import { describe, onTestFinished } from "vitest";
import { openStore, type StoreOptions } from "../../src/store/open.js";
import { tempFolder } from "./folders.js";
import { hasPostgres, usePostgres } from "./postgres.js";

/** Opens a store that is closed with the test. Opening the same options again gives a second connection. */
export async function testStore(options: StoreOptions) {
  const store = await openStore(options);
  onTestFinished(() => store.close());
  return store;
}

export function storeOptions(database?: string): StoreOptions {
  return { home: tempFolder(), clock: Date.now, ...(database && { database }) };
}

/** Declares the same tests for SQLite and PostgreSQL. `fresh` gives the options of a new, empty store. */
export function describeStores(tests: (fresh: () => Promise<StoreOptions>) => void) {
  describe("on SQLite", () => tests(async () => storeOptions()));
  describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
    const server = usePostgres();
    tests(async () => storeOptions(await server.freshDatabase()));
  });
}
