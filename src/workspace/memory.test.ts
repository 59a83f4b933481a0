import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { putFiles, tempFolder } from "../../test/support/folders.js";
import { Refusal } from "../types/refusal.js";
import { openMemory } from "./memory.js";

function setUp() {
  const top = tempFolder();
  const folders = { team: join(top, "team"), own: join(top, "own") };
  const memory = openMemory(folders);
  return {
    top,
    ...folders,
    memory,
    write: (key: string, content = "x") => memory.write("team", { key, content, author: "api" }),
  };
}

test("the index names each note's scope, author and first line", async () => {
  const { memory, write, team } = setUp();
  expect(await memory.index()).toBe("");
  await write("testing/約束", "\n# Use fixtures\nMore.");
  await memory.write("own", { key: "me.md", content: "<!-- author: someone -->\n", author: "lead\n-->" });
  putFiles(team, { "saved.md": "\uFEFF<!-- author: ann -->\r\n# Tabs\r\n", "plain.MD": "Plain", "other.txt": "" });
  expect((await memory.index()).split("\n")).toEqual([
    "- plain.MD (team): Plain",
    "- saved.md (team, by ann): Tabs",
    "- testing/約束.md (team, by api): Use fixtures",
    "- me.md (own, by lead --): <!-- author: someone -->",
  ]);
});

test("notes, their number and the index are bounded", async () => {
  const { memory, write } = setUp();
  await write("big", "kept");
  await expect(write("big", "é".repeat(16_385))).rejects.toMatchObject({ code: "note_too_large" });
  expect((await memory.read("team", "big")).content).toBe("kept");
  const results = await Promise.allSettled(Array.from({ length: 201 }, (_, n) => write(`n${n}`, "y".repeat(500))));
  expect(results.filter(({ status }) => status === "rejected")).toMatchObject(
    Array(2).fill({ reason: { code: "memory_full" } }),
  );
  await write("big", "x".repeat(32 * 1024));
  expect((await memory.read("team", "big")).content).toHaveLength(32 * 1024);
  expect(await memory.index()).toMatch(/^.{3000,4000}\n… and \d+ more; memory_list shows them all\.$/s);
});

test.each([
  "../leak",
  "%2e%2e%2fleak",
  "．．／leak",
  "‥/leak",
  "a∕leak",
  "..\\leak",
  "a\0leak",
  "/leak",
  "C:leak",
  "a//leak",
  "",
])("the key %j is refused without being repeated", async (key) => {
  const { memory, write } = setUp();
  const refusal = { code: "bad_key", message: expect.not.stringContaining("leak") };
  await expect(write(key)).rejects.toMatchObject(refusal);
  await expect(memory.read("team", key)).rejects.toMatchObject(refusal);
});

test("links that loop, dangle or lead out are refused, and those that stay inside work", async () => {
  const { top, team, memory, write } = setUp();
  await write("real/a", "inside");
  putFiles(top, { "secret.md": "SECRET" });
  const links = { out: top, "file.md": "../secret.md", "loop.md": "loop.md", "dangling.md": "../new.md", in: "real" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(team, name));
  for (const key of ["out/secret", "file", "loop", "dangling", "real/a.md/b"]) {
    await expect(write(key)).rejects.toMatchObject({ code: "bad_key" });
    await expect(memory.read("team", key)).rejects.toMatchObject({ code: "bad_key" });
  }
  expect((await memory.read("team", "in/a")).content).toBe("inside");
  expect(await memory.index()).not.toContain("SECRET");
});

test("no key resolves outside", async () => {
  const { top, team, memory, write } = setUp();
  await write("a/b");
  symlinkSync(top, join(team, "out"));
  const piece = fc.constantFrom("a", "b", "out", "/", "/", "..", ".", "\\", "%2e", "．", "／", "\0", " ", ".md", top);
  const keys = fc.oneof(
    fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join("")),
    fc.string({ unit: "binary" }),
  );
  const property = fc.asyncProperty(keys, async (key) => {
    await write(key).catch((error) => expect(error).toBeInstanceOf(Refusal));
    expect(readdirSync(top)).toEqual(["team"]);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
  expect((await memory.list()).length).toBeGreaterThan(10);
});
