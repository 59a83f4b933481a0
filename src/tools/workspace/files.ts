import { readFileSync, type Stats, statSync } from "node:fs";
import { Refusal } from "../../nouns/refusal.js";
import type { Scope } from "../../workspace/scope.js";
import { decideRead, decideWrite, locate, type Target } from "../gate/files.js";

const MAX_FILE_MIB = 32;

/** Resolves a path for a call that passed the gate. A link may have changed while the call waited for a person. */
export async function reach(scope: Scope, path: string, kind: "read" | "write"): Promise<Target> {
  const target = await locate(scope, path);
  const decision = kind === "read" ? decideRead(target, scope) : decideWrite(target, scope);
  if (decision.verdict === "deny") throw new Refusal("denied", decision.reason);
  return target;
}

/** The size of a regular file, or `undefined` if nothing is there. */
export function sizeOf({ absolute, given }: Target): number | undefined {
  let stat: Stats | undefined;
  try {
    stat = statSync(absolute, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOTDIR") throw error;
  }
  if (!stat || stat.isFile()) return stat?.size;
  const fault = stat.isDirectory() ? "is a folder. Name a file; find lists them." : "is not a regular file.";
  throw new Refusal("not_a_file", `${given} ${fault}`);
}

export function bytesOf(target: Target): Buffer {
  const size = sizeOf(target);
  if (size === undefined) throw new Refusal("no_such_file", `${target.given} does not exist. Look for it with find.`);
  if (size > MAX_FILE_MIB * 1024 * 1024) {
    throw new Refusal("too_large", `${target.given} is over ${MAX_FILE_MIB} MiB. Use grep, or sed in bash.`);
  }
  return readFileSync(target.absolute);
}

/** Git's test: a NUL near the start. */
export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, 8000).includes(0);
}
