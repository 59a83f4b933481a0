import { existsSync } from "node:fs";
import { appendFile, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import type { Change } from "../../types/delivery.js";
import { isInside } from "../../types/task.js";
import { ancestorsOf, statOf, textOf } from "../files.js";
import { gitFields, SUBMODULE, withIndex } from "../git/git.js";
import { filesAt, isRebuilt } from "../ignored.js";
import { requireReady, type Site } from "./site.js";

// What lies in a worktree and in no commit, and so goes with the worktree: ignored files, and those in a submodule.

/** A folder with more files is taken for a tool's own. */
const MOST_FILES = 2000;
const FOLDER = "040000";

export interface Missing {
  path: string;
  why: "ignored" | "submodule" | "empty";
}

/** Those of the paths that `commit` does not hold. A folder in which it `changes` nothing stands for what is new there. */
export async function missingFrom(site: Site, commit: string, paths: string[], changes: Change[]): Promise<Missing[]> {
  const missing: Missing[] = [];
  const { prefix } = site.checkout;
  let untracked: string[] | undefined;
  for (const path of paths.filter((each) => each !== ".")) {
    const full = prefix + path;
    const names = [full, ...ancestorsOf(full)];
    const lines = await gitFields(site.git, ["ls-tree", "-z", "-t", commit, "--", ...names]);
    const modeOf = (name: string): string | undefined => lines.find((line) => line.endsWith(`\t${name}`))?.slice(0, 6);
    if (names.some((name) => modeOf(name) === SUBMODULE)) missing.push({ path, why: "submodule" });
    else if (!modeOf(full))
      missing.push({ path, why: filesAt(site.git.cwd, full, () => false, 0) ? "empty" : "ignored" });
    else if (modeOf(full) === FOLDER && !changes.some((change) => isInside(change.path, [path]))) {
      untracked ??= await untrackedIn(site);
      const inside = untracked.filter((each) => isInside(each, [full]));
      missing.push(...inside.map((each): Missing => ({ path: each.slice(prefix.length), why: "ignored" })));
    }
  }
  return missing;
}

/** Notes a file that a member writes by hand, which therefore no build makes again. */
export async function noteWritten(site: Site, path: string): Promise<void> {
  if (isRebuilt(path)) await appendFile(join(site.stateDir, "written"), `${site.checkout.prefix}${path}\0`);
}

/** Such files, unless they are as they came with the worktree, or a build makes them. */
async function untrackedIn(site: Site): Promise<string[]> {
  const top = site.git.cwd;
  const { readyAt = Infinity, installs = [] } = await requireReady(site);
  const [ignored, entries] = await withIndex(site.git, site.index, (git) =>
    Promise.all([
      gitFields(git, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
      existsSync(join(top, ".gitmodules")) ? gitFields(git, ["ls-files", "-z", "--stage"]) : [],
    ]),
  );
  const submodules = entries.filter((line) => line.startsWith(SUBMODULE)).map((line) => line.replace(/^[^\t]*\t/, ""));
  const places = [...ignored, ...submodules].map((path) => path.replace(/\/$/, ""));
  const skips = (path: string): boolean => isRebuilt(path) || path.endsWith("/.git");
  const found = places.flatMap((path) => [...(filesAt(top, path, skips, MOST_FILES)?.keys() ?? [])]);
  const written = textOf(join(site.stateDir, "written"))
    .split("\0")
    .filter((path) => path && isInside(path, places));
  return [...new Set([...found, ...written])].filter((path) => {
    const at = Number(statOf(join(top, path))?.ctimeMs);
    return at > readyAt && !installs.some(([from, to]) => from <= at && at <= to);
  });
}

/** Does `work` while such files are away, and names them. */
export async function withoutUntracked<T>(site: Site, work: () => Promise<T>): Promise<{ result: T; paths: string[] }> {
  const [top, paths] = [site.git.cwd, await untrackedIn(site)];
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
