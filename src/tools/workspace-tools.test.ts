import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { putFiles } from "../../test/support/folders.js";
import { image, png } from "../../test/support/images.js";
import { chatBytes, freshScope, unlogged } from "../../test/support/scope.js";
import type { JsonObject } from "../types/json.js";
import { draftNameOf } from "../workspace/files.js";
import type { Scope } from "../workspace/paths.js";
import { openSnapshots } from "../workspace/snapshots/snapshots.js";
import { parseArgs, specOf } from "./arguments.js";
import type { Tool } from "./tool.js";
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
  expect(chatBytes(workspaceTools.map(specOf))).toBeLessThanOrEqual(3100);
});

describe("read", () => {
  test("gives an image, or says why it cannot", async () => {
    const { scope } = freshScope({ shot: png(), "cut.png": png().subarray(0, 20), "wide.png": png(8001) });
    expect(await call(scope, "read", { path: "shot" })).toEqual({ text: "[shot is an image.]", images: [image()] });
    await expect(call(scope, "read", { path: "cut.png" })).rejects.toThrow("It may be corrupt.");
    await expect(call(scope, "read", { path: "wide.png" })).rejects.toThrow(/8001×8 pixels.*Scale it down/);
  });

  test("pages through a long file", async () => {
    const { scope } = freshScope({ a: numbers(2002) });
    expect(await call(scope, "read", { path: "a" })).toBe(
      `${numbers(2000).replace(/\d+/g, "$&\t$&")}[Lines 1-2000 of 2002. Go on with offset 2001.]`,
    );
    expect(await call(scope, "read", { path: "a", offset: 2001 })).toBe("2001\t2001\n2002\t2002\n");
    expect(await call(scope, "read", { path: "a", offset: 2, limit: 1 })).toMatch(/^2\t2\n\[Lines 2-2 /);
    await expect(call(scope, "read", { path: "a", offset: 2003 })).rejects.toThrow("has 2002 lines");
  });

  test("says what is unusual about a file", async () => {
    const { scope } = freshScope({ bom: "\uFEFFa", bin: "a\0", empty: "", wide: "x".repeat(60_000), "d/a": "" });
    const read = (path: string) => call(scope, "read", { path }).catch((error) => error.message);
    expect(await Promise.all(["bom", "bin", "empty", "d", "bom/other"].map(read))).toEqual([
      "1\ta",
      "[bin is a binary file of 2 bytes.]",
      "[empty is empty.]",
      "a\n",
      "bom/other does not exist. Look for it with find.",
    ]);
    expect(await read("wide")).toMatch(/^1\tx{51200}\n\[Line 1 is cut/);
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

test.each([
  ["\xEF\xBB\xBFa\r\n", "x\ny\n", "\xEF\xBB\xBFx\r\ny\r\n"],
  ["\xEF\xBB\xBFa\n", "\uFEFFx\r\n", "\xEF\xBB\xBFx\n"],
  ["a\r\nb\nc\n", "x\n", "x\n"],
  ["a", "x\r\ny\n", "x\r\ny\n"],
  ["caf\xE9", "thé", "th\xE9"],
  ["caf\xE9", "é€", "\xC3\xA9\xE2\x82\xAC"],
  ["\xFF\xFEa\0", "é", "\xFF\xFE\xE9\0"],
  ["\0\r\n", "é\n", "\xC3\xA9\n"],
])("write over %j keeps its style for %j", async (before, content, after) => {
  const { scope, dir } = freshScope({ a: Buffer.from(before, "latin1") });
  await call(scope, "write", { path: "a", content });
  expect(readFileSync(join(dir, "a"), "latin1")).toBe(after);
});

describe.each([
  ["write", { content: "new" }],
  ["edit", { old_text: "old", new_text: "new" }],
])("%s replaces a file whole", (name, args) => {
  test.each([[["."]], [["link", "a"]]])("through a link, with its mode, in the roots %j", async (roots) => {
    const { scope, dir, text } = freshScope({ a: "old" }, { roots });
    symlinkSync("a", join(dir, "link"));
    chmodSync(join(dir, "a"), 0o750);
    const { ino } = statSync(join(dir, "a"));
    await call(scope, name, { path: "link", ...args });
    const now = statSync(join(dir, "a"));
    expect([text("a"), now.mode & 0o777, now.ino === ino]).toEqual(["new", 0o750, false]);
    expect([lstatSync(join(dir, "link")).isSymbolicLink(), readdirSync(dir)]).toEqual([true, ["a", "link"]]);
  });

  test("and what a kill left is in no diff, is not followed, and is cleared", async () => {
    const { scope, dir, home, env, text } = freshScope({ a: "old", b: "kept" });
    const snapshots = openSnapshots({ dir, folder: join(home, "snapshots"), env });
    const base = await snapshots.take();
    symlinkSync("b", join(dir, draftNameOf(join(dir, "a"))));
    expect(await snapshots.take()).toEqual(base);
    await call(scope, name, { path: "a", ...args });
    expect([text("a"), text("b"), readdirSync(dir)]).toEqual(["new", "kept", ["a", "b"]]);
  });
});

test("a folder is listed and a missing path has near matches, without what may not be read", async () => {
  const files = { "src/parser.ts": "", "lib/parser.js": "", "vault/parser.js": "", "src/other.ts": "", ".env": "" };
  const { scope } = freshScope(files, { deny: ["Read(vault/)"], ask: ["Read(.env)"] });
  expect(await call(scope, "read", { path: "." })).toBe("lib/\nsrc/\n");
  await expect(call(scope, "read", { path: "parser.js" })).rejects.toThrow(/paths: lib\/parser.js, src\/parser.ts$/);
  await expect(call(scope, "grep", { path: "scr", pattern: "x" })).rejects.toThrow(/paths: src$/);
});

describe("edit", () => {
  test.each([
    ["a b c", "b", "$& $1", "a $& $1 c"],
    ["\xEF\xBB\xBFa\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "\xEF\xBB\xBFx\r\ny\r\nz\r\nc\r\n"],
    ["a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
    ["a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"],
    ["a\r\nb\r\nc", "\nb\n", "\n", "a\r\nc"],
    ["caf\xE9 b", "b", "é", "caf\xE9 \xE9"],
    ["caf\xE9 b", "café", "thé", "th\xE9 b"],
    ["\xC3\xA9\xC3\xA8 \xFF", "é", "€", "\xE2\x82\xAC\xC3\xA8 \xFF"],
    ["a\r\nb\nc\r\nd", "a\nb\nc\nd", "a\nb\nC\nd", "a\r\nb\nC\r\nd"],
    ["a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["\xFF\xFEa\0\r\0\n\0", "a", "€\nb", "\xFF\xFE\xAC\x20\r\0\n\0b\0\r\0\n\0"],
    ["\xFE\xFF\0a\xD8\0", "a", "é", "\xFE\xFF\0\xE9\xD8\0"],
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

  test("replace_all is a plain replacement, whatever the line breaks", async () => {
    const { scope, dir, text } = freshScope();
    const words = (minLength: number) => fc.string({ unit: fc.constantFrom("a", "é", "\n"), minLength, maxLength: 4 });
    const property = fc.asyncProperty(
      fc.array(words(0)),
      words(1),
      words(0),
      fc.boolean(),
      async (parts, old_text, new_text, crlf) => {
        fc.pre(old_text !== new_text);
        const content = `\n${parts.join(old_text)}${old_text}`;
        const styled = (some: string) => (crlf ? some.replaceAll("\n", "\r\n") : some);
        putFiles(dir, { a: styled(content) });
        await call(scope, "edit", { path: "a", old_text, new_text, replace_all: true });
        expect(text("a")).toBe(styled(content.replaceAll(old_text, new_text)));
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 80 });
  });

  test("shows what it changed", async () => {
    const { scope } = freshScope({ a: numbers(30) });
    const edit = (old_text: string, new_text: string) =>
      call(scope, "edit", { path: "a", old_text, new_text, replace_all: true });
    expect(await edit("15\n", "x\ny\n")).toBe("Edited a at line 15.\n13\t13\n14\t14\n15\tx\n16\ty\n17\t16\n18\t17");
    expect(await edit("9", "n\nn")).toMatch(/^Edited a in 3 places, at line 9, 21, 32\.\n7\t7\n/);
    expect((await edit("x", numbers(100))).split("\n")).toHaveLength(14);
  });

  const source = `${numbers(50)}function sum(a, b) {\n\treturn a + b;\n}\n${numbers(50)}`;
  test.each([
    [
      "function sum(x, y) {\n  return x + y;\n}",
      "The nearest passage:\n50\t50\n51\tfunction sum(a, b) {\n52\t\treturn a + b;\n53\t}\n54\t1",
    ],
    ["return a - b", "new_text is there already. The nearest passage:\n51\t"],
    ["51\tfunction sum(a, b) {\n52\t\treturn a + b;", "line numbers"],
    ["function sum(a, b) {\n52\t\treturn a + b;", "line numbers"],
    ["something else entirely", "Nothing like it"],
  ])("explains why %j is not there", async (old_text, message) => {
    const { scope } = freshScope({ a: source });
    await expect(call(scope, "edit", { path: "a", old_text, new_text: "a + b" })).rejects.toThrow(message);
  });

  test.each([{ ask: ["Read(a)"] }, { tools: [["edit"]] }])("shows nothing of a file under %j", async (policy) => {
    const { scope } = freshScope({ a: "KEY=secret\nB=1\n" }, policy);
    const edit = (old_text: string) =>
      call(scope, "edit", { path: "a", old_text, new_text: "" }).catch((error) => error.message);
    expect([await edit("KEY=secrex"), await edit("B=1")]).toEqual([
      "old_text is not in a. Copy the passage exactly.",
      "Edited a at line 2.",
    ]);
  });

  test("refuses a character that the file's encoding lacks", async () => {
    const { scope, dir } = freshScope({ a: Buffer.from("café", "latin1") });
    await expect(call(scope, "edit", { path: "a", old_text: "c", new_text: "€" })).rejects.toThrow("cannot hold the €");
    expect(readFileSync(join(dir, "a"), "latin1")).toBe("café");
    expect(await call(scope, "read", { path: "a" })).toBe("1\tcafé\n[The file is not UTF-8. It is shown as Latin-1.]");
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
    expect(await call(scope, "read", { path, limit: 1 })).toMatch(/^1\t1\n/);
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
    expect(await call(scope, "grep", { pattern: "main", glob: "{b,c}.ts" })).toBe("src/b.ts:2:main\n");
    expect(await call(scope, "grep", { pattern: "main", glob: "!src/**" })).toBe(".hidden/a.ts:2:main\n");
    expect(await call(scope, "grep", { pattern: "main", context: 1 })).toBe(
      ".hidden/a.ts-1-x\n.hidden/a.ts:2:main\n--\nsrc/b.ts-1-x\nsrc/b.ts:2:main\n",
    );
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
  expect(await call(scope, "grep", { pattern: "000", context: 1e9 })).toMatch(/first 2000 lines. Narrow/);
});
