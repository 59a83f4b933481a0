import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, rename, stat, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { FileState } from "../types/delivery.js";
import { type Git, gitFields, nulTerminated, runGit } from "./git.js";
import { diskView, isDraft, isStorable, withScratch } from "./git-disk.js";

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
