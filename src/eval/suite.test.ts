import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { putFiles, tempFolder } from "../../test/support/folders.js";
import { DEFAULT_LIMITS } from "../config/defaults.js";
import { Refusal } from "../types/refusal.js";
import { parseSuite, readSuite, suiteHeading, suiteSchema, withCase } from "./suite.js";

const SOUND = `test: npm test
cases:
  - name: paging
    base: abc1234
    goal: |
      Add paging.
      Twenty a page.
    solution: def5678
    tests: [./test/paging.test.js, 'test\\data/']
  - { name: sort, base: v1.0, goal: Sort it., test: make check }
`;
const CASES = [
  {
    ...{ name: "paging", base: "abc1234", goal: "Add paging.\nTwenty a page.\n", solution: "def5678" },
    ...{ test: "npm test", tests: ["test/paging.test.js", "test/data"] },
  },
  { name: "sort", base: "v1.0", goal: "Sort it.", test: "make check", tests: [] },
];

test.each([
  ["as it is", SOUND],
  ["with a BOM", `\ufeff${SOUND}`],
  ["with CRLF", SOUND.replaceAll("\n", "\r\n")],
  ["with both, and blank lines", `\ufeff\r\n${SOUND.replaceAll("\n", "\r\n")}\r\n\r\n`],
])("a suite loads %s", (_, text) => {
  const dir = tempFolder();
  putFiles(dir, { "suite.yaml": text });
  expect(readSuite(join(dir, "suite.yaml"), DEFAULT_LIMITS).cases).toEqual(CASES);
});

test.each([
  ["name: sort", "name: PAGING", /^s.yaml:10:\d+: cases\[1\].name: another case is named "PAGING"/],
  ["test: npm test", "", /cases\[0\].test: missing/],
  ["    solution: def5678\n", "", /cases\[0\].solution: missing/],
  ["./test/paging", "../paging", /^s.yaml:9:\d+: cases\[0\].tests\[0\]: .* is not inside the project/],
  ["./test/paging", "/paging", /is not inside the project/],
  ["abc1234", "1234567", /^s.yaml:4:\d+: cases\[0\].base: .*Put it in quotes/],
  ["abc1234", "--all", /base: is not a commit/],
  ["goal: Sort it.", 'goal: " "', /goal: is empty/],
  ["solution:", "soluton:", /did you mean "solution"/],
  ["    base", "\tbase", /^s.yaml:4:.*spaces, not tabs/],
  [SOUND, "test: x\ncases: []", /cases: is empty/],
  [SOUND, "", /cases: missing/],
])("with %j as %j, it is refused at its place", (part, broken, message) => {
  expect(() => parseSuite(SOUND.replace(part, broken), "s.yaml")).toThrow(message);
});

const ODD = [
  "\0",
  "\ufeff",
  "\n",
  "\t",
  "\u2028",
  "\u0085",
  "é",
  "😀",
  "\\",
  '"',
  "'",
  " ",
  "  ",
  "__proto__",
  "..",
  "/",
];
const SYNTAX = [": ", "- ", "#", "[", "]", "{", "}", ",", "&a ", "*a", "!", "|", ">", "---\n", "null", "1e3", "cases:"];

test("a damaged suite is either sound or refused by its file's name", () => {
  const edit = fc.tuple(fc.nat(SOUND.length), fc.nat(9), fc.constantFrom("", ...ODD, ...SYNTAX));
  const seen = { sound: 0, refused: 0 };
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
    const text = edits.reduce((whole, [at, cut, word]) => whole.slice(0, at) + word + whole.slice(at + cut), SOUND);
    try {
      for (const { test, goal, base, tests } of parseSuite(text, "s.yaml").cases) {
        for (const value of [test, goal, base, ...tests]) expect(value).toMatch(/^[^\0]*[^\s\0][^\0]*$/);
        for (const path of tests) expect(path).not.toMatch(/^\/|(^|\/)\.\.(\/|$)/);
      }
      seen.sound++;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      expect(error.message).toMatch(/^s\.yaml/);
      seen.refused++;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(Math.min(seen.sound, seen.refused)).toBeGreaterThan(50);
});

test("any commit message and id survive being added to a suite", () => {
  const words = [...ODD.slice(1), ...SYNTAX, "\x1b", "word"];
  const goal = fc.array(fc.constantFrom(...words), { maxLength: 10 }).map((parts) => `${parts.join("")}x`);
  const property = fc.property(goal, fc.constantFrom("1234567", "12e45", "abc"), (goal, base) => {
    const added = { name: "null", base, goal };
    const text = withCase(withCase(suiteHeading("a: #b"), added, "s"), { ...added, name: "2" }, "s");
    expect(parseSuite(text, "s").cases).toMatchObject([{ ...added, test: "a: #b" }, { goal }]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a case is added after what a person wrote, or not at all", () => {
  const added = { name: "new", base: "abc", goal: "Go." };
  const flush = "test: x # mine\ncases:\n# First.\n- { name: old, base: abc, goal: Mine. }";
  expect(withCase(flush, added, "s")).toBe(`${flush}\n- name: new\n  base: abc\n  goal: Go.\n`);
  expect(() => withCase(`${SOUND}hide:\n  - x\n`, added, "s")).toThrow(/No case can be added/);
  const spaced = `test: x\ncases:${"\n".repeat(60)}  [{ name: old, base: abc, goal: Mine. }]\n`;
  expect(() => withCase(spaced, added, "s")).toThrow(/No case can be added/);
});

// After a change, `npx vitest run src/eval/suite.test.ts --update` writes the file again.
test("the shipped schema is current", async () => {
  const json = { title: "Muster suite", ...z.toJSONSchema(suiteSchema, { target: "draft-7" }) };
  await expect(`${JSON.stringify(json, null, 2)}\n`).toMatchFileSnapshot("../../schemas/suite.json");
});
