import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { identify, isAlive } from "../../workspace/process-id.js";

// Names the background process that runs a job. It is only a hint: a second process does no harm.

const PID_FILE = "background.json";

export function writePidFile(folder: string): void {
  writeFileSync(join(folder, PID_FILE), JSON.stringify(identify(process.pid)));
}

export function removePidFile(folder: string): void {
  rmSync(join(folder, PID_FILE), { force: true });
}

export function hasLiveProcess(folder: string): boolean {
  try {
    return isAlive(JSON.parse(readFileSync(join(folder, PID_FILE), "utf8")));
  } catch {
    return false;
  }
}
