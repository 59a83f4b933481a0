import { type Git, runGit } from "./git.js";

// Git keeps a branch as a path, so `muster` and `muster/job` cannot both exist, here or on a remote.

/** The branches, the remotes' too, that could be in the way of one of Muster's. */
export async function musterBranches(git: Git): Promise<string[]> {
  const patterns = ["refs/heads/", "refs/remotes/*/"].flatMap((at) => [`${at}muster*`, `${at}muster*/**`]);
  const refs = await runGit(git, ["for-each-ref", "--ignore-case", "--format=%(refname)", ...patterns]);
  return refs.split("\n").flatMap((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "") || []);
}

/** `wanted`, or if one of `branches` is in its way, a name with no folder. One that exists already is kept. */
export function freeBranchName(wanted: string, branches: readonly string[]): string {
  const flat = wanted.replaceAll("/", "-");
  const existing = [flat, wanted].find((name) => branches.includes(name));
  if (existing) return existing;
  // On a Mac, names that differ only in case are one file.
  const taken = branches.map((branch) => branch.toLowerCase());
  const isFree = (name: string): boolean =>
    !taken.some((branch) => branch.startsWith(`${name}/`) || name.startsWith(`${branch}/`));
  let name = isFree(wanted) ? wanted : flat;
  for (let number = 2; !isFree(name); number++) name = `${flat}-${number}`;
  return name;
}
