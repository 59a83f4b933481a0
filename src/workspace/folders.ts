import { createHash } from "node:crypto";
import { join } from "node:path";

// The layout of Muster's home.

export function jobFolder(home: string, jobId: string): string {
  return join(home, "jobs", jobId);
}

export function memberFolder(home: string, jobId: string, memberId: number): string {
  return join(jobFolder(home, jobId), "members", String(memberId));
}

/** What a project's jobs share: snapshots, package caches and memory. */
export function projectFolder(home: string, dir: string): string {
  return join(home, "projects", digestOf(dir));
}

/** A folder's name for any text. */
export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
