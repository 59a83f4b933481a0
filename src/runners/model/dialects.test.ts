import { describe, expect, test } from "vitest";
import { call } from "../../../test/support/model.js";
import { input, KEY, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import { eventsOf, startWire } from "../../../test/support/model-wires.js";
import { ODD_TOOLS } from "../../../test/support/odd-tools.js";
import { ROUTED_COST } from "../../../test/support/strict/chat.js";
import {
  STRICT_NAMES,
  type StrictName,
  type StrictScript,
  startStrict,
} from "../../../test/support/strict/provider.js";
import { builtInProviders } from "../../config/providers.js";
import type { ProviderSettings } from "../../config/settings.js";
import type { EntryBody } from "../../types/transcript.js";
import type { RunHandle } from "../runner.js";
import { dialectOf } from "./dialects.js";
import { modelRunner } from "./runner.js";

const READ = call("read", { path: "a" });

async function strict(name: StrictName, lines: StrictScript[string], more: Partial<ProviderSettings> = {}) {
  const server = await startStrict(name, { [memoryRun().run.member]: lines });
  const providers = builtInProviders({});
  for (const [key, own] of Object.entries(server.providers)) Object.assign(providers[key] ?? {}, own, more);
  const run = (run: RunHandle, model = server.model) =>
    modelRunner({ model, settings: { providers, prices: {} }, env: { STRICT_KEY: KEY } }).run(run);
  return { ...server, run };
}

describe.each(STRICT_NAMES)("%s", (name) => {
  test.each([undefined, "none", "xhigh"])(
    "with effort %s, each request reads all of the last from the cache",
    async (effort) => {
      const many = Array.from({ length: 25 }, () => READ);
      const server = await strict(name, [READ, many, "Waiting.", READ, "Done."], { maxOutputTokens: 5000 });
      const first = memoryRun({ profile: { effort } });
      await server.run(first.run);
      const second = memoryRun({ profile: { effort }, past: [...first.entries, input("News."), input("More news.")] });
      await server.run(second.run);

      const counts = server.requests.map(({ tokens }) => tokens);
      expect(server.refusals).toEqual([]);
      expect(counts.map(({ read }) => read)).toEqual([0, ...counts.slice(0, 4).map(({ input }) => input)]);
      expect(server.requests.map(({ dropped }) => dropped)).toEqual([0, 0, 0, 0, 0]);
      expect(second.only("step.reply").map(({ usage }) => usage)).toMatchObject(
        counts.map(({ input, read, written }) => ({
          inputTokens: input,
          cachedTokens: read,
          ...(written > 0 && { cacheWriteTokens: written }),
        })),
      );
      if (name !== "openAiChat") expect(JSON.stringify(server.requests.at(-1)?.body)).toContain("Let me think.");
      expect(server.typeErrors()).toEqual([]);
    },
  );

  test("it goes on in the middle of any other model's turn", async () => {
    const server = await strict(name, []);
    for (const other of STRICT_NAMES) {
      const before = await strict(other, [READ, "Waiting.", [READ, READ]]);
      const model = before.model.replace(/\/.*/, "$&-other");
      const first = memoryRun();
      await before.run(first.run, model);
      const second = memoryRun({ past: [...first.entries, input("News.")], steps: 1 });
      await before.run(second.run, model);
      await server.run(memoryRun({ past: second.entries }).run);
    }

    expect(server.refusals).toEqual([]);
    expect(server.requests).toHaveLength(STRICT_NAMES.length);
    expect(JSON.stringify(server.requests.map(({ body }) => body))).not.toContain("Let me think.");
    expect(server.typeErrors()).toEqual([]);
  });

  test("no tool's schema breaks a request", async () => {
    const server = await strict(name, ["Done."]);
    const { run, notices } = memoryRun();
    await server.run({ ...run, tools: ODD_TOOLS });

    const offered = JSON.stringify(server.requests[0]?.body.tools);
    const leftOut = ODD_TOOLS.map((tool) => tool.name).filter((tool) => !offered.includes(`"name":"${tool}"`));
    const isClaude = server.model.includes("claude");
    expect(server.refusals).toEqual([]);
    expect(leftOut).toEqual(["remote", "scalar", "explosive", ...(isClaude ? ["odd_key"] : [])]);
    expect(notices).toEqual(leftOut.map((tool) => expect.stringContaining(`${server.model} is not offered ${tool}: `)));
    expect(server.typeErrors()).toEqual([]);
  });
});

/** The last request of a short exchange, and a way to send it again with its text edited. */
async function exchange(name: StrictName) {
  const server = await strict(name, [READ, READ, "Done."]);
  await server.run(memoryRun().run);
  const { url, headers, body } = server.requests[2] ?? expect.fail("The exchange stopped early.");
  async function resend(pattern: RegExp | string, replacement: string) {
    const edited = JSON.stringify(body).replace(pattern, replacement);
    const sent = Object.entries(headers).filter(([key]) => /^(x-|authorization|anthropic-)/.test(key));
    const response = await fetch(new URL(url, server.baseUrl), {
      method: "POST",
      headers: sent as [string, string][],
      body: edited,
    });
    return { status: response.status, text: await response.text(), tokens: server.requests.at(-1)?.tokens };
  }
  return { ...server, resend };
}

describe("the strict providers", () => {
  const USER = '{"role":"user","content":"More."}';
  const PATH = '{"type":"string"}';

  test.each<[StrictName, RegExp | string, string, string]>([
    ["anthropic", '"type":"adaptive",', "", "thinking.type: Field required"],
    ["anthropic", /drop_block(.*)INSTRUCTIONS/, "error$1CHANGED", "bound to a different conversation"],
    ["anthropic", '"input_schema":{', '$&"anyOf":[],', "not supported at the top level"],
    ["anthropic", /"tool_use_id":"/, "$&x", "follows no call"],
    ["anthropic", /"type":"tool_use"/g, '$&,"cache_control":{}', "A maximum of 4 blocks"],
    ["responses", PATH, '{"type":"array"}', "array schema missing items"],
    ["responses", '"encrypted_content":"', "$&x", "could not be verified"],
    ["openAiChat", PATH, '{"type":"array"}', "array schema missing items"],
    ["openAiChat", '"stream":true', '$&,"max_tokens":5', "max_completion_tokens"],
    ["google", /,"thoughtSignature":"[^"]*"/, "", "missing a thought_signature"],
    ["google", '"thoughtSignature":"', "$&x", "Corrupted thought signature"],
    ["google", PATH, "{}", "specify the schema type"],
    ["google", PATH, '{"type":"object"}', "should be non-empty"],
    ["google", PATH, '{"$ref":"#"}', "Unknown name"],
    ["mistral", '{"role":"assistant"', `${USER},$&`, "Unexpected role 'user' after role 'user'"],
    ["mistral", '"RESULT"}', `$&,${USER}`, "Unexpected role 'user' after role 'tool'"],
    ["mistral", /MMMMMM/g, "call_", "with a length of 9"],
    ["mistral", '"role":"assistant"', '$&,"reasoning_content":""', "Extra inputs are not permitted"],
    ["deepSeek", ',"reasoning_content":""', "", "must be passed back"],
    ["openRouter", "INSTRUCTIONS", "CHANGED", "bound to a different conversation"],
  ])("%s refuses %s changed to %s", async (name, pattern, replacement, words) => {
    const { status, text } = await (await exchange(name)).resend(pattern, replacement);

    expect([400, 422]).toContain(status);
    expect(text).toContain(words);
  });

  test.each(["anthropic", "openRouter"] as const)("%s reads no cache without marks", async (name) => {
    const { tokens } = await (await exchange(name)).resend(/,"cache_control":\{.*?\}/g, "");

    expect(tokens).toMatchObject({ read: 0, written: 0 });
  });

  test.each(["responses", "openAiChat"] as const)("%s writes all again if its one breakpoint changes", async (name) => {
    const marksAndLastResult = /,"prompt_cache_breakpoint":\{.*?\}|RESULT(?!.*RESULT)/g;
    const { tokens } = await (await exchange(name)).resend(marksAndLastResult, "");

    expect(tokens).toMatchObject({ read: 0, written: tokens?.input });
  });

  test.each(["anthropic", "responses", "openAiChat", "google", "mistral"] as const)(
    "%s finds a key that its SDK does not know, and a value of another type",
    async (name) => {
      const server = await exchange(name);
      await server.resend('"description":"Reads."', '$&,"unheard_of":1');
      await server.resend('"description":"Reads."', '"description":1');

      expect(server.typeErrors()).toEqual([expect.stringContaining("unheard_of"), expect.stringContaining("number")]);
    },
  );
});

test("a write to the cache is priced, and OpenRouter's own price is taken", async () => {
  const [direct, routed] = [memoryRun(), memoryRun()];
  const server = await strict("anthropic", ["Done."]);
  await server.run(direct.run);
  await (await strict("openRouter", ["Done."])).run(routed.run);

  const written = server.requests[0]?.tokens.written ?? 0;
  expect(written).toBeGreaterThan(0);
  expect(direct.only("step.reply")[0]?.usage?.costUsd).toBeCloseTo((written * 2.5 + 50 * 10) / 1e6, 10);
  expect(routed.only("step.reply")[0]?.usage?.costUsd).toBe(ROUTED_COST);
});

test.each(["responses", "openAiChat", "mistral"] as const)("%s gets one cache key for each member", async (name) => {
  const server = await strict(name, [READ, "Done."]);
  await server.run(memoryRun().run);
  await server.run({ ...memoryRun().run, member: "other" });

  const [first, second, other] = server.requests.map(({ body }) => body.prompt_cache_key);
  expect(first).toMatch(/^[\w-]{20,64}$/);
  expect([second === first, other === first]).toEqual([true, false]);
});

test("Claude loses only the thinking that a change of tools has unbound", async () => {
  const server = await strict("anthropic", [READ, READ, "Done."]);
  const first = memoryRun({ steps: 1 });
  await server.run(first.run);
  await server.run({ ...memoryRun({ past: first.entries }).run, tools: ODD_TOOLS.slice(0, 1) });

  expect(server.refusals).toEqual([]);
  expect(server.requests.map(({ dropped }) => dropped)).toEqual([0, 1, 1]);
});

test.each<[string, string, string | undefined, object]>([
  ["local", "Devstral-Small-2-24B.gguf", undefined, { alternate: true, callIds: "nine", streamOptions: true }],
  ["mine", "any", "https://api.mistral.ai/v1", { alternate: true, reasoningField: "content", streamOptions: false }],
  ["mine", "qwen3", "http://gpu:11434/v1", { reasoningField: "reasoning", alternate: false }],
  ["groq", "openai/gpt-oss-120b", undefined, { cacheKey: false, cacheMarks: "none", maxTokensKey: "max_tokens" }],
  ["openai", "gpt-5.5", undefined, { cacheKey: true, cacheMarks: "none" }],
  ["bedrock", "anthropic.claude-haiku-5-5", undefined, { boundThinking: true, cacheMarks: "anthropic" }],
  ["anthropic", "claude-opus-4-20250514", undefined, { boundThinking: false, window: 200_000 }],
  ["openrouter", "google/gemini-3.5-flash", undefined, { schemas: "google", signedCalls: true }],
])("the table knows %s/%s at %s", (provider, id, baseUrl, traits) => {
  expect(dialectOf({ provider, id, api: "openai-chat", config: { api: "openai-chat", baseUrl } })).toMatchObject(
    traits,
  );
});

test("Gemini over the chat protocol is told which calls are not its own", async () => {
  const wire = await startWire(eventsOf["openai-chat"]({ text: "Done." }));
  const reply: EntryBody = {
    type: "step.reply",
    model: "p/m",
    parts: [{ type: "call", id: "a", name: "read", args: {} }],
  };
  await runnerAt(wire.url, {}, { id: "gemini-3.5-flash" }).run(memoryRun({ past: [input("Begin."), reply] }).run);

  expect(wire.requests[0]?.body.messages[2].tool_calls[0].extra_content).toEqual({
    google: { thought_signature: "skip_thought_signature_validator" },
  });
});

test("a reply that Mistral or DeepSeek ends early is not taken for a whole one", async () => {
  const ending = (finish_reason: string) => [{ choices: [{ delta: { content: "Half" }, finish_reason }] }];
  const wire = await startWire(ending("model_length"), ending("insufficient_system_resource"));
  const { run, only } = memoryRun();
  await runnerAt(wire.url).run(run);

  expect(JSON.stringify(only("step.reply"))).toContain("Cut off");
  await expect(runnerAt(wire.url).run(memoryRun().run)).rejects.toMatchObject({ remedy: { kind: "retry" } });
});

test("options override the table and the body", async () => {
  const says = eventsOf["openai-chat"];
  const wire = await startWire(says({ thinks: true, call: READ }), says({ text: "Done." }));
  const options = {
    reasoningField: "reasoning",
    top_k: 3,
    prompt_cache_key: null,
    stream_options: { more: 1 },
  } as const;
  await runnerAt(wire.url, { options }, { id: "gpt-5" }).run(memoryRun().run);

  const { messages, tools: _, ...rest } = wire.requests[1]?.body ?? {};
  expect(rest).toEqual({ model: "gpt-5", stream: true, top_k: 3, stream_options: { include_usage: true, more: 1 } });
  expect(Object.keys(messages[2])).toEqual(["role", "content", "tool_calls", "reasoning"]);
});

describe("a company's endpoint", () => {
  const key = `\${P_KEY}`;

  test.each([
    ["Azure", "openai-responses", { "API-Key": key }, { "api-key": KEY }],
    ["Bedrock", "anthropic", { "X-Api-Key": key }, { "x-api-key": KEY }],
    ["Vertex", "google", { Authorization: `Bearer ${key}` }, { authorization: `Bearer ${KEY}` }],
  ] as const)("%s gets the key in its own header alone", async (_, api, headers, expected) => {
    const wire = await startWire(eventsOf[api]({ text: "Done." }));
    await runnerAt(wire.url, { api, headers, apiKeyEnv: undefined }).run(memoryRun().run);

    const sent = Object.entries(wire.requests[0]?.headers ?? {}).filter(([name]) => /key|auth/.test(name));
    expect(Object.fromEntries(sent)).toEqual(expected);
  });

  test("Vertex gets its signatures and its effort, and no call ids", async () => {
    const wire = await startWire(eventsOf.google({ thinks: true, call: READ }), eventsOf.google({ text: "Done." }));
    const runner = runnerAt(wire.url, { api: "google", options: { callIds: "none" } }, { id: "gemini-3.5-flash" });
    await runner.run(memoryRun({ profile: { effort: "low" } }).run);

    const { contents, generationConfig } = wire.requests[1]?.body ?? {};
    expect(contents[1].parts[1]).toEqual({
      functionCall: { name: "read", args: READ.args },
      thoughtSignature: "SIGNED",
    });
    expect(generationConfig.thinkingConfig.thinkingLevel).toBe("low");
  });

  test("an empty header is removed, and one that cannot be filled in asks a person", async () => {
    const wire = await startWire(eventsOf.anthropic({ text: "Done." }));
    const withHeaders = (headers: Record<string, string>) =>
      runnerAt(wire.url, { api: "anthropic", headers }, { id: "claude-opus-5-5" }).run(memoryRun().run);
    await withHeaders({ "anthropic-beta": "" });

    expect(wire.requests[0]?.headers).not.toHaveProperty("anthropic-beta");
    await expect(withHeaders({ a: `\${GONE}` })).rejects.toMatchObject({
      message: expect.stringContaining("GONE is not set"),
      remedy: { kind: "person" },
    });
    await expect(withHeaders({ a: "one\ntwo" })).rejects.toThrow(/header a holds a line break/);
  });
});
