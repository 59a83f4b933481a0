import { isDeepStrictEqual } from "node:util";
import { Kernel } from "../../../src/kernel/kernel.js";
import { jobStatus } from "../../../src/kernel/queries/status.js";
import { statement } from "../../../src/store/statement.js";
import { MIRRORED } from "../ledger.js";
import { world } from "../world.js";
import { checkResult } from "./attempts.js";

const ENDS = "every job ends";

const WHOLE = MIRRORED.map((table) =>
  statement<{ jobId: string }, unknown>((db, p) =>
    db.selectFrom(table).selectAll().where("jobId", "=", p.jobId).orderBy("id"),
  ),
);

/** A column that an insert leaves out is null. */
const plain = (rows: unknown) => JSON.parse(JSON.stringify(rows).replace(/,"\w+":null/g, ""));

export async function checkEnd(): Promise<void> {
  const { ledger, database } = world;
  const kernel = new Kernel(database, () => "");
  for (const { job } of ledger.unfinished()) {
    const { tasks } = await kernel.query(job.id, (tx) => jobStatus(tx));
    const open = tasks.filter(({ endedAt }) => endedAt === null);
    const waits = open.map(({ name, status, waitingFor }) => `${name} is ${status}, ${JSON.stringify(waitingFor)}`);
    world.expect(false, ENDS, `${job.id} has not. ${waits.join("; ")}`);
  }
  for (const { id, status } of ledger.issueJobs.values()) {
    world.count("turns on issues");
    world.expect(status !== "active" && status !== "deferred", ENDS, `the turn ${id} on an issue is still ${status}`);
  }
  // All other checks read the ledger, so it has to be what the database holds.
  for (const book of ledger.books.values()) {
    checkResult(book);
    const { job } = book;
    const stored = await database.read(async (session) => [
      await session.lockJob(job.id),
      ...(await Promise.all(WHOLE.map((rows) => session.run(rows, { jobId: job.id })))),
    ]);
    const copied = [job, ...MIRRORED.map((table) => book[table])];
    world.expect(
      isDeepStrictEqual(plain(stored), plain(copied)),
      "the ledger is true",
      `it differs from the store on ${job.id}`,
    );
  }
}
