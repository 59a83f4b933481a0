import { createHash } from "node:crypto";
import { existsSync, type Stats } from "node:fs";
import { readFile, readlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { deflate } from "node:zlib";
import { type FileState, sameState } from "../../types/delivery.js";
import { isStorable, replaceFile, withScratch } from "../files.js";
import { type Git, readBlob, runGit, tryGit } from "../git/git.js";
import type { Merge } from "./changes.js";

// Single files in the snapshots' repository. Starting git for each would cost more than the rest of a step.

const LINK = "120000";

const IN_MEMORY = 32 * 1024 * 1024;

function objectOf(content: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
}

/** The id that git gives to this content. */
export function blobOf(content: Buffer): string {
  return createHash("sha1").update(objectOf(content)).digest("hex");
}

export async function storeContent(gitDir: string, content: Buffer): Promise<string> {
  const blob = blobOf(content);
  const path = join(gitDir, "objects", blob.slice(0, 2), blob.slice(2));
  if (!existsSync(path)) await replaceFile(path, await promisify(deflate)(objectOf(content), { level: 1 }));
  return blob;
}

/** `null` if there is nothing at `path` that git could hold. */
export async function storeFile(git: Git & { gitDir: string }, path: string, stats?: Stats): Promise<FileState | null> {
  const absolute = join(git.cwd, path);
  if (!stats || !isStorable(absolute, stats)) return null;
  const modes = stats.isFile()
    ? { mode: stats.mode & 0o100 ? "100755" : "100644", permissions: stats.mode & 0o7777 }
    : { mode: LINK };
  if (stats.size > IN_MEMORY) {
    return { blob: await runGit(git, ["hash-object", "-w", "--no-filters", "--", path]), ...modes };
  }
  const content = await (stats.isFile() ? readFile(absolute) : readlink(absolute, "buffer")).catch((error) => {
    if (!/^(ENOENT|EISDIR|ENOTDIR|EINVAL)$/.test(error.code)) throw error;
  });
  return content ? { blob: await storeContent(git.gitDir, content), ...modes } : null;
}

export function merger(git: Git & { gitDir: string }, temp: string): Merge {
  /** `undefined` if they conflict, or are binary. */
  function mergeText(versions: FileState[]): Promise<string | undefined> {
    return withScratch(temp, async (cwd) => {
      for (const [at, state] of versions.entries()) await writeFile(join(cwd, `${at}`), await readBlob(git, state));
      const { code, stdout } = await tryGit({ ...git, cwd }, ["merge-file", "--stdout", "0", "1", "2"]);
      return code === 0 ? storeContent(git.gitDir, stdout) : undefined;
    });
  }

  return async (base, ours, theirs) => {
    if (sameState(ours, base)) return theirs;
    if (sameState(ours, theirs) || sameState(base, theirs)) return ours;
    if (!base || !ours || !theirs || [base, ours, theirs].some(({ mode }) => mode === LINK)) return undefined;
    const modes = sameState({ ...ours, blob: base.blob }, base) ? theirs : ours;
    if (ours.blob === base.blob) return { ...modes, blob: theirs.blob };
    const blob = [base.blob, ours.blob].includes(theirs.blob) ? ours.blob : await mergeText([ours, base, theirs]);
    return blob === undefined ? undefined : { ...modes, blob };
  };
}
