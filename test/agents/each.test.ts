import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { putFiles } from "../support/folders.js";
import { AGENTS } from "./agents.js";
import { gate, setUp } from "./project.js";

const SLEEP = "touch paint.tmp && rm paint.tmp && sleep 600";
const count = (text = "", part: string) => text.split(part).length - 1;

describe.each(Object.values(AGENTS))("$name", (agent) => {
  const { name } = agent;

  test("sees our tools, has a write denied, gets a message, resumes after kill -9 and mends a failing check", async () => {
    const sent = gate();
    let crashed = false;
    const { model, runPlan, start, muster, status, processes, recordedGroups, dir, git, changedUserFiles } =
      await setUp({
        [name]: [
          agent.write("out/first.txt", "first coat\n"),
          agent.write("elsewhere.txt", "spilt\n"),
          agent.muster("complete", { summary: "One coat.", paths: ["out/first.txt"] }),
          () => sent.opened.then(() => agent.muster("memory_list", {})),
          agent.muster("memory_list", {}),
          // An agent may not have saved the call that the crash cut.
          () => (crashed ? agent.muster("team_status", {}) : agent.shell(SLEEP)),
          agent.write("out/second.txt", "second coat\n"),
          agent.muster("complete", { summary: "Two coats.", paths: ["out/first.txt", "out/second.txt"] }),
        ],
        // The denied write makes the delivery risky enough for a review, which runs as its author does.
        [`${name}.review`]: [agent.read("README.md"), agent.muster("verdict", { accept: true, reason: "Even." })],
      });
    const checks = ["test -f out/second.txt || { echo coats-$((1+0)); exit 1; }"];
    const run = runPlan({ name: "painter", profile: `by-${name}`, goal: "Paint the fence.", roots: ["out"], checks });

    await run.until(() => model.of(name).some(({ step }) => step === 3));
    await muster("send", "painter", "Use green.");
    sent.open();
    await run.until(() => processes().some(({ command }) => command === "sleep 600"));
    const before = model.of(name);
    const orphans = processes();
    // Muster can end after a crash only the process groups that it had noticed.
    const sleeper = orphans.find(({ command }) => command === "sleep 600");
    await run.until(async () => (await recordedGroups()).includes(sleeper?.group ?? 0));
    run.child.kill("SIGKILL");
    await run.exitsWith(null);
    crashed = true;

    const resumed = start("resume", "--approve", "all");
    await resumed.until(() => model.of(name).length > before.length);
    expect(processes().filter(({ pid }) => orphans.some((orphan) => orphan.pid === pid))).toEqual([]);
    await resumed.exitsWith(0);

    const [first, last] = [before[0], model.of(name).at(-1)];
    const complete = agent.muster("complete", {}).name;
    expect(first?.body).toContain(`"name":"${complete}"`);
    for (const tool of agent.subagents) expect(first?.body).not.toContain(`"name":"${tool}"`);
    expect(`${first?.url} ${first?.body}`).toContain(agent.model?.replace(/.*\//, "") ?? '"model"');
    expect(first?.body).toContain("Paint the fence.");
    expect(count(last?.body, "Mind the paint.")).toBe(1);
    expect(last?.body).toMatch(/elsewhere\.txt.{0,20} was refused/);
    expect(last?.body).toContain("coats-1");
    expect(count(last?.body, "Use green.")).toBe(1);
    // The same session: a new one would have been given the script's first line again.
    expect(model.of(name)[before.length]?.step).toBeGreaterThanOrEqual(5);

    expect(model.of(`${name}.review`).find(({ step }) => step === 1)?.body).toContain("# Sample");

    const { tasks, runs } = await status();
    expect(tasks.find((task) => task.name === "painter")?.deliveries).toMatchObject([
      { verdict: "revise" },
      {
        verdict: "accepted",
        checked: true,
        review: { reason: "Even." },
        changedPaths: ["out/first.txt", "out/second.txt"],
      },
    ]);
    const own = runs.filter(({ member }) => member === "painter");
    expect(own.map(({ finishReason }) => finishReason)).toEqual(["lost", "completed"]);
    expect(own[1]?.tokens).toBeGreaterThanOrEqual(1000);
    expect(readFileSync(join(dir, "out/second.txt"), "utf8")).toBe("second coat\n");
    expect(git("status", "--short", "--ignored")).toBe("?? out/");
    expect([changedUserFiles(), processes()]).toEqual([[], []]);
  });

  test("reads a skill but no denied file, and is stopped in mid-command with no process left", async () => {
    const { model, start, muster, status, processes, home, dir, git } = await setUp({
      [name]: [() => agent.read(join(home, "skills/paint/SKILL.md")), agent.read("diary.txt"), agent.shell(SLEEP)],
    });
    putFiles(home, { "skills/paint/SKILL.md": "---\nname: paint\ndescription: d\n---\nStir first.\n" });
    putFiles(dir, { "diary.txt": "Dear diary", "muster.yaml": 'permissions: { deny: ["Read(diary.txt)"] }' });
    git("add", "-A");
    git("commit", "-m", "Keep a diary");
    const run = start("run", "Wait.", "--profile", `by-${name}`, "--approve", "all");
    await run.until(() => processes().some(({ command }) => command === "sleep 600"));
    await muster("stop");
    await run.exitsWith(1);
    expect([(await status()).status, processes()]).toEqual(["cancelled", []]);

    const told = model.of(name).at(-1)?.body;
    expect(told).toContain("Stir first.");
    // Codex reads with a shell in its own sandbox, and never asks.
    expect(told?.includes("Dear diary")).toBe(name === "codex");
    expect(run.output().match(/asks to use \w+/g)).toEqual(["asks to use bash"]);
  });
});

// OpenCode falls back to a model that needs no login.
test.each([
  ["claude", "claude-agent-acp --cli auth login"],
  ["codex", "codex-acp login"],
  ["gemini", 'run "gemini"'],
])("%s, signed out, pauses the job with the command that mends it", async (name, remedy) => {
  const { start } = await setUp({}, {}, { signedIn: false });
  const run = start("run", "Paint.", "--runner", name);
  await run.exitsWith(3);
  expect(run.output()).toContain(remedy);
});

test("Claude Code, with a key that is refused, pauses the job", async () => {
  const { start } = await setUp({ claude: [{ status: 401, message: "invalid x-api-key" }] });
  const run = start("run", "Paint.", "--runner", "claude");
  await run.exitsWith(3);
  expect(run.output()).toContain("is not signed in");
});

test("Codex waits for an approval with no process, and gets a digest if its session is lost meanwhile", async () => {
  const { codex } = AGENTS;
  const { start, muster, status, processes, model, env, git } = await setUp({
    codex: [codex.read("README.md"), codex.shell("touch fence.txt"), codex.muster("complete", { summary: "Painted." })],
  });
  await start("run", "Paint.", "--runner", "codex").exitsWith(3);
  expect(processes()).toEqual([]);
  rmSync(join(env.HOME, ".codex/sessions"), { recursive: true });
  await muster("approve", (await status()).approvals[0]?.id ?? "");
  await muster("resume");
  expect(model.of("codex").at(-1)?.body).toContain("in a session that is gone");
  expect(git("status", "--short")).toBe("?? fence.txt");
});

test("Codex's ordinary end of turn after its model failed is a failure, with the reason", async () => {
  const { start, status } = await setUp({ codex: [{ status: 400, message: "No such paint" }] });
  await start("run", "Paint.", "--runner", "codex").exitsWith(1);
  const failure = { code: "agent_error", message: expect.stringContaining("No such paint") };
  expect((await status()).tasks).toMatchObject([{ failure }]);
});
