import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { putFiles, tempFolder } from "../../../test/support/folders.js";
import { hasProgram } from "../../../test/support/needs.js";
import { freshScope, unlogged } from "../../../test/support/scope.js";
import type { Scope } from "../paths.js";
import { runShell, sandboxStatus } from "./sandbox.js";
import { seatbeltProfile } from "./seatbelt.js";

function sh(scope: Scope, command: string, more: Partial<Parameters<typeof runShell>[0]> = {}) {
  const signal = new AbortController().signal;
  return runShell({ command, scope, timeoutMs: 100_000, signal, processes: unlogged, ...more });
}

/** Which of the commands succeed, each in a subshell of one sandbox. */
async function succeeding(scope: Scope, commands: string[], more = {}) {
  const script = commands.map((command, index) => `(${command}) >/dev/null 2>&1 && echo ${index}`).join("\n");
  const { stdout, stderr } = await sh(scope, script, more);
  expect(stderr).toBe("");
  return commands.filter((_, index) => stdout.split("\n").includes(String(index)));
}

test("with no sandbox, auto runs the command and required refuses", async () => {
  const { scope } = freshScope();
  scope.env = { PATH: tempFolder() };
  expect(await sandboxStatus(scope.env)).toMatchObject({ available: false, remedy: expect.stringContaining("apt") });
  expect((await sh(scope, "echo hi")).stdout).toBe("hi\n");
  scope.policy.sandbox = "required";
  await expect(sh(scope, "echo hi")).rejects.toMatchObject({ code: "no_sandbox" });
});

test("a sandbox that is installed but does not start is not available", async () => {
  const bin = tempFolder();
  putFiles(bin, { bwrap: "#!/bin/sh\necho no namespaces >&2; exit 1\n" });
  chmodSync(join(bin, "bwrap"), 0o755);
  const { available, remedy } = await sandboxStatus({ PATH: bin });
  expect([available, remedy]).toEqual([false, expect.stringContaining("no namespaces")]);
});

test("the Seatbelt profile puts deeper paths later, and quotes them", () => {
  const paths = { visible: ["/s/w"], writable: ["/s/w"], readOnly: ['/s/w/a"b'], hidden: ["/s"] };
  const profile = seatbeltProfile({ ...paths, temp: "/s/temp/a/b", cache: "/s/cache/a/b", network: false });
  expect(profile.split("\n").filter((line) => /"\/s("|\/w)/.test(line))).toEqual([
    '(deny file-read-data file-write* (subpath "/s"))',
    '(allow file-read-data (subpath "/s/w"))',
    '(allow file-write* (subpath "/s/w"))',
    '(deny file-write* (subpath "/s/w/a\\"b"))',
  ]);
  expect(profile).not.toContain("remote ip");
});

describe.runIf(hasProgram("bwrap"))("in bubblewrap", () => {
  test("only roots, untracked ignored folders and the private temp folder are writable", async () => {
    const files = { "mine/a": "", "other/a": "", "other/dist/a": "", "src/a": "", ".gitignore": "dist/\n" };
    const { scope, dir, has } = freshScope(files, { roots: ["mine"] }, true);
    putFiles(dir, { ".gitignore": "dist/\nsrc/\n" });
    symlinkSync("../other", join(dir, "mine/link"));
    const open = ["touch mine/b", "touch other/dist/b", "touch /tmp/b", 'touch "$XDG_CACHE_HOME/b"'];
    const closed = [
      "touch b",
      "touch other/b",
      "touch mine/link/c",
      "touch src/b",
      "touch ~/b",
      "ln other/a mine/hard",
    ];
    expect(await succeeding(scope, [...open, ...closed])).toEqual(open);
    expect([has("mine/b"), has(join(scope.scratch, "tmp/b"))]).toEqual([true, true]);
    expect((await sh(scope, "cat /tmp/b; grep CapEff /proc/self/status")).output).toMatch(/^CapEff:\s+0+\n$/);
  });

  test("a read-only member writes nowhere in the workspace", async () => {
    const { scope } = freshScope({ "dist/a": "", ".gitignore": "dist\n" }, { roots: [] });
    expect(await succeeding(scope, ["cat dist/a", "touch a", "touch dist/b"])).toEqual(["cat dist/a"]);
  });

  test("git's files, configuration, busy roots and what Edit denies stay read-only", async () => {
    const files = { "muster.yaml": "", ".claude/agents/a.md": "", "theirs/a": "", "db/fixed.sql": "" };
    const { scope, dir } = freshScope(files, { deny: ["Edit(*.sql)"] }, true);
    putFiles(dir, { "sub/.git/config": "" });
    scope.busy = [{ task: "child", roots: ["theirs"] }];
    const open = ["touch new db/new", "git status", "git diff"];
    const closed = ["touch .git/x", "touch sub/.git/x", "rm muster.yaml", "touch .claude/agents/b.md", "mv .claude x"];
    const others = ["touch theirs/b", "echo x > db/fixed.sql"];
    expect(await succeeding(scope, [...open, ...closed, ...others])).toEqual(open);
    scope.policy.roots = [];
    expect(await succeeding(scope, [...open, ...closed, ...others], { trusted: true })).toEqual([...open, ...others]);
  });

  test("a member can take away configuration that it created, until someone else changes it", async () => {
    const { scope, dir } = freshScope({ ".mcp.json": "{}" });
    await sh(scope, "touch muster.yaml; mkdir -p .muster/agents .claude/skills/s; touch .muster/agents/a.md");
    putFiles(dir, { ".claude/skills/s/SKILL.md": "" });
    const own = ["rm muster.yaml", "rm -r .muster"];
    expect(await succeeding(scope, [...own, "rm .claude/skills/s/SKILL.md", "rm .mcp.json"])).toEqual(own);
    putFiles(dir, { "muster.yaml": "" });
    expect(await succeeding(scope, ["rm muster.yaml"])).toEqual([]);
  });

  test("a root that does not exist yet may become a file or a folder, and leaves no placeholder", async () => {
    const roots = ["out", "NOTES.md", "docs/new/page.md", "unused", "never/used"];
    const { scope, dir, text } = freshScope({ keep: "kept" }, { roots });
    const script = "mkdir -p out docs/new && echo 1 > out/log && echo 2 > NOTES.md && cat keep > docs/new/page.md";
    expect(await sh(scope, script)).toMatchObject({ exitCode: 0, output: "" });
    expect(["out/log", "NOTES.md", "docs/new/page.md"].map(text)).toEqual(["1\n", "2\n", "kept"]);
    expect(readdirSync(dir).sort()).toEqual(["NOTES.md", "docs", "keep", "out"]);
    expect(readdirSync(scope.scratch)).toEqual(["tmp"]);
  });

  test("beside such a root, files stay read-only and new ones are discarded with a note", async () => {
    const { scope, dir, has, text } = freshScope({ keep: "kept", "other/a": "" }, { roots: ["a/b"] });
    expect(await succeeding(scope, ["echo x > keep", "rm keep", "touch other/b", "mv other x"])).toEqual([]);
    expect((await sh(scope, "touch stray; ln -s other a")).output).toContain("outside your roots: a, stray.");
    expect([readdirSync(dir).sort(), text("keep"), has("other/b")]).toEqual([["keep", "other"], "kept", false]);
  });

  test("a file root can be replaced by a rename or removed, and is otherwise left untouched", async () => {
    const { scope, dir, has, text } = freshScope({ a: "old", b: "", c: "" }, { roots: ["a", "b", "c"] }, true);
    const before = statSync(join(dir, "c"));
    expect((await sh(scope, "sed -i s/old/new/ a && rm b && git status --short")).output).toBe(" M a\n D b\n");
    expect([text("a"), has("b")]).toEqual(["new", false]);
    expect(statSync(join(dir, "c"))).toMatchObject({ ino: before.ino, mtimeMs: before.mtimeMs });
  });

  test("in a very large folder a file root is written in place, and a missing one is explained", async () => {
    const files = Object.fromEntries(Array.from({ length: 401 }, (_, index) => [`f${index}`, ""]));
    const { scope, text } = freshScope(files, { roots: ["f1", "new"] });
    expect((await sh(scope, "echo x > f1; touch new")).output).toContain("Use the write tool first");
    expect(text("f1")).toBe("x\n");
  });

  test("a root that is a link opens nothing, and writes stop at the parent's roots", async () => {
    const { scope, dir } = freshScope({ "a/f": "", "b/f": "", "c/f": "" }, { roots: ["link"] });
    symlinkSync("a", join(dir, "link"));
    scope.outerRoots = ["b"];
    const commands = ["touch link/x", "touch b/x", "touch c/x"];
    expect(await succeeding(scope, commands, { writes: ["b", "c"] })).toEqual(["touch b/x"]);
  });

  test("state, credentials and denied files are unreadable, and git still works", async () => {
    const files = {
      "vault.txt": "S",
      "app/.env": "S",
      "keys/a": "S",
      "deep/er/key": "S",
      open: "",
      ".gitignore": ".env",
    };
    const deny = ["Read(.env)", "Read(vault.txt)", "Read(keys/)", "Read(deep/er/key)", "Read(~/notes/*.txt)"];
    const { scope, home, env } = freshScope(files, { deny }, true);
    putFiles(home, { "muster.db": "S", "skills/s/SKILL.md": "" });
    putFiles(env.HOME, { ".ssh/id": "S", "notes/a.txt": "S", "notes/a.md": "" });
    scope.readable = [join(home, "skills")];
    const open = ["cat open ~/notes/a.md", `cat ${home}/skills/s/SKILL.md`];
    const secrets = ["vault.txt", "app/.env", "keys/a", "~/.ssh/id", "~/notes/a.txt", `${home}/muster.db`];
    const closed = [...secrets.map((path) => `cat ${path}`), "mv deep elsewhere", "touch keys/b", "chmod +r vault.txt"];
    expect(await succeeding(scope, [...open, ...closed])).toEqual(open);
    expect(await sh(scope, "git status --short && git diff")).toMatchObject({ exitCode: 0, output: "" });
  });

  test("a worktree inside Muster's state works, with git", async () => {
    const { scope, dir, home, git, text } = freshScope({ a: "old\n", ".env": "S" }, { deny: ["Read(.env)"] }, true);
    scope.dir = join(home, "worktrees/one");
    git("worktree", "add", "--detach", scope.dir);
    expect((await sh(scope, "echo new > a && git diff --stat")).output).toContain("1 file changed");
    expect(await succeeding(scope, ["echo x > .git", "git add a", `touch ${dir}/a`, `cat ${dir}/.env`])).toEqual([]);
    expect(text("a")).toBe("new\n");
  });

  test("neither a planted .git nor a planted bwrap opens the sandbox", async () => {
    const { scope, dir, home } = freshScope({ "bin/bwrap": "#!/bin/sh\necho planted\n" });
    putFiles(home, { "snapshots/HEAD": "" });
    putFiles(dir, { ".git": `gitdir: ${home}/snapshots` });
    chmodSync(join(dir, "bin/bwrap"), 0o755);
    scope.env = { ...scope.env, PATH: `${dir}/bin:${scope.env.PATH}` };
    expect(await succeeding(scope, ["true", `cat ${home}/snapshots/HEAD`])).toEqual(["true"]);
  });

  test("a port needs the network, and a socket of the host stays out of reach even then", async () => {
    const { scope, dir } = freshScope();
    const servers = [0, 1].map(() => createServer((socket) => socket.destroy()));
    servers[0]?.listen(0, "127.0.0.1");
    servers[1]?.listen(join(dir, "host.sock"));
    await Promise.all(servers.map((server) => once(server, "listening")));
    onTestFinished(() => servers.forEach((server) => void server.close()));
    const { port } = (servers[0]?.address() ?? {}) as AddressInfo;
    const dial = (to: string) => `node -e 'net.connect(${to}, () => process.exit(0))'`;
    const commands = [dial(`${port}, "127.0.0.1"`), dial('"host.sock"')];
    expect(await succeeding(scope, commands)).toEqual([]);
    expect(await succeeding(scope, commands, { network: true })).toEqual([commands[0]]);
  });

  test("a member of an npm workspace installs a dependency, builds and tests", async () => {
    const scripts = { build: "node build.js", test: "node --test check.js" };
    const files = {
      "package.json": JSON.stringify({ private: true, workspaces: ["packages/*"] }),
      ".gitignore": "node_modules\ndist\n",
      "vendor/pad/package.json": JSON.stringify({ name: "pad", version: "1.0.0" }),
      "vendor/pad/index.js": "module.exports = 42;",
      "packages/app/package.json": JSON.stringify({ name: "app", version: "1.0.0", scripts }),
      "packages/app/build.js":
        'const fs = require("fs"); fs.mkdirSync("dist"); fs.writeFileSync("dist/n", "" + require("pad"));',
      "packages/app/check.js": 'require("assert").equal(require("fs").readFileSync("dist/n", "utf8"), "42");',
    };
    const { scope, dir, env, git, text } = freshScope(files, { roots: ["packages/app"] }, true);
    const npm = (...args: string[]) => execFileSync("npm", [...args, "--offline"], { cwd: dir, env, stdio: "pipe" });
    npm("pack", "./vendor/pad", "--pack-destination", "vendor");
    npm("install", "--package-lock-only");
    git("add", "-A");
    git("commit", "-m", "Lock");

    const install = "npm install --offline --no-audit -w app ./vendor/pad-1.0.0.tgz";
    const installed = await sh(scope, install, { writes: ["package-lock.json", "node_modules"] });
    expect(installed, installed.output).toMatchObject({ exitCode: 0, stderr: "" });
    const tested = await sh(scope, "npm run build -w app && npm test -w app");
    expect(tested.exitCode, tested.output).toBe(0);
    expect(text("package-lock.json")).toContain("pad-1.0.0.tgz");
    expect(git("status", "--short")).toBe("M package-lock.json\n M packages/app/package.json");
  });
});
