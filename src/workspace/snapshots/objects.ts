import { createHash } from "node:crypto";
import { existsSync, type Stats } from "node:fs";
import { readFile, readlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { deflate } from "node:zlib";
import { type FileState, sameState } from "../../types/delivery.js";
import { isStorable, replaceFile, withScratch } from "../files.js";
import { type Git, readBlob, tryGit } from "../git/git.js";
import type { Merge } from "./changes.js";

// Single files in the snapshots' repository. Starting git for each would cost more than the rest of a step.

const LINK = "120000";

/** Returns the content's id. With no `gitDir`, nothing is stored. */
export async function storeContent(gitDir: string | null, content: Buffer): Promise<string> {
  const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
  const blob = createHash("sha1").update(object).digest("hex");
  const path = gitDir && join(gitDir, "objects", blob.slice(0, 2), blob.slice(2));
  if (path && !existsSync(path)) await replaceFile(path, await promisify(deflate)(object, { level: 1 }));
  return blob;
}

/** `null` if there is nothing at `path` that git could hold. */
export async function storeFile(gitDir: string | null, path: string, stats?: Stats): Promise<FileState | null> {
  if (!stats || !isStorable(path, stats)) return null;
  const content = await (stats.isFile() ? readFile(path) : readlink(path, "buffer")).catch((error) => {
    if (!/^(ENOENT|EISDIR|ENOTDIR|EINVAL)$/.test(error.code)) throw error;
  });
  if (!content) return null;
  const blob = await storeContent(gitDir, content);
  if (!stats.isFile()) return { blob, mode: LINK };
  return { blob, mode: stats.mode & 0o100 ? "100755" : "100644", permissions: stats.mode & 0o7777 };
}

export function merger(git: Git & { gitDir: string }, temp: string): Merge {
  function mergeText(versions: FileState[]): Promise<{ blob?: string; isClean: boolean }> {
    return withScratch(temp, async (cwd) => {
      for (const [at, state] of versions.entries()) await writeFile(join(cwd, `${at}`), await readBlob(git, state));
      const args = ["merge-file", "--stdout", "0", "1", "2"];
      const plain = await tryGit({ ...git, cwd }, args);
      const { code, stdout } = plain.code === 0 ? plain : await tryGit({ ...git, cwd }, [...args, "--ours"]);
      // Git merges no binary file.
      return code === 0
        ? { blob: await storeContent(git.gitDir, stdout), isClean: plain.code === 0 }
        : { isClean: false };
    });
  }

  return async (base, ours, theirs) => {
    if (sameState(ours, base)) return { state: theirs, isClean: true };
    if (sameState(ours, theirs) || sameState(base, theirs)) return { state: ours, isClean: true };
    if (!base || !ours || !theirs || [base, ours, theirs].some(({ mode }) => mode === LINK)) {
      return { state: ours, isClean: false };
    }
    const modes = sameState({ ...ours, blob: base.blob }, base) ? theirs : ours;
    if (ours.blob === base.blob) return { state: { ...modes, blob: theirs.blob }, isClean: true };
    if ([base.blob, ours.blob].includes(theirs.blob)) return { state: { ...modes, blob: ours.blob }, isClean: true };
    const { blob = ours.blob, isClean } = await mergeText([ours, base, theirs]);
    return { state: { ...modes, blob }, isClean };
  };
}
