import { cpSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { statOf } from "../files.js";
import { isRebuilt } from "../ignored.js";
import { contains, within } from "../paths.js";
import { entriesOf, type Written, writtenIn } from "./carry.js";
import type { Output } from "./confinement.js";

/** Each entry of a staged folder costs a mount, and bubblewrap's start grows with the square of their number. */
const MAX_ENTRIES = 400;

/**
 * For a system without overlays. A mount cannot open one name in a read-only folder: the name may not exist yet, and a
 * mounted file cannot be replaced by a rename. So the command sees a private stand-in for that folder, with the
 * folder's other entries mounted in it read-only.
 */
export interface Stage {
  folder: string;
  standIn: string;
  /** The stamps of the files that were copied in, because the command may change them. */
  copies: Map<string, string | undefined>;
  /** The other entries. `mounted` leaves out the links, which are copied. */
  others: Set<string>;
  mounted: string[];
}

/** The dependencies and output that exist in the folders above the workspace, which no survey of it finds. */
export async function outputAbove(dir: string, output: Output): Promise<string[]> {
  const found: string[] = [];
  for (let folder = dir; folder !== output.top && contains(output.top, folder); ) {
    folder = dirname(folder);
    for (const entry of entriesOf(folder)) if (entry.isDirectory()) found.push(join(folder, entry.name));
  }
  const ignored = found.filter((path) => !contains(path, dir) && output.kindOf(path, true) === "ignored");
  const source = await output.sourceAmong(ignored);
  return ignored.filter((path) => !source.includes(path));
}

/** Stages the folders above the writable paths. Those in a folder too large for that are `direct`, or else `closed`. */
export function stage(
  writable: string[],
  output: Output,
  work: string,
): { stages: Stage[]; direct: string[]; closed: string[] } {
  const direct = writable.filter((path) => statOf(path)?.isDirectory());
  const folders = new Set([output.top]);
  for (const path of writable.filter((each) => !isRebuilt(each.slice(output.top.length)) || !direct.includes(each))) {
    for (let folder = dirname(path); contains(output.top, folder) && folder !== "/"; folder = dirname(folder)) {
      if (statOf(folder)?.isDirectory() && !within(direct, folder)) folders.add(folder);
    }
  }

  const stages: Stage[] = [];
  for (const folder of folders) {
    const entries = entriesOf(folder);
    if (entries.length > MAX_ENTRIES) continue;
    const standIn = join(work, `stage-${stages.length}`);
    const one: Stage = { folder, standIn, copies: new Map(), others: new Set(), mounted: [] };
    mkdirSync(standIn);
    for (const entry of entries) {
      const [real, copy] = [join(folder, entry.name), join(standIn, entry.name)];
      if (entry.isFile() && (writable.includes(real) || (isRebuilt(entry.name) && output.kindOf(real, false)))) {
        cpSync(real, copy, { preserveTimestamps: true });
        one.copies.set(real, stampOf(copy));
        continue;
      }
      one.others.add(real);
      if (entry.isSymbolicLink()) symlinkSync(readlinkSync(real), copy);
      else if (entry.isFile() || entry.isDirectory()) one.mounted.push(real);
    }
    stages.push(one);
  }

  const isStaged = (path: string): boolean =>
    statOf(dirname(path)) ? stages.some(({ folder }) => folder === dirname(path)) : isStaged(dirname(path));
  const crowded = writable.filter((path) => !direct.includes(path) && !isStaged(path));
  return {
    stages,
    direct: [...direct, ...crowded.filter((path) => statOf(path))],
    closed: crowded.filter((path) => !statOf(path)),
  };
}

/** Removes the files whose copies the command removed, and resolves to what it made or changed. */
export async function unstage({ folder, standIn, copies, others }: Stage): Promise<Written[]> {
  const left = writtenIn({ from: standIn, to: folder });
  for (const real of copies.keys()) if (!left.some(({ to }) => to === real)) await rm(real, { force: true });
  return left.filter(({ from, to }) => !others.has(to) && stampOf(from) !== copies.get(to));
}

function stampOf(path: string): string | undefined {
  const stat = statOf(path);
  return stat && `${stat.ino} ${stat.size} ${stat.mode} ${stat.mtimeNs} ${stat.ctimeNs}`;
}
