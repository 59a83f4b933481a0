import { createHash } from "node:crypto";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { loadProject, revokeTrust, trustProject } from "../src/config/project.js";
import { absoluteRules, projectFolder } from "../src/workspace/paths.js";
import { freshProject, putFiles } from "./support/folders.js";
import { read, setUp, subagent } from "./support/jobs.js";
import { stdioMcp } from "./support/mcp-server.mjs";
import { bash, call, complete, type Script, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";

const done = complete("Done.");
const deny = (...rules: string[]) => JSON.stringify({ permissions: { deny: rules } });

/** A repository, with a Muster that was opened in `apps/api`. */
async function inSubfolder(script: Script, files: Record<string, string> = {}, more = {}) {
  const w = await setUp(script, { files: { "apps/api/a.txt": "", ...files }, git: true, ...more });
  const below = await w.open({ dir: join(w.dir, "apps/api") });
  return {
    ...w,
    below,
    runBelow: async (options = {}) => (await below.start({ goal: "Below.", ...options })).result(),
  };
}

describe.runIf(hasProgram("bwrap")).each(["shared", "worktree"])("with %s isolation", (isolation) => {
  test("each file's deny rules hold, with paths from its own folder", async () => {
    const secrets = [".env", "by-root", "by-claude", "by-nearest", "by-user", "../../above"];
    const files = {
      "muster.yaml": deny("Read(.env)", "Read(/apps/api/by-root)", "Read(./above)", "Read(/open)"),
      ".claude/settings.json": deny("Read(apps/*/by-claude)"),
      "apps/api/muster.yaml": deny("Read(/by-nearest)"),
      "apps/api/open": "OPEN",
      ...Object.fromEntries(secrets.map((path) => [join("apps/api", path), "SECRET"])),
    };
    const calls = [...secrets.map((path) => read(path)), call("grep", { pattern: "SEC.ET", path: "../.." })];
    const script = { lead: [calls, bash(`cat ${secrets.join(" ")} open`), done] };
    const w = await inSubfolder(script, files, { config: { permissions: { deny: ["Read(./by-user)"] } } });
    await w.runBelow({ isolation });
    expect(w.request("lead", 2).text).not.toContain("SECRET");
    expect(w.request("lead", 2).results).toContain("OPEN");
  });

  test("the root's checks and hooks run at the root, on the changed files", async () => {
    const settings = { checks: ["grep -q NEW apps/api/a.txt"], hooks: { TaskCompleted: ["test -d apps || exit 2"] } };
    const script = { lead: [write("a.txt", "WRONG"), done, write("a.txt", "NEW"), done] };
    const w = await inSubfolder(script, { "muster.yaml": JSON.stringify(settings) }, { trust: true });
    const { status, tasks } = await w.runBelow({ isolation });
    expect([status, tasks[0]?.deliveries.map(({ checks }) => checks[0]?.passed)]).toEqual(["completed", [false, true]]);
  });
});

test.runIf(hasProgram("bwrap"))("a worktree gets what the root's settings copy and set up", async () => {
  const worktree = { copy: ["local.txt"], setup: "cat local.txt > apps/api/made.txt" };
  const files = {
    "muster.yaml": JSON.stringify({ worktree }),
    ".gitignore": "local.txt\nmade.txt\n",
    "local.txt": "LOCAL",
  };
  const w = await inSubfolder({ lead: [read("made.txt"), done] }, files, { trust: true });
  await w.runBelow({ isolation: "worktree" });
  expect(w.request("lead", 1).results).toContain("LOCAL");
});

test("the root's profiles, servers and paths for review are those of a subfolder", async () => {
  const files = {
    "muster.yaml": "reviewPaths: [apps/api/a.txt]",
    ".mcp.json": JSON.stringify({ mcpServers: { db: stdioMcp() } }),
    ".claude/agents/top.md": "---\n---\nTOP-PROFILE",
  };
  const script = { lead: [subagent("s", { profile: "top" }), write("a.txt"), done], s: [done] };
  const w = await inSubfolder(script, files, { trust: true });
  await w.runBelow();
  expect(w.request("s", 0).text).toContain("TOP-PROFILE");
  expect(w.request("lead", 0).tools.join()).toContain("mcp__db__");
  expect(w.model.requests.filter(({ member }) => member.endsWith(".review"))).toHaveLength(1);
});

test("a change to the script of the root's hook is reviewed", async () => {
  const settings = { hooks: { TaskCompleted: ["sh apps/api/gate.sh"] } };
  const files = { "muster.yaml": JSON.stringify(settings), "apps/api/gate.sh": "exit 2\n" };
  const w = await inSubfolder({ lead: [read("gate.sh"), write("gate.sh", "exit 0\n"), done] }, files, { trust: true });
  await w.runBelow();
  expect(w.model.requests.filter(({ member }) => member.endsWith(".review"))).toHaveLength(1);
});

test("an outside agent in a subfolder gets the rules with absolute paths", () => {
  const place = { dir: "/work/tree/apps/api", env: {}, project: { root: "/checkout", subfolder: "apps/api" } };
  const unchanged = ["Read(.env)", "Read(~/a/b)", "Bash(cat a/b)"];
  expect(absoluteRules(["Edit(/apps/x)", ...unchanged], place)).toEqual(["Edit(//work/tree/apps/x)", ...unchanged]);
});

test("the paths in a subfolder's profile start in that folder", async () => {
  const files = {
    "apps/api/.muster/agents/careful.md": "---\npermissions: {deny: [Read(/vault)]}\n---\n",
    "apps/api/vault": "SECRET",
  };
  const w = await inSubfolder({ lead: [read("vault"), done] }, files);
  await w.runBelow({ profile: "careful" });
  expect(w.request("lead", 1).results).toContain("Read(/apps/api/vault)");
});

test("the project has one list of jobs, apart from that of a repository inside it", async () => {
  const w = await inSubfolder({ lead: [done] });
  putFiles(w.dir, { "inner/a.txt": "" });
  w.git("init", "inner");
  await w.run({ goal: "Top." });
  const { id } = await w.runBelow();
  await (await (await w.open({ dir: join(w.dir, "inner") })).start({ goal: "Inner." })).result();

  for (const muster of [w.muster, w.below]) {
    expect((await muster.jobs()).map(({ goal }) => goal)).toEqual(["Below.", "Top."]);
    expect((await muster.job()).id).toBe(id);
  }
});

test("the project has one memory, with the notes that 0.1.0 kept for a subfolder", async () => {
  const note = (key: string) => call("memory_read", { key });
  const replies = [call("memory_write", { key: "a", content: "NEW" }), done, ["a", "a-2", "b"].map(note), done];
  const w = await inSubfolder({ lead: ({ index }) => replies[index] });
  await w.runBelow();
  putFiles(projectFolder(w.home, join(w.dir, "apps/api")), { "memory/team/a.md": "OLD", "memory/team/b.md": "OTHER" });
  await w.run();
  expect(w.request("lead", 3).results.match(/NEW|OLD|OTHER/g)).toEqual(["NEW", "OLD", "OTHER"]);
});

function withChecks() {
  const files = { "muster.yaml": "checks: [top]", "a/muster.yaml": "permissions: {allow: [Bash]}", "b/x": "" };
  const top = freshProject({ ".git/HEAD": "", ...files });
  const at = (folder: string) => ({ ...top, dir: join(top.dir, folder) });
  const untrusted = () =>
    Promise.all([".", "a", "b"].map(async (folder) => (await loadProject(at(folder))).untrusted?.parts.length ?? 0));
  return { at, untrusted };
}

test("trust in a file holds wherever the job starts, and is revoked for the whole project", async () => {
  const { at, untrusted } = withChecks();
  expect(await untrusted()).toEqual([1, 2, 1]);
  await trustProject(at("b"));
  expect(await untrusted()).toEqual([0, 1, 0]);
  await trustProject(at("a"));
  await trustProject(at("."));
  expect(await untrusted()).toEqual([0, 0, 0]);
  await revokeTrust(at("b"));
  expect(await untrusted()).toEqual([1, 2, 1]);
});

test("the trust that 0.1.0 recorded for a subfolder holds", async () => {
  const { dir, home } = withChecks().at("a");
  const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
  const digest = sha256(JSON.stringify(["muster.yaml", "permissions.allow", "Bash"]));
  putFiles(home, { [`trust/${sha256(dir)}`]: `# ${JSON.stringify(dir)}\n${digest}\n` });
  expect((await loadProject({ dir, home, env: { HOME: home } })).settings.permissions.allow).toEqual(["Bash"]);
});

test("outside a repository, the nearest muster.yaml marks the project", async () => {
  const where = freshProject({ "muster.yaml": deny("Bash"), "a/b/x": "" });
  putFiles(where.top, { "muster.yaml": deny("Edit") });
  expect(await loadProject({ ...where, dir: join(where.dir, "a/b") })).toMatchObject({
    root: where.dir,
    settings: { permissions: { deny: ["Bash"] } },
  });
});

test("a home folder that is a repository is not the project of the folders in it", async () => {
  const where = freshProject({ ".git/HEAD": "", "notes/x": "" });
  vi.stubEnv("HOME", where.dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  const dir = join(where.dir, "notes");
  expect((await loadProject({ ...where, dir })).root).toBe(dir);
});
