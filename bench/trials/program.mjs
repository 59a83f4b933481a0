// Muster as a program, with a scripted model over HTTP in this process.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { childrenCpuMs, familyCpuMs } from "../meter.mjs";
import { COMPLETE, modelServer } from "../model.mjs";
import { assignment, planOf, SHAPES } from "../shapes.mjs";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const BENCH = fileURLToPath(new URL("..", import.meta.url));

const node = (args, cwd, env) => promisify(execFile)(process.execPath, args, { cwd, env, maxBuffer: 2 ** 30 });
const muster = ({ dir, env }, ...args) => node([MAIN, ...args], dir, env);
const teamOf = (size) => Array.from({ length: size }, (_, n) => ({ name: `member${n}`, ...assignment() }));

async function useModel({ home }, script, settings) {
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ ...(await modelServer(script)), ...settings }));
}

function planFile({ home }, plan) {
  writeFileSync(join(home, "plan.json"), JSON.stringify(plan));
  return join(home, "plan.json");
}

async function measureChildren(count, run) {
  const [before, start] = [childrenCpuMs(), performance.now()];
  await run();
  return { wallMs: (performance.now() - start) / count, cpuMs: (childrenCpuMs() - before) / count };
}

export async function plan({ shape, size, ...place }) {
  await useModel(place, () => COMPLETE);
  const file = planFile(place, planOf(SHAPES[shape](size)));
  return measureChildren(size, () => muster(place, "run", "--plan", file));
}

/** The lead forms a team, rests, and completes when it is woken. Each task takes a second, so that it has to wait. */
export async function coordination({ members, size, ...place }) {
  const team = planOf(SHAPES.pool(size));
  let [calls, delivered] = [0, 0];
  await useModel(place, async (member, index) => {
    if (member !== "lead") {
      await sleep(1000);
      delivered++;
      return COMPLETE;
    }
    calls++;
    if (index === 0)
      return { name: "team_create", args: { members: team.members.slice(0, members), tasks: team.tasks } };
    return delivered < size ? "The team is at work." : COMPLETE;
  });
  await muster(place, "run", "Split the work.");
  return { calls };
}

/** `command` is one of Muster's, with a settings file and a finished job; without one, LangGraph is imported. */
export async function startUp({ command, ...place }) {
  const times = 5;
  if (command === "status") await plan({ ...place, shape: "chain", size: 10 });
  const args = command ? [MAIN, command] : ["--input-type=module", "--eval", 'import "@langchain/langgraph"'];
  const run = () => node(args, command ? place.dir : BENCH, place.env);
  await run();
  return measureChildren(times, async () => {
    for (let n = 0; n < times; n++) await run();
  });
}

/** The model answers nobody until every member is waiting for it. */
export async function members({ size, ...place }) {
  let [waiting, megabytes, release] = [0];
  const everyone = new Promise((resolve) => {
    release = resolve;
  });
  await useModel(place, async () => {
    if (++waiting === size) {
      const peak = /VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${running.child.pid}/status`, "utf8"));
      megabytes = (peak[1] * 1024) / 1e6;
      release(COMPLETE);
    }
    return everyone;
  });
  const file = planFile(place, { goal: "Work at once.", lead: false, members: teamOf(size) });
  const running = muster(place, "run", "--plan", file, "--concurrency", String(size));
  await running;
  return { megabytes };
}

/** Jobs that only read each wait for an approval. Of those that may write, one waits for its model, and the rest for its directory. */
const JOBS = {
  approval: { plan: { goal: "Ask first.", lead: false, members: teamOf(1) } },
  directory: { goal: "Ask first." },
};

export async function idle({ size, waitsFor, ...place }) {
  const [settleMs, watchMs] = [5000, 15_000];
  // A job that is paused would give the directory up.
  const reply = waitsFor === "directory" ? new Promise(() => {}) : { name: "read", args: { path: "notes.md" } };
  await useModel(place, () => reply, { permissions: { ask: ["Read"] } });
  const stdio = ["ignore", "pipe", "ignore"];
  const server = spawn(process.execPath, [MAIN, "serve", "--port", "0", "--json"], { ...place, cwd: place.dir, stdio });
  try {
    const { url, token } = JSON.parse(await once(createInterface(server.stdout), "line"));
    async function api(path, body) {
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const reply = await fetch(`${url}/api/v1${path}`, { method: body ? "POST" : "GET", headers, body });
      assert(reply.ok, `${path} gave ${reply.status}`);
      return reply.json();
    }
    const ids = [];
    while (ids.length < size) ids.push((await api("/jobs", JSON.stringify(JOBS[waitsFor]))).id);
    const deadline = Date.now() + 120_000;
    const waits = ({ paused, tasks, members }) =>
      paused?.kind === "approval" ||
      tasks[0].waitingFor?.kind === "lock" ||
      (waitsFor === "directory" && members[0].status === "working");
    for (const id of ids) {
      while (!waits(await api(`/jobs/${id}`))) {
        assert(Date.now() < deadline, `Job ${id} never came to wait.`);
        await sleep(100);
      }
    }

    await sleep(settleMs);
    const before = familyCpuMs(server.pid);
    await sleep(watchMs);
    return { percent: (100 * (familyCpuMs(server.pid) - before)) / watchMs };
  } finally {
    server.kill("SIGKILL");
    await once(server, "exit");
  }
}
