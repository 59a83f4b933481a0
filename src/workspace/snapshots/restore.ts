import { constants, readdirSync } from "node:fs";
import { chmod, copyFile, lstat, mkdir, open, readlink, rename, rm, rmdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Change, type FileState, sameState } from "../../types/delivery.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { ancestorsOf, diskView, draftNameOf, isStorable, permits, withScratch } from "../files.js";
import { type Git, nulTerminated, putEntries, readEntries, runGit } from "../git/git.js";

/** A folder to write in: `prefix` under the top of `git`'s work tree. */
export interface Target {
  git: Git;
  prefix: string;
  temp: string;
}

const UNREADABLE: FileState = { blob: "", mode: "" };
const NAMED_AT_MOST = 20;

/**
 * Takes each file from `before` to `after`, and returns the paths that it had to write.
 * Nothing is written if any file is in neither state, unless `overwrite` is set.
 */
export async function writeChanges(target: Target, changes: readonly Change[], overwrite = false): Promise<string[]> {
  const dir = join(target.git.cwd, target.prefix);
  const stateOf = await presentStates(target, changes);
  const due = changes.filter(({ path, after }) => !sameState(stateOf(path), after));
  if (due.length === 0) return [];
  if (!overwrite) {
    const edited = due.filter(({ path, before }) => !sameState(stateOf(path), before)).map(({ path }) => path);
    const inTheWay = [...new Set([...edited, ...obstacles(dir, due)])];
    if (inTheWay.length > 0) {
      const advice = "Nothing was written. Put them back or move them away, then try again.";
      throw new Refusal("changed_since", `These files have changed since: ${namePaths(inTheWay)}. ${advice}`);
    }
  }
  requireWritable(dir, due);

  await withScratch(target.temp, async (scratch) => {
    const git = { ...target.git, index: join(scratch, "index") };
    const entries = due.map(({ path, after }) => [target.prefix + path, after] as const);
    await putEntries(git, entries);
    await runGit(git, ["checkout-index", "--all", `--prefix=${scratch}/files/`]);
    for (const { path, after } of due) if (!after) await remove(dir, path);
    for (const { path, after } of due) {
      if (after) await place(join(scratch, "files", target.prefix, path), dir, path, after);
    }
  });
  return due.map(({ path }) => path);
}

export function namePaths(paths: readonly string[]): string {
  const rest = paths.length - NAMED_AT_MOST;
  return paths.slice(0, NAMED_AT_MOST).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** How the changed files stand on the disk now, as the target's repository would store them. */
export function presentStates(target: Target, changes: readonly Change[]): Promise<(path: string) => FileState | null> {
  const dir = join(target.git.cwd, target.prefix);
  const look = diskView(dir);
  const outside = changes.find(({ path }) => path.split("/").some((part) => ["", ".", "..", ".git"].includes(part)));
  if (outside) throw new Refusal("bad_path", `"${outside.path}" is not a file of the project. Nothing was written.`);
  return withScratch(target.temp, async (scratch) => {
    const git = { ...target.git, index: join(scratch, "index") };
    const present = changes.filter(({ path }) => isStorable(join(dir, path), look(path)));
    // Git takes line endings, and modes where the disk has none, from the entry that is already there.
    const known = present.map(({ path, before, after }) => [target.prefix + path, before ?? after] as const);
    await putEntries(git, known);
    const paths = nulTerminated(known.map(([path]) => path));
    await runGit(git, ["update-index", "-z", "--add", "--replace", "--info-only", "--stdin"], paths);
    const entries = await readEntries(git);
    return (path) => {
      const [state, stats] = [entries.get(target.prefix + path), look(path)];
      if (!state) return stats?.isDirectory() === false ? UNREADABLE : null;
      return stats?.isFile() ? { ...state, permissions: stats.mode & 0o7777 } : state;
    };
  });
}

/** Files that stand where a folder must go, or in a folder where a file must go, and that no change removes. */
function obstacles(dir: string, due: readonly Change[]): string[] {
  const look = diskView(dir);
  const filesIn = (path: string): string[] =>
    look(path)?.isDirectory() ? readdirSync(join(dir, path)).flatMap((name) => filesIn(`${path}/${name}`)) : [path];
  const removed = new Set(due.filter(({ after }) => !after).map(({ path }) => path));
  return due
    .filter(({ after }) => after)
    .flatMap(({ path }) =>
      look(path)?.isDirectory() ? filesIn(path) : ancestorsOf(path).filter((up) => look(up)?.isDirectory() === false),
    )
    .filter((path) => !removed.has(path));
}

function requireWritable(dir: string, due: readonly Change[]): void {
  const look = diskView(dir);
  const folders = new Set(due.map(({ path }) => ancestorsOf(path).find((up) => look(up)?.isDirectory()) ?? "."));
  const closed = [...folders].filter((folder) => !permits(join(dir, folder), constants.W_OK | constants.X_OK));
  if (closed.length === 0) return;
  const advice = "Nothing was written. Change their permissions, then try again.";
  throw new Refusal("not_writable", `These folders cannot be written to: ${namePaths(closed)}. ${advice}`);
}

async function remove(dir: string, path: string): Promise<void> {
  await rm(join(dir, path), { force: true });
  try {
    for (const folder of ancestorsOf(path)) await rmdir(join(dir, folder));
  } catch {
    // The first folder that still holds something ends the climb.
  }
}

async function place(source: string, dir: string, path: string, { permissions }: FileState): Promise<void> {
  const look = diskView(dir);
  const existing = look(path);
  const blocker = existing?.isDirectory() ? path : ancestorsOf(path).find((up) => look(up)?.isDirectory() === false);
  if (blocker) await rm(join(dir, blocker), { recursive: true });

  const draft = join(dirname(join(dir, path)), draftNameOf(join(dir, path)));
  try {
    await mkdir(dirname(draft), { recursive: true });
    await rm(draft, { force: true });
    const wanted = await lstat(source);
    if (wanted.isSymbolicLink()) await symlink(await readlink(source, "buffer"), draft);
    else {
      const kept = existing?.isFile() ? withExecutable(existing.mode, (wanted.mode & 0o100) !== 0) : wanted.mode;
      // Before the copy, so that a private file is never open to others.
      await chmod(source, permissions ?? kept);
      await copyFile(source, draft);
      const file = await open(draft);
      await file.sync().finally(() => file.close());
    }
    await rename(draft, join(dir, path));
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    const advice = "It is as it was, and others may have been written. Mend the cause, then try again.";
    throw new Refusal("not_written", `${path} could not be written (${messageOf(error).split(",")[0]}). ${advice}`);
  }
}

/** Git knows only whether a file is executable. A private file stays private. */
function withExecutable(mode: number, executable: boolean): number {
  return (mode & 0o666) | (executable ? 0o100 | ((mode & 0o444) >> 2) : 0);
}
