import { expect } from "vitest";
import { recordDelivery } from "../../src/kernel/commands/deliveries.js";
import { dispatch, type Worker } from "../../src/kernel/commands/dispatch.js";
import { createJob, endJob, letTeamStart, type NewJob } from "../../src/kernel/commands/job.js";
import { takeIn } from "../../src/kernel/commands/messages.js";
import { briefingOf, type Ending, endRun, fence, type RunState } from "../../src/kernel/commands/runs.js";
import { failTask } from "../../src/kernel/commands/tasks.js";
import { addToTeam, type Declared } from "../../src/kernel/commands/team.js";
import { Kernel } from "../../src/kernel/kernel.js";
import { eventsAfter } from "../../src/kernel/queries/log.js";
import { allMembers, findMember, liveRuns } from "../../src/kernel/queries/members.js";
import { unreadMessages } from "../../src/kernel/queries/messages.js";
import { jobStatus } from "../../src/kernel/queries/status.js";
import { allTasks, dependenciesOf } from "../../src/kernel/queries/tasks.js";
import type { JobTransaction } from "../../src/kernel/transaction.js";
import type { JobSetup, TaskRow } from "../../src/store/schema.js";
import type { Session, Store } from "../../src/store/store.js";
import type { Delivery } from "../../src/types/delivery.js";
import { isFinished } from "../../src/types/task.js";

export const NODE = { host: "here", pid: 1, started: "1" };
/** Long enough never to run out by itself. */
export const LEASE_MS = 3_600_000;

export const assignment = (roots: string[] = []) => ({ goal: "Do it.", roots, criteria: ["Done."], checks: [] });

export const delegate = (profile = "worker", roots = ["."]) => ({
  profile: { name: profile, description: "", instructions: "", runner: "model" as const },
  policy: { roots, allow: [[]], ask: [], deny: [], tools: [], sandbox: "auto" as const },
});

/** A task for the pool, a member that serves the pool, and a member with a task of its own. */
export const pooled = (name: string, dependsOn: string[] = [], roots: string[] = [], profile?: string): Declared => ({
  name,
  place: [name],
  task: { assignment: assignment(roots), dependsOn, ...(profile && { profile }) },
});
export const hand = (name: string, profile?: string, roots?: string[]): Declared => ({
  name,
  place: [name],
  member: delegate(profile, roots),
});
export const owner = (name: string, dependsOn: string[] = [], roots: string[] = []): Declared => ({
  ...pooled(name, dependsOn, roots),
  ...hand(name),
});

export const deliveryOf = ({ name, version, inputs }: TaskRow): Delivery => ({
  ...{ version, inputs, summary: `${name} is done.`, paths: [], skipped: [], verdict: "accepted", findings: [] },
  ...{ risk: "D1", riskReasons: [], checked: false, checks: [], review: null, changedPaths: [], at: 0 },
});

const SETUP: JobSetup = {
  ...{ protocol: "team", led: true, isolation: "shared", isolatesOutsiders: false, branch: null },
  ...{ backend: "in-process", model: null, trust: null, maxResumes: 3 },
  limits: { tasks: 20_000, members: 256, steps: 200, messageChars: 8000 },
};

export type JobOptions = Partial<Omit<NewJob, "setup">> & { setup?: Partial<JobSetup> };

let ids = 0;
const newId = () => (++ids).toString(36).padStart(12, "0");

/** A job whose team, if it has one, starts at once. */
export async function startJob(store: Store, team: Declared[] = [], { setup, ...options }: JobOptions = {}) {
  const job = driveJob(store, newId());
  await job.kernel.transact(async (command) => {
    const tx = await createJob(command, {
      ...{ id: job.id, key: null, dir: "/project", budget: {}, concurrency: 8, setup: { ...SETUP, ...setup } },
      ...{ assignment: assignment(), lead: delegate("default"), ...options },
    });
    if (team.length === 0) return;
    await addToTeam(tx, team);
    await letTeamStart(tx);
  });
  return job;
}

export type DrivenJob = ReturnType<typeof driveJob>;

/** Plays the runtime's part by hand, one command at a time. */
export function driveJob(store: Store, id: string) {
  let skipped = 0;
  const later = (session: Session): Session =>
    new Proxy(session, { get: (target, key) => (key === "now" ? target.now + skipped : Reflect.get(target, key)) });
  const kernel = new Kernel(
    {
      write: (work) => store.write((session) => work(later(session))),
      read: (work) => store.read((session) => work(later(session))),
      listen: (listener) => store.listen(listener),
      close: () => store.close(),
    },
    newId,
  );
  const command = <T>(work: (tx: JobTransaction) => Promise<T>) => kernel.command(id, work);
  const query = <T>(work: (tx: JobTransaction) => Promise<T>) => kernel.query(id, work);
  const runOf = async (tx: JobTransaction, name: string) => {
    const runId = (await findMember(tx, name))?.runId;
    if (!runId) throw new Error(`${name} has no run.`);
    return runId;
  };
  const as = <T>(name: string, work: (tx: JobTransaction, state: RunState) => Promise<T> | T) =>
    command(async (tx) => work(tx, await fence(tx, await runOf(tx, name))));
  const finish = (name: string, work: (tx: JobTransaction, state: RunState) => Promise<unknown>) =>
    as(name, async (tx, state) => {
      await work(tx, state);
      await endRun(tx, state.run.id);
    });
  const status = () => query(jobStatus);

  return {
    id,
    kernel,
    command,
    query,
    as,
    status,
    skip(ms: number) {
      skipped += ms;
    },
    row: () => query(async (tx) => tx.job),
    runId: (name: string) => query((tx) => runOf(tx, name)),
    events: () => query((tx) => eventsAfter(tx, 0, 100_000)),
    task: async (name: string) => (await status()).tasks.find((task) => task.name === name),
    tasks: async () => Object.fromEntries((await status()).tasks.map((task) => [task.name, task.status])),
    members: async () => Object.fromEntries((await status()).members.map((each) => [each.name, each.status])),
    check: () => query(checkInvariants),

    /** Says who started: `member`, or `member:task` if the task has another name. Ends a job that is over. */
    dispatch: (worker: Partial<Worker> = {}) =>
      command(async (tx) => {
        const { started, over } = await dispatch(tx, { node: NODE, leaseMs: LEASE_MS, ...worker });
        if (over) await endJob(tx);
        return started.map(({ member, task }) =>
          !task || task.name === member.name || task.kind === "root" ? member.name : `${member.name}:${task.name}`,
        );
      }),
    /** The start of a step: takes in the task and the unread messages, and returns those. */
    read: (name: string) =>
      as(name, async (tx, { member, task }) => {
        const messages = await unreadMessages(tx, member);
        takeIn(tx, member, "Input.", messages);
        if (task) tx.updateTurn(member, { briefed: briefingOf(task) });
        return messages.map(({ sender, text }) => `${sender}: ${text}`);
      }),
    deliver: (name: string) =>
      finish(name, (tx, { task }) => recordDelivery(tx, task as TaskRow, deliveryOf(task as TaskRow))),
    fail: (name: string) =>
      finish(name, (tx, { task }) => failTask(tx, task as TaskRow, { code: "gave_up", message: "No." })),
    /** Ends the turn with no delivery, perhaps to wait for a reply. */
    rest: (name: string, replyFrom: string | null = null) =>
      finish(name, async (tx, { member, task }) =>
        tx.updateTurn(member, { open: false, replyFrom, ...(task && { briefed: briefingOf(task) }) }),
      ),
    end: (name: string, ending?: Ending) => command(async (tx) => endRun(tx, await runOf(tx, name), ending)),
  };
}

/** What must hold between any two commands. */
async function checkInvariants(tx: JobTransaction) {
  const [tasks, members, runs] = [await allTasks(tx), await allMembers(tx), await liveRuns(tx)];
  const running = members.filter(({ runId }) => runId !== null);
  expect(running.map(({ runId }) => runId).sort()).toEqual(runs.map(({ id }) => id).sort());
  expect(tx.job.counts).toMatchObject({ liveRuns: runs.length, working: running.filter(({ wait }) => !wait).length });
  expect(tx.job.counts.working).toBeLessThanOrEqual(tx.job.concurrency);

  for (const { id, name, owned, taskId } of members) {
    const own = tasks.filter(({ ownerId, status }) => ownerId === id && !isFinished(status));
    const inHand = own.filter(({ status }) => status === "in_progress").map((task) => task.id);
    expect([name, owned, taskId === null ? [] : [taskId]]).toEqual([name, own.length, inHand]);
  }
  for (const task of tasks) {
    const unmet = (await dependenciesOf(tx, task)).filter(({ status }) => status !== "completed").length;
    expect([task.name, task.unmet, task.endedAt !== null]).toEqual([task.name, unmet, isFinished(task.status)]);
    if (/claimable|in_progress|completed/.test(task.status)) expect(unmet, task.name).toBe(0);
    if (/pending|blocked|stale/.test(task.status)) expect(unmet, task.name).toBeGreaterThan(0);
  }
  for (const { taskId, task } of tx.job.locks) {
    expect(tasks[taskId - 1]?.status === "in_progress" || runs.some((run) => run.taskId === taskId), task).toBe(true);
  }
  const seqs = (await eventsAfter(tx, 0, 100_000)).map(({ seq }) => seq);
  expect([seqs.length, seqs.at(-1)]).toEqual([tx.job.seq, tx.job.seq]);
}
