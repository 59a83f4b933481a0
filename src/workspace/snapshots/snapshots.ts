import { existsSync } from "node:fs";
import { mkdir, readFile, rename } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import type { Change, FileState } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { isInside } from "../../types/task.js";
import { ancestorsOf, foldersInside, replaceFile, withScratch } from "../files.js";
import {
  blobSize,
  diffTrees,
  dropEntries,
  type Git,
  gitFields,
  listFiles,
  type PatchOptions,
  patchOf,
  readBlob,
  runGit,
  sameState,
  stageFiles,
  staleEntries,
  withIndex,
} from "../git/git.js";
import { digestOf } from "../paths.js";
import { writeChanges } from "./restore.js";

export interface Snapshots {
  /** An id for the present state of the roots, ignored files aside. */
  take(roots: readonly string[]): Promise<string>;
  /** Both snapshots must have been taken of at least these roots. */
  changes(from: string, to: string, roots: readonly string[]): Promise<Change[]>;
  patch(changes: readonly Change[], options?: PatchOptions): Promise<string>;
  read(state: FileState): Promise<Buffer>;
  size(state: FileState): Promise<number>;
  /** Stores a file from elsewhere, so that it can be written. */
  keep(content: Buffer): Promise<void>;
  /** Takes each file from `before` to `after`, or none. Returns the paths that were not there already. */
  write(changes: readonly Change[]): Promise<string[]>;
}

interface Options {
  dir: string;
  /** Where the snapshots are kept. All jobs and processes of a project share it. */
  folder: string;
  env: Environment;
  /** Muster's state, left out if it lies inside `dir`. Defaults to `MUSTER_HOME`. */
  home?: string;
}

/** Overrules every `.gitattributes`, so that bytes are stored and restored as they are. */
const ATTRIBUTES = "* -text -filter -ident !eol !working-tree-encoding !diff\n";

/** Snapshots are trees in a repository of Muster's own, which borrows nothing from the user's. */
export function openSnapshots({ dir, folder, env, home = env.MUSTER_HOME }: Options): Snapshots {
  const [gitDir, temp] = [join(folder, "git"), join(folder, "temp")];
  const variables = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const git: Git = { cwd: dir, env, gitDir, variables };
  // Reading needs no project folder, which may be gone by then.
  const store: Git = { ...git, cwd: folder };
  const ignoredFile = (id: string): string => join(folder, "ignored", id);

  async function create(): Promise<void> {
    if (existsSync(gitDir)) return;
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await withScratch(temp, async (cwd) => {
      await runGit({ cwd, env, variables }, ["init", "--bare", "--template=", "git"]);
      await replaceFile(join(cwd, "git/info/attributes"), ATTRIBUTES);
      await runGit({ cwd, env, variables }, ["config", "--file=git/config", "core.ignoreCase", "false"]);
      await rename(join(cwd, "git"), gitDir).catch((error) => {
        if (!existsSync(gitDir)) throw error;
      });
    });
  }

  async function take(roots: readonly string[]): Promise<string> {
    await create();
    const key = digestOf(roots.toSorted().join("\0"));
    return withIndex(git, join(folder, "indexes", key), async (indexed) => {
      const [{ files, ignored }, known, stale] = await Promise.all([
        listFiles({ cwd: dir, env, gitDir }, roots, foldersInside(dir, [folder, home])),
        gitFields(indexed, ["ls-files", "-z"]),
        staleEntries(indexed),
      ]);
      const unknown = new Set(files);
      const unlisted = new Set(known.filter((path) => !unknown.delete(path)));
      await dropEntries(indexed, [...unlisted]);
      await stageFiles(indexed, [...stale.filter((path) => !unlisted.has(path)), ...unknown]);
      const id = `${await runGit(indexed, ["write-tree"])}-${key}`;
      if (ignored.length > 0 || existsSync(ignoredFile(id))) await replaceFile(ignoredFile(id), ignored.join("\0"));
      return id;
    });
  }

  async function ignoredIn(id: string): Promise<(path: string) => boolean> {
    const ignored = new Set(existsSync(ignoredFile(id)) ? (await readFile(ignoredFile(id), "utf8")).split("\0") : []);
    return (path) => [path, ...ancestorsOf(path)].some((part) => ignored.has(part));
  }

  async function changes(from: string, to: string, roots: readonly string[]): Promise<Change[]> {
    if (from === to) return [];
    const [wasIgnored, isIgnored] = [await ignoredIn(from), await ignoredIn(to)];
    // An edit to `.gitignore` neither creates nor deletes a file. Otherwise an undo could delete the user's `.env`.
    return (await diffTrees(store, treeOf(from), treeOf(to))).filter(
      ({ path, before, after }) =>
        isInside(path, roots) && (before || !wasIgnored(path)) && (after || !isIgnored(path)),
    );
  }

  return {
    take,
    changes,
    patch: (list, options) => patchOf(store, temp, list, options),
    read: (state) => readBlob(store, state),
    size: (state) => blobSize(store, state),
    async keep(content) {
      await create();
      await runGit(store, ["hash-object", "-w", "--stdin"], content);
    },
    write: async (list) => (list.length === 0 ? [] : writeChanges({ git, prefix: "", temp }, list)),
  };
}

function treeOf(id: string): string {
  return id.replace(/-.*/, "");
}

export function reverse(changes: readonly Change[]): Change[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

/** The net effect of `segments`, which are in time order, sorted by path. */
export function fold(segments: readonly (readonly Change[])[]): Change[] {
  const net = new Map<string, Change>();
  for (const change of segments.flat()) {
    net.set(change.path, { ...change, before: (net.get(change.path) ?? change).before });
  }
  return [...net.values()].filter(isReal).sort((left, right) => (left.path < right.path ? -1 : 1));
}

/** What is left of `all` once each file has been walked along those of `passed`, in time order, that chain on. */
export function ownChanges(all: readonly Change[], passed: readonly Change[]): Change[] {
  const own = new Map(all.map((change) => [change.path, change]));
  for (const step of passed) {
    const change = own.get(step.path);
    if (change && sameState(change.before, step.before)) own.set(step.path, { ...change, before: step.after });
  }
  return [...own.values()].filter(isReal);
}

function isReal(change: Change): boolean {
  return !sameState(change.before, change.after);
}
