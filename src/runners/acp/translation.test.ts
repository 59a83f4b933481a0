import { chmodSync } from "node:fs";
import { join } from "node:path";
import { RequestError, type ToolCallUpdate } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { putFiles, tempFolder } from "../../../test/support/folders.js";
import type { Entry } from "../../types/transcript.js";
import type { RunHandle } from "../runner.js";
import { faultOf } from "./faults.js";
import { isMusterCall, requestOf } from "./permissions.js";
import { findAgents } from "./presets.js";
import * as prompts from "./prompts.js";
import { Updates, usageOf } from "./updates.js";

type Use = Omit<ToolCallUpdate, "toolCallId">;
const tools = [{ name: "complete", description: "", inputSchema: {} }];
const gemini = (server_name: string) => ({ "gemini-cli": { mcp: { server_name, tool_name: "complete" } } });

test.each<[Use, boolean]>([
  [{ kind: "other", name: "mcp__team__complete" }, true],
  [{ kind: "other", title: "team_complete" }, true],
  [{ kind: "execute", rawInput: { server: "team", tool: "complete" } }, true],
  [{ kind: "other", title: "complete(summary: x)", _meta: gemini("team") }, true],
  [{ kind: "other", title: "team_complete", _meta: gemini("github") }, false],
  [{ kind: "other", title: "team_delete" }, false],
  [{ kind: "execute", title: "team_complete" }, false],
  [{ kind: "edit", title: "team_complete" }, false],
  [{ kind: "execute", rawInput: { server: "team", tool: "complete", command: "make" } }, false],
])("%j is a call of Muster's: %s", (use, expected) => {
  expect(isMusterCall({ toolCallId: "1", ...use }, tools)).toBe(expected);
});

const command = (text: string) => [{ kind: "command", command: text, unconfined: true }];
const asks = (name: string) => [{ kind: "tool", name, asks: true }];

test.each<[Use, object[]]>([
  [{ kind: "execute", title: "Build", rawInput: { command: "make" } }, command("make")],
  [{ kind: "execute", title: "make all" }, command("make all")],
  [{ kind: "execute", rawInput: { command: ["echo", "it's; ok"] } }, command(`'echo' 'it'\\''s; ok'`)],
  [{ kind: "read", locations: [{ path: "a" }], rawInput: { command: "cat a" } }, command("cat a")],
  [{ kind: "read", locations: [{ path: "a" }] }, [{ kind: "read", path: "a" }]],
  [
    { kind: "move", locations: [{ path: "a" }], content: [{ type: "diff", path: "b", newText: "" }] },
    ["a", "b"].map((path) => ({ kind: "write", path })),
  ],
  [{ kind: "edit", title: "Editing files" }, asks("outside_tool")],
  [{ kind: "fetch", rawInput: { url: "https://a.test" } }, [{ kind: "fetch", url: "https://a.test" }]],
  [{ kind: "fetch", title: 'Read "https://a.test"' }, [...asks("WebFetch"), { kind: "fetch", url: "https://a.test" }]],
  [{ kind: "fetch", name: "WebSearch", rawInput: { query: "a" } }, asks("WebSearch")],
  [{ kind: "execute", rawInput: { server: "github", tool: "merge" } }, asks("mcp__github__merge")],
])("%j goes to the gate as what it does", (use, access) => {
  expect(requestOf({ toolCallId: "1", ...use }).access).toEqual(access);
});

test.each([
  { inputTokens: 700, cachedReadTokens: 200, outputTokens: 100, totalTokens: 1000 },
  { inputTokens: 900, cachedReadTokens: 200, outputTokens: 100, totalTokens: 1000 },
  { inputTokens: 600, cachedReadTokens: 200, cachedWriteTokens: 100, outputTokens: 100 },
  { inputTokens: 700, cachedReadTokens: 200, outputTokens: 60, thoughtTokens: 40, totalTokens: 1000 },
])("%j counts every token once", (tokens) => {
  expect(usageOf(tokens, null)).toEqual({ inputTokens: 900, outputTokens: 100, cachedTokens: 200, costUsd: null });
});

test.each([
  [-32000, "Sorry", "person"],
  [-32603, "API Error: 401 invalid x-api-key", "person"],
  [-32603, "You've hit your usage limit", "person"],
  [429, "Try again later.", "retry"],
  [-32603, "API Error: 400 bad request", "fail"],
])("error %i %j is for: %s", (code, message, kind) => {
  expect(faultOf({ title: "X", command: ["x"] }, new RequestError(code, message))).toMatchObject({ remedy: { kind } });
});

test("words and thoughts are shown as they come, and each reply apart from the last", () => {
  const replies: string[][] = [];
  function stream() {
    const pieces: string[] = [];
    replies.push(pieces);
    return (kind: string, text: string) => void pieces.push(`${kind} ${text}`);
  }
  const updates = new Updates({ stream, tools, report: async () => {} } as unknown as RunHandle, expect.fail as never);
  updates.add({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Hm." } });
  updates.add({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "One." } });
  updates.add({ sessionUpdate: "tool_call", toolCallId: "1", title: "ls" });
  updates.add({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Two." } });

  expect(replies).toEqual([["reasoning Hm.", "text One."], ["text Two."]]);
});

test("agents are found on PATH, each with its remedy", () => {
  const folder = tempFolder();
  putFiles(folder, { gemini: "", opencode: "" });
  chmodSync(join(folder, "opencode"), 0o755);
  expect(findAgents({ PATH: folder }).slice(2)).toEqual([
    { runner: "opencode", program: "opencode", title: "OpenCode", found: true, remedy: "opencode auth login" },
    {
      runner: "gemini",
      program: "gemini",
      title: "Gemini CLI",
      found: false,
      remedy: "npm install -g @google/gemini-cli",
    },
  ]);
});

const entries: Entry[] = [
  { seq: 1, type: "step.input", text: "Paint the fence." },
  { seq: 2, type: "step.activity", title: "ls", output: "fence.txt", isError: false },
  { seq: 3, type: "step.reply", parts: [{ type: "call", id: "1", name: "complete", args: { paths: [] } }] },
  { seq: 4, type: "step.result", reply: 3, index: 0, tool: "complete", text: "A check failed.", isError: true },
];

test("what agents are told", () => {
  const refusal = prompts.refusalNote({ id: "1", name: "write", args: { path: "a" } }, "It is outside your roots.");
  const { TOOLS_NOTE, STILL_RUNNING, CUT_SHORT, GO_ON } = prompts;
  const digest = prompts.digestOf(entries, "Your task: paint the fence.");
  expect([TOOLS_NOTE, STILL_RUNNING, CUT_SHORT, GO_ON, refusal, digest].join("\n\n")).toMatchSnapshot();
});

test("a digest of a long history keeps its end and the assignment", () => {
  const long = Array.from({ length: 5000 }, (_, seq): Entry => ({ seq, type: "step.input", text: `News ${seq}.` }));
  const digest = prompts.digestOf(long, "The brief.");
  expect(digest.length).toBeLessThan(45_000);
  expect(digest).toMatch(/earlier entries are left out.*News 4999\..*The brief\.$/s);
});
