import { expect, test } from "vitest";
import { KEY, memoryRun, runnerAt } from "../../../test/support/model-run.js";
import { type Api, eventsOf, refusal, startWire, type WireReply } from "../../../test/support/model-wires.js";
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
const OVERFLOW = { kind: "fail", code: "context_overflow" };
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
  [413, { message: "Too large" }, OVERFLOW],
  [400, { message: "prompt is too long: 210000 tokens > 200000 maximum" }, OVERFLOW],
  [400, { message: "The input token count (9) exceeds the maximum number of tokens allowed (8000)." }, OVERFLOW],
  [400, { message: "Too much.", code: "context_length_exceeded" }, OVERFLOW],
  [500, { message: "the request exceeds the available context size" }, OVERFLOW],
])("%i %j", async (status, error, remedy) => {
  expect((await faultAfter(refusal(status, error))).remedy).toEqual(remedy);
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
  const fault = await faultAfter((response) => response.setHeader("content-type", "text/html").end("<html>"));
  expect(fault).toMatchObject({ remedy: PERSON, message: expect.stringContaining("baseUrl") });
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
