import { chmodSync, existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { freshProject, putFiles } from "./support/folders.js";
import { assign, eventsOf, plan, setUp, taskOf, team, until, verdictsOf, WAIT } from "./support/jobs.js";
import { bash, call, complete, send, write } from "./support/model.js";

const ISOLATIONS = ["shared", "worktree"] as const;
const done = complete("Done.");
const checksRun = async (job) =>
  (await eventsOf(job)).flatMap((event) => (event.type === "check.started" ? [`${event.task}: ${event.command}`] : []));

describe.each(ISOLATIONS)("with %s isolation", (isolation) => {
  test("checks that change files run again on the result", async () => {
    const world = await setUp({ lead: [write("a", "untidy\n"), done, call("fail", { reason: "No." })] }, { git: true });
    const status = await world.run({ isolation, checks: ["grep -q untidy a", "sed -i s/untidy/neat/ a"] });
    expect(taskOf(status, "root").deliveries).toMatchObject([
      { verdict: "revise", checks: [{ passed: false }, { passed: true }] },
    ]);
  });

  test("a check that never leaves a file as it is does not count", async () => {
    const world = await setUp({ lead: [write("a"), done] }, { git: true });
    expect(await world.run({ isolation, checks: ["echo more >> a"] })).toMatchObject({
      status: "completed",
      checked: false,
    });
  });

  test("a check that writes a new report each time runs twice", async () => {
    const world = await setUp({ lead: [write("a"), done] }, { git: true });
    const job = await world.start({ isolation, checks: ["date +%N > report"] });
    expect(taskOf(await job.result(), "root").deliveries).toMatchObject([
      { checked: true, changedPaths: ["a", "report"] },
    ]);
    expect(await checksRun(job)).toHaveLength(2);
  });

  test("a team's check runs again only if the files have changed since it passed", async () => {
    const members = [
      assign("one", { roots: ["a"], checks: ["test -f a"] }),
      assign("two", { roots: ["b"], checks: ["test -f b"], depends_on: ["one"] }),
    ];
    const world = await setUp({ one: [write("a"), done], two: [write("b"), done] }, { git: true });
    const job = await world.start({ ...plan(members), isolation });
    expect((await job.result()).status).toBe("completed");
    expect(await checksRun(job)).toEqual(["one: test -f a", "two: test -f b", "root: test -f a"]);
  });

  test("with no lead, a task that later work has broken is revised once", async () => {
    const members = [
      assign("one", { roots: ["a"], checks: ["! test -f b || grep -q both a"] }),
      assign("two", { roots: ["b"] }),
    ];
    const two = [() => world.rested("one").then(() => write("b")), done];
    const world = await setUp({ one: [write("a"), done, write("a", "both\n"), done], two }, { git: true });
    const status = await world.run({ ...plan(members), isolation });
    expect([status.status, taskOf(status, "one").version, verdictsOf(status, "root")]).toEqual([
      "completed",
      2,
      ["revise", "accepted"],
    ]);
  });

  test("an edit in an installed dependency needs a review, and an install or a cache does not", async () => {
    const install =
      "mkdir -p node_modules/a node_modules/.cache; echo 1 > node_modules/a/i.js; touch node_modules/.package-lock.json";
    const lead = [
      bash(install),
      bash("touch node_modules/.cache/x"),
      done,
      [bash(install), bash("echo 2 > node_modules/a/i.js")],
      done,
    ];
    const world = await setUp({ lead }, { files: { ".gitignore": "node_modules\n" }, git: true });
    const job = await world.start({ isolation });
    await job.result();
    await job.continue("More.");
    expect(taskOf(await job.result(), "root").deliveries.map(({ riskReasons }) => riskReasons)).toEqual([
      [],
      ["Installed dependencies were edited: node_modules/a/i.js."],
    ]);
  });
});

test.each(["is still running", "has ended"])("a teammate's install that %s is not a member's edit", async (state) => {
  const after = (file: string) => `until [ -f ${file} ]; do sleep 0.05; done`;
  const npm = `${after("b/began")}; echo 1 > a/node_modules/i.js; touch a/installed; ${after("a/go")}`;
  const finish = async () => {
    if (state === "is still running") return done;
    putFiles(world.dir, { "a/go": "" });
    await world.rested("a");
    return done;
  };
  const world = await setUp(
    {
      a: [bash("sh a/npm install", { writes: ["a/node_modules"] }), done],
      b: [bash(`touch b/began; ${after("a/installed")}`), finish],
    },
    { files: { ".gitignore": "node_modules\n", "a/npm": npm, "a/node_modules/i.js": "", "b/old": "" }, git: true },
  );
  const job = await world.start(plan([assign("a", { roots: ["a"] }), assign("b", { roots: ["b"] })]));
  await world.rested("b");
  putFiles(world.dir, { "a/go": "" });
  expect(taskOf(await job.result(), "b").deliveries).toMatchObject([{ risk: "D2", riskReasons: [] }]);
});

describe("when later work breaks an accepted task's check", () => {
  const one = assign("one", { roots: ["a"], checks: ["! test -f b"] });
  const script = { one: [write("a"), done] };

  test("a job with no lead fails if two tasks keep undoing each other", async () => {
    const wants = (name: string) => assign(name, { roots: ["a"], checks: [`grep -q ${name} a`] });
    const world = await setUp({ "*": ({ member, step }) => (step % 2 ? done : write("a", member)) });
    const status = await world.run(plan([wants("one"), wants("two")]));
    expect([status.status, verdictsOf(status, "root")]).toEqual(["failed", ["revise", "revise", "rejected"]]);
  });

  test("a lead cannot overrule a person's check", async () => {
    const overrule = complete("Done.", [], { skipped: ["! test -f b"] });
    const world = await setUp({ ...script, lead: [write("b"), overrule, overrule, bash("rm b"), done] });
    const status = await world.run(plan([one], { lead: true }));
    expect(verdictsOf(status, "root")).toEqual(["revise", "revise", "accepted"]);
    expect(world.request("lead", 2).results).toMatch(/"one" was accepted, but fails.*A person set this check/s);
  });

  test("a lead overrules its own once it has been told, and the failure is reported", async () => {
    const overrule = [write("c"), complete("Done.", [], { skipped: ["! test -f b: b is wanted now"] })];
    const world = await setUp({
      ...script,
      lead: [call("team_create", { members: [one], wait: true }), write("b"), done, overrule],
    });
    const job = await world.start();
    const status = await job.result();
    expect(verdictsOf(status, "root")).toEqual(["revise", "accepted"]);
    expect(await eventsOf(job)).toContainEqual(
      expect.objectContaining({ type: "job.notice", text: expect.stringContaining("fails on the final files") }),
    );
  });

  test("it is only reported if other work was built on the task", async () => {
    const world = await setUp({ ...script, two: [write("b"), done] });
    const status = await world.run(plan([one, assign("two", { roots: ["b"], depends_on: ["one"] })]));
    expect(taskOf(status, "root").deliveries).toMatchObject([
      { verdict: "accepted", rechecks: [{ task: "one", passed: false }] },
    ]);
  });
});

test("the checks run again on what a hook leaves", async () => {
  const config = { hooks: { TaskCompleted: ["echo broken > a"] } };
  const world = await setUp({ lead: [write("a"), done, call("fail", { reason: "No." })] }, { config });
  expect(verdictsOf(await world.run({ checks: ["grep -q x a"] }), "root")).toEqual(["revise"]);
});

test("a change to an ignored script that a check runs needs a review", async () => {
  const files = { ".gitignore": "gate.sh\n", "gate.sh": "false\n" };
  const world = await setUp({ lead: [write("gate.sh", "true\n"), done] }, { files });
  expect(taskOf(await world.run({ checks: ["sh gate.sh"] }), "root").deliveries).toMatchObject([{ risk: "D3" }]);
});

describe("in a worktree", () => {
  test("a folder whose new files are all ignored is refused", async () => {
    const files = { ".gitignore": "*.md\n", "out/.gitkeep": "" };
    const world = await setUp({ lead: [write("out/a.md"), complete("Done.", ["out"]), done] }, { files, git: true });
    await world.run({ isolation: "worktree" });
    expect(world.request("lead", 2).results).toContain("out/a.md is ignored by git");
  });

  test.each([
    [write("build/a"), "test -f build/a"],
    [bash("echo new >> .env"), "grep -q new .env"],
  ])("%j does not make the work checked", async (step, check) => {
    const config = { worktree: { copy: [".env"] } };
    const world = await setUp(
      { lead: [step, done, done] },
      { files: { ".gitignore": "build/\n.env\n", ".env": "" }, git: true, config },
    );
    expect(await world.run({ isolation: "worktree", checks: [check] })).toMatchObject({
      status: "completed",
      checked: false,
    });
  });

  test("a path in a submodule is refused", async () => {
    const world = await setUp(
      { lead: [write("lib/a"), complete("Done.", ["lib/a"]), call("fail", { reason: "No." })] },
      { git: true },
    );
    world.git(
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      freshProject({ b: "" }, { git: true }).dir,
      "lib",
    );
    world.git("commit", "-m", "Add lib");
    await world.run({ isolation: "worktree" });
    expect(world.request("lead", 2).results).toContain("lib/a is inside a submodule");
  });

  test("work whose checks need an ignored file is sent back, and then counts as not checked", async () => {
    const world = await setUp({ lead: [write("out/a"), done, done] }, { files: { ".gitignore": "out/\n" }, git: true });
    const status = await world.run({ isolation: "worktree", checks: ["test -f out/a"] });
    expect([status.status, status.checked]).toEqual(["completed", false]);
    expect(world.request("lead", 2).results).toMatch(/will not get.*out\/a/);
  });
});

describe("an amendment", () => {
  const amend = (more: object) => call("team_replan", { amend: [{ name: "part", ...more }] });

  test.each([
    [{ checks: ["true"] }, "A person set the check `test -f a`"],
    [{ risk: "D1" }, "A person set the risk"],
  ])("%j cannot weaken what a person set", async (weaker, refusal) => {
    const part = [send("lead", "Please."), () => world.asked("lead", 2).then(() => write("a")), done];
    const world = await setUp({ part, lead: [amend(weaker), WAIT, done] });
    const status = await world.run(
      plan([assign("part", { roots: ["a"], checks: ["test -f a"], risk: "D3" })], { lead: true }),
    );
    expect(world.request("lead", 1).results).toContain(refusal);
    expect(taskOf(status, "part").deliveries).toMatchObject([{ risk: "D3", checked: true }]);
  });

  test.each(ISOLATIONS)("that arrives during the checks counts, with %s isolation", async (isolation) => {
    const slow = `until test -e "$HOME/go"; do sleep 0.05; done`;
    const checking = () => until(async () => (await checksRun(await world.muster.job())).length > 0);
    const open = () => {
      putFiles(world.env.HOME, { go: "" });
      return WAIT;
    };
    const lead = [
      team(assign("part", { roots: ["a"], checks: [slow] })),
      () => checking().then(() => amend({ checks: [slow, "grep -q new a"] })),
      open,
      done,
    ];
    const world = await setUp({ lead, part: [write("a"), done, write("a", "new\n"), done] }, { git: true });
    expect(verdictsOf(await world.run({ isolation }), "part")).toEqual(["revise", "accepted"]);
  });
});

describe("a merge", () => {
  /** A job whose git runs `hook` before it moves the job's branch to delivered work. */
  async function landing(hook: string) {
    const world = await setUp({ part: [write("a"), done] }, { git: true });
    const git = join(world.top, "bin/git");
    const script = `case "$*" in *"update-ref refs/heads/muster/"????????????" "*[0-9a-f]) cd ${world.top}; ${hook};; esac`;
    putFiles(world.top, { "bin/git": `#!/bin/sh\n${script}\nexec /usr/bin/git "$@"\n` });
    chmodSync(git, 0o755);
    const muster = await world.open({ env: { ...world.env, PATH: `${dirname(git)}:${world.env.PATH}` } });
    const job = await muster.start({
      ...plan([assign("part", { roots: ["a"], checks: ["true"] })]),
      isolation: "worktree",
    });
    return { world, job, filesOnBranch: () => world.git("ls-tree", "--name-only", `muster/${job.id}`).split("\n") };
  }

  test("holds no transaction, and is taken back if its task is cancelled meanwhile", async () => {
    const { world, job, filesOnBranch } = await landing("touch merging; until test -e go; do sleep 0.05; done");
    await until(() => existsSync(join(world.top, "merging")));
    await job.stop({ task: "part" });
    putFiles(world.top, { go: "" });
    expect([taskOf(await job.result(), "part").status, filesOnBranch()]).toEqual(["cancelled", ["README.md"]]);
  });

  test("that git fails backs off and says why, and costs no model call and no check", async () => {
    const { world, job, filesOnBranch } = await landing("test -e mended || { echo NO-ROOM >&2; exit 128; }");
    await until(async () => (await job.status()).runs.filter(({ trigger }) => trigger === "retry").length > 0);
    putFiles(world.top, { mended: "" });
    expect([(await job.result()).status, filesOnBranch()]).toEqual(["completed", ["README.md", "a"]]);
    expect(await eventsOf(job)).toContainEqual(
      expect.objectContaining({
        waitingFor: expect.objectContaining({ kind: "retry", reason: expect.stringContaining("NO-ROOM") }),
      }),
    );
    expect([world.calls("part"), await checksRun(job)]).toEqual([2, ["part: true"]]);
  });

  test("into a shared directory backs off while an ignored file of the person's is in its way", async () => {
    const part = [[write(".gitignore", ""), write("local")], done];
    const world = await setUp({ part }, { files: { ".gitignore": "local\n" }, git: true });
    putFiles(world.dir, { local: "MINE\n" });
    const job = await world.start(plan([assign("part", { roots: ["."], isolation: "worktree" })]));
    await until(async () => taskOf(await job.status(), "part").waitingFor?.kind === "retry");
    expect(world.text("local")).toBe("MINE\n");
    rmSync(join(world.dir, "local"));
    expect([(await job.result()).status, world.text("local")]).toEqual(["completed", "x\n"]);
  });
});

test("revise and then result runs the job again", async () => {
  const world = await setUp({ part: [done, complete("Better.")] });
  const job = await world.start(plan([assign("part")]));
  await job.result();
  await job.revise("part", "Again.");
  expect(taskOf(await job.result(), "part")).toMatchObject({ status: "completed", version: 2 });
});

test.each([50, 9000])("a command's summary is cut at a limit of %i characters", async (summaryChars) => {
  const profiles = { loud: 'runner: command\ncommand: [seq, "5000"]' };
  const world = await setUp({}, { profiles, config: { limits: { summaryChars } } });
  const status = await world.run(plan([assign("part", { profile: "loud" })]));
  expect(taskOf(status, "part").deliveries[0]?.summary).toHaveLength(summaryChars);
});
