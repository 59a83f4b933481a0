import { existsSync } from "node:fs";
import { join } from "node:path";
import type { OpenedJob } from "../runtime/changes.js";
import type { Publication } from "../store/pull-request-schema.js";
import { Refusal } from "../types/refusal.js";
import { freeBranchName, musterBranches } from "../workspace/git/branch-names.js";
import { commitTree, forkPoint, isAncestor, mergeTrees, moveRef, standIn, treeOf } from "../workspace/git/commits.js";
import { askGit, type Git, tryGit } from "../workspace/git/git.js";
import { pushLargeFiles, type Remote, swapTip } from "../workspace/git/remote.js";
import { type Checkout, commitOf } from "../workspace/git/repository.js";
import { overlayJob } from "./overlay.js";

// The pull request's branch has one commit for each push, and whatever others add. The work's own history stays here.

/** Unlike the job's own branch, which a cluster may keep on the same remote. */
export async function nameBranch(git: Git, subject: string, jobId: string, isSecond: boolean): Promise<string> {
  const words = subject
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .match(/[a-z0-9]+/g) ?? ["change"];
  const mark = isSecond ? `${jobId.slice(0, 6)}-${Date.now().toString(36)}` : jobId.slice(0, 6);
  return freeBranchName(`muster/${words.slice(0, 6).join("-").slice(0, 48)}-${mark}`, await musterBranches(git));
}

/** The commit that a job's work builds on. Of a checkout, only what the forge has counts. */
export async function startOf({ tracker, job }: OpenedJob, { git }: Checkout, baseTip: string): Promise<string> {
  const { branch, startBranch } = tracker.sites;
  if (job.setup.branch) return forkPoint(git, await startBranch(), await branch.tip());
  return forkPoint(git, baseTip, (await commitOf(git, "HEAD")) ?? baseTip);
}

/** The commit that holds a job's work now. For a job without a branch, a ref of Muster's own stands in. */
export async function sourceOf(opened: OpenedJob, checkout: Checkout, start: string): Promise<string> {
  if (opened.job.setup.branch) return opened.tracker.sites.branch.tip();
  const { git } = checkout;
  const ref = `refs/muster/published/${opened.job.id}`;
  const found = await commitOf(git, ref);
  const last = found && (await isAncestor(git, start, found)) ? found : start;
  const { tree } = await overlayJob(opened, checkout, await treeOf(git, start));
  if (tree === (await treeOf(git, last))) return last;
  const commit = await commitTree(git, tree, [last], "The job's changes\n");
  await moveRef(checkout, ref, found, commit);
  return commit;
}

/**
 * What others have made of the work on the forge, as a commit that the work can merge. Since it follows the source that
 * was last pushed, even a branch that someone has rewritten merges as the change that they meant.
 */
export async function incomingFrom(git: Git, synced: string, theirs: string): Promise<string | null> {
  const tree = await treeOf(git, theirs);
  return tree === (await treeOf(git, synced)) ? null : standIn(git, tree, [synced, theirs]);
}

export type Draft =
  | { tree: string; parents: string[] }
  /** The forge has it all. */
  | null
  | { conflicts: string[]; incoming: string };

/** The next commit for the pull request's branch, which is at `theirs`. */
export async function draftCommit(
  git: Git,
  { start, synced, merged }: Publication & { start: string },
  { source, theirs, baseTip }: { source: string; theirs: string | null; baseTip: string },
): Promise<Draft> {
  const onto = theirs ?? (merged ? baseTip : start);
  const incoming = await incomingFrom(git, (theirs && synced) || merged || start, onto);
  const { tree, conflicts } = incoming
    ? await mergeTrees(git, source, incoming)
    : { tree: await treeOf(git, source), conflicts: [] };
  if (incoming && conflicts.length > 0) return { conflicts, incoming };

  // What the work has taken from the base must be known as that, or the pull request would show it as its own.
  const fork = await askGit(git, ["merge-base", source, baseTip]);
  if (fork && !(await isAncestor(git, fork, onto))) {
    if (theirs || !(await isAncestor(git, onto, fork))) return { tree, parents: [onto, fork] };
    return tree === (await treeOf(git, fork)) ? null : { tree, parents: [fork] };
  }
  return tree === (await treeOf(git, onto)) ? null : { tree, parents: [onto] };
}

/** Made with the person's identity, and signed if their commits are. */
export async function personalCommit(
  person: Git,
  { tree, parents }: { tree: string; parents: string[] },
  message: string,
): Promise<string> {
  const signs = (await askGit(person, ["config", "--type=bool", "commit.gpgSign"])) === "true";
  const args = ["commit-tree", ...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent]), tree];
  const { code, stdout, stderr } = await tryGit(person, args, message);
  if (code === 0) return stdout.toString().trim();
  throw new Refusal("commit_failed", `Git could not make the commit in ${person.cwd}. It said: ${stderr}`);
}

/** False if the branch has moved since it was at `from`. Nothing is ever replaced. */
export async function pushCommit(
  remote: Remote,
  branch: string,
  from: string | null,
  commit: string,
): Promise<boolean> {
  if (existsSync(join(remote.checkout.commonDir, "lfs", "objects"))) await pushLargeFiles(remote, commit);
  return swapTip(remote, branch, from, commit);
}
