import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";

/** The folder of Muster's state and the user's settings: `home`, `$MUSTER_HOME`, or the platform's data folder. */
export function resolveHome(env: Environment, home?: string): string {
  const chosen = home || env.MUSTER_HOME;
  // A `~` arrives unexpanded from .env files and MCP clients' settings.
  if (chosen) return resolve(chosen.replace(/^~(?=$|\/)/, () => userFolder(env)));
  if (env.XDG_DATA_HOME && isAbsolute(env.XDG_DATA_HOME)) return join(env.XDG_DATA_HOME, "muster");
  if (process.platform === "darwin") return join(userFolder(env), "Library", "Application Support", "muster");
  return join(userFolder(env), ".local", "share", "muster");
}

export function userFolder(env: Environment): string {
  return env.HOME || homedir();
}

/** Files under `folder` whose names match, in a fixed order. Links are followed, each folder once. */
export function filesUnder(
  folder: string,
  name: RegExp,
  depth: number,
  onTooDeep: (folder: string) => void,
  seen = new Set<string>(),
): string[] {
  if (!isFolder(folder) || seen.has(realpathSync(folder))) return [];
  if (depth === 0) {
    onTooDeep(folder);
    return [];
  }
  seen.add(realpathSync(folder));
  // Names with a leading dot are editors' lock files and the like.
  const entries = readdirSync(folder).filter((entry) => !entry.startsWith(".") && entry !== "node_modules");
  return entries.sort().flatMap((entry) => {
    const path = join(folder, entry);
    if (isFolder(path)) return filesUnder(path, name, depth - 1, onTooDeep, seen);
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

/** A file's text with no BOM and with `\n` line ends, or `undefined` if there is no such file. */
export function readText(path: string, maxBytes: number): string | undefined {
  const bytes = readBytes(path, maxBytes);
  if (bytes === undefined) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Refusal("bad_encoding", `${path} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
}

function readBytes(path: string, maxBytes: number): Buffer | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Refusal("unreadable_file", `${path} is not an ordinary file. Give a file's path.`);
    if (stats.size > maxBytes) {
      const advice = "Make it smaller, or raise limits.fileBytes in the settings.";
      throw new Refusal("file_too_large", `${path} is ${stats.size} bytes, over the limit of ${maxBytes}. ${advice}`);
    }
    return readFileSync(path);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw new Refusal("unreadable_file", `${path} cannot be read: ${messageOf(error)}`);
  }
}
