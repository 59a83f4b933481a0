import { chmodSync } from "node:fs";
import { join } from "node:path";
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

test.each([
  ["2.34.1", 1, { status: "problem", remedy: expect.stringContaining("2.38") }],
  ["2.9.5", 1, { status: "problem" }],
  ["2.38.0 (Apple Git-143)", 0, { status: "ok" }],
  ["3.0.0", 0, { status: "ok" }],
])("doctor judges git %s", async (version, code, git) => {
  const m = await cliProject();
  putFiles(m.top, { "bin/git": `#!/bin/sh\necho "git version ${version}"\n` });
  chmodSync(join(m.top, "bin/git"), 0o755);
  m.env.PATH = `${join(m.top, "bin")}:${m.env.PATH}`;
  expect(byName((await m.exits(code, "doctor", "--json")).stdout)).toMatchObject({ git });
});

test("doctor counts what has loaded, and names what is not used", async () => {
  const files = {
    ".claude/agents/a.md": "---\ntools: Read, TodoWrite\n---\n",
    ".claude/skills/s/SKILL.md": "A skill.",
    ".claude/commands/c.md": "---\nallowed-tools: Bash\n---\nA command.",
  };
  const m = await cliProject({}, { files });
  expect((await m.exits(0, "doctor")).stdout).toMatch(
    /4 profiles, 1 skill, 1 command[\s\S]*unused .*TodoWrite[\s\S]*unused .*allowed-tools/,
  );
});
