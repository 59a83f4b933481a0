import { chmodSync, type Dirent, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { cp, rename, rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { messageOf } from "../../types/refusal.js";
import { listed } from "../../types/text.js";
import { draftNameOf, statOf } from "../files.js";
import { realOrSame } from "../paths.js";
import type { Aftermath, Output } from "./confinement.js";

// Carrying what a command wrote in a private folder over to where it belongs.

const COMPARED_BYTES = 8 * 1024 * 1024;

/** An entry that a command left at `from`, and saw at `to`. */
export interface Written {
  from: string;
  to: string;
}

/** Which of these private folders stand for a real one that the command emptied. */
export type Replaced = (folders: string[]) => Promise<Set<string>>;

export function writtenIn({ from, to }: Written): Written[] {
  return entriesOf(from).map(({ name }) => ({ from: join(from, name), to: join(to, name) }));
}

/** Keeps what `output` allows, and reports the rest. */
export async function keepOutput(all: Written[], output: Output, dir: string, replaced?: Replaced): Promise<Aftermath> {
  const [open, ignored, discarded] = [[] as Written[], [] as Written[], [] as string[]];
  const entries = [...all];
  for (const entry of entries) {
    const [left, real] = [statOf(entry.from), statOf(entry.to)];
    // An overlay notes a removal as a device.
    const kind = output.kindOf(entry.to, Boolean((left?.isCharacterDevice() ? real : left)?.isDirectory()));
    const inner = !kind && left?.isDirectory() && (real?.isDirectory() ?? true) ? writtenIn(entry) : undefined;
    if (kind) (kind === "open" ? open : ignored).push(entry);
    else if (inner && (real || inner.length > 0)) entries.push(...inner);
    else if (!isUnchanged(entry)) discarded.push(entry.to);
  }
  const source = await output.sourceAmong(ignored.map(({ to }) => to));
  discarded.push(...source);
  const kept = [...open, ...ignored.filter(({ to }) => !source.includes(to))];

  const emptied = await replaced?.(kept.flatMap(foldersThatDiffer));
  const notes: string[] = [];
  for (const entry of kept) {
    await mergeUnder(entry, emptied).catch((error) => {
      notes.push(`${relative(dir, entry.to)} could not be saved: ${messageOf(error)}`);
    });
  }
  if (discarded.length === 0) return { notes };
  const names = listed(discarded.map((path) => relative(dir, path)).sort(), 12);
  const advice = "If you need such a change, run the command again with the path in `writes`.";
  notes.push(`What the command did outside your roots was not kept: ${names}. ${advice}`);
  return { notes, hasLostEdits: source.length > 0 || discarded.some(output.isSource) };
}

/** An overlay copies a file as soon as it is opened for writing. */
function isUnchanged({ from, to }: Written): boolean {
  const [left, real] = [statOf(from), statOf(to)];
  if (!left?.isFile() || left.mode !== real?.mode || left.size !== real.size) return false;
  return left.mtimeNs === real.mtimeNs || (left.size < COMPARED_BYTES && readFileSync(from).equals(readFileSync(to)));
}

/** The private folders, at any depth, that lack an entry of their real one. */
function foldersThatDiffer(entry: Written): string[] {
  if (!statOf(entry.from)?.isDirectory() || !statOf(entry.to)?.isDirectory()) return [];
  const differs = entriesOf(entry.to).some(({ name }) => !statOf(join(entry.from, name)));
  return [...(differs ? [entry.from] : []), ...writtenIn(entry).flatMap(foldersThatDiffer)];
}

async function mergeUnder(entry: Written, emptied?: Set<string>): Promise<void> {
  const folder = dirname(entry.to);
  let above = folder;
  while (!statOf(above)) above = dirname(above);
  if (realOrSame(above) !== above) throw new Error("a folder above it has become a link.");
  mkdirSync(folder, { recursive: true });
  await merge(entry, ({ from }) => Boolean(emptied?.has(from)));
}

/** Moves an entry over the real one, and follows no link there. */
export async function merge(entry: Written, isEmptied: (folder: Written) => boolean): Promise<void> {
  const { from, to } = entry;
  const [left, real] = [statOf(from), statOf(to)];
  if (left?.isDirectory() && real?.isDirectory()) {
    const gone = isEmptied(entry) ? entriesOf(to).filter(({ name }) => !statOf(join(from, name))) : [];
    for (const { name } of gone) await rm(join(to, name), { recursive: true, force: true });
    for (const inner of writtenIn(entry)) await merge(inner, isEmptied);
    return;
  }
  const isRemoved = left?.isCharacterDevice();
  if (real && (isRemoved || real.isDirectory() || left?.isDirectory())) await rm(to, { recursive: true, force: true });
  if (left?.isDirectory()) permit(from);
  if (left?.isDirectory() || left?.isFile() || left?.isSymbolicLink()) await move(from, to);
}

async function move(from: string, to: string): Promise<void> {
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
  // The state folder may be on another disk.
  await rename(from, to).catch(async () => {
    if (statOf(from)?.isDirectory()) return cp(from, to, options);
    const draft = join(dirname(to), draftNameOf(to));
    try {
      await cp(from, draft, options);
      await rename(draft, to);
    } finally {
      await rm(draft, { force: true });
    }
  });
}

/** Overlays and Go leave folders that not even their owner may change. */
function permit(folder: string): void {
  const mode = Number(statOf(folder)?.mode ?? 0o700);
  if ((mode & 0o700) !== 0o700) chmodSync(folder, mode | 0o700);
}

/** Removes a private folder, whatever the modes in it. */
export function discard(folder: string): void {
  const folders = [folder];
  for (const each of folders) {
    permit(each);
    for (const entry of entriesOf(each)) if (entry.isDirectory()) folders.push(join(each, entry.name));
  }
  rmSync(folder, { recursive: true, force: true });
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
