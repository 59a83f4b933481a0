import { existsSync } from "node:fs";
import { join } from "node:path";
import { listed } from "../../types/text.js";
import { statOf, textOf, withScratch } from "../files.js";
import { type Git, gitFields, readEntries, runGit, SUBMODULE, tryGit } from "../git/git.js";

// What a commit names and does not hold: submodules and Git LFS files. Both come from what the checkout has fetched.

const LARGEST_POINTER = 1024;

/** Writes a commit's files, and downloads nothing. */
export async function checkOut(git: Git, commit: string): Promise<void> {
  await runGit({ ...git, variables: { ...git.variables, GIT_LFS_SKIP_SMUDGE: "1" } }, [
    "read-tree",
    "--reset",
    "-u",
    commit,
  ]);
}

/** Replaces the LFS pointers of HEAD by their files. Resolves to what is missing. */
export async function fillLargeFiles(git: Git): Promise<string[]> {
  const withMagic = { ...git, variables: { GIT_LITERAL_PATHSPECS: "0" } };
  const paths = await gitFields(withMagic, ["ls-files", "-z", "--", ":(attr:filter=lfs)"]);
  if (paths.length === 0) return [];
  await tryGit(git, ["lfs", "checkout"]);
  const isPointer = (path: string): boolean =>
    Number(statOf(path)?.size) <= LARGEST_POINTER && textOf(path).startsWith("version https://git-lfs");
  const left = paths.filter((path) => isPointer(join(git.cwd, path)));
  if (left.length === 0) return [];
  return [`These Git LFS files are only pointers, since \`git lfs pull\` has not fetched them: ${listed(left, 5)}.`];
}

/** Writes each submodule as plain files, at the commit that `git.index` names. Resolves to what is missing. */
export async function fillSubmodules(git: Git, source: string, temp: string, under = ""): Promise<string[]> {
  if (!existsSync(join(git.cwd, ".gitmodules"))) return [];
  const problems: string[] = [];
  for (const [path, { mode, blob: commit }] of await readEntries(git)) {
    if (mode !== SUBMODULE) continue;
    await withScratch(temp, async (scratch) => {
      const gitDir = join(source, path, ".git");
      const inner = { cwd: join(git.cwd, path), env: git.env, gitDir, index: join(scratch, "index") };
      try {
        await checkOut(inner, commit);
        problems.push(...(await fillSubmodules(inner, join(source, path), temp, `${under}${path}/`)));
      } catch {
        const remedy = "`git submodule update --init --recursive` in the checkout would fetch it";
        problems.push(`The submodule ${under}${path} is empty, since its commit is not there: ${remedy}.`);
      }
    });
  }
  return problems;
}
