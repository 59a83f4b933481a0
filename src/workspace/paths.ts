import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { Refusal } from "../types/refusal.js";

/** As many links as Linux follows before it calls a path a loop. */
const MAX_LINKS = 40;

/** What Muster loads as configuration, relative to the workspace. */
export const CONFIGURATION = [
  "muster.yaml",
  ".muster",
  ".mcp.json",
  ".claude/agents",
  ".claude/skills",
  ".codex/agents",
  ".agents/skills",
];

export interface ResolvedPath {
  absolute: string;
  /** With `/` between its parts, and `.` for the workspace itself. `null`: outside the workspace. */
  relative: string | null;
}

/** Where `path` really leads from `dir`: through every symlink, also one whose target does not exist yet. */
export async function resolvePath(dir: string, path: string): Promise<ResolvedPath> {
  if (path.includes("\0")) throw new Refusal("bad_path", `${JSON.stringify(path)} holds a NUL character. Remove it.`);
  const base = follow("/", dir);
  const absolute = follow(base, path);
  return { absolute, relative: relativeTo(base, absolute) };
}

/** Part by part, as the kernel does: `link/..` is the parent of the link's target. */
function follow(from: string, path: string): string {
  let current = isAbsolute(path) ? "/" : from;
  const parts = path.split("/").reverse();
  let links = 0;
  for (let part = parts.pop(); part !== undefined; part = parts.pop()) {
    if (part === "" || part === ".") continue;
    const next = part === ".." ? dirname(current) : join(current, part);
    const target = linkAt(next);
    if (target === null) {
      current = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new Refusal("bad_path", `"${path}" is a loop of symbolic links. Use another path.`);
    if (isAbsolute(target)) current = "/";
    parts.push(...target.split("/").reverse());
  }
  return current;
}

/** Every call resolves some twenty parts, and a trip to the thread pool and an error for each would show in a step. */
function linkAt(path: string): string | null {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : null;
  } catch {
    return null;
  }
}

/** `path` as seen from `folder` (both absolute and normal), or `null` if it is not in there. */
export function relativeTo(folder: string, path: string): string | null {
  if (path === folder) return ".";
  const prefix = folder.endsWith("/") ? folder : `${folder}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : null;
}

export function contains(folder: string, path: string): boolean {
  return relativeTo(folder, path) !== null;
}

/** Git's own files at any depth, and Muster's configuration: no agent may write these. */
export function isProtected(relative: string): boolean {
  // macOS ignores letter case and some invisible characters in names.
  const path = relative
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toLowerCase();
  return path.split("/").includes(".git") || CONFIGURATION.some((name) => contains(name, path));
}
