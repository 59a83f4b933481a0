import { existsSync } from "node:fs";
import { cp, mkdir, readFile, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../types/refusal.js";
import { isInside } from "../../types/task.js";
import { inTurn } from "../files.js";
import { forkPoint, isAncestor, moveRef, requireTip, tipOf } from "../git/commits.js";
import { diffTrees, gitFailure, runGit, tryGit, withIndex } from "../git/git.js";
import { isReady, readRecord, type Site, writeRecord } from "./site.js";
import { putBack } from "./untracked.js";
import { presentTree, publishIndex, recover } from "./work.js";

export interface Preparation {
  /** Untracked files, folders or globs to bring from the user's directory. */
  copy: readonly string[];
  setup?: (dir: string) => Promise<void>;
  /** Its branch stays where it is even if the job's is ahead, since work that began there is to be laid over it. */
  staysBehind?: boolean;
}

const ADD_ATTEMPTS = 8;

/** Nobody works in a worktree until its record is ready, so one that was left half-made is simply made again. */
export async function prepare(site: Site, preparation: Preparation, hidden: readonly string[]): Promise<void> {
  const { copy, setup, staysBehind } = preparation;
  const top = site.git.cwd;
  const found = await readRecord(site);
  if (isReady(site, found)) {
    await recover(site);
    await putBack(site);
    return;
  }
  if (!found && existsSync(top)) {
    throw new Refusal("worktree_in_the_way", `${top} exists, and Muster has no record of it. Move it away.`);
  }

  const tip = await requireTip(site.checkout, site.jobBranch);
  const saved = await tipOf(site.checkout, site.branch);
  if (!saved || (!staysBehind && (await isAncestor(site.checkout.git, saved, tip)))) {
    await moveRef(site.checkout, `refs/heads/${site.branch}`, saved, tip);
  }
  const head = await requireTip(site.checkout, site.branch);
  const taken = await forkPoint(site.checkout.git, head, tip);
  await writeRecord(site, { taken, prepared: [] });
  const gitDir = await inTurn(site.checkout.commonDir, () => register(site));
  await rm(site.index, { force: true });
  await withIndex(site.git, site.index, (git) => runGit(git, ["read-tree", "--reset", "-u", head]));
  await publishIndex(site, gitDir, head);

  const dir = resolve(top, site.checkout.prefix);
  await mkdir(dir, { recursive: true });
  await copyUntracked(site, copy, hidden);
  await setup?.(dir);
  const record = { gitDir, taken, prepared: [] };
  const prepared =
    copy.length > 0 || setup ? await diffTrees(site.git, head, await presentTree(site, record, head, "")) : [];
  await writeRecord(site, { ...record, prepared, readyAt: Date.now() });
}

/** Git reads every worktree's files while it adds one, and fails on those that another process is still writing. */
async function register(site: Site): Promise<string> {
  const top = site.git.cwd;
  const args = ["worktree", "add", "--force", "--force", "--no-checkout", top, site.branch];
  for (let attempt = 1; ; attempt++) {
    await rm(top, { recursive: true, force: true });
    const outcome = await tryGit(site.checkout.git, args);
    if (outcome.code === 0) break;
    if (attempt === ADD_ATTEMPTS) throw gitFailure(site.checkout.git, args, outcome);
    await sleep(50 * attempt);
  }
  return resolve(top, (await readFile(join(top, ".git"), "utf8")).slice("gitdir: ".length, -1));
}

async function copyUntracked(site: Site, patterns: readonly string[], hidden: readonly string[]): Promise<void> {
  if (patterns.length === 0) return;
  const { git, prefix } = site.checkout;
  const specs = patterns.map((pattern) => `:(glob)${prefix.replace(/[*?[\\]/g, "\\$&")}${pattern}`);
  const globbing = { ...git, variables: { GIT_LITERAL_PATHSPECS: "0" } };
  const { code, stdout, stderr } = await tryGit(globbing, ["ls-files", "-z", "--others", "--", ...specs]);
  if (code !== 0) throw new Refusal("bad_copy", `worktree.copy must name paths inside the repository: ${stderr}`);
  for (const path of stdout.toString().split("\0").slice(0, -1)) {
    if (isInside(path, hidden)) continue;
    await cp(join(git.cwd, path), join(site.git.cwd, path), { recursive: true, verbatimSymlinks: true, force: false });
  }
}
