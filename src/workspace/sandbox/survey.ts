import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import ignore, { type Ignore } from "ignore";
import type { PathRule } from "../path-rules.js";
import { contains } from "../paths.js";
import { repositoryOf, textOf } from "./repository.js";

/** What a sandbox has to treat specially in a workspace, as absolute paths. */
export interface Survey {
  /** The topmost folders that git ignores. */
  ignored: string[];
  unreadable: string[];
  unwritable: string[];
}

interface IgnoreFile {
  folder: string;
  patterns: Ignore;
}

/** One walk of the workspace. It enters ignored folders only if there are rules to put to their files. */
export async function survey(
  dir: string,
  deny: { read: PathRule[]; edit: PathRule[] },
  state: string,
): Promise<Survey> {
  const found: Survey = { ignored: [], unreadable: [], unwritable: [] };
  const hasRules = deny.read.length + deny.edit.length > 0;

  /** `above` is null inside an ignored folder. */
  async function visit(folder: string, above: IgnoreFile[] | null, locked: boolean): Promise<void> {
    const entries = await entriesOf(folder);
    const hasOwn = entries.some((entry) => entry.name === ".gitignore" && entry.isFile());
    const files = above && hasOwn ? [...above, ignoreFile(folder, join(folder, ".gitignore"))] : above;
    const deeper: Promise<void>[] = [];
    for (const entry of entries) {
      const isFolder = entry.isDirectory();
      if (!isFolder && !hasRules && entry.name !== ".git") continue;
      const path = join(folder, entry.name);
      if (path === state) continue;
      if (deny.read.some((rule) => rule.matches(path, isFolder))) {
        found.unreadable.push(path);
        continue;
      }
      const locks = entry.name === ".git" || (!locked && deny.edit.some((rule) => rule.matches(path, isFolder)));
      if (locks) found.unwritable.push(path);
      if (!isFolder || entry.name === ".git") continue;
      const ignored = files !== null && isIgnored(path, files);
      if (ignored) found.ignored.push(path);
      if (!ignored || hasRules) deeper.push(visit(path, ignored ? null : files, locked || locks));
    }
    await Promise.all(deeper);
  }

  await visit(dir, inherited(dir), false);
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

function isIgnored(path: string, files: IgnoreFile[]): boolean {
  for (const { folder, patterns } of files.toReversed()) {
    const { ignored, unignored } = patterns.test(`${path.slice(folder.length + 1)}/`);
    if (ignored || unignored) return ignored;
  }
  return false;
}
