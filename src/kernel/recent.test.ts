import { expect, test } from "vitest";
import { owner, startJob } from "../../test/support/kernel.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import { Kernel } from "./kernel.js";
import type { JobTransaction } from "./transaction.js";

const read = async (tx: JobTransaction) => (await tx.lead()).session;
const write = (session: string) => async (tx: JobTransaction) => tx.members.update(await tx.lead(), { session });

describeStores((fresh) => {
  async function opened() {
    const store = await testStore(await fresh());
    const { id } = await startJob(store, [owner("a")]);
    return { id, one: new Kernel(store, () => "one"), other: new Kernel(store, () => "other") };
  }

  test("a command sees what another process wrote, even with no event", async () => {
    const { id, one, other } = await opened();
    await one.command(id, write("first"));
    await other.command(id, write("second"));
    expect(await one.command(id, read)).toBe("second");
  });

  test("a command sees nothing of one that was rolled back, and does not change the rows of an earlier one", async () => {
    const { id, one } = await opened();
    await one.command(id, write("kept"));
    const earlier = await one.command(id, (tx) => tx.lead());
    const failed = one.command(id, async (tx) => {
      await write("lost")(tx);
      await tx.flush("lost");
      throw new Error("No.");
    });
    await expect(failed).rejects.toThrow("No.");
    expect([earlier.session, await one.command(id, read)]).toEqual(["kept", "kept"]);
  });
});
