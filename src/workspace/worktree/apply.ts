import { sameState } from "../../types/delivery.js";
import { Refusal } from "../../types/refusal.js";
import { commitTree, forkPoint, isAncestor, mergeTrees, moveRef, requireTip } from "../git/commits.js";
import { diffTrees, runGit, tryGit } from "../git/git.js";
import { type Checkout, commitOf } from "../git/repository.js";
import { namePaths, presentStates, type Target, writeChanges } from "../snapshots/restore.js";

const APPLIED = "refs/muster/applied/";

/** Does a write of these paths, so that what it replaces can be saved first. */
export type Saving = (paths: string[], write: () => Promise<string[]>) => Promise<string[]>;

type Destination = Checkout & Target & { saving: Saving };

/** Writes what changed between two commits to the user's files, and to nothing else. */
export async function applyRange(target: Destination, from: string, to: string): Promise<string[]> {
  const changes = await diffTrees(target.git, from, to, target.prefix);
  const paths = changes.map(({ path }) => path);
  return paths.length === 0 ? [] : target.saving(paths, () => writeChanges(target, changes));
}

export async function applyBranch(target: Destination, branch: string, base: string): Promise<string[]> {
  const { git } = target;
  const tip = await requireTip(target, branch);
  const fork = await forkPoint(git, base, tip);
  // A job that went on after an apply brings only what is new, or Muster's own files would count as local changes.
  const mark = `${APPLIED}${branch}`;
  const applied = await commitOf(git, mark);
  const from = (await lastApplied(target, fork, tip)) ?? fork;

  const written = await applyRange(target, from, tip).catch(async (error) => {
    const head = await commitOf(git, "HEAD");
    if (!(error instanceof Refusal && error.code === "changed_since") || !head || head === fork) throw error;
    // Where HEAD is on another line of history, a stand-in for it keeps the base's own commits out of the merge.
    const ours = (await isAncestor(git, from, head))
      ? head
      : await commitTree(git, `${head}^{tree}`, [from], "Apply\n");
    const { tree, conflicts } = await mergeTrees(git, ours, tip);
    if (conflicts.length === 0) return applyRange(target, head, tree);
    const advice = `Nothing was written. Run "git merge ${branch}" to resolve them.`;
    throw new Refusal("apply_conflict", `Newer commits conflict with ${branch} in: ${namePaths(conflicts)}. ${advice}`);
  });
  await moveRef(target, mark, applied, tip);
  return written;
}

/** The latest commit before `tip` that is in the files: of this branch, or of one that it was built on. */
async function lastApplied(target: Target, fork: string, tip: string): Promise<string | null> {
  const marks = async (relation: string): Promise<string[]> => {
    const args = ["for-each-ref", "--format=%(objectname)", `--${relation}=${tip}`, `--no-merged=${fork}`, APPLIED];
    return (await runGit(target.git, args)).split("\n").filter(Boolean);
  };
  const commits = await marks("merged");
  // A branch that this one was built on may have gone on since, and been applied again.
  const later = await marks("no-merged");
  if (later.length > 0) {
    const { stdout } = await tryGit(target.git, ["merge-base", "--all", tip, ...later]);
    commits.push(...stdout.toString().split("\n").filter(Boolean));
  }
  let last: string | null = null;
  for (const commit of commits) {
    if (last && !(await isAncestor(target.git, last, commit))) continue;
    if (await isStillApplied(target, fork, commit, tip)) last = commit;
  }
  return last;
}

/** Whether an earlier tip is still in the files: none of them is back at the base, unless the job put it back. */
async function isStillApplied(target: Target, fork: string, applied: string, tip: string): Promise<boolean> {
  const { git, prefix } = target;
  if (applied === tip || !(await isAncestor(git, fork, applied))) return false;
  const lasting = new Set((await diffTrees(git, fork, tip, prefix)).map(({ path }) => path));
  const changes = (await diffTrees(git, fork, applied, prefix)).filter(({ path }) => lasting.has(path));
  const stateOf = await presentStates(target, changes);
  return changes.every(({ path, before }) => !sameState(stateOf(path), before));
}
