import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { statOf } from "../files.js";

/** Its input closes when this process dies, however that comes about. */
const MARK_DEATH = 'read -r _; [ ! -e "$0" ] || echo >>"$0"';
/** After a power cut, the last of these is all there is. */
const BEAT_MS = 1000;
const IDLE_MS = 5000;

/**
 * A file that tells, after a crash, when this process died. What changed later was not the doing of the calls that it
 * was running. The file exists only while there are such calls.
 */
export class Liveness {
  readonly name = randomUUID();
  private readonly path: string;
  private calls = 0;
  private witness: ChildProcess | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly folder: string) {
    this.path = join(folder, this.name);
  }

  hold(): void {
    if (this.calls === 0) {
      mkdirSync(this.folder, { recursive: true });
      writeFileSync(this.path, "");
      this.witness ??= this.startWitness();
      clearTimeout(this.timer);
      this.timer = setInterval(() => this.beat(), BEAT_MS).unref();
    }
    this.calls++;
  }

  release(): void {
    if (--this.calls > 0) return;
    rmSync(this.path, { force: true });
    clearInterval(this.timer);
    this.timer = setTimeout(() => {
      this.witness?.kill();
      this.witness = undefined;
    }, IDLE_MS).unref();
  }

  private beat(): void {
    try {
      utimesSync(this.path, new Date(), new Date());
    } catch {
      // The job's folder has been removed.
    }
  }

  private startWitness(): ChildProcess {
    const options = { cwd: "/", env: {}, detached: true };
    const child = spawn("/bin/sh", ["-c", MARK_DEATH, this.path], { ...options, stdio: ["pipe", "ignore", "ignore"] });
    child.on("error", () => {}).unref();
    (child.stdin as Socket | null)?.unref();
    return child;
  }
}

/** Until when the process with this file may have been alive. */
export function aliveUntil(folder: string, name: string): number {
  const stats = statOf(join(folder, name));
  if (!stats) return Infinity;
  // A write in the same tick of the clock has the same time, and must not be rounded to an earlier one.
  return Number(stats.mtimeNs) / 1e6 + (stats.size > 0 ? 0 : 2 * BEAT_MS);
}
