import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";

/** A fresh folder that goes away with the test. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "muster-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function putFiles(dir: string, files: Record<string, string | Uint8Array>) {
  mkdirSync(dir, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(resolve(dir, path)), { recursive: true });
    writeFileSync(resolve(dir, path), content);
  }
}

/** A project, a state folder and an environment built from nothing. */
export function freshProject(files: Record<string, string | Uint8Array> = {}, { git = false } = {}) {
  const top = tempFolder();
  const [dir, home] = [join(top, "project"), join(top, "state")];
  const env = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: join(top, "home"),
    MUSTER_HOME: home,
    LANG: "C.UTF-8",
  };
  putFiles(env.HOME, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
  putFiles(dir, files);
  const runGit = (...args: string[]) =>
    execFileSync("git", args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).trim();
  if (git) {
    runGit("init", "-b", "main");
    runGit("add", "-A");
    runGit("commit", "--allow-empty", "-m", "Start");
  }
  return { top, dir, home, env, git: runGit };
}
