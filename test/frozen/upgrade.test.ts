import { createHmac } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { openMuster } from "../../src/index.js";
import { startServer } from "../../src/server/server.js";
import { cliProject, until } from "../support/cli.js";
import { putFiles } from "../support/folders.js";
import { eventsOf } from "../support/jobs.js";
import { hasPostgres, sqlOn, usePostgres } from "../support/postgres.js";
import { apiClient } from "../support/server.js";
import { dump, restore } from "./upgrade/fixture.js";
import { FILES, SETTINGS, scriptWith } from "./upgrade/script.js";

/** All that 0.1.0 left on a machine, and today's Muster to open it with. */
async function upgraded(database?: string) {
  const project = await cliProject(
    scriptWith(async () => {}),
    { settings: { ...SETTINGS, database } },
  );
  const { top, dir, env, home } = project;
  const reports = await restore("0.1.0", { ...project, database });
  const text = (path: string) => (existsSync(join(top, path)) ? project.read(join(top, path)) : null);

  async function open(folder: string) {
    const muster = await openMuster({ dir: join(top, folder), env });
    onTestFinished(() => muster.close());
    return muster;
  }
  async function job(name: string) {
    const stored = reports.jobs[name];
    if (!stored) throw new Error(`No job "${name}" was stored.`);
    return (await open(stored.dir)).job(stored.status.id);
  }
  async function serve() {
    const server = await startServer({ dirs: [dir], env });
    onTestFinished(() => server.close());
    return (name: string) => apiClient(server.url, reports.tokens[name]);
  }
  async function expectWholeJobs() {
    expect(Object.keys(reports.jobs)).toHaveLength(9);
    for (const [name, { status, events, diff }] of Object.entries(reports.jobs)) {
      const now = await job(name);
      expect(await now.status(), name).toMatchObject(status);
      expect(await eventsOf(now), name).toMatchObject(events);
      // The patch of an unfinished job now shows its unaccepted work too, under a comment that says so.
      const { paths, patch, unaccepted } = await now.diff();
      expect(paths, name).toEqual(diff.paths);
      if (unaccepted?.length) expect(patch.replace(/^# Not accepted: .*\n/gm, ""), name).toContain(diff.patch);
      else expect(patch, name).toBe(diff.patch);
    }
  }
  const sql = async (query: string) =>
    database ? sqlOn(database, query) : new Database(join(home, "muster.db")).exec(query).close();
  return { ...project, database, reports, text, open, job, serve, expectWholeJobs, sql };
}

type Upgraded = Awaited<ReturnType<typeof upgraded>>;

function upgradeTests(fresh: () => Promise<Upgraded>, killHalfWay: (machine: Upgraded) => Promise<void>) {
  test("a migration that is killed half-way changes nothing, and then everything reads as 0.1.0 reported it", async () => {
    const machine = await fresh();
    const before = await dump(machine);
    await killHalfWay(machine);
    expect(await dump(machine)).toBe(before);

    await machine.expectWholeJobs();
    const as = await machine.serve();
    for (const { as: name, path, reply } of machine.reports.replies)
      expect(await as(name).get(path), `${path} as ${name}`).toMatchObject(reply);
    expect(await as("revoked").refusal("GET", "/me")).toBe("401 unauthorized");
  });

  test("jobs that were paused, killed or failed go on and complete", async () => {
    const { job, text, model } = await fresh();
    expect([text("budget/budget-1.txt"), text("budget/budget-2.txt")]).toEqual(["x\n", null]);
    const approval = await job("approval");
    await approval.approve((await approval.status()).approvals[0]?.id ?? "");
    for (const name of ["approval", "budget", "crash", "unfinished"]) {
      const paused = await job(name);
      await paused.resume({ maxTokens: 100_000 });
      expect(await paused.result(), name).toMatchObject({ status: "completed" });
    }
    expect([text("approval/approved.txt"), text("crash/late/x")]).toEqual(["", "x\n"]);
    expect([model.of("early"), model.of("late").map(({ step }) => step)]).toEqual([[], [1]]);
    // Each has changes from before the upgrade and from after it.
    expect(await (await job("budget")).undo()).toEqual(["budget-1.txt", "budget-2.txt"]);
    expect(await (await job("unfinished")).apply()).toEqual(["unfinished-1.txt", "unfinished-2.txt"]);

    const failed = await job("fail");
    await failed.continue("Try again.");
    expect([(await failed.result()).status, text("plain/second-try.txt")]).toEqual(["completed", "x\n"]);
  });

  test("a change is undone, a worktree's work is applied, and memory and trust still hold", async () => {
    const { job, open, text, model } = await fresh();
    const files = () => ["README.md", "old.txt", "new.txt"].map((name) => text(`plain/${name}`));
    expect(files()).toEqual(["# Changed\n", null, "x\n"]);
    await (await job("change")).undo();
    expect(files()).toEqual([FILES["README.md"], FILES["old.txt"], null]);

    expect(text("project/merged/x")).toBeNull();
    await (await job("worktree")).apply();
    expect(text("project/merged/x")).toBe("x\n");

    for (const folder of ["plain", "project/docs"]) {
      // The project's settings hold a check, so without the stored trust no job would start there.
      const recall = await (await open(folder)).start({ goal: "GOAL-recall" });
      expect(await recall.result()).toMatchObject({ status: "completed" });
      expect(model.of("lead").at(-1)?.results, folder).toMatch(/NOTE-build.*NOTE-habit/s);
    }
  });

  test("an issue is found and goes on from its branch, and the autopilot fires in each way", async () => {
    const { serve, reports, model, git, sql } = await fresh();
    const as = await serve();
    const [owner, member] = [as("owner"), as("member")];
    expect((await member.get("/issues?q=grösse")).items).toMatchObject([{ number: 2 }]);

    const coder = (await member.get("/agents")).items.find(({ name }: { name: string }) => name === "coder");
    await member.post("/issues/1/comments", { body: `${coder.mention} ONE-MORE thing.` });
    await until(async () => expect(await member.get("/issues/1")).toMatchObject({ openJobs: 0 }));
    expect(model.of("coder").at(-1)?.results).toContain("FIRST-FIX");
    const { branch } = await member.get("/issues/1");
    expect(git("diff", "--name-only", "main", branch)).toBe("fix.txt\nmore.txt");

    const runs = `/autopilots/${(await owner.get("/autopilots")).items[0].id}/runs`;
    const history = async () =>
      (await owner.get(runs)).items.map(({ source, outcome }: Record<string, string>) => `${source} ${outcome}`);
    await sql(`update autopilots set "dueAt" = ${Date.now()}`);
    await until(async () => expect(await history()).toHaveLength(2));
    const signature = `sha256=${createHmac("sha256", reports.webhook.secret).update("{}").digest("hex")}`;
    const headers = { "x-hub-signature-256": signature, "x-muster-delivery": "one" };
    await fetch(`${owner.url}${reports.webhook.path}`, { method: "POST", body: "{}", headers });
    await owner.post(runs);
    expect(await history()).toEqual(["click fired", "webhook fired", "schedule fired", "click fired"]);
    await until(() => expect(model.of("watcher")).toHaveLength(3));
  });
}

// Both kills strike in the ninth migration, after the four before it have made tables and filled one.

describe("what 0.1.0 stored on SQLite", () => {
  upgradeTests(upgraded, async ({ top, home, env, start }) => {
    const driver = fileURLToPath(import.meta.resolve("better-sqlite3"));
    // SQLite has no lock that could hold a writer half-way, so the process kills itself.
    const preload = `const { prototype } = require(${JSON.stringify(driver)});
      const { prepare } = prototype;
      prototype.prepare = function (sql) {
        if (sql.startsWith('create table "prompts"')) this.pragma("cache_size = 1");
        if (sql.startsWith('alter table "firings"')) process.kill(process.pid, "SIGKILL");
        return prepare.call(this, sql);
      };`;
    putFiles(top, { "kill.cjs": preload });
    env.NODE_OPTIONS = `--require ${join(top, "kill.cjs")}`;
    const { child, ended } = start("list");
    delete env.NODE_OPTIONS;
    await ended;
    expect(child.signalCode).toBe("SIGKILL");
    // With so small a cache, the unfinished transaction has reached the disk.
    expect(statSync(join(home, "muster.db-wal")).size).toBeGreaterThan(0);
  });
});

describe.skipIf(!hasPostgres)("what 0.1.0 stored on PostgreSQL", () => {
  const postgres = usePostgres();
  upgradeTests(
    async () => upgraded(await postgres.freshDatabase()),
    async ({ database = "", start }) => {
      const holder = new pg.Client(database);
      await holder.connect();
      await holder.query("begin; lock table firings in access share mode");
      const { child, ended } = start("list");
      const waiting = "select query from pg_stat_activity where wait_event_type = 'Lock'";
      await until(async () => expect((await sqlOn(database, waiting))[0]?.query).toMatch(/^alter table "firings"/));
      child.kill("SIGKILL");
      await ended;
      await holder.end();
    },
  );
});
