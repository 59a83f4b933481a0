import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { DEFAULT_LIMITS } from "./defaults.js";
import { type AssignmentSpec, parsePlan, toAssignment, toRoots } from "./plan.js";
import { checkOutput, describeIssues } from "./validation.js";

const sound = { goal: "Add sums.", roots: ["./src/"], checks: ["npm test"] };
const assign = (more: Partial<AssignmentSpec>) =>
  toAssignment({ ...sound, ...more }, "model", DEFAULT_LIMITS, ["members", 1]);

test("an assignment has clean roots, and checks that remember who set them", () => {
  expect(assign({ risk: "D3" })).toStrictEqual({
    goal: "Add sums.",
    roots: ["src"],
    criteria: [],
    checks: [{ command: "npm test", by: "model" }],
    risk: "D3",
  });
});

test.each<[Partial<AssignmentSpec>, string, (string | number)[]]>([
  [{ goal: " " }, "missing_goal", ["goal"]],
  [{ goal: "é".repeat(DEFAULT_LIMITS.goalBytes / 2 + 1) }, "goal_too_long", ["goal"]],
  [{ roots: undefined }, "missing_roots", ["roots"]],
  [{ checks: [" "], criteria: [] }, "missing_criteria", ["criteria"]],
  [{ roots: ["a", "/etc"] }, "bad_root", ["roots", 1]],
  [{ output_schema: { type: "text" } }, "bad_output_schema", ["output_schema"]],
  [{ output_schema: { count: "number" } }, "bad_output_schema", ["output_schema"]],
])("an unsound assignment is refused at its place (%#)", (more, code, place) => {
  expect(() => assign(more)).toThrow(expect.objectContaining({ code, place: ["members", 1, ...place] }));
});

test.each(["", "/", "~/x", "C:\\x", "..", "a/../../b", "..\\b", "src/**", "*.js", "{a,b}", "a\0"])(
  "the root %j is refused",
  (root) => expect(() => toRoots([root], ["roots"])).toThrow(/^roots\[0\]: /),
);

test("roots are normalised, and real folder names pass", () => {
  expect(toRoots(["./", "a//b/", "a\\b", "app/[id]", "..x", "前端"], [])).toEqual([
    ".",
    "a/b",
    "app/[id]",
    "..x",
    "前端",
  ]);
});

test("a root that passes stays inside the workspace and is its own normal form", () => {
  const path = fc.array(fc.constantFrom("a", ".", "..", "", "b.c"), { minLength: 1 }).map((parts) => parts.join("/"));
  const property = fc.property(path, (typed) => {
    let roots: string[];
    try {
      roots = toRoots([typed], []);
    } catch {
      return fc.pre(false);
    }
    expect(roots[0]).toMatch(/^(\.|(a|b\.c)(\/(a|b\.c))*)$/);
    expect(toRoots(roots, [])).toEqual(roots);
  });
  fc.assert(property, { seed: 1 });
});

test("an unknown key is named, with the one that was meant", () => {
  expect(() => parsePlan({ goal: "G", members: [{ name: "a", dependsOn: [] }] })).toThrow(
    expect.objectContaining({
      message: 'members[0]: unknown key "dependsOn" (did you mean "depends_on"?).',
      place: ["members", 0, "dependsOn"],
    }),
  );
  expect(() => parsePlan({ goal: "G", team: [] })).toThrow(/"team"\. The keys here are .*members, tasks/);
});

test("a member with checks but no goal does not slip into the pool", () => {
  const members = [{ name: "pooled" }, { name: "a", checks: ["npm test"] }];
  expect(() => parsePlan({ goal: "G", members })).toThrow(/^members\[1\]\.goal: missing/);
});

test("each problem gets one line, whatever the schema", () => {
  const schema = z.strictObject({ path: z.string(), paths: z.array(z.string()), mode: z.enum(["a", "b"]) });
  const { error } = schema.safeParse({ paths: "x", mode: "c", extra: 1 });
  expect(error && describeIssues(error).split("\n")).toEqual([
    'Unrecognized key: "extra".',
    "path: missing. Give text.",
    "paths: expected a list, but got text. Put it in [square brackets].",
    'mode: expected one of "a"|"b".',
  ]);
});

test("a slip that repeats is listed only ten times", () => {
  const members = Array.from({ length: 500 }, () => ({}));
  expect(() => parsePlan({ goal: "G", members })).toThrow(/^(.*\n){10}…and 490 more\.$/);
});

test("output is held to its schema", () => {
  const schema = { type: "object", properties: { count: { type: "number" } }, required: ["count"] };
  expect(checkOutput(schema, { count: 2 })).toEqual([]);
  expect(checkOutput(schema, { count: "2" })).toEqual(["count: expected a number, but got text."]);
  expect(checkOutput(schema, undefined)).toEqual(["missing. Give an object with keys."]);
});
