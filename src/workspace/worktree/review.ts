import { commitTree, forkPoint, isAncestor, mergeTrees, tipOf } from "../git/commits.js";
import { diffTrees, patchOf, runGit } from "../git/git.js";
import { type Checkout, commitOf } from "../git/repository.js";

export interface BranchReview {
  commit: string;
  /** The checkout's HEAD has all of it. */
  isMerged: boolean;
  paths: string[];
  patch: string;
}

/**
 * What a branch adds to all that it was built on: `base`, the branches in `inputs`, and what it has of the checkout's
 * HEAD. `null` if there is no such branch.
 */
export async function reviewBranch(
  checkout: Checkout,
  { branch, base, inputs, temp }: { branch: string; base?: string; inputs: string[]; temp: string },
): Promise<BranchReview | null> {
  const { git, prefix } = checkout;
  const commit = await tipOf(checkout, branch);
  if (!commit) return null;
  const head = await commitOf(git, "HEAD");
  const isMerged = head !== null && (await isAncestor(git, commit, head));
  const known = [base, ...(isMerged ? [] : [head])];
  for (const input of inputs) known.push(await tipOf(checkout, input));

  let from: string | undefined;
  for (const each of new Set(known)) {
    if (!each) continue;
    const fork = await forkPoint(git, each, commit);
    if (!from || (await isAncestor(git, from, fork))) from = fork;
    else if (!(await isAncestor(git, fork, from))) {
      const { tree, conflicts } = await mergeTrees(git, from, fork);
      if (conflicts.length === 0) from = await commitTree(git, tree, [from, fork], "What a branch was built on\n");
    }
  }
  const changes = await diffTrees(git, from ?? (isMerged ? commit : await runGit(git, ["mktree"])), commit, prefix);
  const patch = changes.length > 0 ? await patchOf(git, temp, changes, { binary: true }) : "";
  return { commit, isMerged, paths: changes.map(({ path }) => path), patch };
}
