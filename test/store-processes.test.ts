import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { hand, NODE, pooled, startJob } from "./support/kernel.js";
import { describeStores, testStore } from "./support/stores.js";

const DIST = new URL("../dist/", import.meta.url);

/** Runs `body` in three processes of the built program, each with the store open. */
async function inThreeProcesses(options: object, body: string) {
  const script = `
    import { openStore } from "${DIST}store/open.js";
    import { Kernel } from "${DIST}kernel/kernel.js";
    import { dispatch } from "${DIST}kernel/commands/dispatch.js";
    import { failTask } from "${DIST}kernel/commands/tasks.js";
    import { endRun, fence } from "${DIST}kernel/commands/runs.js";
    const store = await openStore({ ...${JSON.stringify(options)}, clock: Date.now });
    const kernel = new Kernel(store, () => crypto.randomUUID());
    ${body}
    await store.close();`;
  const run = () => promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { env: {} });
  return Promise.all([run(), run(), run()]);
}

describeStores((fresh) => {
  test("three processes migrate an empty database once, and claim each task once", async () => {
    const options = await fresh();
    expect(await inThreeProcesses(options, "")).toEqual(Array(3).fill({ stdout: "", stderr: "" }));

    const names = Array.from({ length: 150 }, (_, index) => `t${index}`);
    const team = [hand("m"), hand("n"), hand("o"), ...names.map((name) => pooled(name))];
    const job = await startJob(await testStore(options), team, { setup: { led: false } });
    const outputs = await inThreeProcesses(
      options,
      `for (let over = false; !over; ) {
        const pass = await kernel.command("${job.id}", (tx) => dispatch(tx, { node: ${JSON.stringify(NODE)}, leaseMs: 1 }));
        over = pass.over;
        for (const { run, task } of pass.started) {
          console.log(task.name);
          await kernel.command("${job.id}", async (tx) => {
            await failTask(tx, (await fence(tx, run.id)).task, { code: "gave_up", message: "No." });
            await endRun(tx, run.id);
          });
        }
      }`,
    );
    expect(outputs.flatMap(({ stdout }) => stdout.match(/\S+/g) ?? []).sort()).toEqual(names.sort());
    await job.check();
  });
});
