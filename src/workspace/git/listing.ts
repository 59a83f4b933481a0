import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { isInside } from "../../types/task.js";
import { ancestorsOf, diskView } from "../files.js";
import { type Git, gitFields, nulTerminated, readEntries, SUBMODULE, tryGit } from "./git.js";

// The files of a work tree, and which of them git ignores.

export interface Listing {
  /** Tracked, or not ignored. A tracked file may be missing from the disk. */
  files: string[];
  /** Ignored files and folders that exist. */
  ignored: string[];
}

/**
 * Lists the roots in `plain.cwd`, reading but never writing the repositories that it lies in or holds.
 * `plain` names a repository and an empty index, for the folders that belong to none.
 */
export async function listFiles(plain: Git, roots: readonly string[], hidden: readonly string[]): Promise<Listing> {
  const look = diskView(plain.cwd);
  const groups = byRepository(
    plain.cwd,
    roots.filter((path) => !isInside(path, hidden)),
  );

  const listing: Listing = { files: [], ignored: [] };
  // The loop also visits the nested repositories that it adds.
  for (const [folder, inner] of groups) {
    const found = await listFolder({ ...plain, cwd: join(plain.cwd, folder) }, inner, folder !== ".");
    const visible = (paths: string[]): string[] =>
      (folder === "." ? paths : paths.map((path) => `${folder}/${path}`)).filter((path) => !isInside(path, hidden));
    listing.files = listing.files.concat(visible(found.files));
    listing.ignored = listing.ignored.concat(visible(found.ignored));
    for (const nested of visible(found.nested)) {
      if (!look(nested)?.isDirectory() || !isInside(nested, roots)) continue;
      groups.delete(nested);
      groups.set(nested, ["."]);
    }
  }
  return listing;
}

/** Those of the paths that git ignores, whether or not they exist. `plain` is as for `listFiles`. */
export async function ignoredAmong(plain: Git, paths: readonly string[]): Promise<Set<string>> {
  const ignored = new Set<string>();
  const look = diskView(plain.cwd);
  // Git refuses a path that leads through a link.
  const plainPaths = paths.filter((path) => !ancestorsOf(path).some((folder) => look(folder)?.isSymbolicLink()));
  for (const [folder, inner] of byRepository(plain.cwd, plainPaths)) {
    const own = { cwd: join(plain.cwd, folder), env: plain.env };
    const git: Git = (await isGoverned(own, folder !== ".")) ? own : { ...plain, cwd: own.cwd };
    const variables = { ...git.variables, GIT_LITERAL_PATHSPECS: "0" };
    const input = nulTerminated(inner.map((path) => `./${path}`));
    const { stdout } = await tryGit({ ...git, variables }, ["check-ignore", "-z", "--stdin"], input);
    for (const path of stdout.toString().split("\0").slice(0, -1)) ignored.add(posix.join(folder, path));
  }
  return ignored;
}

/** Groups paths by the nested repository that they lie in, or under ".", and makes them relative to that. */
function byRepository(top: string, paths: readonly string[]): Map<string, string[]> {
  const look = diskView(top);
  const holdsRepository = (path: string): boolean =>
    path !== "." && Boolean(look(path)?.isDirectory()) && existsSync(join(top, path, ".git"));
  const groups = new Map<string, string[]>();
  for (const path of paths) {
    const folder = [path, ...ancestorsOf(path)].find(holdsRepository) ?? ".";
    const group = groups.get(folder) ?? [];
    group.push(folder === "." ? path : path.slice(folder.length + 1) || ".");
    groups.set(folder, group);
  }
  return groups;
}

async function listFolder(plain: Git, roots: string[], isNested: boolean): Promise<Listing & { nested: string[] }> {
  const own = { cwd: plain.cwd, env: plain.env };
  const git = (await isGoverned(own, isNested)) ? own : plain;
  const others = ["ls-files", "-z", "--others", "--exclude-standard"];
  const [tracked, untracked, ignored] = await Promise.all([
    readEntries(git, roots),
    gitFields(git, [...others, "--", ...roots]),
    // Git fails here for some roots inside an ignored folder, where nothing is observed anyway.
    gitFields(git, [...others, "--ignored", "--directory", "--", ...roots]).catch(() => []),
  ]);
  const files: string[] = [];
  const nested: string[] = [];
  for (const [path, { mode }] of tracked) (mode === SUBMODULE ? nested : files).push(path);
  for (const path of untracked) path.endsWith("/") ? nested.push(path.slice(0, -1)) : files.push(path);
  // Git also names a folder that merely holds nothing but ignored files, and then names those too.
  const paths = ignored.map((path) => path.replace(/\/$/, ""));
  const holders = new Set(paths.map((path) => posix.dirname(path)).flatMap((path) => [path, ...ancestorsOf(path)]));
  return { files, nested, ignored: paths.filter((path) => !holders.has(path)) };
}

/** A folder that its repository ignores as a whole, as a home folder's may, counts as being in none. */
async function isGoverned(git: Git, mustBeTop: boolean): Promise<boolean> {
  const answer = (await tryGit(git, ["rev-parse", "--is-inside-work-tree", "--show-prefix"])).stdout.toString();
  if (answer === "true\n\n") return true;
  if (mustBeTop || !answer.startsWith("true\n")) return false;
  return (await tryGit({ ...git, variables: { GIT_LITERAL_PATHSPECS: "0" } }, ["check-ignore", "-q", "."])).code !== 0;
}
