import fc from "fast-check";
import { expect, test } from "vitest";
import {
  assignment,
  type DrivenJob,
  delegate,
  hand,
  NODE,
  owner,
  pooled,
  startJob,
} from "../../test/support/kernel.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import { Refusal } from "../types/refusal.js";
import { requestApproval, waitFor } from "./commands/approvals.js";
import { startSubagent } from "./commands/children.js";
import { takeDirectory } from "./commands/locks.js";
import { sendMessage } from "./commands/messages.js";
import { decideAsPerson, reviseAsPerson, sendAsPerson, stopAsPerson } from "./commands/people.js";
import { amendTask, cancelTask } from "./commands/replan.js";
import { declareLost, endRun, holdRun, RunOver } from "./commands/runs.js";
import { allMembers } from "./queries/members.js";
import { looseEndsOf, taskNamed } from "./queries/tasks.js";

const TASKS = ["a", "b", "c", "d", "e"];
const ROOTS = [[], ["src"], ["src/x"], ["docs"]];

type Action = (job: DrivenJob, running: string, task: string) => Promise<unknown>;

/** Delivers if it can, as a well-behaved member would. */
async function work(job: DrivenJob, name: string) {
  await job.read(name);
  const [task, looseEnds] = await job.as(
    name,
    async (tx, { task }) => [task, task ? await looseEndsOf(tx, task) : []] as const,
  );
  for (const each of looseEnds) await job.command(async (tx) => cancelTask(tx, await tx.tasks.get(each.id), "Enough."));
  await (task ? job.deliver(name) : job.rest(name));
}

const ACTIONS: Record<string, Action> = {
  work,
  fail: (job, name) => job.as(name, (_, { task }) => task).then((task) => task && job.fail(name)),
  wait: (job, name, task) => job.rest(name, task),
  park: (job, name) => job.end(name, { reason: "parked" }),
  send: (job, name, task) => job.as(name, (tx, { member }) => sendMessage(tx, member, task, "Hello.")),
  stop: (job, _, task) => job.command((tx) => stopAsPerson(tx, task)),
  revise: (job, _, task) => job.command((tx) => reviseAsPerson(tx, task, "Again.")),
  interrupt: (job, name) => job.command((tx) => sendAsPerson(tx, name, "Listen.", true)),
  amend: (job, _, task) => job.command(async (tx) => amendTask(tx, await taskNamed(tx, task), assignment(["src"]))),
  async crash(job, name) {
    const runId = await job.runId(name);
    await job.command((tx) => declareLost(tx, runId, NODE));
    await job.end(name, { reason: "lost" });
  },
  async ask(job, name, task) {
    await job.read(name);
    await job.as(name, async (tx, state) => {
      const wait = waitFor(await requestApproval(tx, state.member, { tool: "bash", args: task, reason: "", like: [] }));
      if (task < "c") holdRun(tx, state, wait);
      else await endRun(tx, state.run.id, { wait });
    });
  },
  delegate: (job, name) =>
    job.as(name, async (tx, { task }) => {
      if (!task || task.kind === "subagent") return;
      await startSubagent(tx, task, undefined, { assignment: task.assignment, delegate: delegate(), callKey: "0.0" });
    }),
};

/** A run that was told to stop ends, and a refusal changes nothing. */
async function attempt(job: DrivenJob, action: Action, pick: number) {
  await job.dispatch();
  const live = await job.query(async (tx) => {
    const names = [];
    for (const { name, runId, wait } of await allMembers(tx)) {
      if (runId !== null && (!wait || (await tx.runs.get(runId)).stop)) names.push(name);
    }
    return names;
  });
  const name = live[pick % live.length];
  if (name === undefined) return false;
  await action(job, name, TASKS[pick % TASKS.length] ?? "").catch((error) => {
    if (error instanceof RunOver) return job.end(name);
    if (!(error instanceof Refusal)) throw error;
  });
  await job.check();
  return true;
}

const shape = fc.record({ own: fc.boolean(), on: fc.subarray(TASKS), roots: fc.constantFrom(...ROOTS) });
const scenario = fc.record({
  shapes: fc.array(shape, { minLength: TASKS.length, maxLength: TASKS.length }),
  concurrency: fc.constantFrom(1, 2, 8),
  steps: fc.array(fc.tuple(fc.constantFrom("work", "work", "work", ...Object.keys(ACTIONS)), fc.nat(59)), {
    maxLength: 30,
    size: "max",
  }),
});

describeStores((fresh) => {
  test("whatever happens to a job, it stays consistent, and ends once the faults do", async () => {
    const options = await fresh();
    const store = await testStore(options);
    let jobs = 0;
    const property = fc.asyncProperty(scenario, async ({ shapes, concurrency, steps }) => {
      const team = shapes.map(({ own, on, roots }, index) => {
        const name = TASKS[index] ?? "";
        return (own ? owner : pooled)(
          name,
          on.filter((other) => other < name),
          roots,
        );
      });
      const job = await startJob(store, [hand("m"), ...team], { concurrency, dir: `/${++jobs}` });
      await job.kernel.transact((command) => takeDirectory(command, job.id, NODE));
      for (const [action, pick] of steps) await attempt(job, ACTIONS[action] ?? work, pick);

      for (let round = 0; round < 100; round++) {
        if (await attempt(job, work, 0)) continue;
        const pending = (await job.status()).approvals.filter(({ status }) => status === "pending");
        if (pending.length === 0) break;
        for (const { id } of pending) await job.command((tx) => decideAsPerson(tx, id, "approved", {}));
      }
      expect(await job.row()).toMatchObject({ endedAt: expect.any(Number), dueAt: null, locks: [] });
    });
    await fc.assert(property, { seed: 1, numRuns: options.database ? 5 : 100, endOnFailure: true });
  });
});
