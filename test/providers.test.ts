import { expect, test } from "vitest";
import type { Job } from "../src/index.js";
import { cliProject } from "./support/cli.js";
import { assign, eventsOf, plan, read, setUp, taskOf, until, type World } from "./support/jobs.js";
import { call, complete, cut, httpError } from "./support/model.js";
import { APIS, startWire, eventsOf as wireEvents } from "./support/model-wires.js";

test.each(APIS)("a job calls tools and delivers over %s", async (api) => {
  const wire = await startWire(
    wireEvents[api]({ thinks: true, call: { name: "read", args: { path: "README.md" } } }),
    wireEvents[api]({ call: { name: "write", args: { path: "out.txt", content: "OUT" } } }),
    wireEvents[api]({ call: { name: "complete", args: { summary: "Done.", paths: ["out.txt"] } } }),
  );
  const w = await setUp({}, { config: { model: "wire/m", providers: { wire: { api, baseUrl: wire.url } } } });
  const status = await w.run();
  expect([status.status, w.text("out.txt"), status.usage.tokens, status.usage.cachedTokens]).toEqual([
    "completed",
    "OUT",
    3150,
    1800,
  ]);
  expect(JSON.stringify(wire.requests[1]?.body)).toContain("# Sample");
  expect(wire.requests[2]?.headers).toMatchObject({ "x-muster-job": status.id, "x-muster-member": "lead" });
});

test("a cut stream is tried again, and its half is never stored", async () => {
  const w = await setUp({ lead: ({ index }) => (index === 0 ? cut("HALF") : complete("Done.")) });
  const job = await w.start();
  expect((await job.result()).status).toBe("completed");
  expect(JSON.stringify(await eventsOf(job))).not.toContain("HALF");
});

test("a rate limit holds back everyone on that provider, and nobody on another", async () => {
  const w: World = await setUp(
    {
      limited: [() => w.asked("same").then(() => httpError(429, { "retry-after": "86400" }))],
      same: [() => w.rested("limited").then(() => read())],
      other: [() => w.rested("same").then(() => read()), complete("Done.")],
    },
    { profiles: { spare: "model: spare/m" } },
  );
  const provider = { api: "openai-chat", baseUrl: w.model.url };
  w.configure({ providers: { local: provider, spare: provider } });
  await w.start(plan([assign("same"), assign("limited"), assign("other", { profile: "spare" })]));
  await w.rested("other");
  const status = await w.status();
  expect(["limited", "same", "other"].map((name) => taskOf(status, name).waitingFor?.kind)).toEqual([
    "retry",
    "retry",
    undefined,
  ]);
  expect(taskOf(status, "other").status).toBe("completed");
});

test("a refused key pauses the job and fails no task", async () => {
  const w = await setUp({ lead: ({ index }) => (index === 0 ? httpError(401) : complete("Done.")) });
  const job = await w.start();
  expect((await job.result()).paused?.kind).toBe("person");
  await job.resume();
  expect((await job.result()).status).toBe("completed");
});

test("a rate limit holds back the other jobs of the process, until a person asks for a try", async () => {
  const w = await setUp({ lead: ({ index }) => (index === 0 ? httpError(429, { "retry-after": "86400" }) : "Yes.") });
  const isHeld = async (job: Job) => taskOf(await job.status(), "root").waitingFor?.kind === "retry";
  const first = await w.start({ readOnly: true });
  await until(() => isHeld(first));
  const second = await w.start({ readOnly: true });
  await until(() => isHeld(second));
  expect(w.calls("lead")).toBe(1);

  await second.resume({ now: true });
  expect((await second.result()).status).toBe("completed");
  expect([await isHeld(first), (await w.run({ readOnly: true })).status]).toEqual([true, "completed"]);
});

test("a wait of a day shows its date and the ways on, and another model takes the job over", async () => {
  const m = await cliProject({
    lead: ({ body, step }) => {
      if (step === 0) return call("team_create", { members: [assign("mate")], wait: true });
      return complete(`Done by ${body.model}.`);
    },
    mate: ({ body }) => (body.model === "scripted" ? httpError(429, { "retry-after": "86400" }) : complete("Done.")),
  });
  const { child, output, ended } = m.start("run", "Go.");
  await until(() => output.stdout.includes("--now or --model"));
  child.kill("SIGINT");
  await ended;
  const wait = taskOf(await m.status(), "mate").waitingFor;
  const date = new Date(wait?.kind === "retry" ? wait.at : 0).toDateString();
  expect((await m.exits(0, "status")).stdout).toMatch(new RegExp(`${date}.*--now`, "s"));

  expect((await m.exits(2, "resume", "--model", "nowhere/m")).stderr).toContain("unknown provider");
  await m.exits(0, "resume", "--model", "local/second");
  expect((await m.status()).summary).toBe("Done by second.");
  await m.exits(0, "continue", "More.", "--model", "local/third", "--check", "true");
  expect(await m.status()).toMatchObject({ summary: "Done by third.", checked: true });
});
