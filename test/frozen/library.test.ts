import { expect, test } from "vitest";
import { loadDeclarations } from "./declarations.js";

const library = loadDeclarations();

test("the library's exports and every type that they lead to", async () => {
  const text = `${library.exports.sort().join("\n")}\n\n${library.reachable().join("\n\n")}\n`;
  await expect(text).toMatchFileSnapshot("__snapshots__/library.txt");
});

test("the event types and their fields", async () => {
  await expect(`${library.events().sort().join("\n")}\n`).toMatchFileSnapshot("__snapshots__/events.txt");
});

test("a user's compiler loads nothing of the kernel or the store, and only packages that come with Muster", () => {
  expect(library.files.filter((file) => !/^(index\.|api\.|types\/|config\/)/.test(file))).toEqual([]);
  expect(library.packages.sort()).toEqual(["ai", "zod"]);
});
