import { sql } from "kysely";
import { migrate } from "../../src/store/open.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { builder } from "../../src/store/statement.js";
import type { Store } from "../../src/store/store.js";
import { FULL_DISK } from "./link.js";
import { play } from "./seed.js";
import { takeOverGlobals, World, world } from "./world.js";

const raw = (text: string) => ({ build: () => ({ toOperationNode: () => sql.raw(text).toOperationNode() }) });

/** Preparing the statements costs more than a seed does, so all seeds use one database. */
async function emptier(database: Store): Promise<() => Promise<void>> {
  const names = builder
    .selectFrom("sqlite_master" as "agents")
    .select("name")
    .where(sql<boolean>`type = 'table'`);
  const tables = await database.read((session) => session.run<unknown, { name: string }>({ build: () => names }, {}));
  const deletions = tables.filter(({ name }) => name !== "migrations").map(({ name }) => raw(`delete from "${name}"`));
  const defer = raw("pragma defer_foreign_keys = on");
  return () =>
    database.write(async (session) => {
      for (const each of [defer, ...deletions]) await session.run(each, {});
    });
}

/** Takes over this process, and returns a function that plays one seed. `tally` counts what has happened in all. */
export async function openSimulator(tally: Map<string, number>, trace?: (line: string) => void) {
  const database = await openSqlite(":memory:", () => Date.now());
  await migrate(database);
  const empty = await emptier(database);
  takeOverGlobals();
  process.emitWarning = (warning) => world.expect(warning === FULL_DISK.message, "nothing warns", String(warning));
  process.on("unhandledRejection", (error: Error) => world.expect(false, "no error escapes", String(error?.stack)));

  return async (seed: number): Promise<World> => {
    const played = new World(seed, database, tally, trace);
    await empty();
    await play();
    return played;
  };
}
