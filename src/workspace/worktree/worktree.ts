import { join, resolve } from "node:path";
import type { Change, FileState } from "../../types/delivery.js";
import { inTurn } from "../files.js";
import { requireTip } from "../git/commits.js";
import { blobSize, diffTrees, type PatchOptions, patchOf, readBlob } from "../git/git.js";
import { type Preparation, prepare } from "./prepare.js";
import type { Site } from "./site.js";
import { presentTree, recover, type Synced, saveWork, syncWork, tidyWork } from "./work.js";

/** One task's own copy of the project. Only one process at a time may use it. */
export interface Worktree {
  /** The job's directory inside the worktree. */
  readonly dir: string;
  /** Makes it from the job branch's tip, or from work that was saved earlier. One that exists is left as it is. */
  ensure(preparation: Preparation): Promise<void>;
  /** Commits work in progress to its own branch, and returns the commit. */
  save(): Promise<string>;
  /** Its own work, committed or not, against what it last took from the job branch. */
  changes(): Promise<Change[]>;
  patch(changes: readonly Change[], options?: PatchOptions): Promise<string>;
  read(state: FileState): Promise<Buffer>;
  size(state: FileState): Promise<number>;
  /** Commits the work and brings the job branch in. Conflicts stay in the files until a later sync finds them gone. */
  sync(): Promise<Synced>;
  /** Discards all that changed since the last commit. Call it after checks, so that no later sync takes their files. */
  tidy(): Promise<void>;
}

interface Options {
  top: string;
  prefix(): string;
  site(): Promise<Site>;
  hidden(site: Site): string[];
}

export function openWorktree({ top, prefix, site, hidden }: Options): Worktree {
  const step = <T>(run: (site: Site) => Promise<T>): Promise<T> => inTurn(top, async () => run(await site()));
  return {
    get dir() {
      return resolve(top, prefix());
    },
    ensure: (preparation) => step((at) => prepare(at, preparation, hidden(at))),
    save: () => step((at) => saveWork(at, at.checkout.prefix)),
    changes: () => step(ownWork),
    sync: () => step(syncWork),
    tidy: () => step(tidyWork),
    patch: async (changes, options) => patchOf((await site()).checkout.git, join(top, "..", ".temp"), changes, options),
    read: async (state) => readBlob((await site()).checkout.git, state),
    size: async (state) => blobSize((await site()).checkout.git, state),
  };
}

async function ownWork(site: Site): Promise<Change[]> {
  const { prefix } = site.checkout;
  const record = await recover(site);
  const tree = await presentTree(site, record, await requireTip(site.checkout, site.branch), prefix);
  return diffTrees(site.git, record.taken, tree, prefix);
}
