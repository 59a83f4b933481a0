import { existsSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../../types/task.js";
import { ownPaths, privatePaths, realOrSame, restrictions } from "../path-rules.js";
import { CONFIGURATION, contains, isProtected, relativeTo, resolvePath } from "../paths.js";
import type { Scope } from "../scope.js";
import { type Call, repositoryOf, trackedFiles } from "./repository.js";
import { straysOf } from "./strays.js";
import { matchesOutside, survey } from "./survey.js";

/** Each costs a mount. A Python project can have thousands, and the deep ones matter least. */
const MAX_IGNORED_FOLDERS = 200;

/** What one command may touch, in real absolute paths. The deepest entry above a path decides; the rest is read-only. */
export interface Confinement {
  /** Readable although they may lie in a hidden folder. */
  visible: string[];
  /** In the workspace. They may not exist yet. */
  writable: string[];
  /** Exceptions within `writable`. They may not exist yet. */
  readOnly: string[];
  hidden: string[];
  /** Read-only folders in which new entries may be made all the same, and are then discarded. */
  throwaway: string[];
  /** The member's temporary folder and the project's package caches, both writable. */
  temp: string;
  cache: string;
  network: boolean;
}

export interface Grants {
  network?: boolean;
  /** More paths to write, already approved. */
  writes?: string[];
  /** A person's check: the whole workspace is writable, and the network is on. */
  trusted?: boolean;
  /** Any check. Test runners make a cache at the top of the project, and some fail if they cannot. */
  isCheck?: boolean;
}

export function tempOf(scope: Scope): string {
  return join(realOrSame(scope.scratch), "tmp");
}

export async function confine(call: Call & Grants): Promise<Confinement> {
  const { scope, trusted } = call;
  const { dir } = scope;
  const roots = trusted ? [dir] : await openRoots(scope, call.writes ?? []);
  const read = restrictions(scope.policy.deny, ["Read"], scope);
  const edit = trusted ? [] : restrictions(scope.policy.deny, ["Edit"], scope);
  const state = realOrSame(scope.home);
  const found = roots.length + read.length > 0 ? await survey(dir, { read, edit }, state) : undefined;

  const repository = repositoryOf(dir);
  const gitPaths = repository ? [repository.gitDir, repository.commonDir] : [];
  const outside = await Promise.all(read.map((rule) => matchesOutside(rule, dir)));
  const denied = [...(found?.unreadable ?? []), ...outside.flat(), ...(await deniedInCheckout(scope))].map(realOrSame);
  const hidden = [...new Set([...privatePaths(scope), ...denied])].filter((path) => path !== dir && existsSync(path));

  const busy = trusted ? [] : scope.busy.flatMap((other) => other.roots);
  const strays = straysOf(scope);
  const configuration = CONFIGURATION.filter((name) => !strays.includes(name));
  const guarded = [...[...configuration, ...busy].map((name) => join(dir, name)), ...(found?.unwritable ?? [])];
  const closed = [...guarded, ...guarded.map(realOrSame), ...gitPaths];
  const shut = hidden.filter((path) => contains(dir, path));
  const isOpen = (path: string): boolean =>
    !isProtected(relativeTo(dir, path) ?? ".git") &&
    ![...closed, ...shut].some((other) => contains(other, path)) &&
    ![...edit, ...read].some((rule) => rule.matches(path));

  const extra = roots.length > 0 ? (found?.ignored ?? []).filter((path) => !within(roots, path)) : [];
  const writable = outermost([...roots, ...(await untracked(extra, call))].filter(isOpen));
  return {
    visible: [...ownPaths(scope), ...aroundWorkspace(scope)].filter((path) => path === dir || !within(denied, path)),
    writable,
    readOnly: outermost(closed.filter((path) => within(writable, path) && !within(shut, path))),
    hidden,
    throwaway: call.isCheck && !writable.includes(dir) ? [dir] : [],
    temp: tempOf(scope),
    cache: realOrSame(scope.cache),
    network: Boolean(trusted || call.network),
  };
}

/** Whether `path` is in a git-ignored folder that a sandboxed command of this member may write. */
export async function isInIgnoredFolder(scope: Scope, path: string): Promise<boolean> {
  if (scope.policy.roots.length === 0) return false;
  return within((await survey(scope.dir, { read: [], edit: [] }, realOrSame(scope.home))).ignored, path);
}

async function openRoots(scope: Scope, writes: string[]): Promise<string[]> {
  const open: string[] = [];
  for (const root of scope.policy.roots) {
    const real = await resolvePath(scope.dir, root).catch(() => null);
    // A root that is a link opens nothing: its member could point it anywhere.
    if (real?.relative === root) open.push(real.absolute);
  }
  for (const path of writes) {
    const { absolute, relative } = await resolvePath(scope.dir, path);
    if (relative !== null && isInside(relative, scope.outerRoots)) open.push(absolute);
  }
  return open;
}

/** A folder with tracked files is source, whatever `.gitignore` has been made to say. */
async function untracked(folders: string[], call: Call): Promise<string[]> {
  const nearest = folders.toSorted((a, b) => a.length - b.length).slice(0, MAX_IGNORED_FOLDERS);
  const tracked = await trackedFiles(nearest, call);
  return nearest.filter((folder) => !tracked.some((file) => contains(folder, file)));
}

/** What git needs to see. In a folder without git, a command could have written a `.git` that points anywhere. */
function aroundWorkspace(scope: Scope): string[] {
  const repository = repositoryOf(scope.dir);
  if (!repository) return [];
  const { top, gitDir, commonDir, checkout } = repository;
  const closed = privatePaths(scope);
  return [top, ...[gitDir, commonDir, checkout ?? top].filter((path) => !within(closed, path))];
}

/** From a worktree, the user's own copy of a denied file is as secret as the worktree's. */
async function deniedInCheckout(scope: Scope): Promise<string[]> {
  const repository = repositoryOf(scope.dir);
  if (!repository?.checkout) return [];
  const dir = join(repository.checkout, relativeTo(repository.top, scope.dir) ?? ".");
  const read = restrictions(scope.policy.deny, ["Read"], { dir, env: scope.env });
  return read.length > 0 ? (await survey(dir, { read, edit: [] }, realOrSame(scope.home))).unreadable : [];
}

export function within(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => contains(folder, path));
}

function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((path) => !unique.some((other) => other !== path && contains(other, path)));
}
