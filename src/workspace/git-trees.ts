import { join } from "node:path";
import type { Change, FileState } from "../types/delivery.js";
import { type Git, gitBytes, gitFields, runGit } from "./git.js";
import { withScratch } from "./git-disk.js";
import { putEntries, SUBMODULE } from "./git-index.js";

/** The files that differ between two trees or commits, relative to `prefix`, which is empty or ends in a slash. */
export async function diffTrees(git: Git, from: string, to: string, prefix = ""): Promise<Change[]> {
  const fields = await gitFields(git, ["diff-tree", "-r", "-z", "--no-renames", from, to, "--"]);
  const changes: Change[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [header = "", path = ""] = fields.slice(at, at + 2);
    const [oldMode = "", newMode = "", oldBlob = "", newBlob = ""] = header.slice(1).split(" ");
    const [before, after] = [stateOf(oldMode, oldBlob), stateOf(newMode, newBlob)];
    if (path.startsWith(prefix) && (before || after)) changes.push({ path: path.slice(prefix.length), before, after });
  }
  return changes;
}

function stateOf(mode: string, blob: string): FileState | null {
  return mode === "000000" || mode === SUBMODULE ? null : { blob, mode };
}

export interface PatchOptions {
  /** Includes the content of binary files, which `git apply` needs and a reader does not. */
  binary?: boolean;
}

/** Made in an empty work tree, so that no `.gitattributes` can pass a text file off as binary. */
export async function patchOf(
  git: Git,
  temp: string,
  changes: readonly Change[],
  options?: PatchOptions,
): Promise<string> {
  if (changes.length === 0) return "";
  return withScratch(temp, async (cwd) => {
    const treeOf = async (side: "before" | "after"): Promise<string> => {
      const indexed = { ...git, cwd, index: join(cwd, side) };
      const entries = changes.map((change) => [change.path, change[side]] as const);
      await putEntries(indexed, entries);
      return runGit(indexed, ["write-tree"]);
    };
    const trees = [await treeOf("before"), await treeOf("after")];
    const args = [
      "diff-tree",
      options?.binary ? "--binary" : "-p",
      "--no-renames",
      "--no-ext-diff",
      "--no-textconv",
      "--no-color",
      ...trees,
      "--",
    ];
    return (await gitBytes({ ...git, cwd, index: join(cwd, "none") }, args)).toString();
  });
}

export function readBlob(git: Git, state: FileState): Promise<Buffer> {
  return gitBytes(git, ["cat-file", "blob", state.blob]);
}

export async function blobSize(git: Git, state: FileState): Promise<number> {
  return Number(await runGit(git, ["cat-file", "-s", state.blob]));
}
