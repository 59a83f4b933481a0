import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import {
  call,
  httpError,
  type ModelRequest,
  type Script,
  type ScriptedReply,
  startModel,
} from "../../../test/support/model.js";
import { input, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import type { EntryBody } from "../../types/transcript.js";
import type { Turn } from "./conversation.js";
import { digest } from "./digest.js";

const TOO_LONG = httpError(400, {}, "Your input exceeds the context window of this model.");
const read = (times: number) => (request: ModelRequest) =>
  request.index < times ? [call("read", { path: `f${request.index}` }), call("read", { path: "g" })] : "Done.";
const within = (chars: number, reply: ScriptedReply) => (request: ModelRequest) =>
  request.text.length > chars ? TOO_LONG : reply;

async function setUp(script: Script) {
  const model = await startModel(script);
  onTestFinished(model.close);
  return { ...model, summaries: () => model.requests.filter((request) => request.purpose === "compaction") };
}

test("near the window, older turns become a summary and recent calls keep their results", async () => {
  const model = await setUp({ "*": read(30), "#compaction": () => "GIST" });
  const { run, only } = memoryRun({ past: [input("THE-GOAL")], result: () => "x".repeat(2000) });
  await runnerAt(model.url, { contextWindow: 10_000 }).run(run);

  expect(only("step.reply")).toHaveLength(31);
  expect(only("step.summary")).toHaveLength(4);
  expect(only("step.summary")[0]).toMatchObject({ text: "GIST", usage: { inputTokens: 900 } });
  expect(model.summaries()[0]).toMatchObject({ tools: [], step: 0, text: expect.stringContaining("THE-GOAL") });
  expect(model.summaries()[1]?.text).toContain("GIST");
  expect(Math.max(...model.requests.map((request) => request.text.length))).toBeLessThan(32_000);
  for (const { body, results, index } of model.of("后端")) {
    const asked = body.messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? []);
    expect(body.messages.flatMap((message) => message.tool_call_id ?? [])).toEqual(asked);
    expect(results).toHaveLength(index === 0 ? 0 : 4001);
  }
  expect(model.requests.at(-1)?.body.messages[1]).toEqual({ role: "user", content: expect.stringContaining("GIST") });
});

test("the provider's count starts a compaction even if the text looks short, and only one", async () => {
  const model = await setUp({ "*": () => "Done." });
  const usage = { inputTokens: 9000, outputTokens: 10, cachedTokens: 0, costUsd: null };
  const past: EntryBody[] = [
    input("old ".repeat(100)),
    { type: "step.reply", parts: [{ type: "text", text: "Hm." }], usage },
    input("NEW"),
  ];
  const first = memoryRun({ past, poor: true });
  await runnerAt(model.url, { contextWindow: 10_000 }).run(first.run);
  expect(model.requests.map((request) => request.purpose)).toEqual(["compaction"]);

  await runnerAt(model.url, { contextWindow: 10_000 }).run(memoryRun({ past: first.entries }).run);
  expect(model.requests.map((request) => request.purpose)).toEqual(["compaction", undefined]);
  expect(model.requests[1]?.text).toMatch(/Hm\.\nNEW/);
});

test("a window smaller than believed is found out, also by the request for a summary", async () => {
  const model = await setUp({ "*": within(30_000, read(20)), "#compaction": within(10_000, "GIST") });
  const { run, only } = memoryRun({ result: () => "x".repeat(2000) });
  await runnerAt(model.url).run(run);

  expect(only("step.reply").at(-1)?.parts).toEqual([{ type: "text", text: "Done." }]);
  expect(model.summaries().length).toBeGreaterThan(only("step.summary").length);
});

test("a window that the provider names is kept to from then on", async () => {
  let refusals = 0;
  const stated = () => ++refusals && httpError(400, {}, "This model's maximum context length is 10000 tokens.");
  const model = await setUp({ "*": (request) => (request.text.length > 40_000 ? stated() || undefined : read(40)) });
  const { run, only } = memoryRun({ result: () => "x".repeat(2000) });
  await runnerAt(model.url).run(run);

  expect(refusals).toBe(1);
  expect(only("step.summary").length).toBeGreaterThan(2);
});

test.each([10_000, undefined])("one result larger than the window (set to %s) is summarised", async (contextWindow) => {
  const model = await setUp({ "*": within(40_000, read(1)), "#compaction": within(40_000, "GIST") });
  const { run, only } = memoryRun({ past: [input("THE-GOAL")], result: () => `HEAD${"x".repeat(100_000)}TAIL` });
  await runnerAt(model.url, { contextWindow }).run(run);

  expect(only("step.reply")).toHaveLength(2);
  expect(model.summaries().at(-1)?.text).toMatch(/HEAD.*left out.*TAIL/s);
  expect(model.requests.at(-1)?.text).toMatch(/GIST\n\nSITUATION$/);
});

test("a request that is too long whatever is cut pauses the job after a few tries", async () => {
  const model = await setUp({ "*": (request) => (request.index < 20 ? read(20) : TOO_LONG) });
  const running = runnerAt(model.url).run(memoryRun().run);

  await expect(running).rejects.toMatchObject({
    remedy: { kind: "person" },
    message: expect.stringMatching(/fewer tools/),
  });
  expect(model.summaries().length).toBeLessThan(6);
});

test("an empty summary replaces nothing", async () => {
  const model = await setUp({ "*": () => TOO_LONG, "#compaction": () => " " });
  const { run, only, reported } = memoryRun();

  await expect(runnerAt(model.url).run(run)).rejects.toMatchObject({ remedy: { kind: "retry" } });
  expect([only("step.summary").length, reported.length]).toEqual([0, 1]);
});

test("a transcript to summarise fits its room, and loses nothing if it can", () => {
  const text = fc.tuple(fc.string({ unit: "binary" }), fc.nat(200)).map(([unit, times]) => unit.repeat(times));
  fc.assert(
    fc.property(fc.array(text), fc.integer({ min: 100, max: 30_000 }), (texts, bytes) => {
      const turns = texts.map((each, seq): Turn => ({ entries: [{ ...input(each), seq }], tokens: 0 }));
      const whole = digest(turns, 1e9);
      expect(Buffer.byteLength(digest(turns, bytes))).toBeLessThanOrEqual(bytes);
      expect(digest(turns, Buffer.byteLength(whole) + 2)).toBe(whole);
      for (const each of texts) expect(whole).toContain(each);
    }),
    { seed: 1 },
  );
});
