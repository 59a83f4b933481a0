import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { freshProject } from "../../../test/support/folders.js";
import { PIXEL, startHttpMcp, stdioMcp } from "../../../test/support/mcp-server.mjs";
import type { ProcessId } from "../../types/process.js";
import type { McpServer } from "../../types/profile.js";
import type { Scope } from "../../workspace/paths.js";
import { connectMcp } from "./client.js";

const SECRET = "dummy-secret-value";
const script = (code: string): McpServer => ({ type: "stdio", command: process.execPath, args: ["-e", code], env: {} });
const variable = (name: string) => `\${${name}}`;

function setUp() {
  const { top, dir, env } = freshProject();
  const live = new Set<number>();
  const processes = {
    started: async ({ pid }: ProcessId) => void live.add(pid),
    ended: async ({ pid }: ProcessId) => void live.delete(pid),
  };
  async function connect(servers: Record<string, McpServer>, more = {}) {
    const { signal } = new AbortController();
    const mcp = await connectMcp({ servers, dir, env: { ...env, TOKEN: SECRET }, processes, signal, ...more });
    onTestFinished(mcp.close);
    const scope = { scratch: join(top, "scratch"), commandSeconds: 60 } as Scope;
    const tool = (name: string) => mcp.tools.find((each) => each.name === name) ?? expect.unreachable(name);
    const run = (name: string, args = {}, context = {}) =>
      tool(name).run(args, { callKey: "1", scope, processes, signal, ...context });
    return { ...mcp, tool, run };
  }
  return { dir, live, connect };
}

async function httpMcp(headers = {}) {
  const server = await startHttpMcp();
  onTestFinished(server.close);
  return { server, entry: { type: "http" as const, url: server.url, headers } };
}

describe.each([
  ["stdio", async () => stdioMcp()],
  ["HTTP", async () => (await httpMcp()).entry],
])("over %s", (_, entry) => {
  test("tools are listed in order, ask first, and write unless marked read-only", async () => {
    const { tools, notices, tool } = await setUp().connect({ s: await entry() });
    const names = tools.map((each) => each.name);

    expect(notices).toEqual([]);
    expect(names).toEqual(names.toSorted());
    expect([tool("mcp__s__echo").effect, tool("mcp__s__save").effect]).toEqual(["read", "write"]);
    expect(tool("mcp__s__echo").access({})).toEqual([{ kind: "tool", name: "mcp__s__echo", asks: true }]);
    expect(tool("mcp__s__echo").inputSchema).toMatchObject({ type: "object", required: ["text"] });
  });

  test("a call gives text, an error, or a capped result whose rest is in a file", async () => {
    const { run } = await setUp().connect({ s: await entry() });

    expect(await run("mcp__s__echo", { text: "héllo\n" })).toBe("héllo\n");
    expect(await run("mcp__s__picture")).toEqual({
      text: '[image 1]\n[The image is not a whole PNG, JPEG, GIF or WebP image. It may be corrupt.]\n{"width":1}',
      images: [{ mediaType: "image/png", data: PIXEL }],
    });
    await expect(run("mcp__s__refuse")).rejects.toThrow("Not today.");
    await expect(run("mcp__s__echo", { text: 1 })).rejects.toThrow(/text/);
    for (const [text, times, shown] of [
      ["好", 100_000, "好".repeat(17_066)],
      ["a\n", 3000, "a\n".repeat(2000).trim()],
    ] as const) {
      const [start, path = ""] = (await run("mcp__s__echo", { text, times })).split(/\n\[Cut off.* in (.*)\]$/);
      expect(start).toBe(shown);
      expect(readFileSync(path, "utf8")).toBe(text.repeat(times));
    }
  });

  test("a call that hangs can be cancelled or time out, and the server stays usable", async () => {
    const { run } = await setUp().connect({ s: await entry() });

    await expect(run("mcp__s__hang", {}, { signal: AbortSignal.timeout(50) })).rejects.toThrow(/aborted/);
    await expect(run("mcp__s__hang", {}, { scope: { commandSeconds: 0.05 } })).rejects.toThrow(/timed out/);
    expect(await run("mcp__s__echo", { text: "alive" })).toBe("alive");
  });
});

test("a stdio server runs in the project with a minimal environment and its own variables, and ends on close", async () => {
  const { dir, live, connect } = setUp();
  const { run, close } = await connect({ s: stdioMcp({ env: { MINE: `is ${variable("TOKEN")}` } }) });
  const { cwd, env } = JSON.parse(await run("mcp__s__surroundings"));

  expect(cwd).toBe(dir);
  expect(env).toMatchObject({ MINE: `is ${SECRET}`, LANG: "C.UTF-8" });
  expect([env.TOKEN, env.MUSTER_HOME]).toEqual([undefined, undefined]);
  const [pid = 0] = live;
  await close();
  expect(live.size).toBe(0);
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
});

test("an HTTP server gets its headers, expanded", async () => {
  const { server, entry } = await httpMcp({ Authorization: `Bearer ${variable("TOKEN")}` });
  await setUp().connect({ s: entry });

  expect(new Set(server.headers.map((headers) => headers.authorization))).toEqual(new Set([`Bearer ${SECRET}`]));
});

test("names are made valid and stay distinct", async () => {
  const extras = ["a.b", "a_b", "x".repeat(80), `${"x".repeat(80)}y`];
  const { tools, run } = await setUp().connect({ "my server": stdioMcp({ extras }) });
  const names = tools.map((tool) => tool.name);

  for (const name of names) expect(name).toMatch(/^mcp__my_server__[\w-]{1,48}$/);
  const answers = await Promise.all(names.filter((name) => /__(a_b|xx)/.test(name)).map((name) => run(name)));
  expect(answers.sort()).toEqual(extras);
  expect(await run("mcp__my_server__a_b")).toBe("a_b");
});

test("each server that cannot start is a notice with its cause and no secret, and the others work", async () => {
  const { server, entry } = await httpMcp();
  await server.close();
  const { live, connect } = setUp();
  const { notices, run } = await connect({
    absent: { type: "stdio", command: "no-such-program", args: [], env: {} },
    dies: {
      ...script("console.error('Bad token', process.env.T); process.exit(1)"),
      env: { T: variable("TOKEN") },
    } as McpServer,
    unset: stdioMcp({ env: { A: variable("NOT_THERE") } }),
    down: entry,
    good: stdioMcp(),
  });

  expect(notices).toEqual([
    expect.stringMatching(/"absent".*no-such-program/),
    expect.stringMatching(/"dies".*Bad token \$\{TOKEN\}/),
    expect.stringMatching(/"unset".*NOT_THERE is not set/),
    expect.stringMatching(/"down".*fetch failed/),
  ]);
  expect(await run("mcp__good__echo", { text: "fine" })).toBe("fine");
  expect(live.size).toBe(1);
});

test("a server that never answers is a notice, and is ended", async () => {
  const { live, connect } = setUp();
  const { notices } = await connect(
    { mute: script(`console.log('hi\\n{"a":1}'); setInterval(() => {}, 1000)`) },
    { startMs: 500 },
  );

  expect(notices).toEqual([expect.stringMatching(/"mute".*did not answer within 0.5 seconds/)]);
  expect(live.size).toBe(0);
});

test("cancelling during the start leaves no process", async () => {
  const { live, connect } = setUp();
  const controller = new AbortController();
  const connecting = connect({ mute: script("setInterval(() => {}, 1000)") }, { signal: controller.signal });
  await vi.waitUntil(() => live.size === 1, 30_000);
  controller.abort(new Error("stopped"));

  await expect(connecting).rejects.toThrow("stopped");
  expect(live.size).toBe(0);
});

test("a server that dies fails its call and later ones, with its last words", async () => {
  const { run } = await setUp().connect({ s: stdioMcp() });

  await expect(run("mcp__s__crash")).rejects.toThrow(/Out of cheese/);
  await expect(run("mcp__s__echo", { text: "x" })).rejects.toThrow(/Out of cheese/);
});
