import { createHash, randomUUID } from "node:crypto";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { readText } from "./files.js";
import { foldersDownTo, rootOf } from "./project-root.js";

/** Something in a repository's files that could start a process or loosen a rule. */
export interface TrustRequest {
  /** The folder that the file is for. Trust is recorded there, so it holds wherever below it a job starts. */
  folder: string;
  /** Relative to where the job starts. */
  file: string;
  /** The setting, such as `hooks.TaskCompleted`. */
  key: string;
  value: unknown;
  /** Hooks and checks: going on without them would accept work that the repository means to refuse. */
  gate?: boolean;
}

/** Answers a request. Whatever it does not grant is left out. */
export type Grant = (request: TrustRequest) => boolean;

/** `trust` answers for everything; without it, each request must be on record exactly as it reads now. */
export function grantFor(dir: string, home: string, trust: boolean | undefined): Grant {
  if (trust !== undefined) return () => trust;
  const records = new Map(foldersDownTo(dir).map((folder) => [folder, new Set(linesOf(recordPath(folder, home)))]));
  // Version 0.1.0 recorded everything under the directory that the job started in.
  return (request) => [request.folder, dir].some((folder) => records.get(folder)?.has(digestOf(request, dir, folder)));
}

/** Replaces the record of each folder from the project's root down to `dir`. */
export async function recordTrust(dir: string, home: string, requests: TrustRequest[]): Promise<void> {
  for (const folder of foldersDownTo(dir)) {
    const digests = requests.filter((each) => each.folder === folder).map((each) => digestOf(each, dir, folder));
    const path = recordPath(folder, home);
    const draft = `${path}.${randomUUID()}`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, [`# ${JSON.stringify(folder)}`, ...digests, ""].join("\n"), { mode: 0o600 });
    await rename(draft, path);
  }
}

/** Removes the records of all the project's folders. */
export async function forgetTrust(dir: string, home: string): Promise<void> {
  const [root, records] = [rootOf(dir), join(home, "trust")];
  const others = (existsSync(records) ? readdirSync(records) : []).flatMap((name) => {
    const heading = /^# (".*")$/.exec(linesOf(join(records, name))[0] ?? "")?.[1];
    return heading && rootOf(realOrResolved(JSON.parse(heading))) === root ? join(records, name) : [];
  });
  const own = foldersDownTo(dir).map((folder) => recordPath(folder, home));
  await Promise.all([...own, ...others].map((path) => rm(path, { force: true })));
}

function linesOf(record: string): string[] {
  return readText(record, Number.POSITIVE_INFINITY)?.split("\n") ?? [];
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

export function recordPath(folder: string, home: string): string {
  return join(home, "trust", sha256(folder));
}

export function realOrResolved(dir: string): string {
  return existsSync(dir) ? realpathSync(dir) : resolve(dir);
}

/** A record names each file as seen from its own folder. */
function digestOf({ file, key, value }: TrustRequest, dir: string, folder: string): string {
  return sha256(JSON.stringify([relative(folder, resolve(dir, file)), key, value]));
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
