import { expect, test } from "vitest";
import { cliProject } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { call, httpError, type Script } from "./support/model.js";
import { eventsOf, startWire } from "./support/model-wires.js";

const byName = (stdout: string) =>
  Object.fromEntries(JSON.parse(stdout).map((finding: { name: string }) => [finding.name, finding]));

test("doctor --live makes a call, sends its result, and reports on the tools, the window and the cache", async () => {
  const says = eventsOf.anthropic;
  const wire = await startWire(says({ call: { name: "ping", args: {} } }), says({ text: "Pong." }));
  const m = await cliProject();
  const providers = { p: { api: "anthropic", baseUrl: wire.url, contextWindow: 50_000 } };
  putFiles(m.home, { "config.yaml": JSON.stringify({ providers }) });

  await m.exits(0, "doctor", "--model", "p/m");
  expect(wire.requests).toEqual([]);
  expect(byName((await m.exits(0, "doctor", "--live", "--model", "p/m", "--json")).stdout)).toMatchObject({
    model: { status: "ok" },
    tools: { status: "ok" },
    window: { status: "ok", detail: "50000 tokens, from the settings" },
    cache: { status: "ok", detail: expect.stringMatching(/^600 of .* 1000 /) },
  });
  expect(wire.requests.map(({ body }) => JSON.stringify(body).includes("tool_result"))).toEqual([false, true]);
});

test.each<[string, Script[string], number, RegExp]>([
  ["no cache and no window", [call("ping"), "Pong."], 0, /warning +window[\s\S]*contextWindow[\s\S]*warning +cache/],
  ["a call as text", ["<tool_call>ping"], 1, /problem +tools .*<tool_call>ping[\s\S]*--jinja/],
  ["a refused result", [call("ping"), httpError(400, {}, "WORDS")], 1, /problem +tools[\s\S]*WORDS/],
  ["a refused key", [httpError(401, {}, "WORDS")], 1, /problem +model .*WORDS.*a key that works\.\n/],
])("doctor --live gives the remedy for %s", async (_, doctor, code, shown) => {
  const m = await cliProject({ doctor });
  expect((await m.exits(code, "doctor", "--live")).stdout).toMatch(shown);
});
