import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { image } from "../../../test/support/images.js";
import { memoryRun } from "../../../test/support/model-run.js";
import { eventsOf, sse } from "../../../test/support/model-wires.js";
import type { ProviderSettings } from "../../config/settings.js";
import { forgetLocalServers } from "./local-server.js";
import { modelRunner } from "./runner.js";
import { reach, targetOf } from "./target.js";

// A later test's server may get the same port.
afterEach(forgetLocalServers);

/** Answers each path with its JSON or text, or with the next of a list of texts. */
async function serve(routes: Record<string, unknown>, more: Partial<ProviderSettings> = {}, provider = "p") {
  const requests: { url: string; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const { url = "" } = request;
    requests.push({ url, body: await text(request) });
    const route = routes[url];
    const answer = Array.isArray(route) ? route.shift() : route;
    if (answer === undefined) response.writeHead(404).end();
    else response.end(typeof answer === "string" ? answer : JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const settings = { providers: { [provider]: { api: "openai-chat" as const, baseUrl, ...more } }, prices: {} };
  const model = `${provider}/m`;
  return { requests, runner: modelRunner({ model, settings, env: {} }), reach: () => reach(model, settings, {}) };
}

const CHAT = { "/v1/chat/completions": sse(eventsOf["openai-chat"]({ text: "Done." })) };
const props = (n_ctx: number, more = {}) => ({ "/props": { default_generation_settings: { n_ctx }, ...more } });
const listing = (fields: object) => ({ data: [{ id: "other" }, { id: "m", ...fields }] });
const ollama = (length: number, more = {}, models: object[] = []) => ({
  "/api/ps": { models },
  "/api/show": { model_info: { "llama.context_length": length }, ...more },
});

test.each<[string, Record<string, unknown>, number | undefined, number]>([
  ["llama-server", props(8192), undefined, 8192],
  [
    "llama-server with several models",
    { ...props(0), "/v1/models": listing({ meta: { n_ctx: 9000 } }) },
    undefined,
    9000,
  ],
  ["vLLM", { "/v1/models": listing({ max_model_len: 20_000 }) }, undefined, 20_000],
  ["LM Studio", { "/api/v0/models": listing({ loaded_context_length: 4096 }) }, undefined, 4096],
  ["Ollama", ollama(131_072), undefined, 32_768],
  ["Ollama with a short model", ollama(8192), 50_000, 8192],
  ["Ollama with a Modelfile's", ollama(131_072, { parameters: "top_k 20\nnum_ctx   12000" }), undefined, 12_000],
  ["Ollama with more loaded", ollama(131_072, {}, [{ name: "m:latest", context_length: 65_536 }]), undefined, 65_536],
  ["Ollama with a setting", ollama(131_072), 50_000, 50_000],
  ["llama-server with a setting", props(8192), 50_000, 50_000],
  ["a server that says nonsense", { ...props(-1), "/v1/models": "<html>", "/api/ps": "null" }, undefined, 128_000],
])("the window of %s is found, by asking once", async (_, routes, contextWindow, window) => {
  const server = await serve(routes, { contextWindow });
  expect((await server.reach()).window).toBe(window);
  const asked = server.requests.length;
  await server.reach();
  expect(server.requests).toHaveLength(asked);
});

test.each<[string, Record<string, unknown>, boolean | undefined]>([
  ["llama-server", props(8192, { modalities: { vision: false } }), false],
  ["an older llama-server", props(8192), undefined],
  ["LM Studio", { "/api/v0/models": listing({ loaded_context_length: 4096, type: "vlm" }) }, true],
])("%s says whether its model takes images", async (_, routes, images) => {
  expect((await (await serve(routes)).reach()).server?.images).toBe(images);
});

test.each([
  [["vision"], { content: "Look.", images: [image().data] }],
  [["tools"], { content: expect.stringMatching(/^Look.\n\[An image is left out/) }],
])("Ollama gets an image in its own form, if its model has vision: %j", async (capabilities, expected) => {
  const done = JSON.stringify({ message: { content: "Done." }, done: true });
  const { runner, requests } = await serve({ ...ollama(8192, { capabilities }), "/api/chat": done });
  const shown = { text: "Look.", loaded: [image()] };
  await runner.run(memoryRun({ past: [{ type: "step.input", ...shown }] }).run);

  expect(JSON.parse(requests.at(-1)?.body ?? "").messages[1]).toEqual({ role: "user", ...expected });
});

test("only the chat protocol is asked, and no hosted provider", async () => {
  const server = await serve(props(8192), { api: "anthropic" });
  await server.reach();
  const providers = { p: { api: "openai-chat" as const, baseUrl: "https://hosted.invalid/v1" } };

  expect([server.requests, targetOf("p/m", { providers, prices: {} }, {}).local]).toEqual([[], false]);
});

test("a window too small for the briefing pauses the job, and is asked for again on resuming", async () => {
  const routes = { ...CHAT, ...props(2048) };
  const { runner, requests } = await serve(routes);
  const { run, only } = memoryRun();
  run.instructions = "x".repeat(12_000);

  await expect(runner.run(run)).rejects.toMatchObject({
    remedy: { kind: "person" },
    message: expect.stringMatching(/2048 tokens.*--solo.*--ctx-size/),
  });
  expect(requests.filter(({ body }) => body)).toEqual([]);
  Object.assign(routes, props(8192));
  await runner.run(run);
  expect(only("step.reply")).toHaveLength(1);
});

test("a chat template that would drop the tools pauses the job", async () => {
  const chat_template_caps = { supports_tools: false, supports_tool_calls: false };
  const { runner } = await serve({ ...CHAT, ...props(8192, { chat_template_caps }) });

  await expect(runner.run(memoryRun().run)).rejects.toMatchObject({
    remedy: { kind: "person" },
    message: expect.stringContaining("--jinja"),
  });
});

const lines = (...chunks: object[]) => chunks.map((chunk) => JSON.stringify(chunk)).join("\n");
const END = { done: true, done_reason: "stop", prompt_eval_count: 70, eval_count: 7 };

test("Ollama is told its window and not to cut, and gets the history in its own form", async () => {
  const call = { function: { name: "read", arguments: { path: "é" } } };
  const chat = [
    lines({ message: { thinking: "THOUGHT" } }, { message: { tool_calls: [call, call] } }, END),
    lines({ message: { content: "Do" } }, { message: { content: "ne." } }, END),
  ];
  const routes = { ...ollama(131_072, { capabilities: ["tools", "thinking"] }), "/api/chat": chat };
  const { runner, requests } = await serve(routes, { maxOutputTokens: 500 }, "ollama");
  const { run, only } = memoryRun({ profile: { effort: "high" } });
  await runner.run(run);

  expect(only("step.reply").at(-1)).toMatchObject({
    parts: [{ text: "Done." }],
    usage: { inputTokens: 70, outputTokens: 7 },
  });
  const body = JSON.parse(requests.at(-1)?.body ?? "");
  const [one, two] = body.messages[2].tool_calls.map(({ id }: { id: string }) => id);
  expect(one).not.toBe(two);
  expect(body).toMatchObject({
    model: "m",
    think: true,
    truncate: false,
    shift: false,
    options: { num_ctx: 32_768, num_predict: 500 },
    tools: [{ type: "function", function: { name: "read" } }],
    messages: [
      { role: "system", content: "INSTRUCTIONS" },
      { role: "user", content: "Begin." },
      { role: "assistant", thinking: "THOUGHT", tool_calls: [call, call] },
      { role: "tool", content: "RESULT", tool_name: "read", tool_call_id: one },
      { role: "tool", content: "RESULT", tool_name: "read", tool_call_id: two },
    ],
  });
});

test.each([
  [lines({ message: { content: "Half" } }, { error: "WORDS" }), "WORDS"],
  [lines({ message: { content: "Half" } }), "is not answering"],
])("half a reply of Ollama's is retried", async (chat, words) => {
  const { runner } = await serve({ ...ollama(8192), "/api/chat": chat });
  await expect(runner.run(memoryRun().run)).rejects.toMatchObject({
    remedy: { kind: "retry" },
    message: expect.stringContaining(words),
  });
});

test("the provider ollama may still be something that speaks only the chat protocol", async () => {
  const { run, only } = memoryRun();
  await (await serve(CHAT, {}, "ollama")).runner.run(run);
  expect(only("step.reply")).toMatchObject([{ parts: [{ text: "Done." }] }]);
});
