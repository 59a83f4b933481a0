import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { cliProject } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { assign, eventsOf, plan, read, setUp, taskOf, until } from "./support/jobs.js";
import { bash, call, complete, never, write } from "./support/model.js";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const edit = (path: string, old_text: string, new_text: string) => call("edit", { path, old_text, new_text });
const modeOf = (dir: string, path: string) => fs.statSync(join(dir, path)).mode & 0o777;
const changedBy = (status, name = "root") => taskOf(status, name).deliveries.at(-1)?.changedPaths;
/** A reply that comes once the person has done something. */
const following = (act: () => unknown, reply) => async () => {
  await act();
  return reply;
};

describe("what a person changes during a job", () => {
  test("is on both sides of the diff, also between two changes to one file, and outlasts the undo", async () => {
    const mine = () => putFiles(world.dir, { a: `${world.text("a")}`.replace("5", "MINE") });
    const world = await setUp(
      { lead: [edit("a", "1", "one"), following(mine, bash("sed -i s/9/nine/ a")), complete("Done.")] },
      { files: { a: LINES } },
    );
    const job = await world.start();
    await job.result();
    expect((await job.diff()).patch.match(/^[+-]\w+/gm)).toEqual(["-1", "+one", "-9", "+nine"]);
    await job.undo();
    expect(world.text("a")).toBe(LINES.replace("5", "MINE"));
  });

  test("cannot hide the job's change on a line beside it, and stops the undo", async () => {
    const mine = () => putFiles(world.dir, { a: `${world.text("a")}`.replace("2", "MINE") });
    const world = await setUp(
      { lead: [edit("a", "1", "one"), following(mine, edit("a", "9", "nine")), complete("Done.")] },
      { files: { a: LINES } },
    );
    const job = await world.start();
    await job.result();
    expect((await job.diff()).patch).toContain("+one");
    await expect(job.undo()).rejects.toThrow("do not merge: a.");
  });

  test("counts as read only once all of the file has been", async () => {
    const part = (offset: number) => [call("read", { path: "a", offset, limit: 5 }), write("a")];
    const world = await setUp({
      lead: [following(() => putFiles(world.dir, { a: LINES }), part(6)), part(1), part(6), complete("Done.")],
    });
    await world.run();
    expect([1, 2, 3].map((index) => world.request("lead", index).results.includes("Replaced"))).toEqual([
      false,
      false,
      true,
    ]);
  });

  test("is not judged", async () => {
    const mine = () => putFiles(world.dir, { "src/auth/login.js": "", "src/muster.yaml": "", "muster.yaml": "{}" });
    const world = await setUp(
      { part: [following(mine, bash("echo x > src/a")), complete("Done.")] },
      { files: { "src/a": "" } },
    );
    const status = await world.run(plan([assign("part", { roots: ["src"] })]));
    expect(taskOf(status, "part").deliveries).toMatchObject([{ risk: "D2", changedPaths: ["src/a"] }]);
  });

  test("is not overwritten by a member that has not read it, even after an edit", async () => {
    const mine = () => putFiles(world.dir, { a: `${LINES}MINE\n`, b: "MINE\n" });
    const world = await setUp(
      {
        lead: [
          read("a"),
          following(mine, [write("a"), write("b"), write("c")]),
          [edit("a", "1", "one"), write("a")],
          [read("a"), write("a"), write("a", "y\n")],
          complete("Done."),
        ],
      },
      { files: { a: LINES, c: "old\n" } },
    );
    await world.run();
    const refusals = (index: number) => world.request("lead", index).results.match(/(?<=The person has changed )\w/g);
    expect([2, 3, 4].map(refusals)).toEqual([["a", "b"], ["a"], null]);
    expect(["a", "b", "c"].map(world.text)).toEqual(["y\n", "MINE\n", "x\n"]);
  });

  test("after a crash in the middle of a command is told from what the command did", async () => {
    const lead = [bash("echo agent > agent.txt; sleep 600"), complete("Done.")];
    const project = await cliProject({ lead }, { files: { a: "old\n" } });
    const { child, ended } = project.start("run", "Work.", "--approve", "all");
    await until(() => fs.existsSync(join(project.dir, "agent.txt")));
    const liveness = join((await project.status()).folder, "liveness");
    child.kill("SIGKILL");
    await ended;
    await until(() => fs.readdirSync(liveness).some((name) => fs.statSync(join(liveness, name)).size > 0));
    putFiles(project.dir, { a: "MINE\n", notes: "MINE\n" });
    await project.exits(0, "resume", "--approve", "all");
    expect(changedBy(await project.status())).toEqual(["agent.txt"]);
    await project.exits(0, "undo");
    expect([fs.readdirSync(project.dir).sort(), project.read("a")]).toEqual([["a", "notes"], "MINE\n"]);
  });

  test("is told apart in a directory so large that a result does not wait for its snapshot", async () => {
    const files = Object.fromEntries(Array.from({ length: 10_001 }, (_, n) => [`d${n % 10}/${n}`, ""]));
    const mine = () => sleep(20).then(() => putFiles(world.dir, { "d1/1": "MINE", notes: "MINE" }));
    const lead = [
      bash("echo x > d0/0; rm d2/2"),
      following(mine, bash("rm notes; echo x > new")),
      write("d0/0", "y"),
      complete("Done."),
    ];
    const world = await setUp({ lead }, { files });
    const job = await world.start();
    expect(changedBy(await job.result())).toEqual(["d0/0", "d2/2", "new", "notes"]);
    await job.undo();
    expect(["d0/0", "d1/1", "d2/2", "notes", "new"].map(world.text)).toEqual(["", "MINE", "", "MINE", null]);
  });
});

describe("undo", () => {
  test.each([0, 2100])("restores permissions, of files that are %i ms old", async (age) => {
    const world = await setUp(
      { lead: [bash("rm key; chmod 666 a; chmod 755 b"), complete("Done.")] },
      { files: { key: "k", a: "", b: "" } },
    );
    for (const path of ["key", "a", "b"]) fs.chmodSync(join(world.dir, path), 0o600);
    await sleep(age);
    const job = await world.start();
    await job.result();
    await job.undo();
    expect(["key", "a", "b"].map((path) => modeOf(world.dir, path))).toEqual([0o600, 0o600, 0o600]);
  });

  test("merges a later change, refuses one that conflicts, and with force saves it first", async () => {
    const project = await cliProject(
      { lead: [bash("sed -i s/1/one/ a b"), complete("Done.")] },
      { files: { a: LINES, b: LINES } },
    );
    await project.exits(0, "run", "Work.", "--approve", "all");
    const mine = { a: `${project.read("a")}MINE\n`, b: project.read("b").replace("one", "MINE") };
    putFiles(project.dir, mine);
    expect((await project.exits(2, "undo")).stderr).toMatch(/do not merge: b\..*--force/s);
    expect(project.read("a")).toBe(mine.a);

    await project.exits(0, "undo", "--force");
    expect(["a", "b"].map(project.read)).toEqual([`${LINES}MINE\n`, LINES]);
    for (const view of [["status"], ["list"], ["report"], ["logs"], ["why", "root"], ["diff"]]) {
      const { stdout, stderr } = await project.exits(0, ...view);
      expect(stdout + stderr, view[0]).toContain("undone");
    }
    const copies = (await project.exits(0, "recover")).stdout.match(/\/.*\/b$/gm) ?? [];
    expect(copies.map(project.read)).toEqual([LINES, mine.b]);

    await project.exits(0, "undo", "--redo");
    expect([project.read("a"), project.read("b"), (await project.status()).files]).toEqual([mine.a, mine.b, null]);
    expect((await project.exits(0, "undo", "--redo")).stdout).toBe("Nothing to redo.\n");
  });

  test("takes back what a check changed in a job whose tasks only read", async () => {
    const world = await setUp({ part: [complete("Done.")] }, { files: { a: "MINE\n" } });
    const job = await world.start({ ...plan([assign("part")]), checks: ["echo fixed > a"] });
    await job.result();
    expect([await job.undo(), world.text("a")]).toEqual([["a"], "MINE\n"]);
  });

  test("after more work takes back only what is still there", async () => {
    const world = await setUp({ lead: [write("a"), complete("Done."), write("b"), complete("Done.")] });
    const job = await world.start();
    await job.result();
    await job.undo();
    putFiles(world.dir, { a: "MINE\n" });
    await job.continue("More.");
    expect([(await job.result()).files, (await job.diff()).paths, await job.undo()]).toEqual([null, ["b"], ["b"]]);
    expect(world.text("a")).toBe("MINE\n");
  });

  test("takes back an apply, and so does redo", async () => {
    const world = await setUp({ lead: [write("a", "new\n"), complete("Done.")] }, { files: { a: "old\n" }, git: true });
    const job = await world.start({ isolation: "worktree" });
    await job.result();
    const states = [];
    for (const act of [
      () => job.apply(),
      () => job.undo(),
      () => job.undo({ redo: true }),
      () => job.undo(),
      () => job.apply(),
      () => job.undo({ redo: true }),
    ]) {
      expect(await act()).toEqual(["a"]);
      states.push(`${(await job.status()).files} ${world.text("a")}`);
    }
    expect(states.join("")).toBe("applied new\nundone old\n".repeat(3));
    expect((await eventsOf(job)).filter(({ type }) => type === "job.files")).toHaveLength(6);
  });
});

describe("a person's ignored files", () => {
  const files = { ".gitignore": ".env\ndata/\nnode_modules/\n*.tmp\n", "src/a": "" };

  test("one in a folder of source code that is named like build output is kept", async () => {
    const lead = [
      bash("rm tools/build/.env tools/build/a.tmp build/a.tmp"),
      complete("Done.", [], { no_changes: true }),
    ];
    const world = await setUp({ lead }, { files: { ...files, "tools/build/a": "", "build/.gitkeep": "" }, git: true });
    putFiles(world.dir, { "tools/build/.env": "SECRET\n", "build/a.tmp": "" });
    lead.unshift(() => putFiles(world.dir, { "tools/build/a.tmp": "later" }) ?? bash("true"));
    const job = await world.start();
    await job.result();
    expect(await job.undo()).toEqual(["tools/build/.env", "tools/build/a.tmp"]);
    expect(["tools/build/.env", "tools/build/a.tmp"].map(world.text)).toEqual(["SECRET\n", "later"]);
  });

  test("are named, kept out of the patch and restored, unlike what can be made again", async () => {
    const part = [bash("rm -r data/* node_modules/*; echo x > src/a; echo x > src/a.tmp"), complete("Done.")];
    const world = await setUp({ part, lead: [bash("echo NEW > .env"), complete("Done.")] }, { files, git: true });
    putFiles(world.dir, { ".env": "SECRET\n", "data/rows": "rows\n", "node_modules/a/index.js": "" });
    const job = await world.start(plan([assign("part", { roots: ["src"] })], { lead: true }));
    await job.result();
    expect(await job.diff()).toEqual({
      paths: ["src/a"],
      patch: expect.not.stringContaining("SECRET"),
      ignored: [".env", "data/rows"],
    });
    await job.undo();
    expect([".env", "data/rows", "node_modules/a/index.js", "src/a.tmp"].map(world.text)).toEqual([
      "SECRET\n",
      "rows\n",
      null,
      "x\n",
    ]);
  });

  test("can be restored when a command makes them too large to keep", async () => {
    const world = await setUp({ lead: [bash("truncate -s 40M .env"), complete("Done.")] }, { files, git: true });
    putFiles(world.dir, { ".env": "SECRET\n" });
    const job = await world.start();
    await job.result();
    expect([await job.undo(), world.text(".env")]).toEqual([[".env"], "SECRET\n"]);
  });

  test("are guarded if the person saves a large one during the job, unlike the job's own", async () => {
    const mine = () => execFileSync("truncate", ["-s", "1G", join(world.dir, "mine.tmp")], { env: world.env });
    const lead = [
      bash("truncate -s 1G own.tmp"),
      following(() => sleep(20).then(mine), bash("rm *.tmp")),
      complete("Done."),
    ];
    const world = await setUp({ lead }, { files, git: true });
    await world.run();
    expect(fs.readdirSync(world.dir).filter((name) => name.endsWith(".tmp"))).toEqual(["mine.tmp"]);
  });

  test("are read-only if too large to keep, until the person grants the write", async () => {
    const lead = [bash("git clean -fdx"), bash("rm data/dump", { writes: ["data/dump"] }), complete("Done.")];
    const world = await setUp({ lead }, { files, git: true, approve: "ask" });
    putFiles(world.dir, { "data/dump": "", "data/rows": "rows\n" });
    fs.truncateSync(join(world.dir, "data/dump"), 2 ** 30);
    const job = await world.start();
    const [asked] = (await job.result()).approvals;
    expect(world.request("lead", 1).results).toMatch(/too large.*data\/dump/);
    expect([asked?.reason, fs.readdirSync(join(world.dir, "data"))]).toEqual([
      expect.stringContaining("No undo"),
      ["dump"],
    ]);

    await job.approve(asked?.id ?? "");
    await job.resume();
    await job.result();
    await job.undo();
    expect(fs.readdirSync(join(world.dir, "data"))).toEqual(["rows"]);
  });
});

test.each(["shared", "worktree"] as const)(
  "a %s diff shows unfinished and rejected work as such",
  async (isolation) => {
    const script = {
      good: [write("good"), complete("Done.")],
      bad: [write("bad"), call("fail", { reason: "No." })],
      slow: [write("slow"), never],
    };
    const world = await setUp(script, { git: true });
    const job = await world.start({
      ...plan(Object.keys(script).map((name) => assign(name, { roots: [name] }))),
      isolation,
    });
    await Promise.all([world.rested("good"), world.rested("bad"), world.asked("slow", 2)]);
    for (const slow of ["in_progress", "cancelled"]) {
      const { patch, unaccepted } = await job.diff();
      expect(unaccepted).toEqual([
        { task: "bad", status: "failed", paths: ["bad"] },
        { task: "slow", status: slow, paths: ["slow"] },
      ]);
      expect(await job.diff({ task: "bad" })).toMatchObject({
        paths: ["bad"],
        patch: expect.stringMatching(/^# Not accepted.*failed/),
      });
      putFiles(world.top, { patch });
      expect(
        world
          .git("apply", "--numstat", join(world.top, "patch"))
          .match(/[a-z]+/g)
          ?.sort(),
      ).toEqual(["bad", "good", "slow"]);
      await job.stop();
    }
  },
);

test.each(["shared", "worktree"])(
  "a project that is renamed pauses its %s job, and is not made again",
  async (isolation) => {
    const rename = () => fs.renameSync(project.dir, `${project.dir}-moved`);
    const project = await cliProject(
      { lead: [write("a"), following(rename, write("src/b")), complete("Done.")] },
      { git: true },
    );
    expect((await project.exits(3, "run", "Work.", "--isolation", isolation)).stdout).toContain(
      `${project.dir} is gone`,
    );
    expect(fs.existsSync(project.dir)).toBe(false);
    fs.renameSync(`${project.dir}-moved`, project.dir);
    await project.exits(0, "resume");
    expect(changedBy(await project.status())).toEqual(["a", "src/b"]);
  },
);
