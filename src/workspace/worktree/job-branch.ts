import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { type Change, sameState } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { withLock } from "../../types/lock.js";
import { Refusal } from "../../types/refusal.js";
import { listed } from "../../types/text.js";
import { foldersInside } from "../files.js";
import { freeBranchName, musterBranches } from "../git/branch-names.js";
import {
  commitTree,
  forkPoint,
  isAncestor,
  mergeTrees,
  moveRef,
  readCommit,
  requireTip,
  standIn,
  tipOf,
  treeOf,
} from "../git/commits.js";
import { diffTrees, type Git, type PatchOptions, patchOf, putEntries, runGit, withIndex } from "../git/git.js";
import { type Checkout, commitOf, findCheckout } from "../git/repository.js";
import { applyBranch, applyRange, type Saving } from "./apply.js";
import { removeWorktree } from "./clean-up.js";
import { type Site, STATE_FOLDER, siteOf } from "./site.js";
import { stageTree } from "./staging.js";
import type { Synced } from "./work.js";
import { openWorktree, type Worktree } from "./worktree.js";

export interface JobBranch {
  /** Starts the branch at `base` unless it exists, and returns the base. `null` stands for an empty project. */
  create(base: string | null): Promise<string>;
  tip(): Promise<string>;
  worktree(name: string): Worktree;
  /** Where a worktree is, or would be. */
  site(name: string): Promise<Site>;
  /** Muster's own folders inside the checkout. */
  hidden(): Promise<string[]>;
  /** Moves the branch from `tip` to `commit`. False if it has moved on: sync again. True if `commit` is already in. */
  advance(synced: { commit: string; tip: string }): Promise<boolean>;
  /** A commit to advance to that brings another branch in. `null` if that is in already, or no longer exists. */
  merge(other: string): Promise<Synced | null>;
  /** Takes that back, if the branch is still at `commit`. */
  retreat(synced: { commit: string; tip: string }): Promise<boolean>;
  /** Adds a commit with these changes. Refuses if the branch has another version of any of their files. */
  commitChanges(changes: Change[], message: string): Promise<void>;
  changes(base: string): Promise<Change[]>;
  patch(base: string, options?: PatchOptions): Promise<string>;
  /** Starts or moves the branch to a commit of the directory as it is now, ignored files aside. */
  capture(): Promise<string>;
  /**
   * Writes the branch's changes since `base` to the user's files, merged with any newer commits, and returns the
   * paths written. With `commit`, writes exactly what changed from `base` to that commit.
   */
  apply(base: string, commit?: string, saving?: Saving): Promise<string[]>;
  /** Removes the worktrees, or just those named, and returns the paths of those that had to stay. */
  cleanUp(names?: readonly string[]): Promise<string[]>;
}

interface Options {
  dir: string;
  env: Environment;
  branch: string;
  /** No name has been chosen yet, so another is used if a branch of the person's is in the way of this one. */
  mayRename?: boolean;
  /** Where this job's worktrees live. */
  folder: string;
  /** Keeps apart the task branches of jobs that share `branch`. Defaults to a digest of `folder`. */
  key?: string;
  /** Muster's state, never captured or copied if it lies inside `dir`. Defaults to `MUSTER_HOME`. */
  home?: string;
}

const NAME = /^\w[\w-]*$/;

export function openJobBranch({ dir, env, branch, folder, home = env.MUSTER_HOME, ...options }: Options): JobBranch {
  const key = options.key ?? createHash("sha256").update(folder).digest("hex").slice(0, 8);
  const temp = join(folder, ".temp");
  let ref = `refs/heads/${branch}`;
  let found: Checkout | null = null;

  async function open(): Promise<Checkout> {
    if (found) return found;
    const checkout = await findCheckout(dir, env);
    if (checkout && options.mayRename) branch = freeBranchName(branch, await musterBranches(checkout.git));
    [found, ref] = [checkout, `refs/heads/${branch}`];
    if (found) return found;
    const advice = 'Run "git init" there, or use --isolation shared.';
    throw new Refusal("not_a_repository", `Worktrees need a git repository, and ${dir} is in none. ${advice}`);
  }
  const site = async (name: string): Promise<Site> => siteOf(await open(), { branch, folder, key }, name);
  const hiddenIn = ({ git }: Checkout): string[] => foldersInside(git.cwd, [folder, home]);

  async function changes(base: string): Promise<Change[]> {
    const checkout = await open();
    const tip = await requireTip(checkout, branch);
    return diffTrees(checkout.git, await forkPoint(checkout.git, base, tip), tip, checkout.prefix);
  }

  async function capture(): Promise<string> {
    const checkout = await open();
    const { git, prefix } = checkout;
    const tip = await tipOf(checkout, branch);
    const base = (await commitOf(git, "HEAD")) ?? (await emptyCommit(git));
    const tree = await withIndex(git, join(temp, "capture-index"), (indexed) =>
      stageTree(indexed, { base, prefix, hidden: hiddenIn(checkout) }),
    );
    const parent = tip ?? base;
    const unchanged = tree === (await readCommit(git, parent)).tree;
    const commit = unchanged ? parent : await commitTree(git, tree, [parent], "The shared directory as it stood\n");
    return (await moveRef(checkout, ref, tip, commit)) ? commit : capture();
  }

  async function commitChanges(wanted: Change[], message: string): Promise<void> {
    const checkout = await open();
    const { git, prefix } = checkout;
    const tip = await requireTip(checkout, branch);
    const tree = await withIndex(git, join(temp, "undo-index"), async (indexed) => {
      await runGit(indexed, ["read-tree", tip]);
      await putEntries(
        indexed,
        wanted.map(({ path, after }) => [prefix + path, after] as const),
      );
      return runGit(indexed, ["write-tree"]);
    });
    const found = new Map((await diffTrees(git, tip, tree, prefix)).map(({ path, before }) => [path, before]));
    const moved = wanted.filter(({ path, before }) => found.has(path) && !sameState(found.get(path) ?? null, before));
    if (moved.length > 0) {
      const paths = listed(moved.map(({ path }) => path));
      throw new Refusal("changed_since", `${branch} has later changes in ${paths}. Undo the later turns first.`);
    }
    if (found.size > 0 && !(await moveRef(checkout, ref, tip, await commitTree(git, tree, [tip], message)))) {
      throw new Refusal("busy", `${branch} has just moved. Nothing was written, so try again.`);
    }
  }

  async function merge(other: string): Promise<Synced | null> {
    const checkout = await open();
    const { git } = checkout;
    const [tip, theirs] = [await requireTip(checkout, branch), await tipOf(checkout, other)];
    if (!theirs || (await isAncestor(git, theirs, tip))) return null;
    if (await isAncestor(git, tip, theirs)) return { commit: theirs, tip };
    const { tree, conflicts } = await mergeTrees(git, tip, theirs);
    if (conflicts.length > 0) return { conflicts };
    return { commit: await commitTree(git, tree, [tip, theirs], `Merge ${other} into ${branch}\n`), tip };
  }

  async function cleanUp(names?: readonly string[]): Promise<string[]> {
    const stayed: string[] = [];
    for (const name of names ?? new Set([...(await namesIn(folder)), ...(await namesIn(join(folder, STATE_FOLDER)))])) {
      const top = join(folder, checkName(name));
      const removed = await withLock(top, async () => removeWorktree(await site(name))).catch(() => !existsSync(top));
      if (!removed) stayed.push(top);
    }
    if (!names) await rm(join(temp, "capture-index"), { force: true });
    return stayed;
  }

  return {
    changes,
    capture,
    commitChanges,
    merge,
    cleanUp,
    site,
    hidden: async () => hiddenIn(await open()),
    tip: async () => requireTip(await open(), branch),
    patch: async (base, how) => patchOf((await open()).git, temp, await changes(base), how),
    async create(base) {
      const checkout = await open();
      const start = base ?? (await emptyCommit(checkout.git));
      await moveRef(checkout, ref, null, start);
      return start;
    },
    worktree: (name) =>
      openWorktree({
        top: join(folder, checkName(name)),
        prefix: () => found?.prefix ?? prefixOf(dir),
        site: () => site(name),
        hidden: ({ checkout }) => hiddenIn(checkout),
      }),
    async advance({ commit, tip }) {
      const checkout = await open();
      if ((await isAncestor(checkout.git, tip, commit)) && (await moveRef(checkout, ref, tip, commit))) return true;
      return isAncestor(checkout.git, commit, await requireTip(checkout, branch));
    },
    retreat: async ({ commit, tip }) => commit !== tip && moveRef(await open(), ref, commit, tip),
    async apply(base, commit, saving = (_, write) => write()) {
      const target = { ...(await open()), temp, saving };
      return commit ? applyRange(target, base, commit) : applyBranch(target, branch, base);
    },
  };
}

function checkName(name: string): string {
  if (NAME.test(name)) return name;
  throw new Error(`${JSON.stringify(name)} cannot name a worktree.`);
}

async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? (await readdir(folder)).filter((name) => NAME.test(name)).sort() : [];
}

/** A worktree's `dir` may be asked for before git has been. */
function prefixOf(dir: string): string {
  const real = realpathSync(dir);
  let top = real;
  while (!existsSync(join(top, ".git")) && top !== dirname(top)) top = dirname(top);
  return relative(top, real);
}

/** Always the same commit, so that asking twice gives one base. */
async function emptyCommit(git: Git): Promise<string> {
  return standIn(git, await treeOf(git, null), [], "An empty project\n");
}
