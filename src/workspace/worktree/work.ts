import { existsSync } from "node:fs";
import { mkdir, readFile, rename } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Change } from "../../types/delivery.js";
import { Refusal } from "../../types/refusal.js";
import { diskView, withScratch } from "../files.js";
import { commitTree, isAncestor, mergeTrees, moveRef, readCommit, requireTip } from "../git/commits.js";
import { copyIndex, diffTrees, putEntries, runGit, withIndex } from "../git/git.js";
import { reverse } from "../snapshots/changes.js";
import { writeChanges } from "../snapshots/restore.js";
import { isLockFile } from "./lock-files.js";
import { type ReadyRecord, requireReady, type Site, writeRecord } from "./site.js";
import { stageTree } from "./staging.js";

export type Synced = { commit: string; tip: string } | { conflicts: string[] };

/**
 * An unfinished merge is a commit that lists its conflicts, so it lasts wherever the branch does.
 * It is replaced, never built on, which keeps markers out of the job branch's history.
 */
const UNFINISHED = "Unfinished merge, with conflicts in:\n\n";

export function presentTree(site: Site, record: ReadyRecord, base: string, prefix: string): Promise<string> {
  return withIndex(site.git, site.index, (git) => stageTree(git, { base, prefix, except: record.prepared }));
}

/** Commits the files under `prefix`, if they have changed, and returns the branch's tip. */
export async function saveWork(site: Site, prefix: string): Promise<string> {
  const record = await recover(site);
  const head = await requireTip(site.checkout, site.branch);
  const [last, tree] = [await readCommit(site.git, head), await presentTree(site, record, head, prefix)];
  if (tree === last.tree) return head;
  const commit = last.text.startsWith(UNFINISHED)
    ? await commitTree(site.git, tree, last.parents, last.text)
    : await commitTree(site.git, tree, [head], `Work of ${site.name}\n`);
  await moveBranch(site, record, head, commit);
  return commit;
}

export async function syncWork(site: Site): Promise<Synced> {
  let head = await saveWork(site, site.checkout.prefix);
  const record = await requireReady(site);
  if (record.untold) return tell(site, record.untold);

  const last = await readCommit(site.git, head);
  if (last.text.startsWith(UNFINISHED)) {
    const marked = await stillMarked(site, JSON.parse(last.text.slice(UNFINISHED.length)), last.parents);
    if (marked.length > 0) return tell(site, marked);
    const concluded = await commitTree(site.git, last.tree, last.parents, mergeMessage(site));
    await moveBranch(site, record, head, concluded);
    head = concluded;
  }

  const tip = await requireTip(site.checkout, site.jobBranch);
  const { commit, conflicts } = await bringIn(site, head, tip);
  const landing = { from: head, to: commit, tip, conflicts };
  await writeRecord(site, { ...record, landing });
  // All work is committed, so whatever is overwritten was ignored or came from the setup.
  await land(site, record, landing, true);
  return conflicts.length > 0 ? tell(site, conflicts) : { commit, tip };
}

/** Merges a commit that conflicts with the job's branch. The conflicts stay in the files, as those of a sync do. */
export async function bringWork(site: Site, commit: string): Promise<string[]> {
  const head = await saveWork(site, site.checkout.prefix);
  const record = { ...(await requireReady(site)), brought: commit };
  await writeRecord(site, record);
  const { text } = await readCommit(site.git, head);
  if (text.startsWith(UNFINISHED)) return JSON.parse(text.slice(UNFINISHED.length));

  const { commit: to, conflicts } = await bringIn(site, head, commit);
  // Its member is told now, so no sync has them to report.
  const landing = { from: head, to, tip: record.taken, conflicts: [] };
  await writeRecord(site, { ...record, landing });
  await land(site, record, landing, true);
  return conflicts;
}

/** What its own work is measured against: what it took from the job's branch, and what merged cleanly from elsewhere. */
export async function baselineOf(site: Site, { taken, brought }: ReadyRecord): Promise<string> {
  if (!brought || (await isAncestor(site.git, brought, taken))) return taken;
  const { tree, conflicts } = await mergeTrees(site.git, taken, brought);
  const kept = (await diffTrees(site.git, taken, tree)).filter(({ path }) => conflicts.includes(path));
  return withScratch(site.temp, async (scratch) => {
    const git = { ...site.git, index: join(scratch, "index") };
    await runGit(git, ["read-tree", tree]);
    await putEntries(
      git,
      kept.map(({ path, before }) => [path, before] as const),
    );
    return runGit(git, ["write-tree"]);
  });
}

/** Puts the files back to the last commit. Ignored files and what the setup made stay, as do those that it returns. */
export async function tidyWork(site: Site, keeps = (_: string): boolean => false): Promise<Change[]> {
  const { prefix } = site.checkout;
  const record = await recover(site);
  const head = await requireTip(site.checkout, site.branch);
  const leftovers = await diffTrees(site.git, head, await presentTree(site, record, head, ""));
  const prepared = new Map(record.prepared.map((change) => [change.path, change]));
  const isKept = ({ path }: Change): boolean => path.startsWith(prefix) && keeps(path.slice(prefix.length));
  const back = reverse(leftovers.filter((change) => !isKept(change))).map((change) => {
    const made = prepared.get(change.path);
    return made && made.before?.blob === change.after?.blob ? { ...change, after: made.after } : change;
  });
  await writeChanges({ git: site.git, prefix: "", temp: site.temp }, back, true);
  await mkdir(join(site.git.cwd, prefix), { recursive: true });
  return leftovers.filter(isKept).map((change) => ({ ...change, path: change.path.slice(prefix.length) }));
}

/** Finishes a merge that a crash cut short. */
export async function recover(site: Site): Promise<ReadyRecord> {
  const { landing, ...record } = await requireReady(site);
  if (!landing) return record;
  try {
    await land(site, record, landing, false);
  } catch (error) {
    if (!(error instanceof Refusal && ["changed_since", "branch_moved"].includes(error.code))) throw error;
    // Someone has worked on since. Their files stay, and the next sync merges afresh.
    await writeRecord(site, record);
  }
  return requireReady(site);
}

/** Lets `git status` in the worktree agree with `commit`. Muster itself never reads that index. */
export async function publishIndex(site: Site, gitDir: string, commit: string): Promise<void> {
  if (!existsSync(gitDir)) return;
  await withIndex(site.git, site.index, (git) => runGit(git, ["read-tree", "--reset", commit]));
  await withScratch(gitDir, async (scratch) => {
    await copyIndex(site.index, join(scratch, "index"));
    await rename(join(scratch, "index"), join(gitDir, "index"));
  });
}

async function bringIn(site: Site, head: string, tip: string): Promise<{ commit: string; conflicts: string[] }> {
  if (await isAncestor(site.git, tip, head)) return { commit: head, conflicts: [] };
  if (await isAncestor(site.git, head, tip)) return { commit: tip, conflicts: [] };
  const merged = await mergeTrees(site.git, `refs/heads/${site.branch}`, tip);
  const { prefix } = site.checkout;
  const conflicts = merged.conflicts.map((path) => posix.relative(`/${prefix}`, `/${path}`));
  const message = conflicts.length > 0 ? `${UNFINISHED}${JSON.stringify(conflicts)}\n` : mergeMessage(site);
  return { commit: await commitTree(site.git, merged.tree, [head, tip], message), conflicts };
}

type Landing = NonNullable<ReadyRecord["landing"]>;

async function land(site: Site, record: ReadyRecord, landing: Landing, overwrite: boolean): Promise<void> {
  const { from, to, tip, conflicts } = landing;
  const changes = from === to ? [] : await diffTrees(site.git, from, to);
  if (from !== to) {
    await writeChanges({ git: site.git, prefix: "", temp: site.temp }, changes, overwrite);
    await mkdir(join(site.git.cwd, site.checkout.prefix), { recursive: true });
    await moveBranch(site, record, from, to);
  }
  const outdated = [...new Set([...(record.outdated ?? []), ...changes.map(({ path }) => path).filter(isLockFile)])];
  await writeRecord(site, { ...record, outdated, taken: tip, untold: conflicts.length > 0 ? conflicts : undefined });
}

async function moveBranch(site: Site, record: ReadyRecord, from: string, to: string): Promise<void> {
  const moved = await moveRef(site.checkout, `refs/heads/${site.branch}`, from, to);
  if (!moved && (await requireTip(site.checkout, site.branch)) !== to) {
    throw new Refusal("branch_moved", `Something else moved ${site.branch} just now. Try again.`);
  }
  await publishIndex(site, record.gitDir, to);
}

async function tell(site: Site, conflicts: string[]): Promise<Synced> {
  await writeRecord(site, { ...(await requireReady(site)), untold: undefined });
  return { conflicts };
}

/** Looks for this merge's own labels, since a file may well show other markers as an example. */
async function stillMarked(site: Site, paths: string[], parents: string[]): Promise<string[]> {
  const markers = [`<<<<<<< refs/heads/${site.branch}`, `>>>>>>> ${parents[1]}`];
  const look = diskView(site.git.cwd);
  const marked: string[] = [];
  for (const path of paths) {
    const full = posix.join(site.checkout.prefix, path);
    const content = look(full)?.isFile() ? await readFile(join(site.git.cwd, full)) : null;
    if (markers.some((marker) => content?.includes(marker))) marked.push(path);
  }
  return marked;
}

function mergeMessage(site: Site): string {
  return `Merge ${site.jobBranch} into ${site.name}\n`;
}
