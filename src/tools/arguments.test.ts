import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import type { Json, JsonObject } from "../types/json.js";
import { parseArgs, specOf, toolMeant, understand } from "./arguments.js";
import { defineTool, type Tool } from "./tool.js";
import { workspaceTools } from "./workspace-tools.js";

const toolOf = (schema: z.ZodType) =>
  defineTool({ name: "t", description: "", schema, effect: "read", access: () => [], run: async () => "" });
const tool = toolOf(
  z.strictObject({
    name: z.string(),
    count: z.int().optional(),
    paths: z.array(z.string()).optional(),
    no_wait: z.boolean().optional(),
    status: z.enum(["todo", "in_progress"]).optional(),
    output: z.unknown().optional(),
    items: z.array(z.object({ risk: z.string().default("D1") })).optional(),
  }),
);

test("null means absent, at any depth, unless the schema takes it", () => {
  const args = { name: "a", count: null, output: null, extra: null, items: [{ risk: null }] };
  expect(parseArgs(tool, args)).toEqual({ name: "a", output: null, items: [{ risk: "D1" }] });
  expect(args.count).toBeNull();
});

test("arguments may come as text, or not at all", () => {
  expect(parseArgs(tool, '{"name": "a"}')).toEqual({ name: "a" });
  for (const nothing of ["", null]) expect(parseArgs(toolOf(z.object({})), nothing)).toEqual({});
});

test.each([
  [{ name: null }, "name: it is missing"],
  [{ name: "a", items: [{ risk: {} }] }, "items[0].risk: Invalid input: expected string"],
  [{ name: "a", items: [{ other: 1 }] }, "items[0].other: there is no such key. Known: risk."],
  [{ name: "a", Name: "b" }, "given twice, as name and Name"],
  [{ name: "a", count: "12345678901234567890" }, "count: "],
  [{ name: "a", paths: "['a', 'b']" }, "paths: Invalid input: expected array"],
  [{ name: "a", paths: false }, "paths: Invalid input: expected array"],
  ['{"name": "a", "__proto__": {}, "constructor": 1}', "constructor: there is no such key"],
  [{ name: "a", nmae: 1 }, "nmae: there is no such key. Did you mean name?"],
  ['{"name": ', "not valid JSON"],
  [[], "one JSON object that has name, count (optional)"],
])("%j is refused with the way to fix it", (args, message) => {
  expect(() => parseArgs(tool, args)).toThrow(
    expect.objectContaining({ code: "bad_arguments", message: expect.stringContaining(message) }),
  );
});

test("a spec is a plain object schema, made once", () => {
  expect(specOf(tool)).toBe(specOf(tool));
  expect(JSON.stringify(specOf(tool))).not.toMatch(/\$schema|maximum/);
  expect(specOf({ ...tool, inputSchema: {} }).inputSchema).toEqual({ type: "object", properties: {} });
});

test.each<[JsonObject, JsonObject]>([
  [
    { paths: '["a", "b"]', count: " 3", noWait: "True" },
    { paths: ["a", "b"], count: 3, no_wait: true },
  ],
  [
    { paths: '[ "$a" = b ]', status: "In Progress" },
    { paths: ['[ "$a" = b ]'], status: "in_progress" },
  ],
  [{ paths: "12", count: "", no_wait: "null" }, { paths: ["12"] }],
  [
    { paths: [12], items: { Risk: "D2" } },
    { paths: ["12"], items: [{ risk: "D2" }] },
  ],
  [{ items: JSON.stringify([JSON.stringify({ risk: "D2" })]) }, { items: [{ risk: "D2" }] }],
  [
    { name: '["a"]', output: '{"a": "1"}', paths: "" },
    { name: '["a"]', output: '{"a": "1"}', paths: [] },
  ],
])("%j plainly means %j", (given, meant) => {
  expect(parseArgs(tool, { name: "a", ...given })).toEqual({ name: "a", ...meant });
});

test("what is shown does not limit what is taken", () => {
  expect(parseArgs({ ...tool, inputSchema: {} }, { name: "a", count: "1" })).toEqual({ name: "a", count: 1 });
});

test("complete may have a title, and a function's result anything", () => {
  expect(parseArgs({ ...tool, name: "complete" }, { name: "a", title: "b" })).toEqual({ name: "a" });
  expect(understand(tool, { name: "a", Name: "b", more: 1 }, true).parsed).toEqual({ name: "a" });
});

test("a tool from elsewhere is guided by its own schema, and keeps the keys that it may know", () => {
  const inputSchema = {
    properties: {
      path: { type: "string" },
      glob: { type: "string" },
      page: { anyOf: [{ type: "integer" }, { type: "null" }] },
      id: { type: ["string", "number"] },
      filter: { $ref: "#/$defs/filter" },
      loop: { $ref: "#/properties/loop" },
    },
    required: ["path"],
    $defs: { filter: { type: "object", properties: { state: { enum: ["open"] }, and: { $ref: "#/$defs/filter" } } } },
  };
  const remote: Tool = { ...toolOf(z.record(z.string(), z.unknown())), inputSchema, origin: "foreign" };
  const same = { page: null, id: "7", include: "x", loop: "1" };
  expect(parseArgs(remote, { ...same, file_path: "a", glob: null, filter: '{"and": {"state": "OPEN"}}' })).toEqual({
    ...same,
    path: "a",
    filter: { and: { state: "open" } },
  });
  expect(parseArgs(remote, { path: "a", file: "b", page: "2" })).toEqual({ path: "a", file: "b", page: 2 });
});

const names = workspaceTools.map(({ name }) => name);
const meaning = (name: string, args: Json) =>
  understand(workspaceTools.find((each) => each.name === toolMeant(name, names)) ?? expect.unreachable(), args);

test.each<[string, JsonObject, JsonObject, string[]?]>([
  ["Read", { file_path: "a", path: "a", limit: "5" }, { path: "a", limit: 5 }],
  ["functions.read_file", { path: "a", start_line: 3, end_line: "4" }, { path: "a", offset: 3, limit: 2 }],
  ["Write", { filePath: "a", contents: "", append: false }, { path: "a", content: "" }],
  ["edit", { path: "a", edits: [{ oldText: "x", newText: "y" }] }, { path: "a", old_text: "x", new_text: "y" }],
  [
    "edit",
    { path: "a", edits: '[{"old_string": "x", "new_string": "y"}]' },
    { path: "a", old_text: "x", new_text: "y" },
  ],
  [
    "Bash",
    { cmd: "ls", timeout: 120_000, description: "List" },
    { command: "ls", timeout_seconds: 120 },
    ["description"],
  ],
  ["bash", { command: "ls", timeout: "30", run_in_background: "false" }, { command: "ls", timeout_seconds: 30 }],
  ["bash", { command: "ls", is_background: "true" }, { command: "ls", background: true }],
  ["shell", { command: ["bash", "-lc", "ls"], workdir: "a b" }, { command: "cd 'a b' && {\nls\n}" }],
  [
    "Grep",
    { pattern: "a", "-i": true, "-n": true, "-A": 2, "-B": 3, include: "*.c" },
    { pattern: "(?i)a", context: 3, glob: "*.c" },
  ],
  ["grep", { query: "a(", literal: true, output_mode: "count" }, { pattern: "a\\(" }, ["output_mode"]],
  ["Glob<|channel|>commentary", { glob: "*.c", directory: "a" }, { pattern: "*.c", path: "a" }],
])("%s %j is %j", (name, given, args, ignored = []) => {
  expect(meaning(name, given)).toEqual({ args, parsed: args, ignored });
});

test.each<[string, JsonObject, string]>([
  ["read", { path: "a", file_path: "b" }, "given twice"],
  ["read", { pth: "a" }, "Did you mean path?"],
  ["bash", { command: "ls", timeout: 5000, timeout_seconds: 6 }, "given twice"],
  ["bash", { command: "ls", run_in_background: true, writes: ["a"] }, "a background command cannot have writes"],
  ["bash", { command: "ls", env: { A: "1" } }, "it has no env"],
  ["bash", { command: "rm a", cwd: ["b"] }, "it has no cwd"],
  ["bash", { command: ["rm a", "ls"] }, "expected string"],
  ["write", { path: "a", content: "", mode: "append" }, "it has no mode"],
  ["edit", { path: "a", old_text: "x", new_text: "", dryRun: true }, "it has no dryRun"],
  ["edit", { path: "a", edits: [{}, {}] }, "one call for each passage"],
  ["grep", { pattern: "a", "-v": true }, "it has no -v"],
])("%s %j is refused", (name, given, message) => {
  expect(() => meaning(name, given)).toThrow(message);
});

test("another name leads only to a tool that the member has, and never past one of that name", () => {
  expect([toolMeant("Bash", ["read"]), toolMeant("shell", ["bash", "shell"])]).toEqual([undefined, "shell"]);
});

test("any arguments are either refused, or understood as something that means itself", () => {
  const keys = ["path", "file", "command", "pattern", "content", "edits", "timeout", "cwd", "writes", "-C", "mode"];
  const given = fc.dictionary(fc.constantFrom(...keys), fc.oneof(fc.string(), fc.jsonValue()));
  const property = fc.property(fc.constantFrom(...names), given, (name, args) => {
    let meant: JsonObject;
    try {
      meant = meaning(name, args as Json).args;
    } catch (error) {
      return void expect(error).toMatchObject({ code: "bad_arguments" });
    }
    expect(meaning(name, meant).args).toEqual(meant);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
