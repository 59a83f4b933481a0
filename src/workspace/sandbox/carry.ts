import { chmodSync, type Dirent, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { cp, rename, rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { messageOf } from "../../types/refusal.js";
import { listed } from "../../types/text.js";
import { draftNameOf, statOf } from "../files.js";
import { isRebuilt } from "../ignored.js";
import { contains, realOrSame } from "../paths.js";
import type { Aftermath, Output } from "./confinement.js";

// Carrying what a command wrote in a private folder over to where it belongs.

const COMPARED_BYTES = 8 * 1024 * 1024;

/** An entry that a command left at `from`, and saw at `to`. */
export interface Written {
  from: string;
  to: string;
}

type Test = (entry: Written) => boolean;

/** Which of these private folders stand for a real one that the command emptied. */
export type Replaced = (folders: string[]) => Promise<Set<string>>;

/** The command whose writes are carried over. */
export interface Author {
  dir: string;
  startedAt: number;
  /** Where it can read the files that were not kept. */
  rejects: string;
}

export function writtenIn({ from, to }: Written): Written[] {
  return entriesOf(from).map(({ name }) => ({ from: join(from, name), to: join(to, name) }));
}

/** Keeps what `output` allows, and reports the rest. */
export async function keepOutput(
  all: Written[],
  output: Output,
  author: Author,
  replaced?: Replaced,
): Promise<Aftermath> {
  const { dir, startedAt, rejects } = author;
  const [open, ignored, discarded] = [[] as Written[], [] as Written[], [] as Written[]];
  const entries = [...all];
  for (const entry of entries) {
    const [left, real] = [statOf(entry.from), statOf(entry.to)];
    // An overlay notes a removal as a device.
    const kind = output.kindOf(entry.to, Boolean((left?.isCharacterDevice() ? real : left)?.isDirectory()));
    const inner = !kind && left?.isDirectory() && (real?.isDirectory() ?? true) ? writtenIn(entry) : undefined;
    if (kind) (kind === "open" ? open : ignored).push(entry);
    else if (inner && (real || inner.length > 0)) entries.push(...inner);
    else if (!isUnchanged(entry)) discarded.push(entry);
  }
  const source = await output.sourceAmong(ignored.map(({ to }) => to));
  discarded.push(...ignored.filter(({ to }) => source.includes(to)));
  const kept = [...open, ...ignored.filter(({ to }) => !source.includes(to))];

  const emptied = await replaced?.(kept.flatMap(foldersThatDiffer));
  const overtaken: Written[] = [];
  function spares(entry: Written): boolean {
    const [left, real] = [statOf(entry.from), statOf(entry.to)];
    if (!left || !real?.isFile()) return false;
    // A program of the person's may hold it open, and would go on writing to a file that was replaced.
    if (left.mtimeNs === real.mtimeNs && isUnchanged(entry)) return true;
    if (real.ctimeMs <= startedAt || isRebuilt(relative(output.top, entry.to))) return false;
    const wasOnlyOpened = left.isFile() && left.mtimeMs < startedAt;
    if (!wasOnlyOpened && !isUnchanged(entry)) overtaken.push(entry);
    return true;
  }
  const notes: string[] = [];
  for (const entry of kept) {
    await mergeUnder(entry, emptied, spares).catch((error) => {
      notes.push(`${relative(dir, entry.to)} could not be saved: ${messageOf(error)}`);
    });
  }

  const names = (some: Written[]): string => listed(some.map(({ to }) => relative(dir, to)).sort(), 12);
  if (overtaken.length > 0) {
    notes.push(`Someone else changed these while the command ran, and their version stays: ${names(overtaken)}.`);
  }
  const inside = discarded.filter(({ to }) => contains(dir, to));
  if (inside.length > 0) {
    const advice = "If you need such a change, run the command again with the path in `writes`.";
    notes.push(`What the command did outside your roots was not kept: ${names(inside)}. ${advice}`);
  }
  const above = discarded.filter(({ to }) => !contains(dir, to));
  if (above.length > 0) {
    const advice = "If you need such a change, say so in your result: `writes` cannot reach there.";
    notes.push(`What the command did outside the job's folder was not kept: ${names(above)}. ${advice}`);
  }
  if (setAside([...discarded, ...overtaken], output.top, rejects)) notes.push(`Those files are in ${rejects} for now.`);
  return { notes, hasLostEdits: source.length > 0 || discarded.some(({ to }) => output.isSource(to)) };
}

/** After `mv mine/a other/a` the private file is the only one. False if there is nothing to set aside. */
function setAside(entries: Written[], top: string, rejects: string): boolean {
  const files = entries.filter(({ from }) => statOf(from)?.isFile());
  if (files.length === 0) return false;
  try {
    discard(rejects);
    for (const { from, to } of files) {
      const copy = join(rejects, relative(top, to));
      mkdirSync(dirname(copy), { recursive: true });
      renameSync(from, copy);
    }
    return true;
  } catch {
    return false;
  }
}

/** An overlay copies a file as soon as it is opened for writing. */
function isUnchanged({ from, to }: Written): boolean {
  const [left, real] = [statOf(from), statOf(to)];
  if (!left?.isFile() || left.mode !== real?.mode || left.size !== real.size) return false;
  if (left.size >= COMPARED_BYTES) return left.mtimeNs === real.mtimeNs;
  try {
    return readFileSync(from).equals(readFileSync(to));
  } catch {
    return false;
  }
}

/** The private folders, at any depth, that lack an entry of their real one. */
function foldersThatDiffer(entry: Written): string[] {
  if (!statOf(entry.from)?.isDirectory() || !statOf(entry.to)?.isDirectory()) return [];
  const differs = entriesOf(entry.to).some(({ name }) => !statOf(join(entry.from, name)));
  return [...(differs ? [entry.from] : []), ...writtenIn(entry).flatMap(foldersThatDiffer)];
}

async function mergeUnder(entry: Written, emptied: Set<string> | undefined, spares: Test): Promise<void> {
  const folder = dirname(entry.to);
  let above = folder;
  while (!statOf(above)) above = dirname(above);
  if (realOrSame(above) !== above) throw new Error("a folder above it has become a link.");
  mkdirSync(folder, { recursive: true });
  await merge(entry, ({ from }) => Boolean(emptied?.has(from)), spares);
}

/** Moves an entry over the real one, and follows no link there. */
export async function merge(entry: Written, isEmptied: Test, spares?: Test): Promise<void> {
  if (spares?.(entry)) return;
  const { from, to } = entry;
  const [left, real] = [statOf(from), statOf(to)];
  if (left?.isDirectory() && real?.isDirectory()) {
    const gone = isEmptied(entry) ? entriesOf(to).filter(({ name }) => !statOf(join(from, name))) : [];
    for (const { name } of gone) await remove(join(to, name));
    for (const inner of writtenIn(entry)) await merge(inner, isEmptied, spares);
    return;
  }
  const isRemoved = left?.isCharacterDevice();
  if (real && (isRemoved || real.isDirectory() || left?.isDirectory())) await remove(to);
  if (left?.isDirectory()) permit(from);
  if (left?.isDirectory() || left?.isFile() || left?.isSymbolicLink()) await move(from, to);
}

async function remove(path: string): Promise<void> {
  // Node's `rm` goes on working after it has failed, so the modes are seen to first.
  permitAll(path);
  await rm(path, { recursive: true, force: true });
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

function permitAll(path: string): void {
  const folders = statOf(path)?.isDirectory() ? [path] : [];
  for (const each of folders) {
    permit(each);
    for (const entry of entriesOf(each)) if (entry.isDirectory()) folders.push(join(each, entry.name));
  }
}

/** Removes a private folder, whatever the modes in it. */
export function discard(folder: string): void {
  permitAll(folder);
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
