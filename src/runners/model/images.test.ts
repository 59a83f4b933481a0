import { describe, expect, test } from "vitest";
import { image, png } from "../../../test/support/images.js";
import { call } from "../../../test/support/model.js";
import { input, KEY, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import { eventsOf, refusal, startWire } from "../../../test/support/model-wires.js";
import type { ImageRules } from "../../../test/support/strict/images.js";
import {
  STRICT_NAMES,
  type StrictName,
  type StrictScript,
  startStrict,
} from "../../../test/support/strict/provider.js";
import { builtInProviders } from "../../config/providers.js";
import type { EntryBody, Image } from "../../types/transcript.js";
import { IMAGE_NOTES } from "./prompts.js";
import { modelRunner } from "./runner.js";

const [A, B, C] = [image(png(8)), image(png(16)), image(png(24))];
const BROKEN = image(Buffer.from("no image"));
const FILES: Record<string, Image> = { A, B, C, BROKEN };
const DONE = eventsOf["openai-chat"]({ text: "Done." });
const read = (path: string) => call("read", { path });
const showing = (...loaded: Image[]) => ({ ...input("Look."), loaded }) as EntryBody;

/** A member that is shown `A`, and whose `read` gives the image of that name. */
async function play(name: StrictName, lines: StrictScript[string], rules?: ImageRules) {
  const server = await startStrict(name, { [memoryRun().run.member]: lines }, rules);
  const providers = builtInProviders({});
  for (const [key, own] of Object.entries(server.providers)) Object.assign(providers[key] ?? {}, own);
  const runner = modelRunner({ model: server.model, settings: { providers, prices: {} }, env: { STRICT_KEY: KEY } });
  const images = ({ args }: { args: unknown }) => [FILES[(args as { path: string }).path] ?? []].flat();
  const first = memoryRun({ past: [showing(A)], images });
  await runner.run(first.run);
  return {
    ...server,
    notices: first.notices,
    sent: () => server.requests.map((each) => each.images.map((data) => [A, B, C].findIndex((it) => it.data === data))),
    /** A later wake of the same member. */
    wake: (news: EntryBody) =>
      runner.run({ ...memoryRun({ past: [...first.entries, news] }).run, session: first.run.session }),
  };
}

describe.each(STRICT_NAMES.filter((name) => name !== "deepSeek"))("%s", (name) => {
  test("images of inputs and results arrive, and each request reads all of the last from the cache", async () => {
    const server = await play(name, [[read("B"), read("text"), read("C")], read("A"), "Seen.", "Done."]);
    await server.wake(showing(B));

    const counts = server.requests.map(({ tokens }) => tokens);
    expect([server.refusals, server.notices]).toEqual([[], []]);
    expect(server.sent()).toEqual([[0], [0, 1, 2], [0, 1, 2, 0], [0, 1, 2, 0, 1]]);
    expect(counts.map(({ read }) => read)).toEqual([0, ...counts.slice(0, 3).map(({ input }) => input)]);
    expect(server.typeErrors()).toEqual([]);
  });

  test("an image that is refused gives way to a note for good, and the others stay", async () => {
    const server = await play(name, [read("BROKEN"), read("B"), "Seen.", "Done."]);
    await server.wake(input("News."));

    expect(server.sent()).toEqual([[0], [0], [0, 1], [0, 1]]);
    expect(server.refusals).toEqual(["Could not process image"]);
    expect(JSON.stringify(server.requests.at(-1)?.body)).toContain(IMAGE_NOTES.refused);
    expect(server.notices).toEqual([expect.stringContaining("Could not process image")]);
  });

  test("where there are too many, the older ones give way", async () => {
    const server = await play(name, [read("B"), read("C"), read("A"), "Done."], { most: 2 });
    expect(server.sent()).toEqual([[0], [0, 1], [2], [2, 0]]);
  });
});

test.each<[StrictName, ImageRules | undefined]>([
  ["deepSeek", undefined],
  ["openRouter", { none: [404, "No endpoints found that support image input"] }],
  ["openAiChat", { none: [400, "Invalid content type. image_url is only supported by certain models."] }],
  ["openAiChat", { none: [400, "this model does not support image input"] }],
  ["openAiChat", { none: [400, "m is not a multimodal model"] }],
  ["openAiChat", { none: [500, "image input is not supported - hint: you may need to provide the mmproj"] }],
])("one refusal shows that a model takes no images: %s %j", async (name, rules) => {
  const server = await play(name, [read("B"), "Seen.", "Done."], rules);
  await server.wake(showing(C));

  expect([server.sent(), server.refusals.length]).toEqual([[[], [], []], 1]);
  expect(JSON.stringify(server.requests.at(-1)?.body).split(IMAGE_NOTES.unsupported)).toHaveLength(4);
  expect(server.notices).toEqual([`${server.model} takes no images, so it gets a note in the place of each.`]);
});

test.each([
  ["the table", "gpt-oss-20b", {}],
  ["the settings", "m", { options: { images: false } }],
])("a model that takes none according to %s is sent none", async (_, id, provider) => {
  const wire = await startWire(DONE);
  await runnerAt(wire.url, provider, { id }).run(memoryRun({ past: [showing(A)] }).run);
  expect(wire.requests.map(({ body }) => body.messages[1].content)).toEqual([`Look.\n${IMAGE_NOTES.unsupported}`]);
});

test.each([
  [400, "messages[1].content must be a string"],
  [413, "Request Entity Too Large"],
])("a refusal that names no image is tried without them: %i %s", async (status, message) => {
  const wire = await startWire(refusal(status, { message }), DONE);
  await runnerAt(wire.url).run(memoryRun({ past: [showing(A)] }).run);
  expect(wire.requests[1]?.body.messages[1].content).toBe(`Look.\n${IMAGE_NOTES.refused}`);
});

test("a refusal with another cause fails as it would have, and costs no image", async () => {
  const wire = await startWire(refusal(400, { message: "Unknown parameter: top_z" }));
  const { run, notices } = memoryRun({ past: [showing(A)] });

  await expect(runnerAt(wire.url).run(run)).rejects.toThrow(/top_z.*names a parameter/);
  expect([wire.requests.length, run.session, notices]).toEqual([2, null, []]);
});

test("where a server counts nothing, an image counts by its pixels", async () => {
  const wire = await startWire([{ choices: [{ delta: { content: "Done." }, finish_reason: "stop" }] }]);
  const { run, only } = memoryRun({ past: [showing(image(png(1000, 750, 0)))] });
  await runnerAt(wire.url).run(run);

  expect(only("step.reply")[0]?.usage?.inputTokens).toBeGreaterThan(1000);
  expect(only("step.reply")[0]?.usage?.inputTokens).toBeLessThan(1200);
});

test("images fill the window, and a summary is asked for without them", async () => {
  const wire = await startWire(DONE);
  const large = image(png(2000, 2000));
  const { run, only } = memoryRun({ past: [...Array.from({ length: 5 }, () => showing(large)), showing(A)] });
  await runnerAt(wire.url, { contextWindow: 8000 }).run(run);

  const [summary, next] = wire.requests.map(({ body }) => JSON.stringify(body));
  expect(only("step.summary")).toHaveLength(1);
  expect(summary).toContain(IMAGE_NOTES.summarised);
  expect([summary, next].map((body) => body?.match(/data:image/g)?.length)).toEqual([undefined, 1]);
});
