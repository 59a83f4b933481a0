import { describe, expect, test } from "vitest";
import { driveJob, hand, LEASE_MS, owner, pooled, startJob } from "../../test/support/kernel.js";
import { hasPostgres, usePostgres } from "../../test/support/postgres.js";
import { storeOptions, testStore } from "../../test/support/stores.js";
import { stopAsPerson } from "./commands/people.js";
import { declareLost, heartbeat, RunOver } from "./commands/runs.js";

const ROUNDS = 10;

describe.skipIf(!hasPostgres)("between connections to PostgreSQL", () => {
  const server = usePostgres();
  async function nodes() {
    const options = storeOptions(await server.freshDatabase());
    return Promise.all([testStore(options), testStore(options), testStore(options)]);
  }

  test("each task is claimed once", async () => {
    const stores = await nodes();
    const names = Array.from({ length: 30 }, (_, index) => `t${index}`);
    const team = [hand("m"), hand("n"), hand("o"), ...names.map((name) => pooled(name))];
    const job = await startJob(stores[0], team, { concurrency: 2 });
    const claimed: string[] = [];
    const serve = async (node: typeof job): Promise<void> => {
      const started = (await node.dispatch()).filter((each) => each !== "lead").map((each) => each.split(":"));
      claimed.push(...started.map(([, task = ""]) => task));
      await Promise.all(started.map(([member = ""]) => node.deliver(member)));
      if (claimed.length < names.length) await serve(node);
    };
    await Promise.all(stores.map((store) => serve(driveJob(store, job.id))));
    expect(claimed.sort()).toEqual(names.sort());
    await job.check();
  });

  test("either the reaper or the heartbeat wins, never both", async () => {
    const [one, other] = await nodes();
    for (let round = 0; round < ROUNDS; round++) {
      const job = await startJob(one, [owner("a")]);
      await job.dispatch({ leaseMs: 0 });
      const [, lost] = await Promise.all([
        job.command((tx) => heartbeat(tx, [1], LEASE_MS)),
        driveJob(other, job.id).command((tx) => declareLost(tx, 1, null)),
      ]);
      const seen = await job.query(async (tx) => {
        const { stop, leaseUntil } = await tx.runs.get(1);
        return { stop, renewed: (leaseUntil ?? 0) > tx.now + LEASE_MS / 2 };
      });
      expect(seen).toEqual(lost ? { stop: "lost", renewed: false } : { stop: null, renewed: true });
    }
  });

  test("either a cancel or a delivery wins, never both", async () => {
    const [one, other] = await nodes();
    for (let round = 0; round < ROUNDS; round++) {
      const job = await startJob(one, [owner("a"), owner("b", ["a"])]);
      await job.dispatch();
      const [delivery, cancel] = await Promise.allSettled([
        job.deliver("a"),
        driveJob(other, job.id).command((tx) => stopAsPerson(tx, "a")),
      ]);
      const outcome = { delivery, cancel, ...(await job.tasks()) };
      expect(outcome).toMatchObject(
        delivery.status === "fulfilled"
          ? { cancel: { reason: { code: "already_finished" } }, a: "completed", b: "claimable" }
          : { delivery: { reason: expect.any(RunOver) }, a: "cancelled", b: "cancelled" },
      );
      await job.check();
    }
  });
});
