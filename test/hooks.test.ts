import { expect, test } from "vitest";
import { assign, eventsOf, plan, setUp, taskOf, times, type World } from "./support/jobs.js";
import { call, complete, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";

const hooks = (TaskCompleted: string[], TeammateIdle: string[] = []) => ({
  config: { hooks: { TaskCompleted, TeammateIdle } },
});
const noticesIn = async (w: World) =>
  (await eventsOf(await w.muster.job())).flatMap((event) => (event.type === "job.notice" ? event.text : [])).join("\n");

test("hooks get the facts on standard input, and one that merely fails blocks nothing", async () => {
  const log = "(cat; echo) >> ../hooks.log";
  const w = await setUp({ a: [complete("Done.")] }, hooks(["echo BROKEN >&2; exit 1", log], [log]));
  const status = await w.run(plan([assign("a")]));
  const common = { cwd: w.dir, session_id: expect.any(String), teammate_name: "a", team_name: status.id };
  expect(
    w
      .text("../hooks.log")
      ?.trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    {
      ...common,
      hook_event_name: "TaskCompleted",
      task_id: expect.any(String),
      task_subject: "a",
      task_description: "Do the a part.",
    },
    { ...common, hook_event_name: "TeammateIdle" },
  ]);
  expect(status.status).toBe("completed");
  expect(await noticesIn(w)).toContain("BROKEN");
});

test("a third hold in a row fails the task, and holds are not refusals", async () => {
  const w = await setUp(
    { a: [complete("1"), complete("2"), complete("3", ["absent"]), complete("4"), complete("5"), complete("6")] },
    hooks(["echo NOT-YET >&2; exit 2"]),
  );
  const status = await w.run(plan([assign("a")]));
  expect(w.request("a", 1).results).toContain("NOT-YET");
  expect([taskOf(status, "a").failure?.code, w.calls("a")]).toEqual(["hook", 6]);
});

test("a hook can stop a member at once", async () => {
  const w = await setUp(
    { a: () => complete("Done.") },
    hooks([`echo '{"continue": false, "stopReason": "HALT"}'`], ["exit 2"]),
  );
  expect(taskOf(await w.run(plan([assign("a")])), "a").failure?.message).toContain("HALT");
  expect(w.calls("a")).toBe(1);
});

test("an idle hook keeps a member going until it is overruled", async () => {
  const w = await setUp({ a: [complete("Done.")] }, hooks([], ["echo KEEP-GOING >&2; exit 2"]));
  expect((await w.run(plan([assign("a")]))).status).toBe("completed");
  expect(times(w.request("a", -1).text, "KEEP-GOING")).toBe(2);
  expect(await noticesIn(w)).toContain("overruled");
});

test.runIf(hasProgram("bwrap"))(
  "a change to a hook's script needs a review, and puts the hook in the sandbox",
  async () => {
    const w = await setUp(
      {
        a: [write("gate.sh", "touch ../escaped ran\n"), complete("Done."), call("fail", { reason: "No." })],
        "a.review": [call("verdict", { accept: false, reason: "No." })],
      },
      { ...hooks(['sh "$PWD/gate.sh"'], ['sh "$PWD/gate.sh"']), files: { "gate.sh": "true\n" } },
    );
    const status = await w.run(plan([assign("a", { roots: ["."] })]));
    expect(taskOf(status, "a").deliveries[0]?.risk).toBe("D3");
    expect([w.text("ran"), w.text("../escaped")]).toEqual(["", null]);
  },
);
