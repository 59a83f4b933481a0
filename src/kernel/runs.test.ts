import { expect, test } from "vitest";
import {
  assignment,
  type DrivenJob,
  delegate,
  type JobOptions,
  LEASE_MS,
  NODE,
  owner,
  startJob,
} from "../../test/support/kernel.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import type { TaskRow } from "../store/schema.js";
import type { Budget } from "../types/status.js";
import { NO_USAGE } from "../types/transcript.js";
import { childOfCall, startSubagent } from "./commands/children.js";
import { resumeJob } from "./commands/job.js";
import { takeDirectory } from "./commands/locks.js";
import { stopAsPerson } from "./commands/people.js";
import { amendTask } from "./commands/replan.js";
import { backOff, declareLost, fence, heartbeat, holdRun, RunOver } from "./commands/runs.js";
import { addSegment, changesPassedUnder, closeSegment, deliverSegments, openSegments } from "./commands/segments.js";
import { obstacleToStep, recordReply, recordResult, withinStepLimit } from "./commands/steps.js";
import { keyOfCall } from "./commands/tasks.js";
import type { Declared } from "./commands/team.js";
import { taskNamed } from "./queries/tasks.js";

const CALL = { type: "call" as const, id: "1", name: "read", args: {} };
const usage = { ...NO_USAGE, inputTokens: 100, costUsd: 1 };

const step = (job: DrivenJob, name: string) =>
  job.as(name, async (tx, state) => {
    for (const open of (await recordReply(tx, state, { parts: [CALL], usage })).calls) {
      await recordResult(tx, state, open, CALL, { text: "Same.", isError: false });
    }
  });
const take = (job: DrivenJob) => job.kernel.transact((command) => takeDirectory(command, job.id, NODE));

async function lose(job: DrivenJob, name: string) {
  const runId = await job.runId(name);
  await job.command((tx) => declareLost(tx, runId, NODE));
  await job.end(name, { reason: "lost" });
}

describeStores((fresh) => {
  async function running(team: Declared[] = [owner("a")], options?: JobOptions) {
    const job = await startJob(await testStore(await fresh()), team, options);
    await take(job);
    await job.dispatch();
    return job;
  }

  test("a heartbeat keeps a lease; without one the run is fenced off and its task resumes", async () => {
    const job = await running();
    const runId = await job.runId("a");
    const reap = () => job.command((tx) => declareLost(tx, runId, { ...NODE, started: "other" }));
    job.skip(LEASE_MS * 0.75);
    await job.command((tx) => heartbeat(tx, [runId], LEASE_MS + 0.5));
    job.skip(LEASE_MS * 0.75);
    expect(await reap()).toBeNull();
    job.skip(LEASE_MS);
    expect(await reap()).toMatchObject({ stop: "lost" });

    await job.end("a");
    expect(await job.dispatch()).toEqual([]);
    await job.end("a", { reason: "lost" });
    expect(await job.dispatch()).toEqual(["a"]);
    await expect(job.command((tx) => fence(tx, runId))).rejects.toThrow(RunOver);
  });

  test.each([0, 2])("a task fails after %i resumes with no step between", async (maxResumes) => {
    const job = await running([owner("a")], { setup: { maxResumes } });
    for (let round = 0; round < 2; round++) {
      await job.read("a");
      await step(job, "a");
      for (let loss = 0; loss < maxResumes; loss++) {
        await lose(job, "a");
        expect(await job.dispatch()).toEqual(["a"]);
      }
    }
    await lose(job, "a");
    expect((await job.task("a"))?.failure?.code).toBe("crashed");
    expect(await job.dispatch()).toEqual(["lead"]);
  });

  test("a claim whose run could not start is released", async () => {
    const job = await running();
    await job.end("a", { reason: "parked" });
    expect(await job.task("a")).toMatchObject({ status: "claimable", waitingFor: { kind: "worker" } });
    expect(await job.dispatch()).toEqual(["a"]);
  });

  test.each<[Budget, Budget]>([
    [{ maxTokens: 100 }, { maxTokens: 1000 }],
    [{ maxCostUsd: 1 }, { maxCostUsd: 2 }],
    [{ maxTimeMs: 600_000 }, { maxTimeMs: 1_200_000 }],
    [{ maxRuns: 1 }, { maxRuns: 2 }],
  ])("a spent budget of %o pauses the job until it is raised", async (budget, raised) => {
    const job = await running([owner("a"), owner("b", ["a"])], { budget });
    await step(job, "a");
    job.skip(600_000);
    expect((await job.command(async (tx) => obstacleToStep(tx, undefined)))?.kind).toBe(
      budget.maxRuns ? undefined : "budget",
    );
    await job.deliver("a");
    job.skip(LEASE_MS);
    const unset = Object.fromEntries(Object.keys(budget).map((key) => [key, undefined]));
    await job.command((tx) => resumeJob(tx, unset, false));
    expect(await job.dispatch()).toEqual([]);
    expect([(await job.status()).paused?.kind, (await job.task("b"))?.waitingFor?.kind]).toEqual(["budget", "budget"]);
    await job.command((tx) => resumeJob(tx, raised, false));
    expect(await job.dispatch()).toEqual(["b"]);
  });

  test("a retry is a timer that others on the provider respect, and no reason to wake the lead", async () => {
    const job = await running();
    const fault = { reason: "Busy.", provider: "p", afterMs: 600_000.5, jitter: 0.3 };
    const wait = await job.as("a", (tx, state) => backOff(tx, state, fault));
    await job.end("a", { wait });
    expect(await job.dispatch()).toEqual([]);
    expect(wait).toMatchObject({ at: (await job.row()).dueAt });
    expect(await job.command(async (tx) => [obstacleToStep(tx, "p"), obstacleToStep(tx, "q")])).toEqual([wait, null]);
    job.skip(601_000);
    expect(await job.dispatch()).toEqual(["a"]);
  });

  test("a loop or a spent step limit fails the task", async () => {
    const job = await running([owner("a"), owner("b")], {
      setup: { limits: { tasks: 9, members: 9, steps: 7, messageChars: 9 } },
    });
    await job.read("a");
    for (let count = 0; count < 6; count++) await step(job, "a");
    for (let count = 0; count < 7; count++) await step(job, "b");
    expect(await job.as("b", withinStepLimit)).toBe(false);
    expect((await job.status()).tasks.map(({ failure }) => failure?.code)).toEqual([undefined, "loop", "step_limit"]);
  });

  test("a run that waits for its child gives up its slot, and gets it back", async () => {
    const job = await running([owner("subagent-2")], { concurrency: 1 });
    const child = await job.as("subagent-2", async (tx, state) => {
      const [callKey = ""] = (await recordReply(tx, state, { parts: [CALL] })).calls.map(keyOfCall);
      const parent = state.task as TaskRow;
      await startSubagent(tx, parent, undefined, { assignment: assignment(), delegate: delegate(), callKey });
      holdRun(tx, state, { kind: "children", tasks: [] });
      return (await childOfCall(tx, parent, callKey))?.name ?? "";
    });
    expect(await job.dispatch()).toEqual([child]);
    await job.deliver(child);
    expect(await job.dispatch()).toEqual([]);
    expect((await job.row()).counts).toMatchObject({ working: 1, liveRuns: 1, messages: 0 });
    await job.check();
  });

  test("a child does not outlive its parent", async () => {
    const job = await running();
    const child = { assignment: assignment(), delegate: delegate(), callKey: "0.0" };
    await job.as("a", (tx, { task }) => startSubagent(tx, task as TaskRow, "child", child));
    await job.dispatch();
    await job.fail("a");
    await expect(job.deliver("child")).rejects.toThrow(RunOver);
    expect((await job.tasks()).child).toBe("cancelled");
  });

  test("writers with overlapping roots take turns, and a cancelled one holds on until its run ends", async () => {
    const job = await running([owner("a", [], ["src"]), owner("b", [], ["src/b"]), owner("c", [], ["docs"])]);
    expect(await job.tasks()).toMatchObject({ a: "in_progress", b: "claimable", c: "in_progress" });
    expect((await job.task("b"))?.waitingFor).toEqual({ kind: "lock", holder: "a" });
    await job.command((tx) => stopAsPerson(tx, "a"));
    expect(await job.dispatch()).toEqual(["lead"]);
    await job.end("a");
    expect(await job.dispatch()).toEqual(["b"]);
  });

  test("amended roots are locked anew, even if the run is lost meanwhile", async () => {
    const job = await running([owner("a", [], ["src"])]);
    await job.command(async (tx) => amendTask(tx, await taskNamed(tx, "a"), assignment(["docs"])));
    await lose(job, "a");
    await job.dispatch();
    expect((await job.row()).locks).toMatchObject([{ task: "a", roots: ["docs"] }]);
  });

  test("only what children had accepted has passed under a task, in the order of writing", async () => {
    const job = await running([owner("a"), owner("b")]);
    await job.command(async (tx) => {
      for (const [index, taskId] of [3, 2, 2].entries()) {
        const { id } = addSegment(tx, taskId, { roots: ["."] });
        await closeSegment(tx, id, [{ path: `${index}`, before: null, after: null }]);
        if (index < 2) await deliverSegments(tx, taskId, index + 1);
      }
      addSegment(tx, 3, { roots: ["."] });
    });
    expect(await job.query((tx) => changesPassedUnder(tx, 1))).toMatchObject([{ path: "0" }, { path: "1" }]);
    expect(await job.query(openSegments)).toMatchObject([{ id: 4 }]);
  });

  test("one job at a time writes in a directory", async () => {
    const store = await testStore(await fresh());
    const writing = (dir: string) => startJob(store, [], { dir, assignment: assignment(["."]) });
    const [first, inner, beside] = [await writing("/p"), await writing("/p/inner"), await writing("/p2")];
    expect([await take(first), (await take(inner))?.id, await take(beside)]).toEqual([null, first.id, null]);
    expect(await inner.dispatch()).toEqual([]);
    expect((await inner.task("root"))?.waitingFor).toEqual({ kind: "lock", holder: `job ${first.id}` });
    await first.command((tx) => stopAsPerson(tx));
    await first.dispatch();
    expect([await take(inner), await inner.dispatch()]).toEqual([null, ["lead"]]);
  });
});
