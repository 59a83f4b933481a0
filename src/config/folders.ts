import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/** The folders from the repository's root down to `dir`; only `dir` outside a repository. */
export function foldersDownTo(dir: string): string[] {
  const folders = [dir];
  for (let folder = dir; !existsSync(join(folder, ".git")); folder = dirname(folder)) {
    if (dirname(folder) === folder) return [dir];
    folders.unshift(dirname(folder));
  }
  return folders;
}

/** Files under `folder` whose names match, in a fixed order. Links are followed, each folder once. */
export function filesUnder(folder: string, name: RegExp, depth: number, seen = new Set<string>()): string[] {
  if (depth === 0 || !isFolder(folder) || seen.has(realpathSync(folder))) return [];
  seen.add(realpathSync(folder));
  // Names with a leading dot are editors' lock files and the like.
  const entries = readdirSync(folder).filter((entry) => !entry.startsWith(".") && entry !== "node_modules");
  return entries.sort().flatMap((entry) => {
    const path = join(folder, entry);
    if (isFolder(path)) return filesUnder(path, name, depth - 1, seen);
    return name.test(entry) ? [path] : [];
  });
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
