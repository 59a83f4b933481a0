import { expect, test } from "vitest";
import { putFiles } from "./support/folders.js";
import { assign, plan, setUp, subagent, taskOf, team, times, until, WAIT, type World } from "./support/jobs.js";
import { bash, call, complete, never } from "./support/model.js";

const ask = call("ask_user", { question: "WHICH-ONE" });

test("a question pauses the job, and a message answers it", async () => {
  const w = await setUp({ lead: [ask, complete("Done.")] }, { approve: "ask" });
  const job = await w.start();
  expect((await job.result()).paused).toMatchObject({ kind: "person", reason: "WHICH-ONE" });
  await job.send("lead", "THE-RED-ONE");
  expect((await job.result()).status).toBe("completed");
  expect(times(w.request("lead", 1).text, "THE-RED-ONE")).toBe(1);
});

test("with nobody to ask, the lead is told so at once", async () => {
  const w = await setUp({ lead: [ask, complete("Done.")] });
  await w.run();
  expect(w.request("lead", 1).results).toContain("Nobody is there");
});

test("an interruption cuts one member's step short, and nobody else's", async () => {
  const w: World = await setUp(
    {
      slow: [bash("touch s/started; sleep 300"), complete("Done.")],
      other: [() => w.asked("slow", 2).then(() => complete("Done."))],
    },
    { files: { "s/keep": "" } },
  );
  const job = await w.start(plan([assign("slow", { roots: ["s"] }), assign("other")]));
  await until(() => w.text("s/started") !== null);
  await job.send("slow", "CHANGE-COURSE", { interrupt: true });
  expect((await job.result()).status).toBe("completed");
  expect(w.request("slow", 1).news).toMatch(/outcome unknown.*person you work for:\nCHANGE-COURSE/s);
  expect(w.calls("other")).toBe(1);
});

test("interrupting an author ends the review that it waited for", async () => {
  const w = await setUp({
    "a.review": ({ index }) => (index === 0 ? never() : call("verdict", { accept: true, reason: "Good." })),
    a: () => complete("Done."),
  });
  const job = await w.start(plan([assign("a", { risk: "D3" })]));
  await w.asked("a.review");
  await job.send("a", "One more thing.", { interrupt: true });
  const { status, runs } = await job.result();
  const reviews = runs.filter(({ member }) => member === "a.review").map(({ finishReason }) => finishReason);
  expect([status, ...reviews]).toEqual(["completed", "cancelled", "completed"]);
});

test("a message sent while the job's checks run is read before the job ends", async () => {
  const w = await setUp({ lead: [complete("First."), complete("Second.")] });
  const job = await w.start({ checks: ["touch began; until test -f go; do sleep 0.02; done; rm began"] });
  await until(() => w.text("began") !== null);
  await job.send("lead", "ALSO-THIS");
  putFiles(w.dir, { go: "" });
  expect((await job.result()).summary).toBe("Second.");
  expect(w.request("lead", 1).news).toContain("ALSO-THIS");
});

test("stopping a task cancels its subagent and what depends on it, and wakes the lead", async () => {
  const w = await setUp({
    lead: [team(assign("a"), assign("b", { depends_on: ["a"] })), WAIT, complete("Done.")],
    a: [subagent("child")],
    child: never,
  });
  const job = await w.start();
  await Promise.all([w.asked("child"), w.rested("lead")]);
  await job.stop({ task: "a" });
  expect((await job.result()).tasks.map(({ status }) => status)).toEqual([
    "completed",
    "cancelled",
    "cancelled",
    "cancelled",
  ]);
  expect(w.request("lead", 2).news).toContain("A person stopped it");
});

test.each(["completed", "failed", "cancelled"])("a %s job goes on with its context and its team", async (end) => {
  const last = { completed: complete("One."), failed: call("fail", { reason: "No." }), cancelled: never }[end];
  const w: World = await setUp({
    lead: ({ index }) =>
      [
        team(assign("mate")),
        WAIT,
        last,
        call("team_replan", { revise: [{ name: "mate", instructions: "Again." }] }),
        WAIT,
        complete("Two."),
      ][index],
    mate: ({ index }) => w.rested("lead", 2 * index + 1).then(() => complete("MATE-RESULT")),
  });
  const job = await w.start();
  await w.asked("lead", 3);
  if (end === "cancelled") await job.stop();
  expect((await job.result()).status).toBe(end);
  await job.continue("MORE-WORK");
  const status = await job.result();
  expect([status.summary, taskOf(status, "root").version, taskOf(status, "mate").version]).toEqual(["Two.", 2, 2]);
  expect(w.request("lead", 3).text).toMatch(/MATE-RESULT.*MORE-WORK/s);
});
