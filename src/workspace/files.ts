import { createHash, randomUUID } from "node:crypto";
import {
  accessSync,
  type BigIntStats,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  type Stats,
} from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, posix, relative } from "node:path";
import { Refusal } from "../types/refusal.js";

/** What is at each path as git sees it, which never follows a symlink to a folder. Remembers the folders. */
export function diskView(top: string): (path: string) => Stats | undefined {
  const folders = new Map([[".", true]]);
  function look(path: string): Stats | undefined {
    const parent = posix.dirname(path);
    if (!folders.has(parent)) {
      folders.set(parent, Boolean(look(parent)?.isDirectory()) && permits(join(top, parent), constants.X_OK));
    }
    return folders.get(parent) ? lstatSync(join(top, path), { throwIfNoEntry: false }) : undefined;
  }
  return look;
}

export function permits(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Nothing may make a project's folder again once it has been moved. */
export function requireFolder(dir: string): void {
  if (existsSync(dir)) return;
  throw new Refusal("bad_dir", `The project's folder ${dir} is gone. If it was moved or renamed, put it back.`);
}

/** Git can hold symlinks and readable files, but no pipes, sockets or devices. */
export function isStorable(path: string, stats: Stats | undefined): boolean {
  return stats !== undefined && (stats.isSymbolicLink() || (stats.isFile() && permits(path, constants.R_OK)));
}

/** The name under which a file's next content is written. Always the same, so that a repeat after a crash clears it. */
export function draftNameOf(path: string): string {
  return `.muster-draft-${createHash("sha256").update(path).digest("hex").slice(0, 12)}`;
}

/** What a kill in the middle of a write leaves. It is nobody's work. */
export function isDraft(path: string): boolean {
  return /(^|\/)\.muster-draft-[0-9a-f]{12}$/.test(path);
}

/** The folders that hold `path`, nearest first. */
export function ancestorsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." || parent === path ? [] : [parent, ...ancestorsOf(parent)];
}

/** Those of `folders` that lie strictly inside `top`, relative to it. */
export function foldersInside(top: string, folders: readonly (string | undefined)[]): string[] {
  return folders
    .flatMap((folder) => (folder && existsSync(folder) ? [relative(realpathSync(top), realpathSync(folder))] : []))
    .filter((path) => path !== "" && path !== ".." && !path.startsWith("../"));
}

/** A folder of one call's own, so that a lock left in it by a crash is in nobody's way. */
export async function withScratch<T>(parent: string, use: (folder: string) => Promise<T>): Promise<T> {
  await mkdir(parent, { recursive: true });
  const folder = await mkdtemp(join(parent, "scratch-"));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A reader sees the old content or the new, never a part. */
export async function replaceFile(path: string, content: string | Buffer): Promise<void> {
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, content);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Empty if there is no such file. */
export function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** Of the entry itself, not of what it links to. */
export function statOf(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}
