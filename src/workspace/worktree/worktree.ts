import { join, resolve } from "node:path";
import type { Change, FileState } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { withLock } from "../../types/lock.js";
import { forkPoint, requireTip, tipOf } from "../git/commits.js";
import { diffTrees, type PatchOptions, patchOf, readBlob } from "../git/git.js";
import { writeChanges } from "../snapshots/restore.js";
import { discardWork } from "./clean-up.js";
import { type Preparation, prepare, update } from "./prepare.js";
import { relocateVariables } from "./relocate.js";
import { isReady, readRecord, type Site } from "./site.js";
import { type Missing, missingFrom, noteWritten, withoutUntracked } from "./untracked.js";
import { baselineOf, bringWork, presentTree, recover, type Synced, saveWork, syncWork, tidyWork } from "./work.js";

export interface Readiness {
  at: number;
  /** The dependencies that came from the checkout. Unset if an earlier release made the worktree. */
  copied?: string[];
  problems: string[];
  /** What its commands need changed in the environment. */
  variables: Environment;
}

/** One task's own copy of the project. Only one process at a time may use it. */
export interface Worktree {
  /** The job's directory inside the worktree. */
  readonly dir: string;
  /** Makes it from the job branch's tip, or from work that was saved earlier. One that exists is left as it is. */
  ensure(preparation: Preparation): Promise<void>;
  /** After a sync: prepares it again if a lock file has changed. Resolves to what went wrong. */
  update(preparation: Preparation): Promise<string[]>;
  /** How it was prepared. `env` is the person's. */
  readiness(env: Environment): Promise<Readiness>;
  /** Commits work in progress to its own branch, and returns the commit. */
  save(): Promise<string>;
  /** Its own work, committed or not, against what it last took from the job branch. */
  changes(): Promise<Change[]>;
  patch(changes: readonly Change[], options?: PatchOptions): Promise<string>;
  read(state: FileState): Promise<Buffer>;
  /** Commits the work and brings the job branch in. Conflicts stay in the files until a later sync finds them gone. */
  sync(): Promise<Synced>;
  /** Merges a commit that the job branch cannot take, and resolves to the files that conflict. */
  bring(commit: string): Promise<string[]>;
  /** Discards what changed since the last commit, except in the paths that `keeps` accepts, and returns what it kept. */
  tidy(keeps?: (path: string) => boolean): Promise<Change[]>;
  /** Writes these changes over whatever is there, and commits nothing. */
  put(changes: readonly Change[]): Promise<void>;
  /** Its work that the job branch lacks, also once it has been removed. Any process may ask. */
  peek(): Promise<Change[]>;
  /** Drops the work that was saved when it was removed. False if it is still there, and so was left alone. */
  discard(): Promise<boolean>;
  missingFrom(commit: string, paths: string[], changes: Change[]): Promise<Missing[]>;
  noteWritten(path: string): Promise<void>;
  withoutUntracked<T>(work: () => Promise<T>): Promise<{ result: T; paths: string[] }>;
}

interface Options {
  top: string;
  prefix(): string;
  site(): Promise<Site>;
  hidden(site: Site): string[];
}

export function openWorktree({ top, prefix, site, hidden }: Options): Worktree {
  const step = <T>(run: (site: Site) => Promise<T>): Promise<T> => withLock(top, async () => run(await site()));
  return {
    get dir() {
      return resolve(top, prefix());
    },
    ensure: (preparation) => step((at) => prepare(at, preparation, hidden(at))),
    update: (preparation) => step((at) => update(at, preparation)),
    readiness: async (env) => readinessOf(await site(), env),
    save: () => step((at) => saveWork(at, at.checkout.prefix)),
    changes: () => step(ownWork),
    sync: () => step(syncWork),
    bring: (commit) => step((at) => bringWork(at, commit)),
    tidy: (keeps) => step((at) => tidyWork(at, keeps)),
    put: (changes) =>
      step(
        async ({ git, checkout, temp }) =>
          void (await writeChanges({ git, prefix: checkout.prefix, temp }, changes, true)),
      ),
    peek: async () => unmergedWork(await site()),
    discard: () => step(discardWork),
    missingFrom: async (commit, paths, changes) => missingFrom(await site(), commit, paths, changes),
    noteWritten: async (path) => noteWritten(await site(), path),
    withoutUntracked: async (work) => withoutUntracked(await site(), work),
    patch: async (changes, options) => patchOf((await site()).checkout.git, join(top, "..", ".temp"), changes, options),
    read: async (state) => readBlob((await site()).checkout.git, state),
  };
}

async function readinessOf(site: Site, env: Environment): Promise<Readiness> {
  const { readyAt: at = 0, copied, problems = [] } = (await readRecord(site)) ?? {};
  return { at, copied, problems, variables: relocateVariables(env, { from: site.checkout.git.cwd, to: site.git.cwd }) };
}

async function ownWork(site: Site): Promise<Change[]> {
  const { prefix } = site.checkout;
  const record = await recover(site);
  const tree = await presentTree(site, record, await requireTip(site.checkout, site.branch), prefix);
  return diffTrees(site.git, await baselineOf(site, record), tree, prefix);
}

async function unmergedWork(site: Site): Promise<Change[]> {
  const { git, prefix } = site.checkout;
  const [head, tip] = [await tipOf(site.checkout, site.branch), await tipOf(site.checkout, site.jobBranch)];
  if (!head || !tip) return [];
  const record = await readRecord(site);
  // The worktree may be removed just now, and its work is then on its branch.
  const tree = isReady(site, record) ? await presentTree(site, record, head, prefix).catch(() => head) : head;
  return diffTrees(git, await forkPoint(git, head, tip), tree, prefix);
}
