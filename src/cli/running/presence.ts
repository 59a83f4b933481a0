import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { identify, isAlive } from "../../workspace/process.js";

// A note in a job's folder of the background process that runs it. It is only a hint: a second process does no harm.

const NOTE = "background.json";

export function signIn(folder: string): void {
  writeFileSync(join(folder, NOTE), JSON.stringify(identify(process.pid)));
}

export function signOut(folder: string): void {
  rmSync(join(folder, NOTE), { force: true });
}

export function isPresent(folder: string): boolean {
  try {
    return isAlive(JSON.parse(readFileSync(join(folder, NOTE), "utf8")));
  } catch {
    return false;
  }
}
