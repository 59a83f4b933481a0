import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, test } from "vitest";
import { z } from "zod";
import { putFiles } from "./support/folders.js";
import { assign, plan, setUp, subagent, taskOf, until, verdictsOf } from "./support/jobs.js";
import { call, complete, never } from "./support/model.js";

test("functions do tasks, pass results on, and are held to the checks", async () => {
  const w = await setUp(
    {},
    {
      runners: {
        count: ({ goal }) => ({ summary: goal, paths: [], output: 2 }),
        save({ inputs, dir }) {
          putFiles(dir, { "out/n": JSON.stringify(inputs.one?.output) });
          return { summary: "Saved.", paths: ["out/n"] };
        },
      },
    },
  );
  const job = await w.start(
    plan([
      assign("one", { profile: "count" }),
      assign("two", { profile: "save", roots: ["out"], depends_on: ["one"], checks: ["grep -q 2 out/n"] }),
    ]),
  );
  const seqs = [];
  for await (const { seq } of job.events()) seqs.push(seq);
  expect(seqs).toEqual(seqs.map((_, index) => index + 1));
  expect(taskOf(await job.result(), "two").deliveries).toMatchObject([{ verdict: "accepted", checked: true }]);
  expect(w.model.requests).toEqual([]);
});

test("a function that writes nothing still meets its checks, hooks, schema and review", async () => {
  const calls: string[] = [];
  const w = await setUp(
    {},
    {
      runners: {
        work: ({ name }) => ({ summary: "Done.", output: calls.push(name) && calls.filter((n) => n === name).length }),
      },
      config: { hooks: { TaskCompleted: ["echo >> hooked"] } },
    },
  );
  const tasks = {
    plain: {},
    checked: { checks: ["true"] },
    failing: { checks: ["false"] },
    shaped: { output_schema: { const: 2 } },
    risky: { risk: "D3" },
  };
  const status = await w.run(
    plan(Object.entries(tasks).map(([name, more]) => assign(name, { profile: "work", ...more }))),
  );
  expect(Object.keys(tasks).map((name) => verdictsOf(status, name).join(" "))).toEqual([
    "accepted",
    "accepted",
    "revise revise rejected",
    "revise accepted",
    "accepted",
  ]);
  expect(taskOf(status, "checked").deliveries).toMatchObject([{ checked: true }]);
  expect(taskOf(status, "risky").deliveries).toMatchObject([{ review: { accept: true } }]);
  expect([calls.length, status.runs.length, w.text("hooked")]).toEqual([8, 6, "\n".repeat(4)]);
});

test("a function that changes its inputs changes nobody else's", async () => {
  const w = await setUp(
    {},
    {
      runners: {
        list: () => ({ summary: "Listed.", output: [3, 1, 2] }),
        take: ({ inputs }) => ({ summary: "Taken.", output: (inputs.all.output as number[]).splice(0) }),
      },
    },
  );
  const takers = ["left", "right"].map((name) => assign(name, { profile: "take", depends_on: ["all"] }));
  const status = await w.run(plan([assign("all", { profile: "list" }), ...takers]));
  for (const name of ["left", "right"]) expect(taskOf(status, name).deliveries).toMatchObject([{ output: [3, 1, 2] }]);
});

test("a function is not called for a run that was stopped or interrupted as it started", async () => {
  const calls: [string, boolean][] = [];
  const w = await setUp(
    {},
    { runners: { work: ({ name, signal }) => ({ summary: `Call ${calls.push([name, signal.aborted])}.` }) } },
  );
  const stopped = await w.start(plan([assign("stopped", { profile: "work" })]));
  await stopped.stop();
  await stopped.result();
  const interrupted = await w.start(plan([assign("interrupted", { profile: "work" })]));
  await interrupted.send("interrupted", "Hello.", { interrupt: true });
  expect((await interrupted.result()).status).toBe("completed");
  expect(calls).toEqual([["interrupted", false]]);
});

test("a function that throws or returns nothing fails its task, and runs once", async () => {
  let runs = 0;
  const w = await setUp(
    {},
    { runners: { throws: () => Promise.reject(new Error("BOOM")), blank: () => void runs++ as never } },
  );
  const status = await w.run(plan(["throws", "blank"].map((name) => assign(name, { profile: name }))));
  expect([taskOf(status, "throws").failure?.message, taskOf(status, "blank").failure?.message, runs]).toEqual([
    "BOOM",
    expect.stringContaining("no summary"),
    1,
  ]);
});

test.each([
  [{ paths: 5 }, "paths"],
  [{ summary: "s".repeat(8001) }, "longer than 8000"],
])("a function whose result cannot be taken fails its task, and runs once: %#", async (fault, named) => {
  let runs = 0;
  const w = await setUp({}, { runners: { odd: () => ({ summary: "Done.", output: ++runs, ...fault }) as never } });
  const status = await w.run(plan([assign("a", { profile: "odd" })]));
  expect([taskOf(status, "a").failure, runs]).toEqual([
    { code: "no_delivery", message: expect.stringContaining(named) },
    1,
  ]);
});

test("stopping a job aborts its function", async () => {
  let signal: AbortSignal | undefined;
  const w = await setUp(
    {},
    {
      runners: {
        hang: (task) => {
          signal = task.signal;
          return never();
        },
      },
    },
  );
  const job = await w.start(plan([assign("a", { profile: "hang" })]));
  await until(() => signal);
  await job.stop();
  expect([(await job.result()).status, signal?.aborted]).toEqual(["cancelled", true]);
});

test.each([
  ["read", 0, 2],
  ["idempotent", 1, 2],
  ["write", 1, 1],
] as const)("effect %s: approvals %i, and calls across a restart %i", async (effect, asks, runs) => {
  let ran = 0;
  const execute = () => (++ran === 1 ? never() : { sum: 3 });
  const w = await setUp(
    { lead: [call("own", { n: 1 }), complete("Done.")] },
    { tools: { own: { description: "Adds.", inputSchema: z.object({ n: z.number() }), effect, execute } } },
  );
  await w.start();
  await until(() => ran);
  await w.muster.close();
  const job = await (await w.open()).job();
  await job.resume();
  expect([(await job.result()).approvals.length, ran]).toEqual([asks, runs]);
  expect(w.request("lead", 1).results).toContain(runs === 2 ? '{"sum":3}' : "outcome unknown");
});

test("a model object serves every member, and a key starts a job once", async () => {
  const w = await setUp({ lead: [subagent("child"), complete("Done.")], child: [complete("Done.")] });
  const muster = await w.open({ model: createOpenAICompatible({ name: "own", baseURL: w.model.url })("object") });
  const start = () => muster.start({ goal: "Go.", key: "once" });
  const [first, second] = await Promise.all([start(), start()]);
  await first.result();
  expect([second.id, (await start()).id]).toEqual([first.id, first.id]);
  expect(w.model.requests.map(({ body }) => body.model)).toEqual(["object", "object", "object"]);
});

test("a zod schema holds the job's output", async () => {
  const answer = (n: unknown) => complete("Counted.", [], { output: { n } });
  const w = await setUp({ lead: [answer("two"), answer(2)] });
  const job = await w.start({ outputSchema: z.object({ n: z.number() }) });
  expect((await job.result()).output).toEqual({ n: 2 });
});

const tool = { description: "Adds.", inputSchema: { type: "object" }, effect: "read", execute: () => 3 };

test.each([
  [{}, { check: ["true"] }, 'start(): unknown key "check" (did you mean "checks"?)'],
  [{}, { checks: "true" }, "checks: expected a list"],
  [{}, { isolation: "worktrees" }, "isolation: expected one of"],
  [{}, { ...plan([assign("a")]), outputSchema: { type: "object" } }, "nobody would give the job's output"],
  [{ tools: { add: { ...tool, effect: undefined } } }, {}, "openMuster(): tools.add.effect"],
  [{ tools: { bash: tool } }, {}, 'cannot be named "bash"'],
  [{ tools: { "a b": tool } }, {}, 'cannot be named "a b"'],
  [{ model: () => {} }, {}, "model: expected provider/id"],
])("a JavaScript caller's slip starts nothing: %j %j", async (own, given, message) => {
  const w = await setUp({}, own as never);
  await expect(w.start(given as never)).rejects.toThrow(message);
  expect(await w.muster.jobs()).toEqual([]);
});

test.each([
  [{}, 1],
  [{ scripted: { input: 1, output: 1 } }, 0],
])("a cost limit with the prices %j brings %i warnings", async (prices, count) => {
  const w = await setUp({ lead: [complete("Done.")] }, { config: { prices } });
  const job = await w.start({ maxCostUsd: 5 });
  const notices = [];
  for await (const event of job.events()) if (event.type === "job.notice") notices.push(event.text);
  expect(notices.filter((text) => text.startsWith("No price is known"))).toHaveLength(count);
});
