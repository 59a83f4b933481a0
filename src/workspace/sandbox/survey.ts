import { type Dirent, existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import ignore, { type Ignore } from "ignore";
import { statOf, textOf } from "../files.js";
import { contains, type PathRule, realOrSame } from "../paths.js";

// Walking the workspace.

/** What a sandbox has to treat specially in a workspace, as absolute paths. */
interface Survey {
  /** The topmost folders that git ignores. */
  ignored: string[];
  unreadable: string[];
  unwritable: string[];
}

interface IgnoreFile {
  folder: string;
  patterns: Ignore;
}

/** The entries of a folder that a survey acts on. */
interface Notable {
  stamp: string;
  hasIgnoreFile: boolean;
  entries: { path: string; isFolder: boolean; isUnreadable: boolean; isUnwritable: boolean }[];
}

/** A folder may change again within the resolution of its times. */
const UNSETTLED_MS = 2000;
const SURVEYS_KEPT = 16;
/** For each workspace and set of rules, what the last survey found in each folder. */
const lastSurveys = new Map<string, Map<string, Notable>>();

/**
 * One walk of the workspace, which reads only the folders that have changed since the last. It enters ignored folders
 * only if there are rules to put to their files.
 */
export async function survey(
  dir: string,
  deny: { read: PathRule[]; edit: PathRule[] },
  state: string,
): Promise<Survey> {
  const found: Survey = { ignored: [], unreadable: [], unwritable: [] };
  const hasRules = deny.read.length + deny.edit.length > 0;
  const key = JSON.stringify([dir, deny]);
  const [last, next] = [lastSurveys.get(key), new Map<string, Notable>()];

  async function notableIn(folder: string, stamp: string): Promise<Notable> {
    const all = await entriesOf(folder);
    const entries = all
      .filter((entry) => hasRules || entry.isDirectory() || entry.name === ".git")
      .map((entry) => {
        const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
        const isDenied = (rules: PathRule[]): boolean => rules.some((rule) => rule.matches(path, isFolder));
        return { path, isFolder, isUnreadable: isDenied(deny.read), isUnwritable: isDenied(deny.edit) };
      })
      .filter((entry) => entry.isFolder || entry.isUnreadable || entry.isUnwritable || entry.path.endsWith("/.git"));
    return { stamp, entries, hasIgnoreFile: all.some((entry) => entry.name === ".gitignore" && entry.isFile()) };
  }

  /** `above` is null inside an ignored folder. */
  async function visit(folder: string, above: IgnoreFile[] | null, locked: boolean): Promise<void> {
    const stats = statOf(folder);
    const stamp = stats && stats.ctimeMs < Date.now() - UNSETTLED_MS ? `${stats.ino} ${stats.ctimeNs}` : "";
    const known = last?.get(folder);
    const notable = stamp && known?.stamp === stamp ? known : await notableIn(folder, stamp);
    next.set(folder, notable);
    const files = above && notable.hasIgnoreFile ? [...above, ignoreFile(folder, join(folder, ".gitignore"))] : above;
    const deeper: Promise<void>[] = [];
    for (const { path, isFolder, isUnreadable, isUnwritable } of notable.entries) {
      if (path === state) continue;
      if (isUnreadable) {
        found.unreadable.push(path);
        continue;
      }
      const isGit = path.endsWith("/.git");
      const locks = isGit || (!locked && isUnwritable);
      if (locks) found.unwritable.push(path);
      if (!isFolder || isGit) continue;
      const ignored = files !== null && isIgnored(path, true, files);
      if (ignored) found.ignored.push(path);
      if (!ignored || hasRules) deeper.push(visit(path, ignored ? null : files, locked || locks));
    }
    await Promise.all(deeper);
  }

  await visit(dir, inherited(dir), false);
  lastSurveys.delete(key);
  lastSurveys.set(key, next);
  if (lastSurveys.size > SURVEYS_KEPT) lastSurveys.delete(lastSurveys.keys().next().value as string);
  return found;
}

/** What a rule that starts outside the workspace matches there. */
export async function matchesOutside(rule: PathRule, dir: string): Promise<string[]> {
  if (!rule.anchor) return [];
  const { base, rest } = rule.anchor;
  if (rest.length === 0) return [base];
  // A `**` from above the workspace would mean a walk of the whole disk or home folder for every command.
  const depth = rest.includes("**") && !contains(base, dir) ? Infinity : rest.filter((part) => part !== "**").length;

  async function search(folder: string, levels: number): Promise<string[]> {
    const found = (await entriesOf(folder)).map((entry) => {
      const path = join(folder, entry.name);
      if (rule.matches(path, entry.isDirectory())) return [path];
      return entry.isDirectory() && levels > 1 ? search(path, levels - 1) : [];
    });
    return (await Promise.all(found)).flat();
  }
  return search(base, depth);
}

function entriesOf(folder: string): Promise<Dirent[]> {
  return readdir(folder, { withFileTypes: true }).catch(() => []);
}

/** The patterns that reach `dir` from the repository around it, weakest first. */
function inherited(dir: string): IgnoreFile[] {
  const repository = repositoryOf(dir);
  if (!repository) return [];
  const files: IgnoreFile[] = [];
  for (let folder = dir; folder !== repository.top; ) {
    folder = dirname(folder);
    files.unshift(ignoreFile(folder, join(folder, ".gitignore")));
  }
  return [ignoreFile(repository.top, join(repository.commonDir, "info/exclude")), ...files];
}

function ignoreFile(folder: string, path: string): IgnoreFile {
  return { folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(textOf(path)) };
}

/** Tells whether git's rules ignore a path under `top`, which need not exist. It reads each ignore file once. */
export function ignoreRules(top: string): (path: string, isFolder: boolean) => boolean {
  const known = new Map<string, IgnoreFile[] | null>();
  /** `null` inside an ignored folder. */
  function filesFor(folder: string): IgnoreFile[] | null {
    if (!known.has(folder)) {
      const above = folder === top ? inherited(top) : !test(folder, true) && filesFor(dirname(folder));
      known.set(folder, above ? [...above, ignoreFile(folder, join(folder, ".gitignore"))] : null);
    }
    return known.get(folder) ?? null;
  }
  function test(path: string, isFolder: boolean): boolean {
    const files = filesFor(dirname(path));
    return files === null || isIgnored(path, isFolder, files);
  }
  return (path, isFolder) => path !== top && contains(top, path) && test(path, isFolder);
}

function isIgnored(path: string, isFolder: boolean, files: IgnoreFile[]): boolean {
  for (const { folder, patterns } of files.toReversed()) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length + 1) + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

// The repository around the workspace.

interface Repository {
  top: string;
  gitDir: string;
  /** Where objects and refs are. It differs from `gitDir` in a worktree. */
  commonDir: string;
  /** For a worktree, the checkout that it belongs to. */
  checkout?: string;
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
