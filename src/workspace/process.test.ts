import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../../test/support/folders.js";
import { available } from "../../test/support/needs.js";
import { unlogged } from "../../test/support/scope.js";
import type { ProcessId } from "../types/process.js";
import { endGroup, identify, isAlive, runProcess, startProcess } from "./process.js";

const env = { PATH: "/usr/bin:/bin" };
const patiently = { timeout: 60_000 };

function sh(script: string, more: Partial<Parameters<typeof runProcess>[0]> = {}) {
  const base = { cwd: tempFolder(), env, processes: unlogged, timeoutMs: 60_000, signal: new AbortController().signal };
  return runProcess({ program: "sh", args: ["-c", script], ...base, ...more });
}

function runs(pid: number) {
  const id = identify(pid);
  return id !== null && isAlive(id);
}

/** A group whose leader has gone, as a crash can leave one. */
async function orphanedGroup() {
  const leader = spawn("sh", ["-c", "sleep 100 & echo $!; read _"], { env, detached: true });
  const id = identify(leader.pid as number) as ProcessId;
  onTestFinished(() => endGroup(id));
  const orphan = Number(await once(leader.stdout, "data"));
  leader.stdin.end();
  await once(leader, "exit");
  return { id, orphan };
}

test("gives input, both streams and the exit code", async () => {
  const result = await sh("cat; echo err >&2; exit 3", { input: "é\n" });
  expect(result).toMatchObject({ exitCode: 3, timedOut: false, stdout: "é\n", stderr: "err\n" });
  expect(result.output.split("\n").sort()).toEqual(["", "err", "é"]);
});

test("a program may ignore its input", async () => {
  expect((await sh("exit 0", { input: "x".repeat(1e6) })).exitCode).toBe(0);
});

test("a missing program is ENOENT", async () => {
  await expect(sh("", { program: "no-such-program" })).rejects.toMatchObject({ code: "ENOENT" });
});

test("a program does nothing before it is logged, and is struck out afterwards", async () => {
  const cwd = tempFolder();
  const log: string[] = [];
  const note = (event: string) => void log.push(`${event} ${existsSync(join(cwd, "ran"))}`);
  await sh("touch ran", {
    cwd,
    processes: { started: () => sleep(200).then(() => note("started")), ended: async () => note("ended") },
  });
  expect(log).toEqual(["started false", "ended true"]);
});

test("a program that cannot be logged never runs", async () => {
  const cwd = tempFolder();
  const processes = { ...unlogged, started: () => Promise.reject(new Error("lease lost")) };
  await expect(sh("touch ran", { cwd, processes })).rejects.toThrow("lease lost");
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("what a program leaves in the background ends with it", async () => {
  expect(runs(Number((await sh("sleep 100 & echo $!")).stdout))).toBe(false);
});

test("a timeout ends a program that ignores SIGTERM", async () => {
  expect(await sh("trap '' TERM; sleep 1000", { timeoutMs: 200 })).toMatchObject({ timedOut: true, exitCode: null });
});

test("an abort ends the group and rejects with its reason", async () => {
  const [cwd, controller] = [tempFolder(), new AbortController()];
  const running = sh("sleep 100 & echo $! > next; mv next pid; wait", { cwd, signal: controller.signal });
  const pid = await vi.waitFor(() => Number(readFileSync(join(cwd, "pid"), "utf8")), patiently);
  controller.abort(new Error("cancelled"));
  await expect(running).rejects.toThrow("cancelled");
  expect(runs(pid)).toBe(false);
});

test("huge output keeps its start and its end", async () => {
  const { stdout } = await sh("echo first; yes | head -c 60000000; echo last");
  expect(stdout.length).toBeLessThan(26_000_000);
  expect([stdout.slice(0, 6), stdout.slice(-5), stdout.includes("dropped")]).toEqual(["first\n", "last\n", true]);
});

test("a process that merely has the same pid is neither alive nor signalled", async () => {
  const started = await startProcess({ program: "sleep", args: ["100"], cwd: "/", env, processes: unlogged });
  onTestFinished(started.end);
  const earlier = { pid: started.child.pid as number, started: "another time" };
  await endGroup(earlier);
  expect([isAlive(earlier), runs(earlier.pid)]).toEqual([false, true]);
});

test("a zombie is not alive", async () => {
  const args = ["-c", "sleep 100 & echo $!; exec sleep 100"];
  const parent = await startProcess({ program: "sh", args, cwd: "/", env, processes: unlogged });
  onTestFinished(parent.end);
  const id = identify(Number(await once(parent.child.stdout, "data"))) as ProcessId;
  process.kill(id.pid, "SIGKILL");
  await vi.waitFor(() => expect(isAlive(id)).toBe(false), patiently);
});

test("a group is ended after its leader has gone", async () => {
  const { id, orphan } = await orphanedGroup();
  expect(runs(orphan)).toBe(true);
  await endGroup(id);
  expect(runs(orphan)).toBe(false);
});

test.runIf(available("Linux's autogroups", existsSync("/proc/self/autogroup")))(
  "a leaderless group that reuses the id is left alone",
  async () => {
    const [earlier, stranger] = [await orphanedGroup(), await orphanedGroup()];
    await endGroup({ ...earlier.id, pid: stranger.id.pid });
    expect(runs(stranger.orphan)).toBe(true);
  },
);
