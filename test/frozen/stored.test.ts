import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { openMuster } from "../../src/index.js";
import { startServer } from "../../src/server/server.js";
import { projectFolder } from "../../src/workspace/paths.js";
import { cliProject, until } from "../support/cli.js";
import { putFiles } from "../support/folders.js";
import { eventsOf } from "../support/jobs.js";
import { bash, complete } from "../support/model.js";
import { apiClient } from "../support/server.js";
import { FILES, scriptWith, TOP } from "./stored/script.js";

const STORED = new URL("stored/", import.meta.url);
const versions = readdirSync(STORED).flatMap((name) => (name.endsWith(".sql") ? [name.slice(0, -4)] : []));

/** A project as the crash left it, with the snapshot that its open work started from, which no database holds. */
async function restoreFiles(dir: string, files: Record<string, string>, env: Record<string, string>, home: string) {
  putFiles(dir, files);
  const gitDir = join(projectFolder(home, dir), "snapshots/git");
  execFileSync("git", ["init", "-q", "--bare", gitDir], { env });
  for (const args of [["add", "-A"], ["write-tree"]])
    execFileSync("git", [`--git-dir=${gitDir}`, "--work-tree=.", ...args], { cwd: dir, env });
}

test.each(versions)("a database of %s is read whole, and its unfinished work runs to the end", async (version) => {
  const { top, dir, home, env, model, read } = await cliProject(scriptWith(async () => {}));
  const stored = (kind: string) => readFileSync(new URL(`${version}.${kind}`, STORED), "utf8").replaceAll(TOP, top);
  new Database(join(home, "muster.db")).exec(stored("sql")).close();
  await restoreFiles(dir, { ...FILES, "src/a.js": "x\n" }, env, home);
  await restoreFiles(join(top, "other"), FILES, env, home);

  const muster = await openMuster({ dir: join(top, "other"), env, approve: "all" });
  onTestFinished(() => muster.close());
  const jobs = await muster.jobs({ all: true });
  expect(jobs.filter(({ status }) => status === "completed")).toHaveLength(5);
  for (const { id } of jobs) {
    const job = await muster.job(id);
    const { seq } = await job.status();
    expect((await eventsOf(job)).map((event) => event.seq)).toEqual(Array.from({ length: seq }, (_, at) => at + 1));
  }

  const halfDone = await muster.job();
  const tasks = async () => (await halfDone.status()).tasks.map(({ name, status }) => `${name} ${status}`);
  expect(await tasks()).toEqual(["root in_progress", "first completed", "second in_progress", "third pending"]);
  await halfDone.resume();
  expect(await halfDone.result()).toMatchObject({ status: "completed", summary: "All is done." });
  expect(read("../other/src/b.js")).toBe("x\n");
  expect(model.of("first")).toEqual([]);
  expect(model.of("second").map(({ text }) => text)).toEqual([expect.stringMatching(/FIRST-RESULT.*# Sample/s)]);

  const server = await startServer({ dirs: [dir], env });
  onTestFinished(() => server.close());
  const api = apiClient(server.url, await server.token());
  await until(async () => expect(await api.get("/issues/2")).toMatchObject({ status: "in_review", openJobs: 0 }));
  expect(model.of("coder").map(({ step }) => step)).toEqual([1]);

  for (const line of stored("jsonl").trim().split("\n")) {
    const { path, reply } = JSON.parse(line);
    expect(await api.get(path), path).toMatchObject(reply);
  }
});

test("jobs that 0.1.0 paused for a budget, an approval and a key resume and complete", async () => {
  const { top, home, env, model } = await cliProject({
    lead: ({ news }) =>
      news.includes("done.txt (") ? complete("Done.") : bash("touch done.txt; echo 'done.txt (made)'"),
  });
  const sql = readFileSync(new URL("paused/0.1.0.sql", STORED), "utf8").replaceAll(TOP, top);
  new Database(join(home, "muster.db")).exec(sql).close();

  for (const [name, kind] of Object.entries({ budget: "budget", approval: "approval", key: "person" })) {
    await restoreFiles(join(top, name), FILES, env, home);
    await using muster = await openMuster({ dir: join(top, name), env, approve: "all" });
    const job = await muster.job();
    expect((await job.status()).paused?.kind).toBe(kind);
    await job.resume({ maxTokens: 100_000 });
    expect(await job.result()).toMatchObject({ status: "completed", checked: true });

    // That release kept the situation out of the history, and one job's goal had been summarised away.
    const [first, second] = model.requests.splice(0);
    expect(first?.news).toMatch(new RegExp(`NEEDS-${name.toUpperCase()}.*You are "lead"`, "s"));
    expect(second?.body.messages.slice(0, -2)).toEqual(first?.body.messages);
  }
  expect(existsSync(join(top, "approval/approved.txt"))).toBe(true);
});
