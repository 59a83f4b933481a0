import { createHash, randomUUID } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { readText } from "./files.js";

/** Something in a repository's files that could start a process or loosen a rule. */
export interface TrustRequest {
  /** Relative to the project. */
  file: string;
  /** The setting, such as `hooks.TaskCompleted`. */
  key: string;
  value: unknown;
  /** Hooks and checks: going on without them would accept work that the repository means to refuse. */
  gate?: boolean;
}

/** Answers a request. Whatever it does not grant is left out. */
export type Grant = (request: TrustRequest) => boolean;

export const grantAll: Grant = () => true;

/** `trust` answers for everything; without it, each request must be on record exactly as it reads now. */
export function grantFor(dir: string, home: string, trust: boolean | undefined): Grant {
  if (trust !== undefined) return () => trust;
  const digests = new Set(readText(recordPath(dir, home), Number.POSITIVE_INFINITY)?.split("\n"));
  return (request) => digests.has(digestOf(request));
}

export async function recordTrust(dir: string, home: string, requests: TrustRequest[]): Promise<void> {
  const path = recordPath(dir, home);
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, [`# ${JSON.stringify(dir)}`, ...requests.map(digestOf), ""].join("\n"), { mode: 0o600 });
  await rename(draft, path);
}

/** The whole request on one line, with nothing in it that a terminal would act on or hide. */
export function describeRequest({ file, key, value }: TrustRequest): string {
  const shown = JSON.stringify(value);
  const line = `${file}: ${key}: ${key === "database" ? shown.replace(/(\/\/[^:/@]*):[^/@]*@/, "$1:…@") : shown}`;
  return printable(line);
}

export function printable(line: string): string {
  return line.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

export function recordPath(dir: string, home: string): string {
  return join(home, "trust", sha256(existsSync(dir) ? realpathSync(dir) : resolve(dir)));
}

function digestOf({ file, key, value }: TrustRequest): string {
  return sha256(JSON.stringify([file, key, value]));
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
