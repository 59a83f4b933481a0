import { expect, test } from "vitest";
import { defaultSettings } from "../config/defaults.js";
import { type Grounds, gradeRisk } from "./risk.js";

const { reviewPaths } = defaultSettings({});
const calm: Grounds = {
  declared: undefined,
  touched: [],
  checks: [],
  hooks: [],
  reviewPaths,
  refusedWrites: 0,
  failedCalls: 0,
};
const file = (path: string, more = {}) => ({
  touched: [{ path, existed: true, shrank: false, rewiresTests: false, ...more }],
});
const added = (path: string) => file(path, { existed: false });

test.each<[string, string, Partial<Grounds>]>([
  ["no change", "D1", {}],
  ["a plain change", "D2", file("src/author.js")],
  ["a low declaration", "D3", { ...file("src/auth/a.js"), declared: "D1" }],
  ["a high declaration", "D3", { declared: "D3" }],
  ["a new migration", "D3", added("db/migrations/1.sql")],
  ["a workflow", "D3", file(".github/workflows/ci.yml")],
  ["paths of the project's choosing", "D3", { ...file("billing/a.js"), reviewPaths: ["billing/**"] }],
  ["no paths to review", "D2", { ...file("auth/a.js"), reviewPaths: [] }],
  ["a test that grew", "D2", file("a.test.js")],
  ["a test that shrank", "D3", file("tests/a.py", { shrank: true })],
  ["a deleted source file", "D2", file("src/a.js", { shrank: true })],
  ["a test runner's configuration", "D3", file("vitest.config.ts")],
  ["a test script", "D3", file("package.json", { rewiresTests: true })],
  ["a file that a check names", "D3", { ...file("app/my check.js"), checks: ['cd app && node "./my check.js"'] }],
  ["a new file that a check names", "D2", { ...added("out.txt"), checks: ["test -f out.txt"] }],
  ["a file that a hook names in full", "D3", { ...file("ci/gate.sh"), hooks: ['"$PWD"/ci/gate.sh'] }],
  ["a new file that a hook runs", "D3", { ...added("gate.sh"), hooks: ["test ! -f gate.sh || sh gate.sh"] }],
  ["a new file that is the whole hook", "D3", { ...added("gate.js"), hooks: ["node ./gate.js"] }],
  ["a new file that a hook looks for", "D2", { ...added("NOTES.md"), hooks: ["test -f NOTES.md"] }],
  ["four failed calls", "D1", { failedCalls: 4 }],
  ["five failed calls", "D2", { failedCalls: 5 }],
  ["both warnings", "D2", { failedCalls: 5, refusedWrites: 2 }],
  ["a refused write beside a change", "D3", { ...file("a.js"), refusedWrites: 1 }],
  ["a refused write on a declared risk", "D3", { declared: "D2", refusedWrites: 1 }],
  ["a refused write at the top", "D3", { declared: "D3", refusedWrites: 1 }],
])("%s is %s", (_, risk, grounds) => {
  expect(gradeRisk({ ...calm, ...grounds }).risk).toBe(risk);
});

test("the reasons name the files", () => {
  expect(gradeRisk({ ...calm, ...file(".env"), failedCalls: 6 }).reasons).toEqual([
    "Sensitive paths changed: .env.",
    "6 tool calls failed.",
  ]);
});
