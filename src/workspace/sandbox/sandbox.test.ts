import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { putFiles, tempFolder } from "../../../test/support/folders.js";
import { hasProgram } from "../../../test/support/needs.js";
import { freshScope, sh, succeeding, unlogged } from "../../../test/support/scope.js";
import { confine } from "./confinement.js";
import { namespaceRemedy } from "./namespace.js";
import { sandboxStatus } from "./sandbox.js";
import { seatbeltProfile } from "./seatbelt.js";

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
  const profile = seatbeltProfile({ ...paths, temp: "/s/temp/a/b", network: false });
  expect(profile.split("\n").filter((line) => /"\/s("|\/w)/.test(line))).toEqual([
    '(deny file-read-data file-write* (subpath "/s"))',
    '(allow file-read-data (subpath "/s/w"))',
    '(allow file-write* (subpath "/s/w"))',
    '(deny file-write* (subpath "/s/w/a\\"b"))',
  ]);
  expect(profile.match(/\(remote ip.*?\)/g)).toEqual(['(remote ip "localhost:*")']);
});

test("the Seatbelt profile opens the usual output where git ignores it", async () => {
  const { scope, dir } = freshScope({ ".gitignore": "/dist\n*.tsbuildinfo\n", "src/a": "" }, { roots: ["src"] });
  const profile = seatbeltProfile(await confine({ scope, processes: unlogged, signal: new AbortController().signal }));
  const patterns = [...profile.matchAll(/allow file-write\* \(regex (".*")\)/g)].map(
    ([, text]) => new RegExp(JSON.parse(text)),
  );
  const paths = ["dist", "dist/a/b", "a/b.tsbuildinfo", "a/dist", "distant", "build", "a.ts"];
  expect(paths.filter((path) => patterns.some((pattern) => pattern.test(join(dir, path))))).toEqual(paths.slice(0, 3));
});

test.each([
  [
    { "proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" },
    "profile bwrap /bin/bwrap flags=(unconfined) { userns, }",
  ],
  [{ "proc/sys/user/max_user_namespaces": "0\n" }, "sudo sysctl -w user.max_user_namespaces=15000"],
  [{ ".dockerenv": "" }, "--security-opt seccomp=unconfined"],
])("the remedy for a system with %o", (files, remedy) => {
  const root = tempFolder();
  putFiles(root, files);
  expect(namespaceRemedy("/bin/bwrap", root)).toContain(remedy);
});

describe.runIf(hasProgram("bwrap"))("in bubblewrap", () => {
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

  test("a member's commands share a loopback, which another member's do not reach", async () => {
    const { scope, has } = freshScope();
    const serve = `node -e 'net.createServer(() => process.exit()).listen(4711, () => fs.writeFileSync("up", ""))'`;
    const server = sh(scope, serve);
    await expect.poll(() => has("up"), { timeout: 60_000 }).toBe(true);
    const dial = "node -e 'net.connect(4711, () => process.exit(0))'";
    expect(await succeeding({ ...scope, scratch: `${scope.scratch}2` }, [dial])).toEqual([]);
    expect(await succeeding(scope, [dial])).toEqual([dial]);
    expect((await server).exitCode).toBe(0);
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
    const installed = await sh(scope, install, { writes: ["package-lock.json"] });
    expect(installed, installed.output).toMatchObject({ exitCode: 0, stderr: "" });
    const tested = await sh(scope, "npm run build -w app && npm test -w app");
    expect(tested.exitCode, tested.output).toBe(0);
    expect(text("package-lock.json")).toContain("pad-1.0.0.tgz");
    expect(git("status", "--short")).toBe("M package-lock.json\n M packages/app/package.json");
  });
});
