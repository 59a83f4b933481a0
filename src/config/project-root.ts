import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

export const SETTINGS_FILE = "muster.yaml";

/**
 * The folders from the project's root down to `dir`, which is a real path. The root is that of the repository.
 * Outside a repository it is the nearest folder with a `muster.yaml`, or else `dir` itself.
 */
export function foldersDownTo(dir: string): string[] {
  const upwards = [dir];
  for (let folder = dir; dirname(folder) !== folder; folder = dirname(folder)) upwards.push(dirname(folder));
  const repository = upwards.findIndex(isRepository);
  const root = repository >= 0 ? repository : upwards.findIndex(hasOwnSettings);
  return upwards.slice(0, Math.max(root, 0) + 1).reverse();
}

export function rootOf(dir: string): string {
  return foldersDownTo(dir)[0] ?? dir;
}

/** A repository inside a project is a project of its own. */
export function isInProject(dir: string, root: string): boolean {
  return dir.startsWith(root) && rootOf(dir) === root;
}

/** A home folder whose dotfiles are kept in git does not make one project of everything in it. */
function isRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) && !(existsSync(homedir()) && realpathSync(homedir()) === folder);
}

/** Anyone can leave a file in a shared folder such as /tmp. */
function hasOwnSettings(folder: string): boolean {
  const path = join(folder, SETTINGS_FILE);
  return existsSync(path) && statSync(path).uid === process.getuid?.();
}
