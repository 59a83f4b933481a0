import { expect, test } from "vitest";
import { KEY, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import { APIS, type Api, eventsOf, refusal, startWire, type WireReply } from "../../../test/support/model-wires.js";
import type { RunFault } from "../runner.js";

async function faultAt(url: string, api: Api = "openai-chat"): Promise<RunFault> {
  return runnerAt(url, { api })
    .run(memoryRun().run)
    .then(
      () => expect.unreachable(),
      (error) => error,
    );
}
const faultAfter = async (reply: WireReply, api?: Api) => faultAt((await startWire(reply)).url, api);

const RETRY = { kind: "retry" };
const PERSON = { kind: "person" };
const QUOTA = "You exceeded your current quota, please check your plan and billing details.";

test.each<[number, object, object]>([
  [500, { message: "Oops." }, RETRY],
  [529, { message: "Overloaded" }, RETRY],
  [408, { message: "Timeout" }, RETRY],
  [429, { message: "Too many tokens. Upgrade at /settings/billing or reduce the length of the prompt." }, RETRY],
  [429, { message: QUOTA, details: [{ retryDelay: "3.5s" }] }, { ...RETRY, afterMs: 3500 }],
  [429, { message: QUOTA, code: "insufficient_quota" }, PERSON],
  [402, { message: "Pay up." }, PERSON],
  [400, { message: "Your credit balance is too low to access the Anthropic API." }, PERSON],
  [401, { message: "No." }, PERSON],
  [403, { message: "No." }, PERSON],
  [400, { message: "API key not valid. Please pass a valid API key." }, PERSON],
  [404, { message: "model: m" }, PERSON],
  [400, { message: "Model Not Exist" }, PERSON],
  [400, { message: "tools.0: bad schema" }, { kind: "fail", code: "model_error" }],
  [422, { message: "Unprocessable" }, { kind: "fail", code: "model_error" }],
])("%i %j", async (status, error, remedy) => {
  expect((await faultAfter(refusal(status, error))).remedy).toEqual(remedy);
});

const TPM = "Request too large for m in organization o on tokens per min (TPM): Limit 30000, Requested 45000.";
const quota = (quotaId: string, limit: number) => ({
  message: `${QUOTA} Quota exceeded for metric: requests, limit: ${limit}, model: m`,
  details: [{ violations: [{ quotaId }] }, { retryDelay: "20s" }],
});

test.each<[number, object, RegExp]>([
  [413, { message: "Too large" }, /too long.*--solo/],
  [400, { message: "prompt is too long: 210000 tokens > 200000 maximum" }, /too long.*--solo/],
  [400, { message: "The input token count (9) exceeds the maximum number of tokens allowed (8000)." }, /too long/],
  [400, { message: "Too much.", code: "context_length_exceeded" }, /too long/],
  [500, { message: "the request exceeds the available context size" }, /too long/],
  [429, { message: TPM, code: "rate_limit_exceeded" }, /too long.*Limit 30000.*rate limit/],
  [429, quota("RequestsPerMinute-FreeTier", 0), /tier has no quota.*resume --model/],
  [429, quota("GenerateRequestsPerDayPerProjectPerModel", 50), /day's quota.*resume --model/],
  [429, { message: "Rate limit exceeded: free-models-per-day" }, /day's quota/],
  [403, { message: "Project p does not have access to model m", code: "model_not_found" }, /no access.*resume --model/],
  [400, { message: "registry.ollama.ai/library/m:latest does not support tools" }, /takes no tools.*resume --model/],
  [400, { message: '"auto" tool choice requires --enable-auto-tool-choice' }, /takes no tools/],
  [500, { message: "tools param requires --jinja flag" }, /takes no tools/],
  [404, { message: "No endpoints found that support tool use." }, /takes no tools/],
  [500, { message: "Error: Jinja Exception: System role not supported" }, /chat template.*System role/],
  [500, { message: "model requires more system memory (9 GiB) than is available" }, /p\.contextWindow/],
])("%i %j pauses the job with its remedy", async (status, error, message) => {
  const fault = await faultAfter(refusal(status, error));
  expect([fault.remedy, fault.message]).toEqual([PERSON, expect.stringMatching(message)]);
});

test("a quota for the minute is waited for", async () => {
  const fault = await faultAfter(refusal(429, quota("RequestsPerMinute", 10)), "google");
  expect(fault.remedy).toEqual({ ...RETRY, afterMs: 20_000 });
});

const BODIES: [body: unknown, words: string][] = [
  [{ detail: "WORDS" }, "WORDS"],
  [{ object: "error", message: "WORDS", code: "3230" }, "WORDS"],
  [{ error: "WORDS" }, "WORDS"],
  [[{ error: { code: 400, message: "WORDS" } }], "WORDS"],
  [{ errors: [{ message: "ONE" }, { message: "TWO" }] }, "ONE: TWO"],
  [{ message: { detail: [{ loc: ["body", "x"], msg: "WORDS", input: "context window" }] } }, "body: x: WORDS"],
  [{ error: { message: "Upstream", metadata: { raw: '{"error":{"message":"WORDS"}}' } } }, "Upstream: WORDS"],
  [{ odd: "WORDS" }, '{"odd":"WORDS"}'],
  ["plain\nWORDS", "plain WORDS"],
  ['{"cut": "WORDS', '{"cut": "WORDS'],
  ["<!doctype html><style>p{}</style><h1>WORDS</h1>", "WORDS"],
  ["", "Bad Request"],
];

test.each(APIS)("a refusal over %s is shown in the provider's words, whatever its shape", async (api) => {
  for (const [body, words] of BODIES) {
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const fault = await faultAfter((response) => response.writeHead(400).end(text), api);
    const advice =
      "If that names a parameter, change it under providers.p.options. `muster continue` then tries again, and takes --model.";
    expect(fault.message).toBe(`p/m refused the request (HTTP 400: ${words}). ${advice}`);
  }
});

test.each(APIS)("so is an error that comes over %s with status 200", async (api) => {
  const half = eventsOf[api]({ text: "Half" }).slice(0, -1);
  for (const event of [{ error: "WORDS" }, { error: { detail: "WORDS" } }, { object: "error", message: "WORDS" }]) {
    expect((await faultAfter([...half, event], api)).message).toBe("p/m is not answering (WORDS).");
  }
  const body = '{"error":{"message":"WORDS"}}';
  const whole = await faultAfter((response) => response.setHeader("content-type", "application/json").end(body), api);
  expect(whole).toMatchObject({ remedy: RETRY, message: "p/m is not answering (WORDS)." });
});

test.each<[object, number | undefined]>([
  [{ "retry-after": "0" }, 0],
  [{ "retry-after": "1.5" }, 1500],
  [{ "retry-after": "2592000" }, 2_592_000_000],
  [{ "retry-after": "9".repeat(400) }, 1e13],
  [{ "retry-after": "2", "retry-after-ms": "1200" }, 1200],
  [{ "retry-after": "Wed, 01 Jan 2031 01:00:00 GMT", date: "Wed, 01 Jan 2031 00:00:00 GMT" }, 3_600_000],
  [{ "retry-after": "Mon, 01 Jan 2001 00:00:00 GMT" }, undefined],
  [{ "retry-after": "soon" }, undefined],
  [{ "retry-after": "-5" }, undefined],
])("the wait in case %# is read from the headers", async (headers, afterMs) => {
  expect((await faultAfter(refusal(503, { message: "Busy." }, headers))).remedy).toEqual({ ...RETRY, afterMs });
});

test.each<[Api, object, object]>([
  ["anthropic", { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }, RETRY],
  ["openai-chat", { error: { code: 502, message: "Upstream failed" } }, RETRY],
  ["openai-chat", { error: { code: 402, message: "Pay up." } }, PERSON],
  [
    "openai-responses",
    {
      type: "error",
      sequence_number: 9,
      error: { type: "insufficient_quota", code: "insufficient_quota", message: QUOTA },
    },
    PERSON,
  ],
])("an error in the middle of a stream of %s is judged like any other", async (api, event, remedy) => {
  const fault = await faultAfter([...eventsOf[api]({ text: "Half" }).slice(0, -1), event], api);
  expect(fault.remedy).toEqual(remedy);
});

test("a reply that is thrown away is still paid for", async () => {
  const wire = await startWire([
    { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }], usageMetadata: { promptTokenCount: 70 } },
  ]);
  const { run, reported, only } = memoryRun();

  await expect(runnerAt(wire.url, { api: "google" }).run(run)).rejects.toMatchObject({ remedy: RETRY });
  expect(reported).toMatchObject([{ inputTokens: 70 }]);
  expect(only("step.reply")).toEqual([]);
});

test("a refused connection is retried", async () => {
  const wire = await startWire();
  wire.close();
  expect(await faultAt(wire.url)).toMatchObject({ remedy: RETRY, message: expect.stringContaining("ECONNREFUSED") });
});

test("a web page in place of a stream points at the address", async () => {
  const fault = await faultAfter((response) => response.setHeader("content-type", "text/html").end("<html>SIGN IN"));
  expect(fault).toMatchObject({ remedy: PERSON, message: expect.stringMatching(/SIGN IN.*baseUrl/) });
});

test("a redirect is not followed with the key", async () => {
  const elsewhere = await startWire();
  const fault = await faultAfter(refusal(307, {}, { location: elsewhere.url }), "anthropic");

  expect(fault).toMatchObject({ remedy: PERSON, message: expect.stringContaining("baseUrl") });
  expect(elsewhere.requests).toEqual([]);
});

test("a message names the variable, and never a key or a password", async () => {
  const wire = await startWire(refusal(401, { message: `Incorrect API key provided: ${KEY}.` }));

  expect((await faultAt(wire.url)).message).toBe(
    "p/m refused the key (HTTP 401: Incorrect API key provided: [key]). Check P_KEY, then resume the job.",
  );
  expect((await faultAt(wire.url.replace("//", "//me:dummy-password@"))).message).not.toContain("dummy-password");
});
