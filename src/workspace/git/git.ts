import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, rename, stat, utimes } from "node:fs/promises";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import type { Change, FileState } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import { diskView, isDraft, isStorable, withScratch } from "../files.js";

/** Where git runs. With `gitDir`, `cwd` is the top of the work tree and no `.git` found there is believed. */
export interface Git {
  cwd: string;
  env: Environment;
  gitDir?: string;
  index?: string;
  /** Set after the environment has been stripped of git's own variables. */
  variables?: Environment;
  /** It runs with the person's own identity, hooks and signing, in place of Muster's settings. */
  isPersonal?: boolean;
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
const IDENTITY = /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/;

/** Runs git and leaves the exit code to the caller. */
export function tryGit(git: Git, args: readonly string[], input: string | Buffer = ""): Promise<Outcome> {
  const { isPersonal } = git;
  const isKept = (name: string): boolean => KEPT.test(name) || (isPersonal === true && IDENTITY.test(name));
  const inherited = Object.fromEntries(Object.entries(git.env).filter(([name]) => isKept(name)));
  const env = { ...inherited, ...(!isPersonal && VARIABLES), GIT_INDEX_FILE: git.index, ...git.variables };
  const place = git.gitDir ? [`--git-dir=${git.gitDir}`, `--work-tree=${git.cwd}`] : [];
  return new Promise((resolve, reject) => {
    const child = spawn("git", ["-C", git.cwd, ...place, ...(isPersonal ? [] : SETTINGS), ...args], { env });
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

async function gitBytes(git: Git, args: readonly string[], input?: string | Buffer): Promise<Buffer> {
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

// The index.

export const SUBMODULE = "160000";
/** From this many files on, one pack is much faster to write than a loose object for each. */
const PACK_FROM = 500;
/** Together these bound the memory that one batch takes, and how long it holds up the event loop. */
const BATCH = 5000;
const PACK_BYTES = 64 * 1024 * 1024;

/** Works on a private copy of the index at `kept`, then puts it in its place. It is a cache: the last writer wins. */
export function withIndex<T>(git: Git, kept: string, use: (git: Git) => Promise<T>): Promise<T> {
  return withScratch(dirname(kept), async (scratch) => {
    const index = join(scratch, "index");
    if (existsSync(kept)) await copyIndex(kept, index);
    const result = await use({ ...git, index });
    if (existsSync(index)) await rename(index, kept);
    return result;
  });
}

/** Git reads again any file that is as new as the index, so a copy must not look newer than the original. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const seconds = Math.floor((await stat(from)).mtimeMs / 1000);
  await mkdir(dirname(to), { recursive: true });
  await copyFile(from, to);
  await utimes(to, seconds, seconds);
}

export async function readEntries(git: Git, roots: readonly string[] = []): Promise<Map<string, FileState>> {
  const entries = new Map<string, FileState>();
  for (const line of await gitFields(git, ["ls-files", "-z", "--stage", "--", ...roots])) {
    const tab = line.indexOf("\t");
    entries.set(line.slice(tab + 1), { mode: line.slice(0, 6), blob: line.slice(7, tab - 2) });
  }
  return entries;
}

export async function putEntries(git: Git, entries: readonly (readonly [string, FileState | null])[]): Promise<void> {
  const lines = entries.flatMap(([path, state]) => (state ? [`${state.mode} ${state.blob}\t${path}`] : []));
  const removed = entries.flatMap(([path, state]) => (state ? [] : [path]));
  await dropEntries(git, removed);
  if (lines.length > 0) await runGit(git, ["update-index", "-z", "--index-info"], nulTerminated(lines));
}

export async function dropEntries(git: Git, paths: readonly string[]): Promise<void> {
  if (paths.length > 0) await runGit(git, ["update-index", "-z", "--force-remove", "--stdin"], nulTerminated(paths));
}

/** The entries whose files may differ from the index, judged by size and times. */
export function staleEntries(git: Git, roots: readonly string[] = []): Promise<string[]> {
  return gitFields(git, ["diff-files", "-z", "--name-only", "--ignore-submodules", "--", ...roots]);
}

/** Stores the files at `paths` as they are now, and drops the entries of those that are gone. */
export async function stageFiles(git: Git, paths: readonly string[]): Promise<void> {
  for (let start = 0; start < paths.length; start += BATCH) {
    const batch = paths.slice(start, start + BATCH);
    // A file that another process removes or cuts while git reads it fails the whole batch.
    const attempt = (): Promise<void> => stageBatch(git, batch);
    await attempt().catch(attempt).catch(attempt);
  }
}

async function stageBatch(git: Git, paths: readonly string[]): Promise<void> {
  const look = diskView(git.cwd);
  const present: string[] = [];
  const gone: string[] = [];
  for (const path of paths) (isStorable(join(git.cwd, path), look(path)) && !isDraft(path) ? present : gone).push(path);
  await dropEntries(git, gone);
  if (present.length === 0) return;
  if (present.length >= PACK_FROM) await packFiles(git, present, look);
  await runGit(git, ["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], nulTerminated(present));
}

/** Only a head start: git then finds these contents stored, and writes whichever are missing itself. */
async function packFiles(git: Git, paths: readonly string[], look: ReturnType<typeof diskView>): Promise<void> {
  const stream: Buffer[] = [];
  let room = PACK_BYTES;
  for (const path of paths) {
    const stats = look(path);
    if (!stats?.isFile() || stats.size > room) continue;
    const content = readFileSync(join(git.cwd, path));
    room -= content.length;
    stream.push(Buffer.from(`blob\ndata ${content.length}\n`), content);
  }
  await runGit(git, ["fast-import", "--quiet", "--depth=0"], Buffer.concat(stream));
}

// Trees and blobs.

/** The files that differ between two trees or commits, relative to `prefix`, which is empty or ends in a slash. */
export async function diffTrees(git: Git, from: string, to: string, prefix = ""): Promise<Change[]> {
  const fields = await gitFields(git, ["diff-tree", "-r", "-z", "--no-renames", from, to, "--"]);
  const changes: Change[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [header = "", path = ""] = fields.slice(at, at + 2);
    const [oldMode = "", newMode = "", oldBlob = "", newBlob = ""] = header.slice(1).split(" ");
    const [before, after] = [stateOf(oldMode, oldBlob), stateOf(newMode, newBlob)];
    if (path.startsWith(prefix) && (before || after)) changes.push({ path: path.slice(prefix.length), before, after });
  }
  return changes;
}

function stateOf(mode: string, blob: string): FileState | null {
  return mode === "000000" || mode === SUBMODULE ? null : { blob, mode };
}

export interface PatchOptions {
  /** Includes the content of binary files, which `git apply` needs and a reader does not. */
  binary?: boolean;
}

/** Made in an empty work tree, so that no `.gitattributes` can pass a text file off as binary. */
export async function patchOf(
  git: Git,
  temp: string,
  changes: readonly Change[],
  options?: PatchOptions,
): Promise<string> {
  if (changes.length === 0) return "";
  return withScratch(temp, async (cwd) => {
    const treeOf = async (side: "before" | "after"): Promise<string> => {
      const indexed = { ...git, cwd, index: join(cwd, side) };
      const entries = changes.map((change) => [change.path, change[side]] as const);
      await putEntries(indexed, entries);
      return runGit(indexed, ["write-tree"]);
    };
    const trees = [await treeOf("before"), await treeOf("after")];
    const args = [
      "diff-tree",
      options?.binary ? "--binary" : "-p",
      "--no-renames",
      "--no-ext-diff",
      "--no-textconv",
      "--no-color",
      ...trees,
      "--",
    ];
    return (await gitBytes({ ...git, cwd, index: join(cwd, "none") }, args)).toString();
  });
}

export function readBlob(git: Git, state: FileState): Promise<Buffer> {
  return gitBytes(git, ["cat-file", "blob", state.blob]);
}
