import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const SRC = join(import.meta.dirname, "..");
const TABLES = "jobs|tasks|dependencies|members|runs|messages|deliveries|approvals|segments|events|prompts|outbox";
const WRITE = new RegExp(
  [
    String.raw`\btx\.(emit|append|updateJob|updateTurn|count|nextKey|stir|wake|poked\.add)\(`,
    String.raw`\.(${TABLES})\.(add|update)\(`,
    String.raw`(insertRows|updateRow|insertInto|updateTable|deleteFrom)\(([\w.]+,\s*)?"(${TABLES})"`,
  ].join("|"),
);

function filesWith(pattern: RegExp, inKernel: boolean) {
  return readdirSync(SRC, { recursive: true, encoding: "utf8" }).filter(
    (file) =>
      /(?<!\.test)\.tsx?$/.test(file) &&
      file.startsWith("kernel") === inKernel &&
      pattern.test(readFileSync(join(SRC, file), "utf8")),
  );
}

test("only the kernel writes its tables", () => {
  expect(filesWith(WRITE, true)).toContain("kernel/commands/tasks.ts");
  expect(filesWith(WRITE, false)).toEqual([]);
});

test("the kernel never asks which protocol a job follows", () => {
  expect(filesWith(/\bprotocol\b/i, false)).toContain("runtime/host.ts");
  expect(filesWith(/\bprotocol\b/i, true)).toEqual([]);
});
