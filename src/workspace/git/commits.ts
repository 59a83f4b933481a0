import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../types/refusal.js";
import { askGit, type Git, gitFailure, runGit, tryGit } from "./git.js";
import { type Checkout, commitOf } from "./repository.js";

/** Git holds a ref's lock for a moment. One that is this old was left by a killed process. */
const STALE_LOCK_MS = 10_000;

export function tipOf({ git }: Checkout, branch: string): Promise<string | null> {
  return commitOf(git, `refs/heads/${branch}`);
}

export async function requireTip(checkout: Checkout, branch: string): Promise<string> {
  const tip = await tipOf(checkout, branch);
  if (tip) return tip;
  throw new Refusal("no_branch", `${checkout.git.cwd} has no branch ${branch}. Restore it, or start a new job.`);
}

/** Compare and swap, for Muster's own refs only. `null` stands for no ref. False if the ref was not at `from`. */
export async function moveRef(
  checkout: Checkout,
  ref: string,
  from: string | null,
  to: string | null,
): Promise<boolean> {
  const args = ["update-ref", ...(to ? [ref, to] : ["-d", ref]), from ?? ""];
  const lock = join(checkout.commonDir, `${ref}.lock`);
  for (let attempt = 1; ; attempt++) {
    const outcome = await tryGit(checkout.git, ["-c", "core.filesRefLockTimeout=1000", ...args]);
    if (outcome.code === 0) return true;
    if ((await commitOf(checkout.git, ref)) !== from) return false;
    if (!outcome.stderr.includes(".lock': File exists") || attempt > 15) {
      throw new Refusal("ref_not_moved", `Git could not update ${ref} in ${checkout.git.cwd}: ${outcome.stderr}`);
    }
    const held = await stat(lock).catch(() => null);
    if (held && Date.now() - held.mtimeMs > STALE_LOCK_MS) await rm(lock, { force: true });
  }
}

export async function isAncestor(git: Git, ancestor: string, commit: string): Promise<boolean> {
  return ancestor === commit || (await askGit(git, ["merge-base", "--is-ancestor", ancestor, commit])) !== null;
}

export async function forkPoint(git: Git, left: string, right: string): Promise<string> {
  return (await askGit(git, ["merge-base", left, right])) ?? left;
}

export function commitTree(git: Git, tree: string, parents: readonly string[], message: string): Promise<string> {
  return runGit(git, ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree], message);
}

/** A commit that only gives a tree a place in history. The same arguments always give the same one. */
export function standIn(git: Git, tree: string, parents: readonly string[], message = "A stand-in\n"): Promise<string> {
  const variables = { GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" };
  return commitTree({ ...git, variables }, tree, [...new Set(parents)], message);
}

/** `null` stands for an empty project. */
export function treeOf(git: Git, commit: string | null): Promise<string> {
  return runGit(git, commit ? ["rev-parse", "--verify", `${commit}^{tree}`] : ["mktree"]);
}

export async function readCommit(git: Git, commit: string): Promise<{ tree: string; parents: string[]; text: string }> {
  const raw = await runGit(git, ["cat-file", "commit", commit]);
  const end = `${raw}\n\n`.indexOf("\n\n");
  const values = (name: string): string[] =>
    raw
      .slice(0, end)
      .split("\n")
      .flatMap((line) => (line.startsWith(`${name} `) ? [line.slice(name.length + 1)] : []));
  return { tree: values("tree").join(), parents: values("parent"), text: raw.slice(end + 2) };
}

/** Merges in git's object store, touching no file. In the tree, conflicts carry markers labelled as the two sides. */
export async function mergeTrees(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const outcome = await tryGit(git, args);
  if (outcome.code === 129) throw new Refusal("git_too_old", "Merging worktrees needs git 2.38 or newer. Upgrade git.");
  const [tree, ...conflicts] = outcome.stdout.toString().split("\0").filter(Boolean);
  if (!tree || (outcome.code !== 0 && conflicts.length === 0)) throw gitFailure(git, args, outcome);
  return { tree, conflicts };
}

/** Merges two trees as changes of a third. */
export async function mergeFrom(git: Git, base: string, ours: string, theirs: string): ReturnType<typeof mergeTrees> {
  if (ours === base || ours === theirs) return { tree: theirs, conflicts: [] };
  const parent = await standIn(git, base, []);
  return mergeTrees(git, await standIn(git, ours, [parent]), await standIn(git, theirs, [parent]));
}
