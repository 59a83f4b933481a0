import { expect, test } from "vitest";
import { assignment, type DrivenJob, hand, owner, pooled, startJob } from "../../test/support/kernel.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import { reopenJob } from "./commands/job.js";
import { reviseAsPerson, sendAsPerson, stopAsPerson } from "./commands/people.js";
import { amendTask, cancelTask, disband, reviseTask } from "./commands/replan.js";
import { RunOver } from "./commands/runs.js";
import { addToTeam, type Declared } from "./commands/team.js";
import { looseEndsOf, taskNamed } from "./queries/tasks.js";

const revise = (job: DrivenJob, name: string) =>
  job.command(async (tx) => reviseTask(tx, await taskNamed(tx, name), "Again."));
const looseEnds = (job: DrivenJob) =>
  job.query(async (tx) => (await looseEndsOf(tx, await tx.root())).map(({ name }) => name));

async function deliverInTurn(job: DrivenJob, ...names: string[]) {
  for (const name of names) {
    expect(await job.dispatch()).toEqual([name]);
    await job.deliver(name);
  }
}

describeStores((fresh) => {
  const start = async (team: Declared[]) => startJob(await testStore(await fresh()), team);
  const chain = () => start([owner("a"), owner("b", ["a"]), owner("c", ["b"]), owner("d", ["c"])]);

  test("a revision makes what was built on it stale, and that runs again in order", async () => {
    const job = await chain();
    await deliverInTurn(job, "a", "b", "c");
    await revise(job, "a");
    expect(await job.tasks()).toMatchObject({ a: "claimable", b: "stale", c: "stale", d: "pending" });
    await job.check();
    await deliverInTurn(job, "a", "b", "c", "d");
    expect((await job.task("c"))?.deliveries).toMatchObject([
      { version: 1, inputs: { b: 1 } },
      { version: 2, inputs: { b: 2 } },
    ]);
    expect((await job.task("d"))?.version).toBe(1);
  });

  test("refuses a revision while the task, or one downstream, is in progress", async () => {
    const job = await chain();
    await deliverInTurn(job, "a");
    await job.dispatch();
    await expect(revise(job, "a")).rejects.toMatchObject({ code: "downstream_busy" });
    await expect(revise(job, "b")).rejects.toMatchObject({ code: "not_revisable" });
  });

  test("revising a failed pool task keeps its member and unblocks its dependents", async () => {
    const job = await start([hand("m"), hand("n"), pooled("x"), pooled("a"), pooled("b", ["a", "x"])]);
    expect(await job.dispatch()).toEqual(["m:x", "n:a"]);
    await job.deliver("m");
    await job.fail("n");
    await revise(job, "a");
    expect(await job.task("a")).toMatchObject({ version: 2, failure: null });
    expect((await job.tasks()).b).toBe("pending");
    expect((await job.dispatch()).sort()).toEqual(["lead", "n:a"]);
  });

  test("cancelling a failed task keeps its record, and lets the job complete", async () => {
    const job = await chain();
    await job.dispatch();
    await job.fail("a");
    expect(await looseEnds(job)).toEqual(["a", "b", "c", "d"]);
    await job.command(async (tx) => cancelTask(tx, await taskNamed(tx, "a"), "Not needed."));
    expect(await job.tasks()).toMatchObject({ a: "failed", b: "cancelled", d: "cancelled" });
    expect(await looseEnds(job)).toEqual([]);
  });

  test("a replan that is refused in part changes nothing", async () => {
    const job = await chain();
    const before = await job.status();
    const replan = job.command(async (tx) => {
      await cancelTask(tx, await taskNamed(tx, "b"), "Not needed.");
      await addToTeam(tx, [owner("e", ["a"])]);
      await addToTeam(tx, [owner("f", ["nothing"])]);
    });
    await expect(replan).rejects.toMatchObject({ code: "unknown_dependency" });
    expect(await job.status()).toEqual(before);
  });

  test("an amendment reaches the member that has the task", async () => {
    const job = await chain();
    await job.dispatch();
    await job.command(async (tx) => amendTask(tx, await taskNamed(tx, "a"), { ...assignment(), goal: "Other." }));
    expect(await job.read("a")).toEqual([expect.stringContaining("amended")]);
    expect((await job.task("a"))?.goal).toBe("Other.");
  });

  test("disbanding cancels what is unfinished and keeps what was delivered", async () => {
    const job = await chain();
    await deliverInTurn(job, "a");
    await job.dispatch();
    await job.command((tx) => disband(tx, "Enough."));
    await job.end("b");
    expect(await job.tasks()).toMatchObject({ root: "in_progress", a: "completed", b: "cancelled", d: "cancelled" });
    expect(await job.members()).toMatchObject({ a: "done", b: "cancelled", d: "cancelled" });
    await job.check();
  });

  test("a cancel is recorded first, and nothing that follows changes it", async () => {
    const job = await start([hand("m"), pooled("a"), pooled("b", ["a"])]);
    await job.dispatch();
    await job.command((tx) => stopAsPerson(tx, "a"));
    await job.command((tx) => sendAsPerson(tx, "m", "Stop.", true));
    await expect(job.deliver("m")).rejects.toThrow(RunOver);
    await expect(revise(job, "a")).rejects.toMatchObject({ code: "not_revisable" });
    await job.end("m", { reason: "failed" });
    expect((await job.status()).runs).toMatchObject([{ finishReason: "cancelled" }]);
    expect(await job.tasks()).toMatchObject({ a: "cancelled", b: "cancelled" });
    expect(await job.dispatch()).toContain("lead");
  });

  test("a stopped job ends with its last run, and can be continued", async () => {
    const job = await chain();
    await job.dispatch();
    await job.command((tx) => stopAsPerson(tx));
    expect(await job.dispatch()).toEqual([]);
    await expect(job.command((tx) => reopenJob(tx, "More.", "lead"))).rejects.toMatchObject({ code: "job_unfinished" });
    await job.end("a");
    await job.dispatch();
    expect(new Set(Object.values(await job.tasks()))).toEqual(new Set(["cancelled"]));

    await job.command((tx) => reopenJob(tx, "More.", "lead"));
    await deliverInTurn(job, "lead");
    expect(await job.task("root")).toMatchObject({ status: "completed", version: 2 });
  });

  test("a person's revision reopens a finished job, and the team goes first", async () => {
    const job = await start([owner("a"), owner("b", ["a"])]);
    await deliverInTurn(job, "a", "b", "lead");
    await job.dispatch();
    await job.command((tx) => reviseAsPerson(tx, "a", "Again."));
    await deliverInTurn(job, "a", "b", "lead");
    await job.check();
  });
});
