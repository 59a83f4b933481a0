import * as fs from "node:fs";
import { dirname, join, posix } from "node:path";
import { Refusal } from "../../types/refusal.js";
import { isInside } from "../../types/task.js";
import { draftNameOf, permits } from "../../workspace/files.js";
import type { Scope } from "../../workspace/paths.js";
import { decideRead, decideWrite, locate, type Target } from "../gate/files.js";

const MAX_FILE_MIB = 32;
export const MAX_FILE_BYTES = MAX_FILE_MIB * 1024 * 1024;

/** Resolves a path for a call that passed the gate. A link may have changed while the call waited for a person. */
export async function reach(scope: Scope, path: string, kind: "read" | "write"): Promise<Target> {
  const target = await locate(scope, path);
  const decision = kind === "read" ? decideRead(target, scope) : decideWrite(target, scope);
  if (decision.verdict === "deny") throw new Refusal("denied", decision.reason);
  return target;
}

/** The regular file that is there, or `undefined` if nothing is. */
export function statOf({ absolute, given }: Target): fs.Stats | undefined {
  const stat = fs.existsSync(absolute) ? fs.statSync(absolute) : undefined;
  if (!stat || stat.isFile()) return stat;
  throw new Refusal(
    "not_a_file",
    `${given} ${stat.isDirectory() ? "is a folder. Name a file." : "is not a regular file."}`,
  );
}

export function bytesOf(target: Target): Buffer {
  if ((statOf(target)?.size ?? 0) > MAX_FILE_BYTES) {
    throw new Refusal("too_large", `${target.given} is over ${MAX_FILE_MIB} MiB. Use grep, or sed in bash.`);
  }
  return fs.readFileSync(target.absolute);
}

/** Writes a draft and renames it over the file, so that a full disk or a kill leaves the old content or the new. */
export function replace(target: Target, content: Buffer, scope: Scope): void {
  const { absolute, relative, given } = target;
  const old = statOf(target);
  // A rename would not mind.
  if (old && !permits(absolute, fs.constants.W_OK)) {
    throw new Refusal("read_only", `${given} is read-only. If it is meant to change, use chmod first.`);
  }
  const name = draftNameOf(absolute);
  const beside = join(dirname(absolute), name);
  // Where the root is the file itself, its folder is not the member's to write in.
  const ownsFolder = isInside(posix.dirname(relative ?? "."), scope.policy.roots);
  for (const draft of ownsFolder ? [beside] : [join(scope.scratch, name), beside]) {
    try {
      fs.mkdirSync(dirname(draft), { recursive: true });
      writeDraft(draft, content, old);
      fs.renameSync(draft, absolute);
      return;
    } catch (error) {
      fs.rmSync(draft, { force: true });
      const { code, message } = error as NodeJS.ErrnoException;
      // No rename crosses file systems.
      if (code === "EXDEV" && draft !== beside) continue;
      throw new Refusal(
        "not_written",
        `${given} could not be written (${message.split(",")[0]}). Nothing was changed.`,
      );
    }
  }
}

function writeDraft(path: string, content: Buffer, old: fs.Stats | undefined): void {
  fs.rmSync(path, { force: true });
  const file = fs.openSync(path, "wx", old ? 0o600 : 0o666);
  try {
    fs.writeFileSync(file, content);
    if (old) {
      try {
        fs.fchownSync(file, process.getuid?.() === 0 ? old.uid : -1, old.gid);
      } catch {
        // Only a member of the group may give a file to it.
      }
      fs.fchmodSync(file, old.mode & 0o7777);
    }
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}
