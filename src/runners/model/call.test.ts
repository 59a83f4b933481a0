import type { ServerResponse } from "node:http";
import { expect, test, vi } from "vitest";
import { input, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import { APIS, eventsOf, refusal, sse, startWire } from "../../../test/support/model-wires.js";
import type { EntryBody } from "../../types/transcript.js";

const says = eventsOf["openai-chat"];
const READ = { name: "read", args: { path: "a" } };
const DONE = says({ text: "Done." });

/** Sends `start`, and then `more` until the client hangs up. */
function endless(start: string, more: string) {
  return (response: ServerResponse) => {
    response.write(start);
    const timer = setInterval(() => response.write(more), 1);
    response.on("close", () => clearInterval(timer));
  };
}
const babble = endless("", sse(says({ text: "la ".repeat(400) }).slice(0, 1)));

test.each(APIS)("a reply over %s that outruns the budget is charged, and not stored", async (api) => {
  const events = eventsOf[api]({ text: "la ".repeat(400) });
  const delta = events.findIndex((event) => JSON.stringify(event).includes("la la"));
  const wire = await startWire(endless(sse(events.slice(0, delta)), sse(events.slice(delta, delta + 1))));
  const { run, only, reported } = memoryRun({ steps: 1 });
  run.overBudget = ({ outputTokens }) => outputTokens > 5000;
  await runnerAt(wire.url, { api }, { prices: { m: { input: 1, output: 1 } } }).run(run);

  expect(only("step.reply")).toEqual([]);
  expect(reported).toMatchObject([{ outputTokens: 5100, costUsd: expect.closeTo(0.005, 3) }]);
});

test("the budget is asked while only keep-alives come", async () => {
  const wire = await startWire(endless("", ": waiting\n\n"));
  const { run, reported } = memoryRun({ steps: 1 });
  run.overBudget = vi.fn().mockReturnValueOnce(false).mockReturnValue(true);
  await runnerAt(wire.url).run(run);

  expect(reported).toMatchObject([{ outputTokens: 0 }]);
});

test.each([{ contextWindow: 3000 }, { maxOutputTokens: 3000 }])("a reply far past %j pauses the job", async (limit) => {
  const wire = await startWire(babble);
  const { run, only, reported } = memoryRun();

  await expect(runnerAt(wire.url, limit).run(run)).rejects.toMatchObject({
    remedy: { kind: "person" },
    message: expect.stringContaining("would not end"),
  });
  expect([only("step.reply"), reported]).toMatchObject([[], [{ outputTokens: 6300 }]]);
});

test("a cut stream is charged by estimate, and a refused request is not", async () => {
  const wire = await startWire(says({ text: "la ".repeat(400) }).slice(0, -1), refusal(503, { message: "Busy." }));
  const { run, reported } = memoryRun({ past: [input("x".repeat(4000))] });
  for (const _ of [1, 2])
    await expect(runnerAt(wire.url).run(run)).rejects.toMatchObject({ remedy: { kind: "retry" } });

  expect(reported).toMatchObject([{ inputTokens: expect.closeTo(1100, -3), outputTokens: 300 }]);
});

const counting = (prompt_tokens: number) => [
  { choices: [{ delta: { content: "Done." }, finish_reason: "stop" }], usage: { prompt_tokens, completion_tokens: 1 } },
];
const text = (tokens: number) => input("x".repeat(tokens * 4));
const HM: EntryBody = { type: "step.reply", parts: [{ type: "text", text: "Hm." }] };

test.each([2048, 2050, 4096])("a prompt that was cut to %i tokens pauses the job", async (count) => {
  const { run, only } = memoryRun({ past: [text(9000)] });

  await expect(runnerAt((await startWire(counting(count))).url).run(run)).rejects.toMatchObject({
    remedy: { kind: "person" },
    message: expect.stringMatching(new RegExp(`read only ${count} of about 9\\d{3} tokens.*--solo.*contextWindow`)),
  });
  expect(only("step.reply")).toEqual([]);
});

test.each<[string, number, EntryBody[]]>([
  ["is no window's size", 3000, [text(9000)]],
  ["is about right", 4096, [text(4500)]],
  ["leaves out what was cached", 2048, [text(9000), HM, text(2000)]],
])("a count that %s is no sign of a cut", async (_, count, past) => {
  const { run, only } = memoryRun({ past });
  await runnerAt((await startWire(counting(count))).url).run(run);

  expect(only("step.reply").at(-1)?.usage?.inputTokens).toBe(count);
});

test.each([
  [400, "Unexpected role 'user' after role 'user'"],
  [500, "Error: Jinja Exception: After the optional system message, conversation roles must alternate"],
])("a refusal of the roles with status %i is paid for once, across wakes", async (status, message) => {
  const wire = await startWire(refusal(status, { message }), DONE);
  const first = memoryRun({ past: [input("ONE"), input("TWO")] });
  await runnerAt(wire.url).run(first.run);
  const { run } = memoryRun({ past: [...first.entries, input("THREE")] });
  await runnerAt(wire.url).run({ ...run, session: first.run.session });
  await runnerAt(wire.url, {}, { id: "other" }).run({
    ...memoryRun({ past: first.entries.slice(0, 2) }).run,
    session: first.run.session,
  });

  const roles = wire.requests.map(({ body }) => body.messages.map(({ role }: { role: string }) => role[0]).join(""));
  expect(roles).toEqual(["suu", "suau", "suauau", "suu"]);
});

test("a change that did not help is not kept", async () => {
  const wire = await startWire(refusal(400, { message: "The reasoning_content must be passed back." }));
  const { run } = memoryRun();

  await expect(runnerAt(wire.url).run(run)).rejects.toMatchObject({ remedy: { code: "model_error" } });
  expect([wire.requests.length, run.session]).toEqual([2, { models: { "p/m": { reasoning: true } } }]);
});

test("a request that is over the limit for a minute is compacted, and later wakes keep to that limit", async () => {
  const message = "Request too large for m in organization o on tokens per min (TPM): Limit 10000, Requested 12000.";
  const wire = await startWire(refusal(429, { message }), says({ text: "GIST" }), says({ call: READ }), DONE);
  const past = [text(6000), HM, text(6000), HM, input("Go on.")];
  const purposes = () => wire.requests.map(({ headers }) => headers["x-muster-purpose"]);
  const first = memoryRun({ past });
  await runnerAt(wire.url).run(first.run);
  expect(purposes()).toEqual([undefined, "compaction", undefined, undefined]);

  const later = await startWire(DONE);
  const { session } = first.run;
  await runnerAt(later.url).run({ ...memoryRun({ past }).run, session });
  // A window in the settings is a person's later word.
  await runnerAt(later.url, { contextWindow: 50_000 }).run({ ...memoryRun({ past }).run, session });
  expect(later.requests.map(({ headers }) => headers["x-muster-purpose"])).toEqual([
    "compaction",
    undefined,
    undefined,
  ]);
});

test("a limit that the briefing alone is over costs no summary, and is not kept", async () => {
  const message = "Request too large for m on tokens per min (TPM): Limit 6000, Requested 9000.";
  const wire = await startWire(refusal(413, { message }), DONE);
  const { run, only } = memoryRun();
  run.instructions = "x".repeat(36_000);

  await expect(runnerAt(wire.url).run(run)).rejects.toMatchObject({ remedy: { kind: "person" } });
  await runnerAt(wire.url).run(run);
  expect([wire.requests.length, only("step.reply").length]).toEqual([2, 1]);
});

test("a reply is passed on in fragments while it arrives, and stored whole", async () => {
  const wire = await startWire(says({ text: "Hello." }));
  const { run, fragments, only } = memoryRun();

  await runnerAt(wire.url).run(run);
  expect(fragments).toEqual([["text", "Hello."]]);
  expect(only("step.reply")).toMatchObject([{ parts: [{ type: "text", text: "Hello." }] }]);
});

test("an image among an input's parts reaches the provider", async () => {
  const wire = await startWire(DONE);
  const stored = { text: "Look.", loaded: [{ mediaType: "image/png", data: "AAAA" }] };
  const { run } = memoryRun({ past: [{ type: "step.input", ...stored }] });

  await runnerAt(wire.url).run(run);
  expect(wire.requests[0]?.body.messages.at(-1).content).toEqual([
    { type: "text", text: "Look." },
    { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } },
  ]);
});
