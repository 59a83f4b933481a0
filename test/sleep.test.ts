import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { openHost } from "../src/open.js";
import { jobOf } from "../src/runtime/job.js";
import { musterOf } from "../src/runtime/muster.js";
import { afterAwake } from "../src/types/timer.js";
import { cliProject, eventsIn, until } from "./support/cli.js";
import { complete, write } from "./support/model.js";

function familyOf(pid: number): number[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const family = [pid];
  for (const member of family) for (const [child = 0, parent] of pairs) if (parent === member) family.push(child);
  return family;
}

function signalAll(pids: number[], name: NodeJS.Signals) {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch {
      // It has ended meanwhile.
    }
  }
}

test("a stop that outlasts a check's time, the lease and the budget fails nothing", async () => {
  const seconds = 8;
  // The first check fails by itself, so that a step follows the stop and has to be paid for.
  const script = { lead: [write("a.txt"), complete("One.", ["a.txt"]), write("b.txt"), complete("Two.", ["b.txt"])] };
  const settings = { sandbox: "off", leaseSeconds: 3, limits: { commandSeconds: seconds } };
  const { top, start } = await cliProject(script, { settings });
  const [started, go] = [join(top, "started"), join(top, "go")];
  const check = `[ -e a.txt ] || exit 0; touch ${started}; until [ -e ${go} ]; do sleep 0.1; done; echo WOKE; [ -e b.txt ]`;
  const { child, ended } = start("run", "Write.", "--check", check, "--max-time", `${seconds}s`, "--json");
  await until(() => expect(existsSync(started)).toBe(true));

  const family = familyOf(child.pid as number);
  signalAll(family, "SIGSTOP");
  await sleep(seconds * 1000 + 500);
  writeFileSync(go, "");
  signalAll(family, "SIGCONT");

  const { code, stdout, stderr } = await ended;
  expect(code, stderr).toBe(0);
  expect(stdout).not.toMatch(/timed out/i);
  const events = eventsIn(stdout);
  expect(events.filter(({ type }) => type === "run.ended")).toMatchObject([{ finishReason: "completed" }]);
  expect(JSON.stringify(events.find(({ type }) => type === "delivery.judged"))).toContain("WOKE");
});

test("when only the wall clock has moved, as after a real sleep, leases are renewed at once and no time is spent", async () => {
  const HOUR = 3_600_000;
  const realNow = Date.now;
  let slept = 0;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + slept);
  onTestFinished(() => clock.mockRestore());
  let answer = (_: string) => {};
  const script = { lead: [new Promise<string>((resolve) => (answer = resolve)), complete("Done.")] };
  const { dir, env, model } = await cliProject(script, { settings: { leaseSeconds: 3000 } });
  const host = await openHost({ dir, env });
  onTestFinished(() => host.close());
  const { id } = await musterOf(host).start({ goal: "Think.", maxTimeMs: HOUR / 2 });
  await until(() => expect(model.requests).toHaveLength(1));

  slept = HOUR;
  await until(async () => {
    const { leaseUntil } = await host.kernel.query(id, (tx) => tx.runs.get(1));
    expect(leaseUntil).toBeGreaterThan(Date.now());
  });
  answer("I have thought.");
  expect((await jobOf(host, id).result()).status).toBe("completed");
  const { job, now } = await host.kernel.query(id, async (tx) => ({ job: tx.job, now: tx.now }));
  expect(now - job.createdAt).toBeGreaterThan(HOUR - 1000);
  expect(job.counts.workedMs).toBeLessThan(HOUR / 2);
});

test("a limit still runs out while the process is awake", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const fired: number[] = [];
  for (const ms of [500, 600_000, Infinity]) afterAwake(ms, () => fired.push(ms));
  vi.advanceTimersByTime(599_999);
  expect(fired).toEqual([500]);
  vi.advanceTimersByTime(1);
  expect(fired).toEqual([500, 600_000]);
});
