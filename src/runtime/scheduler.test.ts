import { expect, test } from "vitest";
import { type DrivenJob, NODE, owner, startJob } from "../../test/support/kernel.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import { releaseAllLocks, takeDirectory } from "../kernel/commands/locks.js";
import { HeldUp } from "./scheduler.js";

describeStores((fresh) => {
  test.each(["lets go", "dies", "gets news"])("a queued job is passed over until a job %s", async (change) => {
    const store = await testStore(await fresh());
    const start = () => startJob(store, [owner("a", [], ["src"])]);
    const take = ({ kernel, id }: DrivenJob) => kernel.transact((command) => takeDirectory(command, id, NODE));
    const [holder, queued] = [await start(), await start()];
    await take(holder);
    await take(queued);
    let isDead = false;
    const heldUp = new HeldUp({ isGone: () => isDead });
    const isTried = async () =>
      (await store.read((session) => heldUp.dueJobs(session, 1000))).some(({ id }) => id === queued.id);
    expect([await isTried(), await isTried(), await isTried()]).toEqual([true, false, false]);

    if (change === "lets go") await holder.command(async (tx) => releaseAllLocks(tx));
    else if (change === "dies") isDead = true;
    else await queued.command(async (tx) => tx.emit({ type: "job.notice", text: "News." }));
    expect(await isTried()).toBe(true);
  });
});
