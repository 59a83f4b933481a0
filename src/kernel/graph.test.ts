import { expect, test } from "vitest";
import { delegate, hand, type JobOptions, owner, pooled, startJob } from "../../test/support/kernel.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import { stopAsPerson } from "./commands/people.js";
import { addToTeam, type Declared } from "./commands/team.js";
import { jobIdByKey, jobIdByPrefix, listJobs } from "./queries/jobs.js";
import { eventsAfter } from "./queries/log.js";
import { teamCanAdvance } from "./queries/members.js";
import { inputsOf, taskNamed } from "./queries/tasks.js";

describeStores((fresh) => {
  const start = async (team?: Declared[], options?: JobOptions) =>
    startJob(await testStore(await fresh()), team, options);

  test("runs a diamond in order, and wakes the lead once, at the end", async () => {
    const job = await start([owner("a"), owner("b", ["a"]), owner("c", ["A"]), owner("d", ["b", "c"])]);
    expect(await job.dispatch()).toEqual(["a"]);
    expect((await job.task("d"))?.waitingFor).toEqual({ kind: "dependency", tasks: ["b", "c"] });
    await job.deliver("a");
    expect(await job.query(teamCanAdvance)).toBe(true);
    expect(await job.dispatch()).toEqual(["b", "c"]);
    await job.deliver("b");
    expect(await job.dispatch()).toEqual([]);
    expect(await job.members()).toEqual({ lead: "idle", a: "done", b: "done", c: "spawning", d: "idle" });
    await job.deliver("c");
    expect(await job.dispatch()).toEqual(["d"]);
    const inputs = await job.query(async (tx) => inputsOf(tx, await taskNamed(tx, "d")));
    expect(inputs).toMatchObject({ b: { version: 1, summary: "b is done." }, c: { version: 1 } });
    await job.deliver("d");

    expect([await job.dispatch(), await job.dispatch()]).toEqual([["lead"], []]);
    expect(await job.query(teamCanAdvance)).toBe(false);
    const told = await job.read("lead");
    expect(told).toHaveLength(5);
    expect(told.at(-1)).toContain("every task is delivered");
    await job.deliver("lead");
    await job.dispatch();
    expect(await job.status()).toMatchObject({ status: "completed", summary: "root is done." });
    expect((await job.events()).at(-1)?.type).toBe("job.finished");
    expect((await job.row()).dueAt).toBeNull();
    await job.check();
  });

  test("refuses a faulty team by name, and writes nothing", async () => {
    const job = await start([], {
      leadName: "Ada",
      setup: { limits: { tasks: 4, members: 3, steps: 1, messageChars: 1 } },
    });
    const before = await job.status();
    const faults: [Declared[], string][] = [
      [[owner("José"), owner("JOSE\u0301")], "are the same name"],
      [[owner("Lead")], "is reserved"],
      [[owner("ada")], '"Ada" is taken'],
      [[owner("a", ["b\0"])], "not a task of the team"],
      [[owner("a", ["root"])], "not a task of the team"],
      [[owner("a", ["b"]), owner("b", ["c"]), owner("c", ["a"])], "a → b → c → a"],
      [[pooled("a")], 'take the task "a"'],
      [[hand("m"), pooled("a", [], [], "expert")], 'profile "expert"'],
      [[hand("m", "worker", []), pooled("a", [], ["src"])], "that may write"],
      [[owner("m", ["b"]), pooled("a"), pooled("b", ["a"])], 'take the task "a"'],
      [["a", "b", "c", "d"].map((name) => hand(name)), "limits.members"],
      [["a", "b", "c", "d", "e"].map((name) => pooled(name)), "limits.tasks"],
    ];
    for (const [team, message] of faults) {
      const refusal = { name: "Refusal", message: expect.stringContaining(message) };
      await expect(job.command((tx) => addToTeam(tx, team))).rejects.toMatchObject(refusal);
    }
    expect(await job.status()).toEqual(before);
  });

  test("gives out the pool longest chain first, to members with nothing of their own", async () => {
    const job = await start([owner("前端"), hand("m"), pooled("short"), pooled("long"), pooled("tail", ["long"])]);
    expect(await job.dispatch()).toEqual(["前端", "m:long"]);
    await job.deliver("前端");
    expect(await job.dispatch()).toEqual(["前端:short"]);
  });

  test("a task that is added later lengthens the chain that it depends on", async () => {
    const job = await start([hand("m"), pooled("a"), pooled("b")]);
    await job.command((tx) => addToTeam(tx, [pooled("c", ["b"])]));
    expect(await job.dispatch()).toEqual(["m:b"]);
  });

  test.each([1, 8])("each of %i pool tasks goes only to a member of its profile that may write", async (size) => {
    const reader = { ...hand("reader"), member: delegate("expert", []) };
    const tasks = Array.from({ length: size }, (_, n) => pooled(`t${n}`, [], ["src"], "Expert"));
    const team = [hand("plain"), reader, hand("writer", "expert"), ...tasks];
    const job = await start(team, { setup: { isolation: "worktree" } });
    expect(await job.dispatch()).toEqual(["writer:t0"]);
  });

  test.each([2, 3, 4, 5, 6])("one dispatch gives out a whole pool of %i", async (size) => {
    const numbers = Array.from({ length: size }, (_, n) => n);
    const job = await start(
      numbers.flatMap((n) => [hand(`m${n}`), pooled(`t${n}`)]),
      { concurrency: 8 },
    );
    expect(await job.dispatch()).toEqual(numbers.map((n) => `m${n}:t${n}`));
  });

  test("a failure blocks its dependents and wakes the lead", async () => {
    const job = await start([owner("a"), owner("b", ["a"]), owner("slow")]);
    await job.dispatch();
    await job.fail("a");
    expect(await job.dispatch()).toEqual(["lead"]);
    expect(await job.read("lead")).toEqual([expect.stringContaining('"a" failed')]);
    expect(await job.tasks()).toMatchObject({ a: "failed", b: "blocked" });
    expect((await job.members()).a).toBe("failed");
  });

  test.each(["fails", "is stopped"])("a job with no lead fails once nothing can advance, if a task %s", async (how) => {
    const job = await start([owner("a"), owner("b", ["a"]), owner("c")], { setup: { led: false } });
    await job.dispatch();
    await (how === "fails" ? job.fail("a") : job.command((tx) => stopAsPerson(tx, "a")).then(() => job.end("a")));
    await job.dispatch();
    expect((await job.status()).status).toBe("in_progress");
    await job.deliver("c");
    expect(await job.dispatch()).toEqual([]);
    expect((await job.task("root"))?.failure).toMatchObject({ code: "stalled" });

    await job.command((tx) => stopAsPerson(tx, "b"));
    expect(await job.row()).toMatchObject({ dueAt: null, endedAt: expect.any(Number) });
  });

  test("leaves a member that this worker cannot serve due for another", async () => {
    const job = await start([owner("a"), owner("b")]);
    expect(await job.dispatch({ serves: (_, member) => member.name === "b" })).toEqual(["b"]);
    expect((await job.row()).dueAt).not.toBeNull();
    expect(await job.dispatch()).toEqual(["a"]);
    expect((await job.row()).dueAt).toBeNull();
  });

  test("finds a job by its key, its prefix and its directory", async () => {
    const store = await testStore(await fresh());
    const job = await startJob(store, [], { key: "k\0", dir: "/one" });
    await startJob(store, [], { key: "k", dir: "/two" });
    await store.read(async (session) => {
      expect([await jobIdByKey(session, "k\0"), await jobIdByPrefix(session, job.id)]).toEqual([job.id, job.id]);
      expect(await listJobs(session, "/one", { limit: 10 })).toMatchObject([{ id: job.id, status: "claimable" }]);
      await expect(jobIdByPrefix(session, "000")).rejects.toMatchObject({ code: "ambiguous_job" });
    });
    await expect(startJob(store, [], { key: "k".repeat(513) })).rejects.toMatchObject({ code: "over_limit" });
    expect(await job.query((tx) => eventsAfter(tx, 2 ** 40, 10))).toEqual([]);
  });
});
