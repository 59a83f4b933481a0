import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, inject, test } from "vitest";
import type { JobStatus } from "../../src/types/status.js";
import { cliProject } from "../support/cli.js";
import { putFiles } from "../support/folders.js";
import { hasPostgres, usePostgres } from "../support/postgres.js";
import { hasSmallDisk, smallDisk } from "../support/small-disk.js";
import { audit, type Project } from "./audit.js";
import { type Fleet, KEY, startFleet } from "./fleet.js";
import { calls, NOTE, requestFor, script } from "./workload.js";

const SHORT = inject("short" as never) as boolean;
const LEASE_MS = 3000;
/** Once the faults have stopped, a job that logs nothing for this long is stuck. It is above the longest backoff. */
const STUCK_MS = 90_000;

type Faults = Record<string, (slot: number) => Promise<void>>;

async function projectWith(settings: object) {
  const project = await cliProject(script, { git: true, files: { "README.md": "Hello\n" } });
  const providers = { local: { api: "openai-chat", baseUrl: project.model.url, apiKeyEnv: KEY } };
  // Faults come so thickly that one task may meet more of them than the default allows.
  const limits = { leaseSeconds: LEASE_MS / 1000, maxResumes: 100 };
  const config = { model: "local/scripted", providers, sandbox: "off", ...limits, ...settings };
  putFiles(project.home, { "config.yaml": JSON.stringify(config) });
  return project;
}

/** Each fault in turn strikes a batch of new jobs, and aims at a node that is waiting for the model. */
async function storm({ model }: Project, fleet: Fleet, faults: Faults, rounds: number, batch: number) {
  const [ids, kinds] = [[] as Promise<string>[], Object.values(faults)];
  const secondTurns: Promise<unknown>[] = [];
  async function submit(index: number): Promise<string> {
    const [path, body] = requestFor(index);
    const { id } = JSON.parse(await fleet.request(path, { key: `job-${index}`, body }));
    const goOn = () => fleet.request(`/jobs/${id}/say`, { key: `turn-${index}`, body: { text: NOTE } });
    if (path === "/conversations") secondTurns.push(ended(fleet, [id]).then(goOn));
    return id;
  }
  await fleet.started();
  for (let round = 0; round < rounds; round++) {
    const due = model.requests.length + Math.random() * batch * 2;
    for (let count = 0; count < batch; count++) ids.push(submit(ids.length));
    while (model.requests.length <= due) await once(calls, "call", { signal: AbortSignal.timeout(STUCK_MS) });
    await kinds[round % kinds.length]?.(Number(model.requests.at(-1)?.headers.authorization?.at(-1)));
    await Promise.all(ids);
  }
  await Promise.all(secondTurns);
  return Promise.all(ids);
}

async function ended(fleet: Fleet, ids: string[]) {
  const jobs = new Map<string, JobStatus>();
  for (let heard = Date.now(); ; await sleep(1000)) {
    for (const id of ids.filter((each) => !jobs.get(each)?.endedAt)) {
      const job: JobStatus = JSON.parse(await fleet.request(`/jobs/${id}`));
      if (job.seq !== jobs.get(id)?.seq) heard = Date.now();
      jobs.set(id, job);
    }
    const open = [...jobs.values()].filter(({ endedAt }) => endedAt === null);
    if (open.length === 0) return [...jobs.values()];
    const waits = open.map(({ id, paused, tasks }) => [
      id,
      paused,
      tasks.map((task) => [task.status, task.waitingFor]),
    ]);
    expect(Date.now() - heard, `Stuck: ${JSON.stringify(waits)}`).toBeLessThan(STUCK_MS);
  }
}

async function survives(project: Project, fleet: Fleet, faults: Faults, rounds: number, batch: number) {
  const ids = await storm(project, fleet, faults, rounds, batch);
  const audits = [];
  for (const job of await ended(fleet, ids)) audits.push(await audit(job, fleet, project));

  // A request that was sent again made no second job.
  const stored: { id: string }[] = JSON.parse(await fleet.request("/jobs?limit=200")).items;
  expect(stored.map(({ id }) => id).sort()).toEqual(ids.toSorted());
  expect(fleet.deaths).toEqual([]);
  const lostRuns = audits.reduce((sum, each) => sum + each.lostRuns, 0);
  const replies = audits.reduce((sum, each) => sum + each.replies, 0);
  expect(lostRuns, "No fault met a run").toBeGreaterThan(0);
  console.log(
    `${ids.length} jobs completed under ${rounds} faults (${Object.keys(faults).join(", ")}). ${lostRuns} runs were lost, ` +
      `and ${replies} of ${project.model.requests.length} model calls were recorded.`,
  );
}

const processFaults = (fleet: Fleet): Faults => ({
  "kill -9": fleet.kill,
  SIGSTOP: (slot) => fleet.freeze(slot, LEASE_MS * 1.5),
});

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  const postgres = usePostgres();

  test("three nodes lose nothing to kills, freezes and database crashes", async () => {
    const project = await projectWith({ database: await postgres.freshDatabase() });
    const fleet = startFleet(project);
    async function restart() {
      await postgres.crash();
      await sleep(Math.random() * LEASE_MS * 1.5);
      await postgres.start();
    }
    await survives(
      project,
      fleet,
      { ...processFaults(fleet), "database crash": restart },
      SHORT ? 3 : 25,
      SHORT ? 6 : 8,
    );
  });
});

describe.skipIf(!hasSmallDisk)("on SQLite", () => {
  test("three processes lose nothing to kills, freezes and a full disk", async () => {
    const project = await projectWith({});
    const disk = await smallDisk(project.home);
    const fleet = startFleet(project, disk.wrapper);
    async function fill() {
      disk.fill();
      await sleep(LEASE_MS * 1.5);
      disk.free();
    }
    await survives(project, fleet, { "full disk": fill, ...processFaults(fleet) }, SHORT ? 3 : 12, SHORT ? 6 : 8);
  });
});
