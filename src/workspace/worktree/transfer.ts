import { existsSync } from "node:fs";
import { readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { replaceFile } from "../files.js";
import { commitTree, moveRef, readCommit, requireTip, tipOf } from "../git/commits.js";
import { diffTrees } from "../git/git.js";
import { writeChanges } from "../snapshots/restore.js";
import { removeWorktree } from "./clean-up.js";
import { isReady, readRecord, type Site } from "./site.js";
import { presentTree, recover } from "./work.js";

// How a worktree passes from one host to another.

/** Such a commit only carries files that are not committed. Nothing is built on it, so it reaches no history. */
const IN_PROGRESS = "Work in progress, not committed";
const CUSTODY = "custody.json";

/** A commit of the worktree as it stands, which leaves its branch alone. The same files give the same commit. */
export async function pack(site: Site): Promise<string> {
  const record = await recover(site);
  const head = await requireTip(site.checkout, site.branch);
  const tree = await presentTree(site, record, head, site.checkout.prefix);
  if (tree === (await readCommit(site.git, head)).tree) return head;
  const variables = { GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" };
  return commitTree({ ...site.git, variables }, tree, [head], `${IN_PROGRESS}\n`);
}

/** What a host knows of a worktree that it has made. */
interface Custody {
  /** The stay of its job in which it was made. A worktree of an earlier one misses what other hosts have done. */
  stay: number;
  /** Where its branch was last seen on the remote. */
  seen: string | null;
}

/** `null` unless the worktree is ready, and was made during this stay. */
export async function custodyOf(site: Site, stay: number): Promise<Custody | null> {
  const path = join(site.stateDir, CUSTODY);
  if (!existsSync(path) || !isReady(site, await readRecord(site))) return null;
  const custody: Custody = JSON.parse(await readFile(path, "utf8"));
  return custody.stay === stay ? custody : null;
}

export function keepCustody(site: Site, custody: Custody): Promise<void> {
  return replaceFile(join(site.stateDir, CUSTODY), JSON.stringify(custody));
}

/** Makes the worktree anew, with `prepare`, as another host packed it. With `null`, it starts from the job's branch. */
export async function unpack(
  site: Site,
  stay: number,
  packed: string | null,
  prepare: () => Promise<void>,
): Promise<void> {
  await setAside(site);
  const commit = packed && (await readCommit(site.checkout.git, packed));
  const head = commit && commit.text === IN_PROGRESS ? (commit.parents[0] as string) : packed;
  if (head) await moveRef(site.checkout, `refs/heads/${site.branch}`, null, head);
  await prepare();
  if (head && packed) {
    await writeChanges({ git: site.git, prefix: "", temp: site.temp }, await diffTrees(site.git, head, packed), true);
  }
  await keepCustody(site, { stay, seen: packed });
}

/** What an earlier stay left is kept under a ref of its own, or if git cannot hold it all, in a renamed folder. */
async function setAside(site: Site): Promise<void> {
  const { checkout, git, stateDir, branch } = site;
  if ((existsSync(git.cwd) || existsSync(stateDir)) && !(await removeWorktree(site))) {
    await rename(git.cwd, `${git.cwd}.left-${Date.now()}`);
    await rm(stateDir, { recursive: true, force: true });
  }
  const left = await tipOf(checkout, branch);
  if (!left) return;
  await moveRef(checkout, `refs/muster/left/${left}`, null, left);
  await moveRef(checkout, `refs/heads/${branch}`, left, null);
}
