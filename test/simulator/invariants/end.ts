import { isDeepStrictEqual } from "node:util";
import { Kernel } from "../../../src/kernel/kernel.js";
import { allMembers } from "../../../src/kernel/queries/members.js";
import { jobStatus } from "../../../src/kernel/queries/status.js";
import { allTasks } from "../../../src/kernel/queries/tasks.js";
import { world } from "../world.js";

const ENDS = "every job ends";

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
  for (const { job, tasks, members } of ledger.books.values()) {
    const stored = await kernel.query(job.id, async (tx) => [tx.job, await allTasks(tx), await allMembers(tx)]);
    const copied = JSON.parse(JSON.stringify([job, tasks, members]));
    world.expect(isDeepStrictEqual(stored, copied), "the ledger is true", `it differs from the store on ${job.id}`);
  }
}
