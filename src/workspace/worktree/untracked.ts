import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { ancestorsOf, statOf } from "../files.js";
import { gitFields, SUBMODULE, withIndex } from "../git/git.js";
import { filesAt, isRebuilt } from "../ignored.js";
import { requireReady, type Site } from "./site.js";

// What lies in a worktree and in no commit, and so goes with the worktree: ignored files, and those in a submodule.

/** A folder with more files is taken for a tool's own. */
const MOST_FILES = 2000;

/** Those of the paths that `commit` does not hold. */
export async function missingFrom(
  site: Site,
  commit: string,
  paths: string[],
): Promise<{ path: string; isInSubmodule: boolean }[]> {
  const missing = [];
  for (const path of paths.filter((each) => each !== ".")) {
    const full = site.checkout.prefix + path;
    const names = [full, ...ancestorsOf(full)];
    const lines = await gitFields(site.git, ["ls-tree", "-z", "-t", commit, "--", ...names]);
    const modeOf = (name: string): string | undefined => lines.find((line) => line.endsWith(`\t${name}`))?.slice(0, 6);
    const isInSubmodule = names.some((name) => modeOf(name) === SUBMODULE);
    if (isInSubmodule || !modeOf(full)) missing.push({ path, isInSubmodule });
  }
  return missing;
}

/** Does `work` while such files are away, unless they came with the worktree or a build makes them. Names them. */
export async function withoutUntracked<T>(site: Site, work: () => Promise<T>): Promise<{ result: T; paths: string[] }> {
  const top = site.git.cwd;
  const { readyAt = Infinity } = await requireReady(site);
  const [ignored, entries] = await withIndex(site.git, site.index, (git) =>
    Promise.all([
      gitFields(git, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
      existsSync(join(top, ".gitmodules")) ? gitFields(git, ["ls-files", "-z", "--stage"]) : [],
    ]),
  );
  const submodules = entries.filter((line) => line.startsWith(SUBMODULE)).map((line) => line.replace(/^[^\t]*\t/, ""));
  const skips = (path: string): boolean => isRebuilt(path) || path.endsWith("/.git");
  const found = [...ignored, ...submodules].flatMap((path) => [
    ...(filesAt(top, path.replace(/\/$/, ""), skips, MOST_FILES)?.keys() ?? []),
  ]);
  const paths = [...new Set(found)].filter((path) => Number(statOf(join(top, path))?.birthtimeMs) >= readyAt);
  try {
    for (const path of paths) await move(join(top, path), join(asideOf(site), path));
    return { result: await work(), paths: paths.map((path) => posix.relative(`/${site.checkout.prefix}`, `/${path}`)) };
  } finally {
    await putBack(site);
  }
}

/** Also after a crash. A file that has been made again stays, and so does whatever has taken its folder's place. */
export async function putBack(site: Site): Promise<void> {
  const aside = asideOf(site);
  for (const path of filesAt(aside, ".", () => false)?.keys() ?? []) {
    const isTaken = ancestorsOf(path).some((up) => statOf(join(site.git.cwd, up))?.isDirectory() === false);
    if (!isTaken && !statOf(join(site.git.cwd, path))) await move(join(aside, path), join(site.git.cwd, path));
  }
  await rm(aside, { recursive: true, force: true });
}

function asideOf(site: Site): string {
  return join(site.stateDir, "aside");
}

async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to);
}
