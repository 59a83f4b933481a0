import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { putFiles } from "../../test/support/folders.js";
import { freshScope, unlogged } from "../../test/support/scope.js";
import type { JsonObject } from "../nouns/json.js";
import type { Scope } from "../workspace/scope.js";
import type { Tool } from "./tool.js";
import { parseArgs, specOf } from "./tool-spec.js";
import { workspaceTools } from "./workspace-tools.js";

function call(scope: Scope, name: string, args: JsonObject) {
  const tool = workspaceTools.find((one) => one.name === name) as Tool;
  return tool.run(parseArgs(tool, args), {
    callKey: "1",
    scope,
    processes: unlogged,
    signal: new AbortController().signal,
  });
}

const numbers = (count: number) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("");

test("what a model is shown", () => {
  expect(workspaceTools.map(specOf)).toMatchSnapshot();
});

describe("read", () => {
  test("pages through a long file", async () => {
    const { scope } = freshScope({ a: numbers(2002) });
    expect(await call(scope, "read", { path: "a" })).toBe(
      `${numbers(2000)}[Lines 1-2000 of 2002. Go on with offset 2001.]`,
    );
    expect(await call(scope, "read", { path: "a", offset: 2001 })).toBe("2001\n2002\n");
    expect(await call(scope, "read", { path: "a", offset: 2, limit: 1 })).toMatch(/^2\n\[Lines 2-2 /);
    await expect(call(scope, "read", { path: "a", offset: 2003 })).rejects.toThrow("has 2002 lines");
  });

  test("says what is unusual about a file", async () => {
    const { scope } = freshScope({ bom: "\uFEFFa", bin: "a\0", empty: "", wide: "x".repeat(60_000), "d/a": "" });
    const read = (path: string) => call(scope, "read", { path }).catch((error) => error.message);
    expect(await Promise.all(["bom", "bin", "empty", "d", "bom/x"].map(read))).toEqual([
      "a",
      "[bin is a binary file of 2 bytes.]",
      "[empty is empty.]",
      "d is a folder. Name a file; find lists them.",
      "bom/x does not exist. Look for it with find.",
    ]);
    expect(await read("wide")).toMatch(/^x{51200}\n\[Line 1 is cut/);
  });
});

test("write makes folders, and looks again at where a link leads", async () => {
  const { scope, dir, has, text } = freshScope({ "other/a": "" }, { roots: ["mine"] });
  await call(scope, "write", { path: "mine/a/b", content: "é" });
  symlinkSync("../other/new", join(dir, "mine/link"));
  await expect(call(scope, "write", { path: "mine/link", content: "" })).rejects.toThrow("leads to other/new");
  await expect(call(scope, "write", { path: "mine/a/b/c", content: "" })).rejects.toThrow("is a file");
  expect([text("mine/a/b"), has("other/new")]).toEqual(["é", false]);
});

describe("edit", () => {
  test.each([
    ["a b c", "b", "$& $1", "a $& $1 c"],
    ["\xEF\xBB\xBFa\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "\xEF\xBB\xBFx\r\ny\r\nz\r\nc\r\n"],
    ["a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
    ["a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"],
    ["a\r\nb\r\nc", "\nb\n", "\n", "a\r\nc"],
    ["caf\xE9 b", "b", "é", "caf\xE9 \xC3\xA9"],
  ])("in %j replaces %j with %j and keeps every other byte", async (before, old_text, new_text, after) => {
    const { scope, dir } = freshScope({ a: Buffer.from(before, "latin1") });
    await call(scope, "edit", { path: "a", old_text, new_text });
    expect(readFileSync(join(dir, "a"), "latin1")).toBe(after);
  });

  test.each([
    ["aa", "more than once"],
    ["z", "is not in a"],
    ["\tb", "other white space"],
  ])("refuses %j and changes nothing", async (old_text, message) => {
    const { scope, text } = freshScope({ a: "aaa\n  b\n" });
    await expect(call(scope, "edit", { path: "a", old_text, new_text: "" })).rejects.toThrow(message);
    expect(text("a")).toBe("aaa\n  b\n");
  });

  test("edits of one file side by side all land", async () => {
    const { scope, text } = freshScope({ a: "x y z" });
    await Promise.all([..."xyz"].map((old_text) => call(scope, "edit", { path: "a", old_text, new_text: "!" })));
    expect(text("a")).toBe("! ! !");
  });
});

describe("bash", () => {
  test("failure and timeout are ordinary results", async () => {
    const { scope } = freshScope();
    expect(await call(scope, "bash", { command: "printf '\\033[31mno'; exit 7" })).toBe("no\n[Exit code 7.]");
    expect(await call(scope, "bash", { command: "true" })).toBe("[No output.]");
    expect(await call(scope, "bash", { command: "sleep 1000", timeout_seconds: 0.2 })).toContain("Timed out after 0.2");
  });

  test("long output shows its end, and the rest can be read", async () => {
    const { scope } = freshScope();
    const result = await call(scope, "bash", { command: "seq 3000" });
    const path = /(\/\S+)\]$/.exec(result)?.[1];
    expect(result).toMatch(/^1001\n/);
    expect(await call(scope, "read", { path, limit: 1 })).toMatch(/^1\n/);
    expect(await call(scope, "grep", { path, pattern: "^7$" })).toBe(`${path}:7:7\n`);
  });
});

describe.each([true, false])("searching, in git: %s", (git) => {
  test("sees dotfiles, and leaves out what is ignored, denied or private", async () => {
    const names = [".hidden/a.ts", "src/b.ts", "dist/c.ts", "secret.ts", "asked.ts", "state/d.ts"];
    const files = { ...Object.fromEntries(names.map((name) => [name, "x\r\nmain\r\n"])), ".gitignore": "dist\n" };
    const { scope, dir } = freshScope(files, { deny: ["Read(secret.ts)"], ask: ["Read(asked.ts)"] }, git);
    scope.home = join(dir, "state");
    expect(await call(scope, "grep", { pattern: "main$" })).toBe(".hidden/a.ts:2:main\nsrc/b.ts:2:main\n");
    expect(await call(scope, "find", { pattern: "*" })).toBe(".gitignore\n.hidden/a.ts\nsrc/b.ts\n");
    expect(await call(scope, "find", { pattern: "src/**/*.ts" })).toBe("src/b.ts\n");
    expect(await call(scope, "find", { pattern: "*.ts", path: "src" })).toBe("src/b.ts\n");
  });
});

test("a search explains a bad pattern, no match and too many", async () => {
  const { scope, dir } = freshScope();
  expect(await call(scope, "grep", { pattern: "x" })).toBe("[No matches.]");
  expect(await call(scope, "find", { pattern: "x" })).toBe("[No files match.]");
  putFiles(dir, { a: `--flag\n${numbers(100_000)}` });
  await expect(call(scope, "grep", { pattern: "f(" })).rejects.toMatchObject({ code: "bad_pattern" });
  await expect(call(scope, "grep", { pattern: "x", path: "nowhere" })).rejects.toThrow("does not exist");
  expect(await call(scope, "grep", { pattern: "--flag" })).toBe("a:1:--flag\n");
  expect(await call(scope, "grep", { pattern: "\\d" })).toMatch(/a:201:200\n\[These are the first 200 matches/);
});
