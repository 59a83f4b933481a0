import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { type JobEvent, openMuster } from "../src/index.js";
import { openLocalApi } from "../src/server/routes.js";
import { startServer } from "../src/server/server.js";
import { startWorker } from "../src/server/worker.js";
import { answers, byModel, models, RIGHT } from "./support/attempts.js";
import { cliProject, member, PROGRAM, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { call, complete, never, type Script, write } from "./support/model.js";
import { hasPostgres, usePostgres } from "./support/postgres.js";
import { apiClient } from "./support/server.js";

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

describe.skipIf(!hasPostgres)("a cluster", () => {
  const postgres = usePostgres();

  /** A project that takes jobs in and runs none, a bare remote, and the means to add hosts with a clone and a home. */
  async function cluster(script: Script, more: object = {}) {
    const settings = { database: await postgres.freshDatabase(), worktree: { remote: "origin" }, ...more };
    const project = await cliProject(script, { git: true, files: { "README.md": "Hello\n" }, settings });
    const { top, dir, env, git } = project;
    const remote = join(top, "remote.git");
    git("clone", "--bare", dir, remote);
    git("remote", "add", "origin", remote);
    const [api, muster] = [await openLocalApi({ dir, env }), await openMuster({ dir, env })];
    onTestFinished(async () => void (await Promise.all([api.close(), muster.close()])));
    await api.project();

    async function submit(members: object[], isolation = "worktree", more = {}) {
      const body = JSON.stringify({ plan: { goal: "Do it all.", lead: false, members, ...more }, isolation });
      const headers = { "content-type": "application/json" };
      const reply = await (await api.send("/api/v1/jobs", { method: "POST", headers, body })).json();
      expect(reply).toEqual({ id: expect.any(String) });
      const job = await muster.job(reply.id);
      return Object.assign(job, {
        waitOf: async (name: string) => (await job.status()).tasks.find((task) => task.name === name)?.waitingFor,
        async notices() {
          const events: JobEvent[] = [];
          for await (const event of job.events({ follow: false })) events.push(event);
          return events.flatMap((event) => (event.type === "job.notice" ? event.text : [])).join("\n");
        },
      });
    }

    function host(name: string) {
      const [clone, home] = [join(top, `clone-${name}`), join(top, `home-${name}`)];
      const own = { ...env, MUSTER_HOME: home };
      git("clone", remote, clone);
      putFiles(home, { "config.yaml": project.read(join(project.home, "config.yaml")) });
      return {
        clone,
        home,
        async here(options = {}) {
          const worker = await startWorker({ projects: [["project", clone]], env: own, ...options });
          onTestFinished(() => worker.close());
          return worker;
        },
        async process(...flags: string[]) {
          const child = spawn(process.execPath, [PROGRAM, "worker", "--dir", `project=${clone}`, ...flags], {
            env: own,
          });
          const ended = once(child, "close");
          onTestFinished(async () => void (child.kill("SIGKILL") && (await ended)));
          let log = "";
          child.stderr.on("data", (text) => {
            log += text;
          });
          const logs = (message: string) => until(() => expect(log).toContain(`"${message}"`));
          await logs("working");
          return { child, ended, logs };
        },
      };
    }
    const onRemote = (...args: string[]) => execFileSync("git", ["-C", remote, ...args], { env, encoding: "utf8" });
    return { ...project, remote, submit, host, onRemote };
  }

  const writer = (name: string, more = {}) => member(name, { roots: [name], ...more });
  const endings = (runs: { member: string; finishReason: string | null }[], name: string) =>
    runs.filter((run) => run.member === name).map(({ finishReason }) => finishReason);

  test("a worker finishes a worktree job whose host was killed in the middle of a task", async () => {
    const { model, submit, host, onRemote, read, git } = await cluster({
      first: [write("first/a.txt"), complete("First.", ["first/a.txt"])],
      second: [
        write("second/early.txt", "early\n"),
        ({ index }) => (index === 1 ? never() : call("read", { path: "second/early.txt" })),
        write("second/late.txt"),
        complete("Second.", ["second/early.txt", "second/late.txt"]),
      ],
    });
    const [one, two] = [host("one"), host("two")];
    // The job starts from a commit that neither clone has yet.
    git("commit", "--allow-empty", "-m", "Later");
    git("push", "origin", "main");
    const doomed = await one.process();
    const job = await submit([writer("first"), writer("second", { depends_on: ["first"] })]);
    await until(() => expect(model.of("second")).toHaveLength(2));
    await two.process();
    doomed.child.kill("SIGKILL");

    const { status, dir, branch, runs } = await job.result();
    expect([status, dir, endings(runs, "second")]).toEqual(["completed", two.clone, ["lost", "completed"]]);
    expect(model.of("first")).toHaveLength(2);
    expect(model.of("second").map(({ step }) => step)).toEqual([0, 1, 1, 2, 3]);
    expect(model.of("second")[3]?.results).toContain("early");
    expect(onRemote("branch", "--format=%(refname:short)")).toBe(`main\n${branch}\n`);
    expect(onRemote("log", "--format=%s", `${branch}`)).not.toContain("in progress");
    expect(await job.apply()).toEqual(["first/a.txt", "second/early.txt", "second/late.txt"]);
    expect(read("second/early.txt")).toBe("early\n");
  });

  test("a frozen host writes nothing when it thaws, and later starts from its heir's work", async () => {
    const [frozen, thawed] = [gate(), gate()];
    const replies = [
      write("work/a.txt", "first\n"),
      frozen.opened.then(() => write("work/a.txt", "from the frozen\n")),
      write("work/a.txt", "from the heir\n"),
      thawed.opened.then(() => write("work/b.txt")),
      complete("Done.", ["work/a.txt"]),
    ];
    const { model, submit, host, onRemote } = await cluster(
      { work: ({ index }) => replies[index] },
      { leaseSeconds: 4 },
    );
    const sleeper = await host("one").process();
    const job = await submit([writer("work")]);
    await until(() => expect(model.of("work")).toHaveLength(2));
    sleeper.child.kill("SIGSTOP");
    frozen.open();
    const heir = await host("two").here();
    await until(() => expect(model.of("work")).toHaveLength(4));

    sleeper.child.kill("SIGCONT");
    const drained = heir.close();
    thawed.open();
    await drained;

    const { status, branch, runs } = await job.result();
    expect([status, endings(runs, "work")]).toEqual(["completed", ["lost", "parked", "completed"]]);
    expect(onRemote("show", `${branch}:work/a.txt`, `${branch}:work/b.txt`)).toBe("from the heir\nx\n");
  });

  test("a subagent goes on in its parent's worktree on another host", async () => {
    const step = gate();
    const { model, submit, host, onRemote } = await cluster({
      work: [call("task", writer("work/part", { name: "part" })), complete("Done.", ["work/part/a.txt"])],
      part: [
        step.opened.then(() => write("work/part/a.txt")),
        write("work/part/b.txt"),
        complete("Done.", ["work/part/a.txt", "work/part/b.txt"]),
      ],
    });
    const first = await host("one").here();
    const job = await submit([writer("work")]);
    await until(() => expect(model.of("part")).toHaveLength(1));
    const drained = first.close();
    await sleep(0);
    step.open();
    await drained;
    await host("two").here();

    const { status, branch, runs } = await job.result();
    expect([status, endings(runs, "part")]).toEqual(["completed", ["parked", "completed"]]);
    expect(onRemote("ls-tree", "--name-only", `${branch}:work/part`)).toBe("a.txt\nb.txt\n");
  });

  test("a server hands a task to the worker whose module has its function", async () => {
    const { host, top, dir, env } = await cluster({});
    putFiles(top, { "own.mjs": "export const runners = { count: ({ dir }) => ({ summary: dir, paths: [] }) };" });
    const worker = host("one");
    await worker.process("--module", join(top, "own.mjs"));
    const server = await startServer({ dirs: [dir], env });
    onTestFinished(() => server.close());
    const api = apiClient(server.url, await server.token());

    const plan = { goal: "Count.", lead: false, members: [member("counter", { profile: "count" })] };
    const { status, tasks } = await api.settled((await api.post("/jobs", { plan })).id);
    expect([status, tasks[1]?.deliveries[0]?.summary]).toEqual(["completed", worker.clone]);
  });

  test("SIGTERM drains a worker, and a job that wrote in its directory waits for that host", async () => {
    const step = gate();
    const { model, submit, host } = await cluster({
      work: [step.opened.then(() => write("work/a.txt")), complete("Done.", ["work/a.txt"])],
      reader: [complete("Read.")],
    });
    const [one, two] = [host("one"), host("two")];
    const { child, ended, logs } = await one.process();
    const job = await submit([writer("work")], "shared");
    await until(() => expect(model.of("work")).toHaveLength(1));
    await two.here();
    child.kill("SIGTERM");
    await logs("draining");
    step.open();
    expect(await ended).toEqual([0, null]);

    // The other host has looked for work since, and has left this job alone.
    expect((await (await submit([member("reader")], "shared")).result()).dir).toBe(two.clone);
    expect(await job.waitOf("work")).toEqual({ kind: "worker", reason: expect.stringContaining("this job's files") });
    await expect(job.diff()).rejects.toMatchObject({ code: "other_host" });
    await one.here();

    const { status, runs } = await job.result();
    expect([status, endings(runs, "work"), model.of("work").length]).toEqual(["completed", ["parked", "completed"], 2]);
    expect([one, two].map(({ clone }) => existsSync(join(clone, "work/a.txt")))).toEqual([true, false]);
  });

  test("a job whose host is gone for good can be stopped", async () => {
    const { model, submit, host } = await cluster({ work: [write("work/a.txt"), never] });
    const { child, ended } = await host("one").process();
    const job = await submit([writer("work")], "shared");
    await until(() => expect(model.of("work")).toHaveLength(2));
    child.kill("SIGKILL");
    await ended;
    await job.stop();
    expect(await job.result()).toMatchObject({ status: "cancelled", endedAt: expect.any(Number) });
  });

  test("a task waits, and says for what, until a node has its project, its runner and its tool", async () => {
    const { model, submit, host, home } = await cluster({ asker: [call("lookup"), complete("Asked.")] });
    const profile = (name: string, more: string) => `---\nname: ${name}\ndescription: A profile.\n${more}\n---\nWork.`;
    putFiles(join(home, "agents"), {
      "asker.md": profile("asker", "tools: lookup"),
      "coder.md": profile("coder", "runner: codex"),
    });
    const lookup = {
      description: "Looks up.",
      inputSchema: { type: "object" },
      effect: "read",
      execute: () => "FOUND",
    };
    const equipped = host("equipped");
    await (await equipped.here({ tools: { lookup } })).close();

    const job = await submit([member("asker", { profile: "asker" }), member("coder", { profile: "coder" })], "shared");
    const reasonOf = async (name: string) => JSON.stringify(await job.waitOf(name));
    expect(await reasonOf("asker")).toContain('No running node serves the project \\"project\\"');
    await host("plain").here();
    expect(await reasonOf("asker")).toContain('the tool \\"lookup\\"');
    await equipped.here({ tools: { lookup } });

    await until(async () => expect(await job.waitOf("asker")).toBeNull());
    await until(() => expect(model.of("asker")[1]?.results).toBe("FOUND"));
    await until(async () => expect(await reasonOf("coder")).toContain('the runner \\"codex\\"'));
  });

  test("an attempt that passed on one host is landed by another", async () => {
    const contenders = { one: answers("right, once"), two: answers("right, twice") };
    const { submit, host, onRemote, model } = await cluster(byModel(contenders));
    const [first, second] = [await host("one").here(), host("two")];
    const job = await submit([], "worktree", { attempts: models("one", "two"), pick: "ask", checks: [RIGHT] });
    expect((await job.result()).paused).toMatchObject({ kind: "approval" });
    await first.close();

    await job.pick("attempt-2");
    await second.here();
    const { status, branch, dir } = await job.result();
    expect([status, dir, model.requests.length]).toEqual(["completed", second.clone, 4]);
    expect(onRemote("show", `${branch}:answer.txt`)).toBe("right, twice\n");
  });

  test("a run waits while the git remote is out of reach", async () => {
    const { submit, host, remote, onRemote } = await cluster({
      work: [
        () => {
          renameSync(remote, `${remote}.away`);
          return write("work/a.txt");
        },
        complete("Done.", ["work/a.txt"]),
      ],
    });
    await host("one").here();
    const job = await submit([writer("work")]);
    await until(async () => expect(await job.notices()).toContain('"work" waits for the git remote'));
    renameSync(`${remote}.away`, remote);

    const { status, branch } = await job.result();
    expect([status, onRemote("show", `${branch}:work/a.txt`)]).toEqual(["completed", "x\n"]);
  });

  test("a database restart that outlasts the lease costs no run and no model call", async () => {
    const back = gate();
    const { model, submit, host } = await cluster(
      { work: [back.opened.then(() => write("work/a.txt")), complete("Done.", ["work/a.txt"])] },
      { leaseSeconds: 3, maxResumes: 0 },
    );
    const hosts = [host("one"), host("two")];
    for (const each of hosts) await each.here();
    const job = await submit([writer("work")], "shared");
    await until(() => expect(model.of("work")).toHaveLength(1));
    await postgres.crash();
    await sleep(3500);
    await postgres.start();
    await sleep(3000);
    back.open();

    const { status, runs, dir } = await job.result();
    expect([status, endings(runs, "work"), model.of("work").length]).toEqual(["completed", ["completed"], 2]);
    expect(readFileSync(join(dir, "work/a.txt"), "utf8")).toBe("x\n");
  });
});
