import { type BigIntStats, cpSync, lstatSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { cp, mkdir, readdir, rename, rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { messageOf } from "../../types/refusal.js";
import { contains, resolvePath } from "../paths.js";
import type { Confinement } from "./confinement.js";

/** Each entry of a staged folder costs a mount, and bubblewrap's start grows with the square of their number. */
const MAX_ENTRIES = 400;

/**
 * A mount cannot open one name in a read-only folder: the name may not exist yet, and a mounted file cannot be replaced
 * by a rename. So the command sees a private stand-in for that folder, with the folder's other entries mounted in it
 * read-only, and what it did to the open names is carried over afterwards.
 */
export interface Stage {
  folder: string;
  standIn: string;
  /** The open paths under `folder`, each with the stamp of its copy, or `undefined` if it did not exist. */
  targets: Map<string, string | undefined>;
  /** The other entries. `mounted` leaves out the links, which are copied. */
  others: Set<string>;
  mounted: string[];
}

/** Sorts writable paths into stages, those to mount as they are, and those that cannot be opened. */
export function stage(
  { writable, throwaway }: Confinement,
  work: string,
): { stages: Stage[]; direct: string[]; closed: string[] } {
  const result = { stages: [] as Stage[], direct: [] as string[], closed: [] as string[] };
  const byFolder = new Map<string, string[]>(throwaway.map((folder) => [folder, []]));
  for (const path of writable) {
    let folder = path;
    while (!statOf(folder)?.isDirectory()) folder = dirname(folder);
    if (folder === path) result.direct.push(path);
    else byFolder.set(folder, [...(byFolder.get(folder) ?? []), path]);
  }

  for (const [folder, paths] of byFolder) {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (entries.length > MAX_ENTRIES) {
      for (const path of paths) (statOf(path) ? result.direct : result.closed).push(path);
      continue;
    }
    const standIn = join(work, String(result.stages.length));
    const one: Stage = { folder, standIn, targets: new Map(), others: new Set(), mounted: [] };
    mkdirSync(standIn);
    for (const entry of entries) {
      const [real, copy] = [join(folder, entry.name), join(standIn, entry.name)];
      if (entry.isFile() && paths.includes(real)) {
        cpSync(real, copy, { preserveTimestamps: true });
        continue;
      }
      one.others.add(real);
      if (entry.isSymbolicLink()) symlinkSync(readlinkSync(real), copy);
      else if (entry.isFile() || entry.isDirectory()) one.mounted.push(real);
    }
    for (const path of paths) one.targets.set(path, stampOf(join(standIn, relative(folder, path))));
    result.stages.push(one);
  }
  return result;
}

/** Carries the open names over into the workspace. Resolves to notes on whatever else the command left. */
export async function unstage({ folder, standIn, targets, others }: Stage, dir: string): Promise<string[]> {
  const notes: string[] = [];
  const strays: string[] = [];

  async function carry(copy: string, real: string): Promise<void> {
    const leadsToTarget = [...targets.keys()].some((target) => contains(real, target));
    const isPlain = leadsToTarget && (await resolvePath("/", real)).absolute === real;
    if (isPlain && targets.has(real)) {
      if (stampOf(copy) !== targets.get(real)) await move(copy, real);
    } else if (isPlain && statOf(copy)?.isDirectory()) {
      await mkdir(real, { recursive: true });
      for (const name of await readdir(copy)) await carry(join(copy, name), join(real, name));
    } else strays.push(relative(dir, real));
  }

  const left = await readdir(standIn);
  for (const [real, stamp] of targets) {
    if (stamp && !left.includes(relative(folder, real))) await rm(real, { force: true });
  }
  for (const name of left) {
    const real = join(folder, name);
    if (others.has(real)) continue;
    await carry(join(standIn, name), real).catch((error) => {
      notes.push(`${relative(dir, real)} could not be saved: ${messageOf(error)}`);
    });
  }
  if (strays.length > 0) notes.push(`Discarded, because they are outside your roots: ${strays.join(", ")}.`);
  return notes;
}

async function move(from: string, to: string): Promise<void> {
  if (statOf(from)?.isDirectory() && statOf(to)?.isFile()) await rm(to);
  // The state folder may be on another disk.
  await rename(from, to).catch(() =>
    cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true }),
  );
}

function stampOf(path: string): string | undefined {
  const stat = statOf(path);
  return stat && `${stat.ino} ${stat.size} ${stat.mode} ${stat.mtimeNs} ${stat.ctimeNs}`;
}

/** Of the entry itself, not of what it links to. */
export function statOf(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}
