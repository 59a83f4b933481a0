import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { cliProject, until } from "./support/cli.js";
import { bash, call, complete, never, write } from "./support/model.js";

function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, an ended one stays as a zombie.
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s parks the job, says how to resume, and exits with %i", async (signal, code) => {
  const m = await cliProject({ lead: ({ index }) => [write("a.txt"), never(), complete("Done.")][index] });
  const run = m.start("run", "Go.");
  await until(() => expect(m.model.requests).toHaveLength(2));
  run.child.kill(signal);
  const ended = await run.ended;

  const { id, runs } = await m.status();
  expect(ended).toMatchObject({ code, stderr: "", stdout: expect.stringContaining(`muster resume ${id}`) });
  expect(runs.map((each) => each.finishReason)).toEqual(["parked"]);
  await m.exits(0, "resume");
  expect(m.model.requests.map((request) => request.step)).toEqual([0, 1, 1]);
});

describe("--detach", () => {
  async function detach(m: Awaited<ReturnType<typeof cliProject>>) {
    const started: { id: string; pid: number; log: string } = await m.json("run", "Go.", "--detach");
    onTestFinished(() => void (isAlive(started.pid) && process.kill(started.pid, "SIGKILL")));
    return started;
  }

  test("stays through pauses, takes answers from other terminals, and ends with the job", async () => {
    const m = await cliProject(
      { lead: [bash("echo hi > a"), call("ask_user", { question: "More?" }), complete("Done.")] },
      { settings: { permissions: { ask: ["Bash(echo *)"] } } },
    );
    const { pid, log } = await detach(m);
    const follower = m.start("logs", "--follow");
    await until(() => expect(follower.output.stdout).toContain("asks to use bash"));
    const { approvals, folder } = await m.status();
    await m.exits(0, "approve", approvals[0]?.id ?? "");
    await until(() => expect(follower.output.stdout).toContain("asks you"));
    await m.exits(0, "send", "lead", "No.");

    expect((await follower.ended).code).toBe(0);
    await until(() => expect(isAlive(pid)).toBe(false));
    expect(m.read("a")).toBe("hi\n");
    expect(dirname(log)).toBe(folder);
    expect(readFileSync(log, "utf8")).toContain('"job.finished"');
    expect(m.model.requests).toHaveLength(3);
  });

  test("is ended by stop", async () => {
    const m = await cliProject({ lead: never });
    const { id, pid } = await detach(m);
    await m.exits(0, "stop", id);
    await until(() => expect(isAlive(pid)).toBe(false));
    expect((await m.exits(1, "resume", "--detach")).stdout).toContain("cancelled");
  });
});

describe("the demo", () => {
  /** Runs it, and points the other commands at what it leaves behind. */
  async function demo(m: Awaited<ReturnType<typeof cliProject>>, ...flags: string[]) {
    const { stdout } = await m.exits(0, "demo", "--dir", m.top, ...flags);
    expect(readdirSync(m.home)).toEqual(["config.yaml"]);
    expect(m.model.requests).toEqual([]);
    const [, home = "", id = ""] = /MUSTER_HOME=(\S+) .* diff (\S+)/.exec(stdout) ?? [];
    m.env.MUSTER_HOME = home;
    return { stdout, id, job: await m.json("status", id) };
  }

  test.each(["with", "without"])(
    "sends a wrong delivery back and ends checked, %s the system's sandbox",
    async (how) => {
      const m = await cliProject();
      if (how === "without") {
        m.env.PATH = join(m.top, "bin");
        mkdirSync(m.env.PATH);
        for (const name of ["git", "ps"]) symlinkSync(`/usr/bin/${name}`, join(m.env.PATH, name));
      }
      const { stdout, id } = await demo(m);

      expect(stdout).toContain("The model in this demo is a script");
      expect(stdout).toContain("Checked:");
      expect((await m.json("why", "paging", "--job", id)).deliveries).toMatchObject([
        { verdict: "revise", checks: [{ passed: false, output: expect.stringContaining("pages count from 1") }] },
        { verdict: "accepted", checked: true },
      ]);
    },
  );

  test("survives a real kill, and repeats no recorded call", async () => {
    const { stdout, job } = await demo(await cliProject(), "--crash");

    expect(job.status).toBe("completed");
    expect(job.runs).toContainEqual(expect.objectContaining({ member: "api", finishReason: "lost" }));
    expect(stdout).toMatch(/[1-9]\d* model calls had been recorded before the crash; 0 of them were made again/);
  });
});
