import { expect, test } from "vitest";
import { putFiles } from "./support/folders.js";
import { assign, eventsOf, plan, read, setUp, subagent, taskOf, team, verdictsOf, type World } from "./support/jobs.js";
import { bash, call, complete, never, write } from "./support/model.js";

const isolation = "worktree";
const writer = (name: string, more = {}) => assign(name, { roots: ["."], ...more });

test("a conflict goes back to its author, uncounted, until the markers are gone", async () => {
  const w: World = await setUp(
    {
      early: [() => w.asked("late").then(() => write("list", "early\n")), complete("Done.")],
      late: [
        write("list", "late\n"),
        () => w.rested("early").then(() => complete("1")),
        complete("2"),
        complete("3"),
        read("list"),
        write("list", "both\n"),
        complete("Done."),
      ],
    },
    { git: true, files: { list: "start\n" } },
  );
  const job = await w.start({
    ...plan([writer("early"), writer("late")], { checks: ["grep -q both ./l*"] }),
    isolation,
  });
  const status = await job.result();
  expect(w.request("late", 5).results).toMatch(/<<<<<<<.*late.*early/s);
  expect([status.status, verdictsOf(status, "late")]).toEqual([
    "completed",
    ["revise", "revise", "revise", "accepted"],
  ]);
  expect([w.text("list"), w.git("worktree", "list").split("\n").length]).toEqual(["start\n", 1]);
  await job.apply();
  expect(w.text("list")).toBe("both\n");
});

test("the lead sees accepted work, a worktree is prepared, and cancelled work is never merged", async () => {
  const w: World = await setUp(
    {
      lead: [
        team(writer("kept"), writer("dropped")),
        () =>
          Promise.all([w.rested("kept"), w.asked("dropped", 2)]).then(() =>
            call("team_replan", { cancel: ["dropped"] }),
          ),
        [read("kept"), write("by-lead"), complete("Done.")],
      ],
      kept: [[read(".local"), read("made"), write("kept", "KEPT")], complete("Done.")],
      dropped: [write("dropped"), never],
    },
    {
      git: true,
      files: { ".gitignore": ".local\n", ".local": "COPIED" },
      config: { worktree: { copy: [".local"], setup: "echo PREPARED > made" } },
    },
  );
  const job = await w.start({ isolation });
  const status = await job.result();
  expect(w.request("kept", 1).results).toMatch(/COPIED.*PREPARED/s);
  expect(await eventsOf(job)).toContainEqual(
    expect.objectContaining({ member: "lead", tool: "read", text: expect.stringContaining("KEPT") }),
  );
  expect(w.git("diff", "--name-only", "main", status.branch ?? "")).toBe("by-lead\nkept");
  expect(w.git("status", "--porcelain")).toBe("");
});

test("one isolated subagent lands in the shared directory, and undo takes the job back", async () => {
  let seenEarly: string | null = "";
  const finish = () => {
    seenEarly = w.text("src/new");
    return complete("Done.");
  };
  const w: World = await setUp(
    { lead: [subagent("apart", { roots: ["src"], isolation }), complete("Done.")], apart: [write("src/new"), finish] },
    { git: true },
  );
  const job = await w.start();
  const status = await job.result();
  expect([seenEarly, w.text("src/new"), taskOf(status, "root").deliveries[0]?.risk]).toEqual([null, "x\n", "D1"]);
  expect(await job.undo()).toEqual(["src/new"]);
});

test("a change outside a task's roots is refused, though no sandbox stopped it", async () => {
  const w = await setUp(
    { a: [bash("mkdir a; touch a/in out"), complete("Done."), bash("rm out"), complete("Done.")] },
    { git: true, config: { sandbox: "off" } },
  );
  const status = await w.run({ ...plan([assign("a", { roots: ["a"] })]), isolation });
  expect(w.request("a", 2).results).toMatch(/outside your roots \(a\): out/);
  expect(w.git("diff", "--name-only", "main", status.branch ?? "")).toBe("a/in");
});

test("a member and the person hear what a worktree has and lacks, and how to see the job's changes", async () => {
  const files = { ".gitignore": ".venv\n", "package-lock.json": "{}" };
  const w = await setUp({ lead: [subagent("m"), complete("Done.")], m: [complete("Done.")] }, { git: true, files });
  putFiles(w.dir, { ".venv/pyvenv.cfg": "" });
  const job = await w.start({ isolation });
  await job.result();
  const lack = "The dependencies of package-lock.json are not installed";
  for (const part of [lack, "installed dependencies (.venv)", `git diff ${w.git("rev-parse", "HEAD").slice(0, 12)}`]) {
    expect(w.request("m", 0).text).toContain(part);
  }
  expect(
    (await eventsOf(job)).filter((event) => event.type === "job.notice" && event.text.includes(lack)),
  ).toHaveLength(1);
});
