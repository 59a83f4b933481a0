import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { ProcessLog } from "../../types/process.js";
import { realOrSame } from "../path-rules.js";
import { findSystemProgram, runProcess } from "../process.js";
import type { Scope } from "../scope.js";

export interface Repository {
  top: string;
  gitDir: string;
  /** Where objects and refs are. It differs from `gitDir` in a worktree. */
  commonDir: string;
  /** For a worktree, the checkout that it belongs to. */
  checkout?: string;
}

/** The call that a sandbox is being prepared for. */
export interface Call {
  scope: Scope;
  processes: ProcessLog;
  signal: AbortSignal;
}

/** The git repository that `dir` lies in, if any. */
export function repositoryOf(dir: string): Repository | undefined {
  const dotGit = join(dir, ".git");
  if (!existsSync(dotGit)) return dir === "/" ? undefined : repositoryOf(dirname(dir));
  const gitDir = realOrSame(resolve(dir, /^gitdir: (.+)/.exec(textOf(dotGit))?.[1] ?? ".git"));
  if (!existsSync(join(gitDir, "HEAD"))) return undefined;
  const commonDir = realOrSame(resolve(gitDir, textOf(join(gitDir, "commondir")).trim()));
  const checkout = commonDir !== gitDir && basename(commonDir) === ".git" ? dirname(commonDir) : undefined;
  return { top: dir, gitDir, commonDir, checkout };
}

/** Empty if there is no such file. */
export function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The files under `paths` that git tracks, as absolute paths. */
export async function trackedFiles(paths: string[], call: Call): Promise<string[]> {
  if (paths.length === 0 || !repositoryOf(call.scope.dir)) return [];
  const names = await git(["ls-files", "-z", "--", ...paths], call);
  return names.split("\0").flatMap((name) => (name ? join(call.scope.dir, name) : []));
}

/** Writes an index in which `files` count as unchanged, since `git diff` dies on a file that it cannot open. */
export async function indexOverlooking(files: string[], index: string, copy: string, call: Call): Promise<void> {
  copyFileSync(index, copy);
  await git(["update-index", "--assume-unchanged", "-z", "--stdin"], call, { index: copy, input: files.join("\0") });
}

async function git(args: string[], call: Call, more: { index?: string; input?: string } = {}): Promise<string> {
  const { scope, processes, signal } = call;
  const program = findSystemProgram("git", scope.env);
  if (!program) return "";
  // This runs outside the sandbox, so it must start nothing that the repository names.
  const quiet = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "core.splitIndex=false"];
  const result = await runProcess({
    program,
    args: ["--literal-pathspecs", ...quiet.flatMap((setting) => ["-c", setting]), ...args],
    cwd: scope.dir,
    env: { ...scope.env, GIT_INDEX_FILE: more.index },
    input: more.input,
    timeoutMs: 60_000,
    signal,
    processes,
  });
  return result.stdout;
}
