import { mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { freshScope } from "../../test/support/scope.js";
import type { Scope } from "../workspace/paths.js";
import { decide } from "./gate.js";
import type { Access } from "./tool.js";

const read = (path: string): Access => ({ kind: "read", path });
const write = (path: string): Access => ({ kind: "write", path });
const verdicts = async (scope: Scope, ...accesses: Access[]) =>
  (await Promise.all(accesses.map((one) => decide([one], scope)))).map((one) => one.verdict).join(" ");

test("the workspace is readable, outside asks, and state and credentials never are", async () => {
  const { scope, home } = freshScope({}, { allow: [["Read(~/**)"]] });
  scope.readable = [join(home, "skills")];
  const own = ["a", join(home, "skills/s"), join(scope.scratch, "out"), "~/notes"];
  expect(await verdicts(scope, ...own.map(read))).toBe("allow allow allow allow");
  expect(await verdicts(scope, read("../elsewhere"))).toBe("ask");
  const closed = [join(home, "muster.db"), "~/.ssh/id", "/proc/self/environ", "a\0"];
  expect(await verdicts(scope, ...closed.map(read))).toBe("deny deny deny deny");
});

test("a write is refused outside the roots, in protected files and where another task writes", async () => {
  const { scope } = freshScope({}, { roots: ["src", ".git", "muster.yaml"], allow: [["Edit"]] });
  scope.busy = [{ task: "api", roots: ["src/api"] }];
  const paths = ["src/a", "src2/a", "../a", ".git/config", "muster.yaml", "src/api/a"];
  expect(await verdicts(scope, ...paths.map(write))).toBe("allow deny deny deny deny deny");
  expect(await decide([write("docs/a")], scope)).toMatchObject({ reason: expect.stringContaining("only in: src") });
});

test("configuration that is a link is protected where it really lies", async () => {
  const { scope, dir } = freshScope({ "shared/agents/a.md": "" });
  symlinkSync("shared", join(dir, ".claude"));
  expect(await verdicts(scope, write("shared/agents/b.md"), write("shared/b.md"))).toBe("deny allow");
});

test.each([
  ["Read(.env)", "app/.env", "app/.envrc"],
  ["Read(.env)", ".ENV", "env"],
  ["Read(./top)", "top/a", "app/top"],
  ["Read(/top)", "top", "app/top"],
  ["Read(secrets/**)", "secrets/a/b", "app/secrets/a"],
  ["Read(*.pem)", "a/b.pem", "a/pem"],
  ["Read(#notes)", "#notes", "notes"],
  ["Read(~/*.key)", "~/a.key", "a.key"],
  ["Read(//**/id)", "a/id", "a/idea"],
])("%s denies reading and editing %s, not %s", async (rule, hit, miss) => {
  const { scope } = freshScope({}, { deny: [rule], allow: [[rule]] });
  expect(await verdicts(scope, read(hit), write(hit), read(miss))).toBe("deny deny allow");
});

test("for a link, deny needs either end and allow needs both", async () => {
  const { scope, dir, top } = freshScope({ ".env": "", plain: "" }, { deny: ["Read(.env*)"], allow: [["Read(out)"]] });
  for (const [link, to] of Object.entries({ alias: ".env", ".env2": "plain", out: top }))
    symlinkSync(to, join(dir, link));
  expect(await verdicts(scope, read("alias"), read(".env2"), read("out/x"))).toBe("deny deny ask");
});

test("granting a question's like answers it, and never lifts a deny", async () => {
  const { scope } = freshScope({}, { ask: ["Edit(*.lock)", "Agent(worker)", "Read(private)"], sandbox: "off" });
  const accesses: Access[] = [
    write("a[1].lock"),
    read("private/a"),
    read("/etc/hosts"),
    { kind: "delegate", profile: "worker" },
    { kind: "tool", name: "mcp__s__t", asks: true },
    { kind: "command", command: "npm test && ls -la" },
  ];
  for (const access of accesses) {
    const decision = await decide([access], scope);
    const like = decision.verdict === "ask" ? decision.like : [];
    const granted = { ...scope, granted: like };
    const denied = { ...granted, policy: { ...scope.policy, deny: like } };
    expect([decision.verdict, await verdicts(granted, access), await verdicts(denied, access)]).toEqual([
      "ask",
      "allow",
      "deny",
    ]);
  }
});

test("an outside tool is spared its question only by every allow list", async () => {
  const { scope } = freshScope({}, { allow: [["mcp__s"], ["mcp__s__a"]], deny: ["Agent(worker)"] });
  const tool = (name: string, asks = true): Access => ({ kind: "tool", name, asks });
  expect(await verdicts(scope, tool("mcp__s__a"), tool("mcp__s__b"), tool("lookup", false))).toBe("allow ask allow");
  const delegates = ["worker", "explorer"].map((profile): Access => ({ kind: "delegate", profile }));
  expect(await verdicts(scope, ...delegates)).toBe("deny allow");
});

test("a member without a tool cannot do its work by other means", async () => {
  const { scope } = freshScope({}, { tools: [["read"]] });
  expect(await verdicts(scope, read("a"), write("a"), { kind: "command", command: "ls" })).toBe("allow deny deny");
});

test("no allowed write lands outside the roots, as the operating system resolves it", async () => {
  const { scope, dir } = freshScope({ "mine/sub/keep": "", "other/sub/keep": "" }, { roots: ["mine"] });
  const links = { "mine/up": "..", "mine/away": "../other/sub", "other/back": "../mine/sub", "mine/new": "../other/f" };
  for (const [link, to] of Object.entries(links)) symlinkSync(to, join(dir, link));
  mkdirSync(join(dir, "mine2"));
  const folders = fc.array(fc.constantFrom("mine", "mine2", "other", "sub", "up", "away", "back", "..", "."), {
    maxLength: 4,
  });
  let written = 0;
  const property = fc.asyncProperty(folders, fc.constantFrom("f", "new"), async (parts, name) => {
    const path = ["mine", ...parts, name].join("/");
    if ((await decide([write(path)], scope)).verdict !== "allow") return;
    try {
      writeFileSync(`${dir}/${path}`, "");
    } catch {
      return;
    }
    written++;
    const real = realpathSync.native(`${dir}/${path}`);
    rmSync(real);
    expect(real).toContain(`${dir}/mine/`);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
  expect(written).toBeGreaterThan(30);
});
