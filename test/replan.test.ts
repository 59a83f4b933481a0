import { expect, test } from "vitest";
import { assign, setUp, taskOf, team, verdictsOf, WAIT, type World } from "./support/jobs.js";
import { call, complete, never, send, write } from "./support/model.js";

const replan = (args: object) => call("team_replan", args);

test("a revision reruns what was built on it, and its diff is against what was accepted", async () => {
  const w: World = await setUp({
    lead: [
      team(assign("spec", { roots: ["spec"] }), assign("code", { depends_on: ["spec"] })),
      WAIT,
      replan({
        revise: [{ name: "spec", instructions: "ADD-PAGING" }],
        members: [assign("docs", { depends_on: ["code"] })],
      }),
      WAIT,
      complete("Done."),
    ],
    spec: [
      () => w.rested("lead").then(() => write("spec/one")),
      complete("ONE"),
      () => w.rested("lead", 2).then(() => write("spec/two")),
      complete("TWO"),
    ],
    "*": () => complete("Done."),
  });
  const status = await w.run();
  expect(w.request("spec", 2).news).toContain("ADD-PAGING");
  expect(taskOf(status, "spec").deliveries.map(({ changedPaths }) => changedPaths)).toEqual([
    ["spec/one"],
    ["spec/two"],
  ]);
  expect(taskOf(status, "code").deliveries.map(({ inputs }) => inputs)).toEqual([{ spec: 1 }, { spec: 2 }]);
  expect(taskOf(status, "docs").deliveries.map(({ inputs }) => inputs)).toEqual([{ code: 2 }]);
});

test("a replan is all or nothing, and a result in use cannot be revised", async () => {
  const w: World = await setUp({
    lead: [
      team(assign("base"), assign("busy", { depends_on: ["base"] })),
      () =>
        w.asked("busy").then(() => replan({ cancel: ["busy"], members: [assign("new", { depends_on: ["ghost"] })] })),
      replan({ revise: [{ name: "base", instructions: "Again." }] }),
      complete("Too early."),
      call("team_disband", { reason: "ENOUGH" }),
      complete("Done."),
    ],
    base: [complete("Done.")],
    busy: never,
  });
  const status = await w.run();
  expect(w.request("lead", 3).results).toContain('"busy" is using this result');
  expect(w.request("lead", 4).results).toContain("too early");
  expect(status.tasks.map((task) => [task.status, task.version, task.cancelReason])).toEqual([
    ["completed", 1, null],
    ["completed", 1, null],
    ["cancelled", 1, "ENOUGH"],
  ]);
  expect(verdictsOf(status, "root")).toEqual(["accepted"]);
});

test("a failed task holds the job open until it is revised, and then unblocks the rest", async () => {
  const w: World = await setUp({
    lead: [
      team(assign("fetch", { checks: ["flase"] }), assign("parse", { depends_on: ["fetch"] })),
      WAIT,
      complete("Too early."),
      replan({ revise: [{ name: "fetch", instructions: "Again." }], amend: [{ name: "fetch", checks: ["true"] }] }),
      WAIT,
      complete("Done."),
    ],
    fetch: [
      () => w.rested("lead").then(() => call("fail", { reason: "BAD-CHECK" })),
      () => w.rested("lead", 2).then(() => complete("Done.")),
    ],
    parse: [complete("Done.")],
  });
  const status = await w.run();
  expect(w.request("lead", 3).results).toMatch(/"fetch" failed \(BAD-CHECK\)/);
  expect([status.status, taskOf(status, "fetch").version, taskOf(status, "fetch").checks]).toEqual([
    "completed",
    2,
    ["true"],
  ]);
});

test("amended roots reach a member that waits for them", async () => {
  const w: World = await setUp({
    lead: [
      team(assign("a", { roots: ["wrong"] })),
      WAIT,
      replan({ amend: [{ name: "a", roots: ["right"] }] }),
      WAIT,
      complete("Done."),
    ],
    a: [
      () => w.rested("lead").then(() => send("lead", "Wrong roots.", { wait_for_reply: true })),
      () => w.rested("lead", 2).then(() => write("right/x")),
      complete("Done."),
    ],
  });
  const status = await w.run();
  expect(w.request("a", 1).news).toMatch(/write: right.*amended/s);
  expect(taskOf(status, "a").deliveries.map(({ changedPaths }) => changedPaths)).toEqual([["right/x"]]);
});

test("a lead that leaves stuck work alone fails as stalled", async () => {
  const w = await setUp({ lead: [team(assign("a"))], a: [call("fail", { reason: "No." })] });
  expect(taskOf(await w.run(), "root").failure?.code).toBe("stalled");
});
