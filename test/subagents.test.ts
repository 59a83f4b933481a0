import { expect, test } from "vitest";
import { assign, plan, read, setUp, subagent, taskOf, team, verdictsOf, WAIT, type World } from "./support/jobs.js";
import { call, complete, never, send, write } from "./support/model.js";

test("subagents of one reply run side by side, and only their results come back", async () => {
  const meet = (other: string) => () => w.asked(other).then(() => read("noise.txt"));
  const w: World = await setUp(
    {
      lead: [[subagent("left"), subagent("right")], complete("Done.")],
      left: [meet("right"), complete("LEFT", ["README.md"])],
      right: [meet("left"), call("fail", { reason: "RIGHT" })],
    },
    { files: { "noise.txt": "NOISE", "AGENTS.md": "HOUSE-RULES" } },
  );
  expect((await w.run()).status).toBe("completed");
  expect(w.request("lead", 1).results).toMatch(/2 steps \(accepted.*LEFT\nPaths: README.md.*failed.*RIGHT/s);
  expect(w.request("lead", 1).text).not.toContain("NOISE");
  expect(w.request("left", 0).text).toContain("HOUSE-RULES");
  expect(w.request("left", 0).text).not.toContain("Reach the goal");
  expect(w.request("left", 0).tools.sort()).toEqual([
    "bash",
    "bash_stop",
    "complete",
    "fail",
    "fetch",
    "find",
    "grep",
    "read",
  ]);
});

test("one slot is enough for a team, a subagent and its reviewer", async () => {
  const w = await setUp({
    lead: [team(assign("a")), WAIT, complete("Done.")],
    a: [subagent("child", { risk: "D3" }), complete("Done.")],
    child: [complete("Done.")],
  });
  const status = await w.run({ concurrency: 1 });
  expect([status.status, taskOf(status, "child").deliveries[0]?.review?.accept]).toEqual(["completed", true]);
});

test("a background subagent can be steered, and revised once it has finished", async () => {
  const steer = (text: string) => call("task_steer", { name: "scout", text });
  const w: World = await setUp({
    lead: [
      subagent("scout", { background: true }),
      () => w.asked("scout").then(() => [steer("LOOK-LEFT"), complete("Too early.")]),
      WAIT,
      steer("LOOK-RIGHT"),
      WAIT,
      complete("Done."),
    ],
    scout: [
      () => w.rested("lead").then(() => complete("Unsteered.")),
      complete("LEFT-FINDING"),
      () => w.rested("lead", 2).then(() => complete("RIGHT-FINDING")),
    ],
  });
  const status = await w.run();
  expect(w.request("scout", 1).news).toContain("LOOK-LEFT");
  expect(w.request("lead", 3).news).toContain("LEFT-FINDING");
  expect(w.request("lead", 5).news).toContain("RIGHT-FINDING");
  expect([status.summary, taskOf(status, "scout").version]).toEqual(["Done.", 2]);
});

test("a parent cannot write where its child does, and can take the child's work back", async () => {
  const stop = (name: string) => call("task_stop", { name, revert: true });
  const w: World = await setUp(
    {
      lead: [
        [subagent("done", { roots: ["a"] }), subagent("busy", { roots: ["b"], background: true })],
        () => w.asked("busy", 2).then(() => write("b/mine")),
        [stop("done"), stop("busy")],
        complete("Done."),
      ],
      done: [[write("a/old", "changed"), write("a/new")], complete("Done.")],
      busy: [write("b/half"), never],
    },
    { files: { "a/old": "old" } },
  );
  const status = await w.run();
  expect(w.request("lead", 2).results).toContain("busy");
  expect(["a/old", "a/new", "b/half", "b/mine"].map(w.text)).toEqual(["old", null, null, null]);
  expect(verdictsOf(status, "done")).toEqual(["accepted", "rejected"]);
  expect(taskOf(status, "root").deliveries[0]?.changedPaths).toEqual([]);
});

test("a child is its parent's alone, and ends with it", async () => {
  const w: World = await setUp({
    a: [subagent("child", { background: true }), () => w.asked("b", 2).then(() => call("fail", { reason: "No." }))],
    b: [
      () => w.asked("child").then(() => [call("task_stop", { name: "child" }), send("child", "Hello.")]),
      complete("Done."),
    ],
    child: never,
  });
  const status = await w.run(plan([assign("a"), assign("b")]));
  expect(w.request("b", 1).results).toMatch(/no subagent "child".*Nobody in the team/s);
  expect(taskOf(status, "child").cancelReason).toBe('"a" failed.');
});

test("a model is inherited unless a profile sets one", async () => {
  const w = await setUp(
    { a: [[subagent("heir"), subagent("own", { profile: "small" })], complete("Done.")], "*": [complete("Done.")] },
    { profiles: { big: "model: local/big", small: "model: local/small" } },
  );
  await w.run(plan([assign("a", { profile: "big" })]));
  expect(["a", "heir", "own"].map((name) => w.request(name, 0).body.model)).toEqual(["big", "big", "small"]);
});
