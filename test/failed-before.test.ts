import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cliProject } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { assign, plan, setUp, taskOf, type World } from "./support/jobs.js";
import { bash, call, complete, write } from "./support/model.js";

const done = complete("Done.");
const giveUp = call("fail", { reason: "No." });
const TOLD = "already failed on the person's files";

async function marksOf(world: World, checks: string[], more = {}) {
  const status = await world.run({ checks, ...more });
  expect(status.status).toBe("failed");
  return taskOf(status, "root").deliveries[0]?.checks.map(({ passed, failedBefore = false }) =>
    passed || failedBefore ? (passed ? "passes" : "before") : "new",
  );
}

describe.each(["shared", "worktree"] as const)("with %s isolation", (isolation) => {
  test("an old failure is told from one that the job has caused", async () => {
    const files = { old: "bad\n", good: "ok\n", gone: "", "lib/kept": "" };
    const lead = [write("good", "bad\n"), bash("rm -r gone lib; ln -s . lib; touch extra"), done, giveUp];
    const world = await setUp({ lead }, { files, git: true });
    const checks = ["grep -q ok old", "grep -q ok good", "test -f gone", "test ! -f extra", "test -f lib/kept", "true"];
    expect(await marksOf(world, checks, { isolation })).toEqual(["before", "new", "new", "new", "new", "passes"]);
    expect(world.request("lead", 3).text.split(TOLD)).toHaveLength(2);
  });

  test("the starting files have the person's dependencies and ignored files", async () => {
    const files = { ".gitignore": "node_modules\n.env\n", a: "ok\n" };
    const world = await setUp({ lead: [write("a", "bad\n"), done, giveUp] }, { files, git: true });
    putFiles(world.dir, { "node_modules/x/index.js": "", ".env": "" });
    const checks = ["test -f node_modules/x/index.js && test -f .env && grep -q ok a"];
    expect(await marksOf(world, checks, { isolation })).toEqual(["new"]);
  });
});

test.each([true, false])("uncommitted changes are the person's, and the copy alters nothing (git: %s)", async (git) => {
  const world = await setUp({ lead: [write("b"), done, giveUp] }, { files: { a: "ok\n" }, git });
  putFiles(world.dir, { a: "bad\n" });
  const repository = () =>
    git && [world.git("for-each-ref"), world.git("worktree", "list"), readFileSync(join(world.dir, ".git/index"))];
  const before = repository();
  expect(await marksOf(world, ["test -f b || touch made-in-copy; grep -q ok a"])).toEqual(["before"]);
  expect(repository()).toEqual(before);
  expect(readdirSync(world.dir).filter((name) => name !== ".git")).toEqual(["README.md", "a", "b"]);
});

test("a worktree job is compared with the commit that it began from", async () => {
  const world = await setUp({ lead: [write("a", "worse\n"), done, giveUp] }, { files: { a: "ok\n" }, git: true });
  putFiles(world.dir, { a: "bad\n" });
  expect(await marksOf(world, ["grep -q ok a"], { isolation: "worktree" })).toEqual(["new"]);
});

test("nothing is claimed where the copy cannot tell", async () => {
  const files = { ".gitignore": "dist\n", a: "ok\n", "built.sh": "cat dist/out && grep -q ok a" };
  const world = await setUp({ lead: [write("a", "bad\n"), done, giveUp] }, { files, git: true });
  putFiles(world.dir, { "dist/out": "" });
  const checks = [
    "no-such-program",
    `node -e 'require("not-installed")'`,
    "git diff --exit-code",
    "sh built.sh",
    "test -f dist/out && grep -q ok a",
    `grep -q ok ${world.dir}/a`,
  ];
  expect(await marksOf(world, checks)).toEqual(checks.map(() => "new"));
});

test("a dependency that leads back to the checkout does not make the job's fault an old one", async () => {
  const files = { ".gitignore": "node_modules\n", a: "ok\n" };
  const world = await setUp({ lead: [write("a", "bad\n"), done, giveUp] }, { files, git: true });
  putFiles(world.dir, { "node_modules/editable.js": `fs.readFileSync("${world.dir}/a", "utf8")` });
  expect(await marksOf(world, ['node -p "$(cat node_modules/editable.js)" | grep -q ok'])).toEqual(["new"]);
});

test("a command runs on the starting files once in a job, and not at all if it passes", async () => {
  const members = ["one", "two"].map((name) => assign(name, { roots: [name] }));
  const script = { one: [write("one"), done, done, giveUp], two: [write("two"), done, giveUp] };
  const world = await setUp(script, { git: true, config: { sandbox: "off" } });
  const checks = ["true", "false"].map((end) => `pwd | grep -q baseline && echo ${end} >> ${world.top}/runs; ${end}`);
  const status = await world.run(plan(members.map((each) => ({ ...each, checks }))));
  const marks = status.tasks.flatMap(({ deliveries }) => deliveries.map(({ checks }) => checks[1]?.failedBefore));
  expect(marks).toEqual([true, true, true]);
  expect(world.text("../runs")).toBe("false\n");
});

test("the person is told in the closing lines, in status and in why", async () => {
  const { exits } = await cliProject({ lead: [write("a"), done, giveUp] });
  const line = /✗ failed false .*already failed before the job/;
  expect((await exits(1, "run", "Add a.", "--check", "false")).stdout).toMatch(line);
  expect((await exits(0, "why", "root")).stdout).toMatch(line);
  expect((await exits(0, "status")).stdout).toContain("Checks that already failed before the job\n  false");
});
