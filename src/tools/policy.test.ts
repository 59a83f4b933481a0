import fc from "fast-check";
import { expect, test } from "vitest";
import { freshScope } from "../../test/support/scope.js";
import type { Policy } from "../types/policy.js";
import type { Profile } from "../types/profile.js";
import { decide } from "./gate.js";
import { basePolicy, intersect, narrow, offers } from "./policy.js";
import type { Access } from "./tool.js";

const base = basePolicy({ permissions: { allow: [], ask: [], deny: [] }, sandbox: "auto" });
const profile = (more: Partial<Profile>): Profile => ({ name: "p", description: "", instructions: "", ...more });

test("a profile narrows roots, tools and the sandbox, and cannot loosen them", () => {
  const tight = narrow(base, profile({ readOnly: true, tools: ["read"], sandbox: "required" }));
  expect(tight).toEqual({ ...base, roots: [], tools: [["read"]], sandbox: "required" });
  expect(narrow(tight, profile({ sandbox: "off", permissions: { allow: [], ask: [], deny: [] } }))).toEqual(tight);
});

test("a tool must be on every list and under no bare deny rule", () => {
  const names = ["read", "grep", "write", "edit", "bash", "task", "mcp__a__x", "mcp__a__y", "mcp__ab__x"];
  const offered = (more: Partial<Policy>) => names.filter((name) => offers({ ...base, ...more }, name));
  expect(
    offered({
      tools: [
        ["read", "mcp__a"],
        ["mcp__a__x", "bash"],
      ],
    }),
  ).toEqual(["mcp__a__x"]);
  expect(offered({ deny: ["Edit", "Agent", "Grep", "mcp__a", "Bash(rm *)"] })).toEqual(["read", "bash", "mcp__ab__x"]);
});

test.each<[Partial<Policy>, boolean]>([
  [{}, true],
  [{ tools: [["bash"]] }, true],
  [{ deny: ["Bash(rm *)"] }, true],
  [{ tools: [["read", "bash_stop"]] }, false],
  [{ deny: ["Bash"] }, false],
])("bash_stop comes and goes with bash: %j", (more, isOffered) => {
  expect(offers({ ...base, ...more }, "bash_stop")).toBe(isOffered);
});

const some = <T>(values: T[], maxLength = 2) => fc.subarray(values, { maxLength });
const rule = some(["Bash", "Bash(npm *)", "Read(a)", "Read(//etc/**)", "Edit(a/b)", "Edit", "mcp__s", "Agent(w)"]);
const rules = fc.record({ allow: rule, ask: rule, deny: rule });
const sandbox = fc.constantFrom("off", "auto", "required");
const tools = some(["read", "write", "bash", "mcp__s"], 4);
const policies: fc.Arbitrary<Policy> = fc.record({
  roots: some([".", "a", "a/b", "c"]),
  allow: fc.array(rule, { minLength: 1, maxLength: 2 }),
  ask: rule,
  deny: rule,
  tools: fc.array(tools, { maxLength: 1 }),
  sandbox,
});
const profiles = fc.record({ readOnly: fc.boolean(), permissions: rules, sandbox, tools }, { requiredKeys: [] });

const accesses: Access[] = [
  ...["a/b/f", "c/f", "/etc/hosts"].flatMap((path): Access[] => [
    { kind: "read", path },
    { kind: "write", path },
  ]),
  { kind: "command", command: "npm test > c/log", network: true },
  { kind: "command", command: "ls", unconfined: true },
  { kind: "tool", name: "mcp__s__t", asks: true },
  { kind: "delegate", profile: "w" },
];

test("no chain of profiles and intersections gains a permission", async () => {
  const { scope } = freshScope();
  const powers = (policy: Policy) =>
    Promise.all(
      accesses.map(async (one) =>
        ["deny", "ask", "allow"].indexOf((await decide([one], { ...scope, policy })).verdict),
      ),
    );
  const chains = fc.array(fc.oneof(policies, profiles.map(profile)), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(policies, chains, async (first, chain) => {
    const last = chain.reduce<Policy>((all, one) => ("name" in one ? narrow(all, one) : intersect(all, one)), first);
    const after = await powers(last);
    for (const source of [first, ...chain.filter((one) => "roots" in one)]) {
      const before = await powers(source);
      expect(accesses.filter((_, index) => Number(after[index]) > Number(before[index]))).toEqual([]);
      expect(["read", "write", "bash"].filter((name) => offers(last, name) && !offers(source, name))).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("intersecting again adds nothing", () => {
  const property = fc.property(policies, policies, (a, b) => {
    const once = intersect(a, b);
    expect(JSON.stringify(intersect(once, b)).length).toBeLessThanOrEqual(JSON.stringify(once).length);
  });
  fc.assert(property, { seed: 1 });
});
