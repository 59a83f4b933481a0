import { spawn } from "node:child_process";
import { devNull } from "node:os";
import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";

/** Where git runs. With `gitDir`, `cwd` is the top of the work tree and no `.git` found there is believed. */
export interface Git {
  cwd: string;
  env: Environment;
  gitDir?: string;
  index?: string;
  /** Set after the environment has been stripped of git's own variables. */
  variables?: Environment;
}

interface Outcome {
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

const SETTINGS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "commit.gpgSign=false",
  "i18n.commitEncoding=UTF-8",
  "submodule.recurse=false",
  "gc.auto=0",
].flatMap((setting) => ["-c", setting]);

const VARIABLES = {
  LC_ALL: "C",
  // Otherwise glibc hands zlib's buffers back to the kernel after every file, which makes storing many much slower.
  MALLOC_TRIM_THRESHOLD_: "67108864",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  GIT_AUTHOR_NAME: "Muster",
  GIT_AUTHOR_EMAIL: "muster@localhost",
  GIT_COMMITTER_NAME: "Muster",
  GIT_COMMITTER_EMAIL: "muster@localhost",
};

/** These say where the user's settings are. Any other `GIT_*` variable could point git at another repository. */
const KEPT = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|CEILING_DIRECTORIES)$/;

/** Runs git and leaves the exit code to the caller. */
export function tryGit(git: Git, args: readonly string[], input: string | Buffer = ""): Promise<Outcome> {
  const inherited = Object.fromEntries(Object.entries(git.env).filter(([name]) => KEPT.test(name)));
  const env = { ...inherited, ...VARIABLES, GIT_INDEX_FILE: git.index, ...git.variables };
  const place = git.gitDir ? [`--git-dir=${git.gitDir}`, `--work-tree=${git.cwd}`] : [];
  return new Promise((resolve, reject) => {
    const child = spawn("git", ["-C", git.cwd, ...place, ...SETTINGS, ...args], { env });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.on("error", (error: NodeJS.ErrnoException) => {
      const missing = "Muster needs git to see what changes, and found none on the PATH. Install git.";
      reject(error.code === "ENOENT" ? new Refusal("git_missing", missing) : error);
    });
    child.on("close", (code) => {
      resolve({ code, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString().trim() });
    });
    // If git stops reading, its exit code says why.
    child.stdin.on("error", () => {});
    child.stdin.end(input);
  });
}

export function gitFailure(git: Git, args: readonly string[], outcome: Outcome): Error {
  return new Error(`git ${args.slice(0, 3).join(" ")} failed in ${git.cwd}: ${outcome.stderr}`);
}

export async function gitBytes(git: Git, args: readonly string[], input?: string | Buffer): Promise<Buffer> {
  const outcome = await tryGit(git, args, input);
  if (outcome.code !== 0) throw gitFailure(git, args, outcome);
  return outcome.stdout;
}

/** The output without its last newline. */
export async function runGit(git: Git, args: readonly string[], input?: string | Buffer): Promise<string> {
  return (await gitBytes(git, args, input)).toString().replace(/\n$/, "");
}

/** The fields of a `-z` output. */
export async function gitFields(git: Git, args: readonly string[]): Promise<string[]> {
  return (await gitBytes(git, args)).toString().split("\0").slice(0, -1);
}

/** For commands that answer "no" with exit code 1: the output, or `null` for no. */
export async function askGit(git: Git, args: readonly string[]): Promise<string | null> {
  const outcome = await tryGit(git, args);
  if (outcome.code === 1) return null;
  if (outcome.code !== 0) throw gitFailure(git, args, outcome);
  return outcome.stdout.toString().trim();
}

export function nulTerminated(fields: readonly string[]): string {
  return fields.map((field) => `${field}\0`).join("");
}
