import { createAnthropic } from "@ai-sdk/anthropic";
import { LLMock } from "@copilotkit/aimock";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { input, KEY, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import { APIS, type Api, eventsOf, refusal, sse, startWire } from "../../../test/support/model-wires.js";
import { callsOf } from "../../types/transcript.js";
import * as prompts from "./prompts.js";
import { modelRunner } from "./runner.js";
import type { ModelObject } from "./sdk.js";

const READ = { name: "read", args: { path: "a" } };
const NO_SETTINGS = { providers: {}, prices: {} };

/** A request's history with one item a block, since Anthropic's package joins neighbouring messages of one role. */
function blocksOf(body: Record<string, unknown>) {
  const unmarked = JSON.stringify(body.messages ?? body.contents ?? body.input, (key, value) =>
    key === "cache_control" ? undefined : value,
  );
  return JSON.parse(unmarked).flatMap((message: { content: unknown }) =>
    Array.isArray(message.content) ? message.content : [message],
  );
}

describe.each(APIS)("over %s", (api) => {
  const says = eventsOf[api];

  test("each request extends the last, with signed reasoning replayed from the store", async () => {
    const warn = vi.spyOn(console, "warn");
    const wire = await startWire(
      says({ thinks: true, call: READ }),
      says({ text: "Again.", call: READ }),
      says({ text: "Done." }),
    );
    const { run, only } = memoryRun();
    await runnerAt(wire.url, { api }, { prices: { m: { input: 10, output: 100, cachedInput: 1 } } }).run(run);

    const [first, second, third] = wire.requests.map(({ body }) => blocksOf(body));
    expect(second.slice(0, first.length)).toEqual(first);
    expect(third.slice(0, second.length)).toEqual(second);
    expect(third.slice(first.length, second.length).map((block: object) => JSON.stringify(block))).toMatchSnapshot();
    for (const { headers, body } of wire.requests) {
      expect(headers).toMatchObject({ "x-muster-job": "job-1", "x-muster-member": "%E5%90%8E%E7%AB%AF" });
      expect(headers.authorization ?? headers["x-api-key"] ?? headers["x-goog-api-key"]).toContain(KEY);
      expect(JSON.stringify(body)).toMatch(/INSTRUCTIONS/);
      expect(JSON.stringify(body.tools)).toMatch(/"read".*"path"/);
    }
    expect(only("step.reply").at(-1)).toMatchObject({
      model: "p/m",
      parts: [{ type: "text", text: "Done." }],
      usage: { inputTokens: 1000, outputTokens: 50, cachedTokens: 600, costUsd: 0.0096 },
    });
    expect(warn).not.toHaveBeenCalled();
  });

  test("an independent mock of the protocol is understood", async () => {
    const mock = new LLMock({ port: 0, host: "127.0.0.1" });
    let calls = 0;
    mock.on({ predicate: () => true }, () =>
      calls++ ? { content: "All done." } : { toolCalls: [{ name: "read", arguments: '{"path":"a"}' }] },
    );
    const url = await mock.start();
    onTestFinished(() => mock.stop());
    const { run, only } = memoryRun();
    await runnerAt(`${url}/${api === "google" ? "v1beta" : "v1"}`, { api }).run(run);

    expect(only("step.reply").map((reply) => reply.parts)).toMatchObject([[READ], [{ text: "All done." }]]);
  });

  test("another provider's reasoning is not replayed", async () => {
    const wire = await startWire(says({ thinks: true, call: READ }), says({ text: "Done." }));
    const before = memoryRun({ steps: 1 });
    await runnerAt(wire.url, { api }).run(before.run);
    const past = before.entries.map((entry) => ({ ...entry, model: "other/m" }));
    await runnerAt(wire.url, { api }).run(memoryRun({ past }).run);

    expect(JSON.stringify(past)).toMatch(/THOUGHT.*SIGNED/);
    expect(JSON.stringify(wire.requests[1]?.body)).toMatch(/RESULT/);
    expect(JSON.stringify(wire.requests[1]?.body)).not.toMatch(/THOUGHT|SIGNED/);
  });

  test("a reply cut by the output limit has no call that could run", async () => {
    const wire = await startWire(says({ call: READ, long: true }), says({ text: "Done." }));
    const { run, only } = memoryRun();
    await runnerAt(wire.url, { api }).run(run);

    expect(
      only("step.reply")
        .flatMap(callsOf)
        .map((call) => call.args),
    ).toEqual(['{"path":"a"} [cut off]']);
    expect(JSON.stringify(wire.requests[1]?.body)).toMatch(/output limit.*invalid_arguments/);
  });

  test.each(["ends", "breaks", "falls silent"])("a stream that %s early is retried and not stored", async (how) => {
    const half = sse(says({ text: "Half", call: READ }).slice(0, -1));
    const wire = await startWire((response) =>
      response.write(half, () => (how === "ends" ? response.end() : how === "breaks" && response.destroy())),
    );
    const { run, only } = memoryRun();
    const running = runnerAt(wire.url, { api }, how === "falls silent" ? { silenceMs: 200 } : {}).run(run);

    await expect(running).rejects.toMatchObject({ name: "RunFault", remedy: { kind: "retry" } });
    expect(only("step.reply")).toEqual([]);
  });

  test("a rate limit keeps its time", async () => {
    const error = { code: 429, message: "Slow down.", status: "RESOURCE_EXHAUSTED", type: "rate_limit_error" };
    const wire = await startWire(refusal(429, error, { "retry-after": "7" }));

    await expect(runnerAt(wire.url, { api }).run(memoryRun().run)).rejects.toMatchObject({
      remedy: { kind: "retry", afterMs: 7000 },
    });
    expect(wire.requests).toHaveLength(1);
  });

  test("aborting the run hangs up on the provider", async () => {
    const { run, controller, only } = memoryRun();
    let closed = false;
    const wire = await startWire((response) => {
      response.on("close", () => {
        closed = true;
      });
      response.write(sse(says({ text: "Half" }).slice(0, -1)), () => controller.abort(new Error("stopped")));
    });

    await expect(runnerAt(wire.url, { api }).run(run)).rejects.toThrow("stopped");
    await vi.waitUntil(() => closed, 30_000);
    expect(only("step.reply")).toEqual([]);
  });
});

test("Anthropic's cache is marked at the instructions and the ends of the last two requests", async () => {
  const wire = await startWire(eventsOf.anthropic({ call: READ }));
  let count = 0;
  await runnerAt(wire.url, { api: "anthropic" }).run(memoryRun({ steps: 4, result: () => `R${++count}` }).run);

  const { system, messages } = wire.requests[3]?.body ?? {};
  const blocks = [...system, ...messages.flatMap((message: { content: object[] }) => message.content)];
  expect(blocks.filter((block) => block.cache_control).map((block) => block.text ?? block.content)).toEqual([
    "INSTRUCTIONS",
    "R2",
    "R3",
  ]);
});

test.each<[Api, string, string | undefined, object]>([
  ["anthropic", "claude-opus-4-8", "High", { thinking: { type: "adaptive" }, output_config: { effort: "high" } }],
  ["anthropic", "claude-haiku-4-5", "medium", { thinking: { type: "enabled", budget_tokens: 8192 } }],
  [
    "anthropic",
    "claude-sonnet-5-5",
    undefined,
    { thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } } },
  ],
  ["google", "gemini-2.5-pro", "none", { generationConfig: { thinkingConfig: { thinkingBudget: 128 } } }],
  ["google", "gemini-3.5-flash", "max", { generationConfig: { thinkingConfig: { thinkingLevel: "high" } } }],
  ["openai-responses", "gpt-5.4", "max", { reasoning: { effort: "xhigh" }, include: ["reasoning.encrypted_content"] }],
  ["openai-responses", "gpt-5.6", "max", { reasoning: { effort: "max" } }],
  ["openai-responses", "gpt-5.1", "minimal", { reasoning: { effort: "low" } }],
  ["openai-responses", "gpt-5-mini", "none", { reasoning: { effort: "minimal" } }],
  ["openai-responses", "o3", "none", { reasoning: { effort: "low" } }],
  ["google", "gemini-3-pro-preview", "medium", { generationConfig: { thinkingConfig: { thinkingLevel: "high" } } }],
  ["openai-responses", "local", "low", { reasoning: { effort: "low" }, store: false, tools: [{ strict: false }] }],
  ["openai-chat", "gpt-5", "xhigh", { reasoning_effort: "high", max_completion_tokens: 5000 }],
  [
    "openai-chat",
    "qwen3",
    "low",
    { reasoning_effort: "low", max_tokens: 5000, stream_options: { include_usage: true } },
  ],
])("%s asks %s for effort %s in its own terms", async (api, id, effort, expected) => {
  const wire = await startWire(eventsOf[api]({ text: "Done." }));
  await runnerAt(wire.url, { api, maxOutputTokens: 5000 }, { id }).run(memoryRun({ profile: { effort } }).run);

  expect(wire.requests[0]?.body).toMatchObject(expected);
});

test("OpenRouter's reasoning details are put together and sent back", async () => {
  const pieces = [
    { type: "reasoning.text", index: 0, text: "One " },
    { type: "reasoning.text", index: 0, text: "thought", signature: "S" },
    { type: "reasoning.encrypted", index: 0, data: "E" },
  ];
  const thinking = pieces.map((piece) => ({ choices: [{ delta: { reasoning_details: [piece] } }] }));
  const wire = await startWire([...thinking, ...eventsOf["openai-chat"]({ call: READ })]);
  await runnerAt(wire.url).run(memoryRun({ steps: 2 }).run);

  expect(wire.requests[1]?.body.messages[2].reasoning_details).toEqual([
    { ...pieces[1], text: "One thought" },
    pieces[2],
  ]);
});

test("reasoning that the provider will not take back is left out, once", async () => {
  const says = eventsOf["openai-chat"];
  const no = refusal(400, { message: "property 'reasoning_content' is unsupported" });
  const wire = await startWire(says({ thinks: true, call: READ }), no, says({ thinks: true, call: READ }), no);

  await expect(runnerAt(wire.url).run(memoryRun().run)).rejects.toMatchObject({ remedy: { code: "model_error" } });
  expect(wire.requests.map(({ body }) => JSON.stringify(body).includes("THOUGHT"))).toEqual([
    false,
    true,
    false,
    false,
  ]);
});

test("a provider that reports no usage still spends the budget", async () => {
  const wire = await startWire([{ choices: [{ delta: { content: "Done." }, finish_reason: "stop" }] }]);
  const { run, only } = memoryRun({ past: [input("x".repeat(4000))] });
  await runnerAt(wire.url).run(run);

  expect(only("step.reply")[0]?.usage).toMatchObject({ inputTokens: expect.closeTo(1100, -3), costUsd: null });
});

test("a provider without a key never takes one from this process", async () => {
  vi.stubEnv("ANTHROPIC_API_KEY", "dummy-from-process");
  onTestFinished(() => void vi.unstubAllEnvs());
  const wire = await startWire(eventsOf.anthropic({ text: "Done." }));
  await runnerAt(wire.url, { api: "anthropic", apiKeyEnv: undefined }).run(memoryRun().run);

  expect(wire.requests[0]?.headers["x-api-key"]).toBeUndefined();
});

test("a model object gets its provider's caching and its price", async () => {
  const wire = await startWire(eventsOf.anthropic({ text: "Done." }));
  const model = createAnthropic({ baseURL: wire.url, apiKey: KEY })("claude-haiku-4-5-20251001");
  const { run, only } = memoryRun();
  await modelRunner({ model, settings: NO_SETTINGS, env: {} }).run(run);

  expect(wire.requests[0]?.body.system[0].cache_control).toEqual({ type: "ephemeral" });
  expect(only("step.reply")[0]?.usage?.costUsd).toBeCloseTo((300 + 60 + 125 + 250) / 1e6, 10);
});

test("a model object of the older interface works, even if it ignores the signal", async () => {
  const { run, only, controller } = memoryRun();
  const parts = [
    { type: "tool-call", toolCallId: "1", toolName: "read", input: "" },
    { type: "tool-call", toolCallId: "1", toolName: "read", input: '{"path": ' },
    { type: "finish", finishReason: "tool-calls", usage: { inputTokens: 7, outputTokens: 3, cachedInputTokens: 2 } },
  ];
  const doStream = vi
    .fn(() => new Promise(() => controller.abort(new Error("stopped"))))
    .mockResolvedValueOnce({
      stream: new ReadableStream({ start: (stream) => [parts.map((part) => stream.enqueue(part)), stream.close()] }),
    });
  const model = { specificationVersion: "v2", provider: "mine", modelId: "old", doStream } as unknown as ModelObject;

  await expect(modelRunner({ model, settings: NO_SETTINGS, env: {} }).run(run)).rejects.toThrow("stopped");
  expect(only("step.reply")).toMatchObject([
    {
      model: "mine/old",
      parts: [{ args: {} }, { args: '{"path": ' }],
      usage: { inputTokens: 7, outputTokens: 3, cachedTokens: 2 },
    },
  ]);
});

test("what the runner says to models", () => {
  const { summaryMessage, summaryRequest, ...texts } = prompts;
  expect({ ...texts, summaryMessage: summaryMessage("…"), summaryRequest: summaryRequest("…") }).toMatchSnapshot();
});
