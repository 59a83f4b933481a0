// How long a message takes from one process to a member's step in another. After a build: node bench/wake.mjs
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openMuster } from "../dist/index.js";

const ROUNDS = 100;
const top = process.argv[2] ?? mkdtempSync(join(tmpdir(), "muster-bench-"));
const options = {
  dir: join(top, "project"),
  env: { PATH: process.env.PATH, HOME: top, MUSTER_HOME: join(top, "state") },
};

/** Runs a job in which one member never finishes and another has nothing to do. */
async function host() {
  const muster = await openMuster({ ...options, runners: { code: () => new Promise(() => {}) } });
  const busy = { name: "busy", profile: "code", goal: "Wait.", roots: [], criteria: ["None."] };
  await muster.start({ plan: { goal: "Wait.", lead: false, members: [busy, { name: "idle", profile: "code" }] } });
  process.on("message", () => process.send(process.cpuUsage()));
  process.send("started");
  await once(process, "disconnect");
  await muster.close();
}

async function measure() {
  mkdirSync(options.dir);
  const child = fork(new URL(import.meta.url), [top], { env: options.env });
  await once(child, "message");
  const muster = await openMuster(options);
  const job = await muster.job();
  const events = job.events()[Symbol.asyncIterator]();
  const times = [];
  while (times.length < ROUNDS) {
    await sleep(50);
    const sentAt = Date.now();
    await job.send("idle", `Message ${times.length}.`);
    let event;
    while (event?.type !== "step.input" || event.member !== "idle") event = (await events.next()).value;
    times.push(event.at - sentAt);
  }
  await events.return();
  times.sort((left, right) => left - right);
  console.log(`From send to step: median ${times[ROUNDS / 2]} ms, p95 ${times[ROUNDS * 0.95]} ms, of ${ROUNDS}`);

  async function cpuMs() {
    child.send("usage");
    const [{ user, system }] = await once(child, "message");
    return (user + system) / 1000;
  }
  await sleep(1000);
  const before = await cpuMs();
  await sleep(10_000);
  console.log(`While nothing happens: ${(((await cpuMs()) - before) / 10).toFixed(1)} ms of CPU a second`);

  child.disconnect();
  await Promise.all([once(child, "exit"), muster.close()]);
  rmSync(top, { recursive: true });
}

await (process.send ? host() : measure());
