import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openMuster } from "../src/index.js";
import { liveRunsOfAllJobs } from "../src/kernel/queries/members.js";
import { openHost } from "../src/open.js";
import { identify, isAlive } from "../src/workspace/process.js";
import { cliProject, member, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, call, complete, never, type Script, send, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";
import { latch, ownTmux, standInIterm } from "./support/panes.js";

const hasTmux = hasProgram("tmux");
const KEY = "key-of-the-test-0123";

async function setUp(backend: string, script: Script, options: Parameters<typeof cliProject>[1] = {}) {
  const project = await cliProject(script, options);
  const { env, top, home, model } = project;
  const providers = { local: { api: "openai-chat", baseUrl: model.url, apiKeyEnv: "LOCAL_KEY" } };
  const settings = { model: "local/scripted", providers, sandbox: "off", ...options.settings };
  putFiles(home, { "config.yaml": JSON.stringify(settings) });
  const terminal = ownTmux(env);
  const { titles } = backend === "iterm2" ? standInIterm(env, top) : terminal;
  Object.assign(env, { LOCAL_KEY: KEY, GREETING: "from Muster's shell" });
  const look = async () => {
    await using muster = await openMuster({ dir: project.dir, env });
    return await (await muster.job()).status();
  };
  return { ...project, ...terminal, look, members: () => titles().filter((title) => title !== "mine") };
}

const endings = (status: { runs: { member: string; finishReason: string | null }[] }, name: string) =>
  status.runs.filter((run) => run.member === name).map((run) => run.finishReason);

describe.each(["in-process", ...(hasTmux ? ["tmux"] : []), "iterm2"])("on %s", (backend) => {
  test("a team plans, talks, asks for approval and delivers, with the environment that Muster was given", async () => {
    const team = [
      member("schema", { roots: ["schema.sql"] }),
      member("api", { roots: ["api.txt"], depends_on: ["schema"], checks: ["test -s api.txt"] }),
    ];
    const { start, exits, look, read, model, members } = await setUp(
      backend,
      {
        lead: ({ step, news }) => {
          if (step === 0) return call("team_create", { members: team });
          return news.includes("Nobody is working") ? complete("All done.") : "Waiting.";
        },
        schema: [write("schema.sql"), complete("Tables made.", ["schema.sql"]), send("api", "Call it users."), "Done."],
        api: [
          send("schema", "Which name?", { wait_for_reply: true }),
          bash('echo "$GREETING/$LOCAL_KEY" > api.txt'),
          complete("Served.", ["api.txt"]),
        ],
      },
      { settings: { permissions: { allow: ["Bash(test *)"] } } },
    );
    // With nobody at the terminal the job pauses for the approval, which closes its panes too.
    const first = await start("run", "Build it.", "--backend", backend).ended;
    expect(first.code, first.stdout + first.stderr).toBe(3);
    expect(first.stdout).not.toContain("no pane");
    await until(() => expect(members()).toEqual([]));
    await exits(0, "approve", (await look()).approvals[0]?.id ?? "");
    await exits(0, "resume");

    const status = await look();
    expect(read("api.txt")).toBe("from Muster's shell/\n");
    expect(model.of("api")[0]?.text).toContain("Tables made.");
    expect(model.of("api")[1]?.news).toContain("Call it users.");
    expect(model.of("api").map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Bearer ${KEY}`));
    expect(status.runs.map((run) => run.finishReason)).not.toContain("lost");
    expect(status.members.map((each) => [each.name, each.backend, each.permissionMode])).toEqual(
      ["lead", "schema", "api"].map((name) => [name, backend, "read-write"]),
    );
    await until(() => expect(members()).toEqual([]));
  });

  test("an interrupt parks every member, and a stop from elsewhere cancels them", async () => {
    const { start, exits, plan, look, model, members } = await setUp(backend, { "*": never });
    const first = start("run", ...plan({ members: [member("a")] }), "--backend", backend);
    await until(() => expect(model.requests).toHaveLength(1));
    expect(members()).toEqual(backend === "in-process" ? [] : ["a"]);
    first.child.kill("SIGINT");
    expect((await first.ended).code).toBe(130);
    await until(() => expect(members()).toEqual([]));

    const second = start("resume");
    await until(() => expect(model.requests).toHaveLength(2));
    await exits(0, "stop");
    expect((await second.ended).code).toBe(1);
    expect(endings(await look(), "a")).toEqual(["parked", "cancelled"]);
    await until(() => expect(members()).toEqual([]));
  });
});

describe.runIf(hasTmux)("in tmux", () => {
  test("killing one member's pane resumes that member and disturbs no other", async () => {
    const go = latch();
    const odd = "b #(x); 'y'";
    const { start, plan, look, model, enter, tmux, pane, panes, members, home, git } = await setUp(
      "tmux",
      {
        a: ({ index }) => [write("a.txt"), never()][index] ?? complete("A.", ["a.txt"]),
        [odd]: [() => go.opened.then(() => write("b.txt")), complete("B.", ["b.txt"])],
      },
      { git: true },
    );
    enter();
    const team = [member("a", { roots: ["a.txt"] }), member(odd, { roots: ["b.txt"] })];
    const { ended } = start("run", ...plan({ members: team }), "--isolation", "worktree");
    await until(() => expect([model.of("a").length, model.of(odd).length]).toEqual([2, 1]));
    expect(members().sort()).toEqual(["a", odd]);
    const [victim, other] = [pane("a"), pane(odd)];
    await until(() => expect(tmux("capture-pane", "-pJ", "-t", victim.id)).toMatch(/calls write.*a\.txt/));

    const seen = [tmux("show-environment", "-g"), tmux("list-panes", "-a", "-F", "#{pane_start_command}")];
    const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    seen.push(...files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")));
    expect(seen.filter((text) => text.includes(KEY))).toEqual([]);

    tmux("send-keys", "-t", other.id, "mind the gap", "Enter");
    await until(() => expect(tmux("capture-pane", "-pJ", "-t", other.id)).toMatch(/user +to .*mind the gap/));
    tmux("kill-pane", "-t", victim.id);
    await until(() => expect(model.of("a")).toHaveLength(3));
    expect(pane(odd)).toEqual(other);
    go.open();

    expect((await ended).code).toBe(0);
    const status = await look();
    expect([endings(status, "a"), endings(status, odd)]).toEqual([["lost", "completed"], ["completed"]]);
    expect(model.of("a")[2]?.step).toBe(1);
    expect(model.of(odd)[1]?.news).toContain("Message from the person you work for:\nmind the gap");
    expect(git("ls-tree", "--name-only", status.branch ?? "")).toBe("a.txt\nb.txt");
    await until(() => expect(panes().map(({ title }) => title)).toEqual(["mine"]));
  });

  test("outside it, a job gets a session; when Muster is killed the panes park their runs and close", async () => {
    const { start, plan, look, model, tmux, pane, members } = await setUp("tmux", { a: never });
    const { child, output } = start("run", ...plan({ members: [member("a")] }), "--backend", "tmux");
    await until(() => expect(model.requests).toHaveLength(1));
    const session = tmux("list-sessions", "-F", "#{session_name}");
    await until(() => expect(output.stdout).toContain(`tmux attach -t ${session}\n`));
    expect(tmux("show-environment", "-g")).not.toContain(KEY);
    expect(identify(pane("a").pid)).not.toBeNull();

    child.kill("SIGKILL");
    await until(() => expect(members()).toEqual([]));
    expect(endings(await look(), "a")).toEqual(["parked"]);
  });

  test("a missing tmux is refused at the start, and later only moves the members into Muster's process", async () => {
    const { dir, env, top, look } = await setUp("tmux", { a: [complete("A."), "Yes."], lead: [complete("More.")] });
    mkdirSync(join(top, "bin"));
    symlinkSync("/usr/bin/git", join(top, "bin/git"));
    const plan = { goal: "Look.", lead: false, members: [member("a")] };
    await using without = await openMuster({ dir, env: { ...env, PATH: join(top, "bin") } });
    await expect(without.start({ plan, backend: "tmux" })).rejects.toThrow(/not installed. Install tmux/);
    expect(await without.jobs()).toEqual([]);

    const first = await openMuster({ dir, env });
    await first.start({ plan, backend: "tmux" });
    await first.close();
    const job = await without.job();
    await job.resume();
    expect((await job.result()).status).toBe("completed");
    const notices = [];
    for await (const event of job.events()) if (event.type === "job.notice") notices.push(event.text);
    expect(notices).toEqual([
      expect.stringContaining("no check"),
      expect.stringMatching(/own process.*tmux: it is not installed/),
    ]);
    expect((await look()).members[0]?.status).toBe("done");
  });
});

// Not in tmux, which wakes a stopped pane by itself.
test("a frozen pane loses one run, and its member goes on in another", async () => {
  const script: Script = { a: ({ index }) => (index === 0 ? never() : complete("Done.")) };
  const { start, plan, look, model, dir, env } = await setUp("iterm2", script, { settings: { leaseSeconds: 5 } });
  const { ended } = start("run", ...plan({ members: [member("a")] }));
  await until(() => expect(model.requests).toHaveLength(1));
  const host = await openHost({ dir, env });
  const [run] = await host.kernel.store.read(liveRunsOfAllJobs);
  // While this holds the database, the pane cannot be frozen in the middle of a write.
  await host.kernel.store.write(async () => run && process.kill(run.node.pid, "SIGSTOP"));
  await host.close();

  expect((await ended).code).toBe(0);
  expect(endings(await look(), "a")).toEqual(["lost", "completed"]);
  expect(run && isAlive(run.node)).toBe(false);
});

test("auto keeps a job in-process if it needs the caller's own tools", async () => {
  const { dir, env } = await setUp("iterm2", { lead: [complete("Done.")] });
  const tools = { echo: { description: "Echoes.", inputSchema: {}, effect: "read" as const, execute: () => "" } };
  await using muster = await openMuster({ dir, env, tools });
  await expect(muster.start({ goal: "Go.", backend: "iterm2" })).rejects.toThrow(/only in this process/);
  const { members } = await (await muster.start({ goal: "Go.", backend: "auto" })).result();
  expect(members.map(({ backend, status }) => [backend, status])).toEqual([["in-process", "done"]]);
});
