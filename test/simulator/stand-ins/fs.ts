import { checkWrite } from "../invariants/effects.js";
import { DIR, world } from "../world.js";

// A disk in memory, with no links and no empty folders.

export const existsSync = (path: string) =>
  path === DIR || /\/worktrees(\/[\w-]+)?$/.test(path) || world.files.has(path);
export const realpathSync = Object.assign((path: string) => path, { native: (path: string) => path });
export const readlink = async () => null;
export const mkdirSync = () => {};

export function statSync(path: string) {
  const content = world.files.get(path);
  if (!existsSync(path)) return undefined;
  return { size: content?.length, isFile: () => content !== undefined, isDirectory: () => content === undefined };
}

export const stat = async (path: string) => statSync(path);

export function writeFileSync(path: string, content: string): void {
  checkWrite(path, content);
  world.files.set(path, content);
}
