import { expect, onTestFinished, test, vi } from "vitest";
import { ChangeTracker } from "../src/workspace/sites/tracker.js";
import { putFiles } from "./support/folders.js";
import { assign, eventsOf, plan, setUp, subagent, taskOf, until } from "./support/jobs.js";
import { call, complete, never, write } from "./support/model.js";

// What the simulator found.

test.for([
  ["team_disband", { reason: "Enough." }],
  ["task_stop", { name: "scout" }],
] as const)("a subagent that %s cancels in the reply that started it still gives its result", async ([tool, args]) => {
  const world = await setUp({ lead: [[subagent("scout"), call(tool, args)], complete("Done.")] });
  expect((await world.run()).status).toBe("completed");
  expect(world.request("lead", 1).results).toContain('Subagent "scout" was cancelled');
});

test("a job with no lead ends although its last delivery spent the budget", async () => {
  const world = await setUp({ only: [complete("Done.")] });
  const status = await world.run({ ...plan([assign("only")]), maxTokens: 1000 });
  expect([status.status, status.usage.tokens]).toEqual(["completed", 1000]);
});

test("a task is not accepted if a person reopened its subagent while its checks ran", async () => {
  const checks = ["touch out/checking; until test -e out/go; do sleep 0.05; done"];
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const done = complete("Done.", [], { no_changes: true });
  const world = await setUp(
    {
      parent: [subagent("scout"), done, "I will wait.", done],
      scout: [complete("Once."), () => released.then(() => complete("Twice."))],
    },
    { config: { sandbox: "off" }, files: { "out/keep": "" } },
  );
  const job = await world.start(plan([assign("parent", { roots: ["out"], checks })]));
  await until(() => world.text("out/checking") !== null);
  await job.revise("scout", "Look again.");
  putFiles(world.dir, { "out/go": "" });
  await world.rested("parent");
  expect(taskOf(await job.status(), "parent").status).toBe("in_progress");
  release();
  expect((await job.result()).status).toBe("completed");
});

test("a full disk as a run begins is waited out, and costs no task", async () => {
  let tries = 0;
  const full = Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  const { begin } = ChangeTracker.prototype;
  const spy = vi.spyOn(ChangeTracker.prototype, "begin").mockImplementation(function (this: ChangeTracker) {
    return tries++ === 0 ? Promise.reject(full) : begin.call(this);
  });
  onTestFinished(() => spy.mockRestore());
  const status = await (await setUp({ lead: [complete("Done.")] })).run();
  expect([status.status, status.runs.map(({ trigger }) => trigger)]).toEqual(["completed", ["task", "retry"]]);
});

test("a review that a restart has left behind ends when the same reply delivers again", async () => {
  const lead = [write(".github/workflows/ci.yml"), [complete("First."), complete("Second.")]];
  const reviewer = ({ text }) =>
    text.includes("Second.") ? call("verdict", { accept: true, reason: "Fine." }) : never();
  const w = await setUp({ lead, "root.review": reviewer }, { config: { sandbox: "off" } });
  // It fails only when it is run again after the restart.
  const check = `echo >> ${w.top}/runs; test $(wc -l < ${w.top}/runs) != 2`;
  await w.start({ checks: [check] });
  await w.asked("root.review");
  await w.muster.close();
  const job = await (await w.open()).job();
  await job.resume();

  expect((await job.result()).summary).toBe("Second.");
  const moves = (await eventsOf(job)).flatMap((event) =>
    event.type === "task.moved" ? `${event.task} ${event.status}` : [],
  );
  expect(moves.filter((move) => /cancelled|completed/.test(move))).toEqual([
    "root.review cancelled",
    "root.review completed",
    "root completed",
  ]);
});
