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

export const readFileSync = (path: string) => Buffer.from(world.files.get(path) ?? "");

// A file is written as a draft, which is then renamed. Nothing waits between the two, so one draft at a time will do.

let draft = "";

export const constants = {};
export const [accessSync, rmSync, openSync, fchownSync, fchmodSync, fsyncSync, closeSync] = Array(7).fill(() => {});

export function writeFileSync(_: unknown, content: Buffer): void {
  draft = content.toString();
}

export function renameSync(_: string, path: string): void {
  checkWrite(path, draft);
  world.files.set(path, draft);
}
