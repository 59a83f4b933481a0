import { copyFileSync, existsSync, lstatSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../types/json.js";
import type { ProcessLog } from "../../types/process.js";
import { isInside, rootsOverlap } from "../../types/task.js";
import { statOf, textOf } from "../files.js";
import { ignoresItself, isDependency, isRebuilt } from "../ignored.js";
import {
  CONFIGURATION,
  configurationAbove,
  contains,
  isProtected,
  ownPaths,
  type PathRule,
  privatePaths,
  projectRoots,
  realOrSame,
  relativeTo,
  resolvePath,
  restrictions,
  type Scope,
  within,
} from "../paths.js";
import { findSystemProgram, runProcess } from "../process.js";
import { ignoreRules, matchesOutside, repositoryOf, survey } from "./survey.js";

/** Each costs a mount. A Python project can have thousands, and the deep ones matter least. */
const MAX_IGNORED_FOLDERS = 200;

/** What one command may touch, in real absolute paths. The deepest entry above a path decides; the rest is read-only. */
export interface Confinement {
  /** Readable although they may lie in a hidden folder. */
  visible: string[];
  /** In the workspace. They may not exist yet. */
  writable: string[];
  /** Exceptions within `writable` and `output`. They may not exist yet. */
  readOnly: string[];
  hidden: string[];
  /** Unset if the command may write the whole repository, or none of it. */
  output?: Output;
  /** The member's temporary folder. */
  temp: string;
  network: boolean;
}

/** A build writes outside its author's roots. What git ignores of that is kept, and the rest is discarded. */
export interface Output {
  /** The repository's root, since a package in a subfolder builds up there too. */
  top: string;
  /** Those of `writable` that a build may want to remove. */
  folders: string[];
  /** Why a path may be kept, with all that is in it. */
  kindOf(path: string, isFolder: boolean): "open" | "ignored" | null;
  /** Whether a path exists, and is nothing that a build makes. */
  isSource(path: string): boolean;
  /** Those of these ignored paths that are tracked all the same. */
  sourceAmong(paths: string[]): Promise<string[]>;
}

/**
 * Who can reach the ports that a command listens on. `machine`: anything here. `network`: the same, but of sandboxed
 * commands only those that have the network. `member`: its member's commands that have none.
 */
export type Reach = "machine" | "network" | "member" | "none";

/** How to start one command in a sandbox. */
export interface Launch {
  /** The program and arguments that come before the shell. */
  prefix: string[];
  variables: Environment;
  reach: Reach;
  /** Once the command is over. */
  finish(): Promise<Aftermath>;
}

export interface Aftermath {
  /** For the command's author. */
  notes: string[];
  /** The command saw sources changed that stay as they were. */
  hasLostEdits?: boolean;
}

export interface Grants {
  network?: boolean;
  /** More paths to write, already approved. */
  writes?: string[];
  /** A person's check: the whole workspace is writable, and the network is on. */
  trusted?: boolean;
  /** Any check. Even a read-only task's may have to build, although nothing of that is kept. */
  isCheck?: boolean;
  /** It goes on after its call, and has to see the files as they change. */
  isBackground?: boolean;
}

/** The call that a sandbox is being prepared for. */
export interface Call {
  scope: Scope;
  processes: ProcessLog;
  signal: AbortSignal;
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
  // A home folder that is a repository is no project.
  const top = repository && !contains(repository.top, realOrSame(scope.env.HOME ?? state)) ? repository.top : dir;
  const gitPaths = repository ? [repository.gitDir, repository.commonDir] : [];
  const outside = await Promise.all(read.map((rule) => matchesOutside(rule, dir)));
  const denied = [...(found?.unreadable ?? []), ...outside.flat(), ...(await deniedInCheckout(scope))].map(realOrSame);
  const hidden = [...new Set([...privatePaths(scope), ...denied])].filter((path) => path !== dir && existsSync(path));

  const busy = trusted ? [] : scope.busy.flatMap((other) => other.roots);
  const own = ownConfiguration(scope);
  const configuration = CONFIGURATION.filter((name) => !own.includes(name));
  const granted = await Promise.all((call.writes ?? []).map((path) => resolvePath(dir, path)));
  const lifted = granted.flatMap(({ relative }) => relative ?? []);
  const unsaved = trusted ? [] : (scope.unsaved ?? []).filter((path) => !rootsOverlap([path], lifted));
  const guarded = [
    ...[...configuration, ...busy, ...unsaved].map((name) => join(dir, name)),
    ...configurationAbove(scope),
    ...(found?.unwritable ?? []),
    ...(roots.length > 0 ? await deniedOutputAbove(scope, edit) : []),
  ];
  const closed = [...guarded, ...guarded.map(realOrSame), ...gitPaths];
  const shut = hidden.filter((path) => contains(dir, path));
  const isOpen = (path: string): boolean =>
    !isProtected(relativeTo(dir, path) ?? relativeTo(top, path) ?? ".git") &&
    ![...closed, ...shut].some((other) => contains(other, path)) &&
    ![...edit, ...read].some((rule) => rule.matches(path));

  const extra = roots.length > 0 ? (found?.ignored ?? []).filter((path) => !within(roots, path)) : [];
  const ignoredFolders = (await untracked(extra, call)).filter(isOpen);
  const writable = outermost([...roots.filter(isOpen), ...ignoredFolders]);
  const isIgnored = ignoreRules(top);
  const output: Output = {
    top,
    folders: ignoredFolders.filter((path) => !isShared(top, path)),
    kindOf(path, isFolder) {
      if (roots.length === 0 || !isOpen(path) || closed.some((other) => contains(path, other))) return null;
      if (within(roots, path)) return "open";
      const relative = relativeTo(top, path) ?? "";
      // No snapshot holds the person's ignored files outside the workspace.
      const isOutput = isIgnored(path, isFolder) && (contains(dir, path) || isRebuilt(relative));
      return isOutput || (isFolder && ignoresItself(relative)) ? "ignored" : null;
    },
    isSource(path) {
      const stats = statOf(path);
      return (
        Boolean(stats) && !isIgnored(path, Boolean(stats?.isDirectory())) && !isRebuilt(relativeTo(top, path) ?? "")
      );
    },
    async sourceAmong(paths) {
      const present = paths.filter((path) => existsSync(path));
      const tracked = await trackedFiles(present, call).catch(() => present);
      return present.filter((path) => tracked.some((file) => contains(path, file)));
    },
  };
  const hasOutput = (roots.length > 0 || call.isCheck) && !writable.includes(top);
  return {
    visible: [...ownPaths(scope), ...aroundWorkspace(scope)].filter((path) => path === dir || !within(denied, path)),
    writable,
    readOnly: outermost(closed.filter((path) => within(hasOutput ? [top] : writable, path) && !within(shut, path))),
    hidden,
    ...(hasOutput && { output }),
    temp: tempOf(scope),
    network: Boolean(trusted || call.network),
  };
}

/** Installed dependencies and Cargo's output are large, and their tools lock them against each other. */
function isShared(top: string, folder: string): boolean {
  const marks = ["pyvenv.cfg", ".rustc_info.json"];
  return isDependency(relativeTo(top, folder) ?? "") || marks.some((name) => existsSync(join(folder, name)));
}

/** Whether `path` is one that git ignores, which a sandboxed command of this member may write. */
export function isOpenOutput({ dir, policy }: Scope, path: string): boolean {
  return policy.roots.length > 0 && ignoreRules(dir)(path, false);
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

/** A denied file is as secret in the project above the workspace, and from a worktree in the user's own copy. */
async function deniedInCheckout(scope: Scope): Promise<string[]> {
  const roots = new Set([...projectRoots(scope), repositoryOf(scope.dir)?.checkout ?? scope.dir]);
  roots.delete(scope.dir);
  const found = [...roots].map(async (dir) => {
    const read = restrictions(scope.policy.deny, ["Read"], { dir, env: scope.env });
    return read.length > 0 ? (await survey(dir, { read, edit: [] }, realOrSame(scope.home))).unreadable : [];
  });
  return (await Promise.all(found)).flat();
}

/** Dependencies and output above the workspace are kept as a whole, so what `Edit` rules deny in them needs a guard. */
async function deniedOutputAbove(scope: Scope, edit: PathRule[]): Promise<string[]> {
  const [root] = projectRoots(scope);
  if (root === scope.dir || edit.length === 0) return [];
  const { unwritable } = await survey(root, { read: [], edit }, realOrSame(scope.home));
  return unwritable.filter((path) => !contains(scope.dir, path) && isRebuilt(relativeTo(root, path) ?? ""));
}

function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((path) => !unique.some((other) => other !== path && contains(other, path)));
}

// What git tracks.

/** The files under `paths` that git tracks, as absolute paths. */
export async function trackedFiles(paths: string[], call: Call): Promise<string[]> {
  if (paths.length === 0 || !repositoryOf(call.scope.dir)) return [];
  const names = await git(["ls-files", "-z", "--", ...paths], call);
  return names.split("\0").flatMap((name) => (name ? join(call.scope.dir, name) : []));
}

/** Writes an index in which `files` count as unchanged, since `git diff` dies on a file that it cannot open. */
export async function writeMaskedIndex(files: string[], index: string, copy: string, call: Call): Promise<void> {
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

// Configuration that the member's own commands created.

const stampsFileOf = ({ scratch }: Scope): string => join(scratch, "strays");

/** Changes with any later write to it or under it, whoever makes it. `null`: it is gone. */
function stampOf(dir: string, name: string): string | null {
  const newest = (path: string): number => {
    const stats = lstatSync(path);
    const inner = stats.isDirectory() ? readdirSync(path) : [];
    return inner.reduce((at, each) => Math.max(at, newest(join(path, each))), stats.ctimeMs);
  };
  try {
    return `${name} ${newest(join(dir, name))}`;
  } catch {
    return null;
  }
}

/**
 * The configuration that this member's own commands created, and nobody has changed since. Acceptance refuses it, so
 * the member must be able to take it away again.
 */
function ownConfiguration(scope: Scope): string[] {
  const recorded = textOf(stampsFileOf(scope)).split("\n");
  return CONFIGURATION.filter((name) =>
    recorded.some((stamp) => stamp.startsWith(`${name} `) && stamp === stampOf(scope.dir, name)),
  );
}

/** Call it before a command, and what it returns afterwards. */
export function watchConfiguration(scope: Scope): () => void {
  const { dir } = scope;
  const unguarded = [...ownConfiguration(scope), ...CONFIGURATION.filter((name) => !existsSync(join(dir, name)))];
  return () => {
    const stamps = unguarded.flatMap((name) => stampOf(dir, name) ?? []);
    if (stamps.length > 0) writeFileSync(stampsFileOf(scope), stamps.join("\n"));
    else rmSync(stampsFileOf(scope), { force: true });
  };
}
