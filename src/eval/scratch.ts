import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ProcessId, ProcessLog } from "../types/process.js";
import { textOf } from "../workspace/files.js";
import { digestOf } from "../workspace/paths.js";
import { endGroup, identify, isAlive } from "../workspace/process.js";
import { discard, entriesOf } from "../workspace/sandbox/carry.js";

// The host's own work between jobs. No run holds its processes, so a folder does, and the next evaluation tidies up.

export interface Scratch {
  folder: string;
  signal: AbortSignal;
  processes: ProcessLog;
}

const parentIn = (home: string): string => join(home, "evals", "scratch");
const markOf = ({ pid, started }: ProcessId): string => `${pid}-${digestOf(started)}`;

/** The pid in a folder's name, if that process still lives. */
function ownerOf(name: string): number | undefined {
  const id = identify(Number(/^\d+/.exec(name)?.[0]));
  return id && isAlive(id) && name.startsWith(markOf(id)) ? id.pid : undefined;
}

/** A folder that goes away after `use`. It lies in Muster's home, which no agent can read. */
export async function inScratch<T>(
  home: string,
  signal: AbortSignal,
  use: (scratch: Scratch) => Promise<T>,
  label = "work",
): Promise<T> {
  signal.throwIfAborted();
  await mkdir(parentIn(home), { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(parentIn(home), `${markOf(identify(process.pid) as ProcessId)}-${label}-`));
  const fileOf = ({ pid }: ProcessId): string => join(folder, `process-${pid}`);
  const processes: ProcessLog = {
    started: (id) => writeFile(fileOf(id), id.started),
    ended: (id) => rm(fileOf(id), { force: true }),
  };
  try {
    return await use({ folder, signal, processes });
  } finally {
    discard(folder);
  }
}

/** Another living process that has a folder with this label, if there is one. */
export function otherUserOf(home: string, label: string): number | undefined {
  return entriesOf(parentIn(home))
    .filter(({ name }) => name.includes(`-${label}-`))
    .map(({ name }) => ownerOf(name))
    .find((pid) => pid !== undefined && pid !== process.pid);
}

/** Ends the commands, and removes the folders, that a killed process left. */
export async function clearAbandoned(home: string): Promise<void> {
  for (const { name } of entriesOf(parentIn(home))) {
    if (ownerOf(name) !== undefined) continue;
    const folder = join(parentIn(home), name);
    for (const entry of entriesOf(folder)) {
      const pid = Number(/^process-(\d+)$/.exec(entry.name)?.[1]);
      if (pid) await endGroup({ pid, started: textOf(join(folder, entry.name)) });
    }
    discard(folder);
  }
}
