import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cliProject, eventsIn, member } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, call, complete, write } from "./support/model.js";

const ASKS = { permissions: { ask: ["Bash(echo *)"] } };

describe("exit codes", () => {
  test("a completed job gives 0, plain lines and a summary", async () => {
    const m = await cliProject({ lead: [write("a.txt"), complete("Wrote it.", ["a.txt"])] });
    const { stdout } = await m.exits(0, "run", "Write a file.", "--check", "test -f a.txt", "--check", "true");

    expect(stdout).toContain("with the model local/scripted");
    expect(stdout).toContain("lead  calls write a.txt");
    expect(stdout).toMatch(/Changed files\n {2}a\.txt\n/);
    expect(stdout).toMatch(/passed test -f a\.txt.*\n.*passed true/);
    expect(stdout).toContain("Checked:");
    expect(stdout).not.toContain("\x1b");
  });

  test("a failed job gives 1 and says why, and resuming only reports it", async () => {
    const m = await cliProject({ lead: [call("fail", { reason: "No such API." })] });
    expect((await m.exits(1, "run", "Try.")).stdout).toMatch(/No such API\.[\s\S]*muster why root/);

    const again = await m.exits(1, "resume", "--json");
    expect(eventsIn(again.stdout)).toMatchObject([{ type: "job.finished", status: "failed" }]);
    expect(m.model.requests).toHaveLength(1);
  });

  test("a spent budget gives 3, and the suggested command goes on", async () => {
    const m = await cliProject({ lead: [write("a.txt"), complete("Done.")] });
    const { stdout } = await m.exits(3, "run", "Write.", "--max-tokens", "1k");

    const suggested = /muster (resume \S+ --max-tokens \d+)/.exec(stdout)?.[1] ?? "";
    await m.exits(0, ...suggested.split(" "));
  });

  test("an approval with no terminal gives 3, with the exact call and how to answer", async () => {
    const m = await cliProject(
      { lead: [bash("echo one > a"), bash("echo two > b"), complete("Done.")] },
      { settings: ASKS },
    );
    const first = await m.exits(3, "run", "Echo.");
    expect(first.stdout).toContain("command: echo one > a");
    await m.exits(0, ...(/muster (approve \S+ --job \S+)/.exec(first.stdout)?.[1] ?? "").split(" "));

    await m.exits(3, "resume");
    await m.exits(0, "deny", (await m.status()).approvals[1]?.id ?? "", "One is enough.");
    await m.exits(0, "resume");
    expect(readdirSync(m.dir)).toEqual(["a"]);
    expect(m.model.of("lead")[2]?.results).toContain("One is enough.");
  });

  test("a question gives 3, and send answers it", async () => {
    const m = await cliProject({ lead: [call("ask_user", { question: "Which port?" }), complete("Done.")] });
    expect((await m.exits(3, "run", "Serve.")).stdout).toMatch(/Which port\?[\s\S]*muster send lead/);
    await m.exits(0, "send", "lead", "8081");
    await m.exits(0, "resume");
    expect(m.model.of("lead")[1]?.news).toContain("8081");
  });
});

describe("bad input gives 2, a cause and no job", () => {
  test.each([
    [["run"], /Say what to do/],
    [["run", "-"], /Say what to do/],
    [["run", "two", "words"], /too many arguments/],
    [["run", "Go.", "--max-time", "20"], /with its unit/],
    [["run", "Go.", "--approve", "yes"], /ask, all, none/],
    [["run", "Go.", "--model", "nobody/x"], /unknown provider/],
    [["run", "Go.", "--model", "nobody/x", "--detach"], /unknown provider/],
    [["run", "Go.", "--dir", "absent"], /absent is not a directory/],
    [["run", "--plan", "absent.yaml"], /no plan file/],
    [["stauts"], /Did you mean status/],
    [["status"], /no job/i],
    [["approve", "x"], /no job/i],
  ])("%j", async (args, cause) => {
    const m = await cliProject();
    const { stdout, stderr } = await m.exits(2, ...args);

    expect(stderr).toMatch(cause);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(stdout).toBe("");
    expect(await m.json("list")).toEqual([]);
  });

  test.each([[[]], [["--detach"]]])("a fault in a plan's graph names its line %j", async (more) => {
    const m = await cliProject();
    const plan = m.plan({ members: [member("a", { depends_on: ["ghost"] })] });
    expect((await m.exits(2, "run", ...plan, ...more)).stderr).toMatch(/plan\.json:\d+:\d+: .*ghost/);
  });

  test("with no model it offers the agents that it finds, and starts none", async () => {
    const m = await cliProject({}, { settings: { model: undefined } });
    putFiles(m.top, { "bin/opencode": `#!/bin/sh\ntouch ${m.top}/started\n` });
    chmodSync(join(m.top, "bin/opencode"), 0o755);
    m.env.PATH = `${m.top}/bin:${m.env.PATH}`;

    expect((await m.exits(2, "run", "Go.")).stderr).toContain("--runner opencode");
    expect(await m.json("doctor")).toContainEqual(expect.objectContaining({ name: "opencode", status: "ok" }));
    expect(existsSync(join(m.top, "started"))).toBe(false);
  });

  test("a project's checks need trust, which can be taken back", async () => {
    const m = await cliProject({ lead: [complete("Done.")] }, { files: { "muster.yaml": "checks: [echo mine]\n" } });
    expect((await m.exits(2, "run", "Go.")).stderr).toMatch(/muster trust.*\n.*--no-trust/);
    expect((await m.exits(0, "trust")).stdout).toContain("echo mine");
    await m.exits(0, "run", "Go.");
    await m.exits(0, "trust", "--revoke");
    await m.exits(2, "run", "Go.");
    await m.exits(0, "run", "Go.", "--no-trust");
  });

  test("doctor reports a broken settings file by line, and still looks at the rest", async () => {
    const m = await cliProject({}, { files: { "muster.yaml": "sandbox: auto\nsandbx: off\n" } });
    expect((await m.exits(1, "doctor")).stdout).toMatch(/problem +settings .*muster\.yaml:2[\s\S]*ok +git/);
  });
});

describe("a finished job", () => {
  test("can be read in every way, and undone", async () => {
    const m = await cliProject({
      José: [complete("Too soon."), write("out/a.txt"), complete("Wrote it.", ["out/a.txt"])],
    });
    const plan = m.plan({ members: [member("José", { roots: ["out"], checks: ["test -f out/a.txt"] })] });
    const events = eventsIn((await m.exits(0, "run", ...plan, "--json")).stdout);
    const status = await m.status();

    expect(events.map((event) => event.seq)).toEqual(events.map((_, index) => index + 1));
    expect(await m.json("export")).toEqual({ status, events });
    expect(await m.json("list")).toMatchObject([{ id: status.id, status: "completed" }]);
    expect((await m.exits(0, "why", "JOSÉ")).stdout).toMatch(/sent back[\s\S]*accepted, checked[\s\S]*out\/a\.txt/);
    expect((await m.json("report")).tasks[1]).toMatchObject({
      steps: 3,
      tokens: 3000,
      revisionRounds: 1,
      checked: true,
    });
    expect((await m.exits(0, "logs", "--member", "josé")).stdout).toContain("summary: Too soon.");
    expect((await m.exits(2, "logs", "--member", "jose")).stderr).toContain("José");
    expect((await m.json("diff", status.id.slice(0, 5), "--task", "José")).paths).toEqual(["out/a.txt"]);

    expect((await m.exits(0, "undo")).stdout).toContain("out/a.txt");
    expect(existsSync(join(m.dir, "out/a.txt"))).toBe(false);
  });

  test("takes more work from continue, and a new version from revise", async () => {
    const m = await cliProject({ lead: [complete("First."), complete("Second.")], a: () => complete("Done.") });
    const run = m.start("run", "-");
    run.child.stdin.end("A goal from a pipe.\n");
    expect((await run.ended).code).toBe(0);
    expect(m.model.requests[0]?.text).toContain("A goal from a pipe.");
    expect((await m.exits(0, "continue", "And more.")).stdout).toContain("Second.");

    await m.exits(0, "run", ...m.plan({ members: [member("a")] }));
    expect((await m.exits(0, "revise", "a", "Use tabs.")).stdout).toContain("muster resume");
    await m.exits(0, "resume");
    expect(m.model.of("a")[1]?.news).toContain("Use tabs.");
  });

  test("on a branch says how to apply it", async () => {
    const m = await cliProject({ lead: [write("a.txt", "new\n"), complete("Done.")] }, { git: true });
    expect((await m.exits(0, "run", "Write.", "--isolation", "worktree")).stdout).toContain("muster apply");
    await m.exits(0, "apply");
    expect(m.read("a.txt")).toBe("new\n");
  });

  test("whose tasks alone were checked says what is missing", async () => {
    const m = await cliProject({ a: [complete("Done.")] });
    const { stdout } = await m.exits(0, "run", ...m.plan({ members: [member("a", { checks: ["true"] })] }));
    expect(stdout).toContain("Not checked as a whole: every task passed its own check");
  });

  test("that nothing checked says so in every view", async () => {
    const m = await cliProject({ lead: [complete("All tests pass!")] });
    for (const args of [["run", "Go."], ["resume"], ["status"], ["why", "root"], ["report"], ["logs"], ["list"]]) {
      expect((await m.exits(0, ...args)).stdout, args[0]).toMatch(/not checked/i);
    }
  });
});

describe("piped output", () => {
  const NOISE = "\x1b]0;title\x07\x1b[2J\x9b31m\r\b\u202e";

  test("carries no control character from an agent, except in a patch, which is exact", async () => {
    const content = `a${NOISE}\r\n\tb`;
    const m = await cliProject({ lead: [write("a\u202e.txt", content), complete(`Done${NOISE}.`)] });
    for (const args of [["run", "Go."], ["status"], ["why", "root"], ["logs"], ["logs", "--full"], ["export"]]) {
      expect((await m.exits(0, ...args)).stdout, args[0]).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
    }
    expect((await m.status()).summary).toBe(`Done${NOISE}.`);

    const { stdout: input } = await m.exits(0, "diff");
    await m.exits(0, "undo");
    execFileSync("git", ["apply"], { cwd: m.dir, env: m.env, input, stdio: "pipe" });
    expect(m.read("a\u202e.txt")).toBe(content);
  });

  test("arrives whole when it is large, and a reader that leaves causes no noise", async () => {
    const content = "0123456789\n".repeat(100_000);
    const m = await cliProject({ lead: [write("big.txt", content), complete("Done.")] });
    putFiles(m.home, {
      "config.yaml": `model: l/m\nproviders: { l: { api: openai-chat, baseUrl: "${m.model.url}", contextWindow: 9000000 } }`,
    });
    const run = m.start("run", "Go.", "--json");
    run.child.stdout.destroy();
    expect(await run.ended).toMatchObject({ code: 0, stderr: "" });

    expect(JSON.stringify(await m.json("export"))).toContain(JSON.stringify(content));
    const reader = m.start("export");
    reader.child.stdout.once("data", () => reader.child.stdout.destroy());
    expect(await reader.ended).toMatchObject({ code: 0, stderr: "" });
  });
});
