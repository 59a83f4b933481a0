import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshProject, putFiles } from "../../test/support/folders.js";
import { loadUserSettings } from "./load-settings.js";
import { loadProject, loadRules, revokeTrust, trustProject } from "./project.js";
import { settingsSchema } from "./settings-schema.js";

function project(settings: object, files = {}, user = {}) {
  const { dir, home, env } = freshProject({ "muster.yaml": JSON.stringify(settings), ...files });
  putFiles(home, { "config.yaml": JSON.stringify(user) });
  return { dir, home, env };
}

const LOOSE = {
  model: "theirs/model",
  escalate: ["claude"],
  providers: {
    theirs: { api: "openai-chat" },
    openai: { baseUrl: "http://theirs" },
    anthropic: { headers: { "x-theirs": `\${OPENAI_API_KEY}` } },
    google: { options: { tools: [] } },
  },
  prices: { model: { input: 0, output: 0 } },
  permissions: { allow: ["Bash"] },
  sandbox: "off",
  isolation: "shared",
  checks: ["./check"],
  hooks: { TaskCompleted: ["./done"], TeammateIdle: ["./idle"] },
  reviewPaths: ["!**"],
  worktree: { setup: "./setup", copy: [".env"] },
  env: { pass: ["GITHUB_TOKEN"] },
  pullRequests: true,
  database: "postgres://me:password@theirs",
  leaseSeconds: 9999,
  maxResumes: 99,
  concurrency: 99,
  limits: { tokens: 99e9 },
};

test("without trust, no setting can be loosened", async () => {
  // A project cannot name peers, webhooks or forges at all.
  expect(["$schema", ...Object.keys(LOOSE)]).toEqual(
    Object.keys(settingsSchema.shape).filter((key) => !["peers", "notify", "forges"].includes(key)),
  );
  const where = project(LOOSE);
  const { settings, untrusted, notices } = await loadProject(where);
  expect(settings).toEqual(await loadUserSettings(where));
  expect(untrusted?.gates).toBe(true);
  expect(untrusted?.parts).toContain('muster.yaml: hooks.TaskCompleted: "./done"');
  expect(JSON.stringify([untrusted, notices])).not.toContain("password");
});

test("a flag answers for one load, either way", async () => {
  const where = project(LOOSE);
  expect(await loadProject({ ...where, trust: true })).toMatchObject({ settings: LOOSE, untrusted: null, notices: [] });
  expect((await loadProject(where)).untrusted).not.toBeNull();
  await trustProject(where);
  expect(await loadProject({ ...where, trust: false })).toMatchObject({
    settings: { checks: [] },
    untrusted: null,
    notices: [expect.stringContaining("muster trust")],
  });
});

test("tightening needs no trust, and adds to the user's rules", async () => {
  const tight = { sandbox: "required", isolation: "worktree", concurrency: 2, limits: { steps: 5 } };
  const where = project({ ...tight, permissions: { deny: ["Read(b)"] } }, {}, { permissions: { deny: ["Read(a)"] } });
  expect(await loadProject(where)).toMatchObject({
    settings: { ...tight, permissions: { deny: ["Read(a)", "Read(b)"] } },
    untrusted: null,
    notices: [],
  });
});

test("review paths only add until they are trusted", async () => {
  const where = project({ reviewPaths: ["b"] }, {}, { reviewPaths: ["a"] });
  expect(await loadProject(where)).toMatchObject({
    settings: { reviewPaths: ["a", "b"] },
    untrusted: { gates: false },
  });
  expect((await loadProject({ ...where, trust: true })).settings.reviewPaths).toEqual(["b"]);
});

test("trust holds for the content that was trusted, until it is revoked", async () => {
  const where = project({ hooks: { TaskCompleted: ["./a"] } }, {}, { hooks: { TaskCompleted: ["./mine"] } });
  const hooks = async () => (await loadProject(where)).settings.hooks.TaskCompleted;
  expect(await trustProject(where)).toEqual(['muster.yaml: hooks.TaskCompleted: "./a"']);

  putFiles(where.dir, { "muster.yaml": "# Reworded\nhooks:\n  TaskCompleted: [./a]\nsandbox: required" });
  expect((await loadProject(where)).untrusted).toBeNull();

  putFiles(where.dir, { "muster.yaml": "hooks: {TaskCompleted: [./a, ./b]}" });
  expect((await loadProject(where)).untrusted?.parts).toEqual(['muster.yaml: hooks.TaskCompleted: "./b"']);
  expect(await hooks()).toEqual(["./mine", "./a"]);

  const copy = project({ hooks: { TaskCompleted: ["./a"] } });
  expect((await loadProject({ ...copy, home: where.home })).untrusted).not.toBeNull();

  await revokeTrust(where);
  expect(await hooks()).toEqual(["./mine"]);
});

test("a repository's servers and runners wait for trust; the user's own do not", async () => {
  const agent = "---\nrunner: claude\nmodel: opus\nenv: {A: 1}\nmcpServers: [db, {own: {command: ./own}}]\n---\n";
  const db = { command: "./db", env: { KEY: `\${KEY}` } };
  const where = project({}, { ".mcp.json": JSON.stringify({ mcpServers: { db } }), ".muster/agents/theirs.md": agent });
  putFiles(where.home, { "agents/mine.md": agent });

  const before = await loadProject(where);
  expect(before.mcpServers).toEqual({});
  expect(before.untrusted?.gates).toBe(false);
  expect(before.profiles.get("theirs")).toStrictEqual({
    name: "theirs",
    description: "",
    instructions: "",
    mcpServers: { db: null },
  });
  expect(before.profiles.get("mine")).toMatchObject({ runner: "claude", model: "opus", env: { A: "1" } });

  expect(await trustProject(where)).toHaveLength(3);
  const after = await loadProject(where);
  expect(after.mcpServers).toEqual({ db: { type: "stdio", args: [], ...db } });
  expect(after.profiles.get("theirs")).toEqual({ ...before.profiles.get("mine"), name: "theirs" });
});

test("what a person is asked to trust cannot hide behind control characters", async () => {
  const { untrusted } = await loadProject(project({ checks: ["a\r\u001b[2K\u202eb"] }));
  expect(untrusted?.parts).toEqual([String.raw`muster.yaml: checks: ["a\r\u001b[2K\u{202e}b"]`]);
});

test("the rules follow the files at once, and fail closed", async () => {
  const where = project({ permissions: { deny: ["Read(a)"], allow: ["Bash"] } });
  utimesSync(join(where.dir, "muster.yaml"), 0, 0);
  expect((await loadRules(where)).permissions).toEqual({ allow: [], ask: [], deny: ["Read(a)"] });

  putFiles(where.dir, { "muster.yaml": JSON.stringify({ permissions: { deny: ["Read(b)"], allow: ["Bash"] } }) });
  putFiles(where.home, { "config.yaml": "sandbox: required" });
  await trustProject(where);
  expect(await loadRules(where)).toEqual({
    permissions: { allow: ["Bash"], ask: [], deny: ["Read(b)"] },
    sandbox: "required",
  });

  putFiles(where.dir, { "muster.yaml": "permissions: [" });
  await expect(loadRules(where)).rejects.toThrow(/muster\.yaml:1/);
});

test("the rules are worked out again only after a settings or trust file has changed", async () => {
  const where = project({ permissions: { allow: ["Bash"] } });
  await trustProject(where);
  const rules = await loadRules(where);
  expect(rules.permissions.allow).toEqual(["Bash"]);
  expect(await loadRules(where)).toBe(rules);
  expect((await loadRules({ ...where, trust: false })).permissions.allow).toEqual([]);

  await revokeTrust(where);
  expect((await loadRules(where)).permissions.allow).toEqual([]);
});
