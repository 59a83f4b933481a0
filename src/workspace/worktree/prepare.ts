import { existsSync } from "node:fs";
import { cp, mkdir, readFile, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Change } from "../../types/delivery.js";
import { withLock } from "../../types/lock.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { isInside } from "../../types/task.js";
import { textOf } from "../files.js";
import { forkPoint, isAncestor, moveRef, requireTip, tipOf } from "../git/commits.js";
import { diffTrees, gitFailure, tryGit, withIndex } from "../git/git.js";
import { listFiles } from "../git/listing.js";
import type { Checkout } from "../git/repository.js";
import { checkOut, fillLargeFiles, fillSubmodules } from "./contents.js";
import { type Copied, copyDependencies } from "./dependencies.js";
import { installCommand, isInstalled, lockFilesOf, needsNetwork } from "./lock-files.js";
import { isReady, type ReadyRecord, readRecord, type Site, writeRecord } from "./site.js";
import { putBack } from "./untracked.js";
import { presentTree, publishIndex, recover } from "./work.js";

export interface Preparation {
  /** Untracked files, folders or globs to bring from the user's directory. */
  copy: readonly string[];
  /** Stands in for the checkout's dependencies. */
  setup?: { command: string; run(dir: string): Promise<void> };
  /** Runs a package manager in `folder` with no network. Resolves to why it failed, or to `null`. */
  install?(command: string, folder: string): Promise<string | null>;
  /** Its branch stays where it is even if the job's is ahead, since work that began there is to be laid over it. */
  staysBehind?: boolean;
}

const ADD_ATTEMPTS = 8;
/** A file's time comes from a clock that lags a little. */
const CLOCK_LAG_MS = 10;
const NOTHING: Copied = { paths: [], problems: [] };

/** Nobody works in a worktree until its record is ready, so one that was left half-made is simply made again. */
export async function prepare(site: Site, preparation: Preparation, hidden: readonly string[]): Promise<void> {
  const { copy, setup, staysBehind } = preparation;
  const [top, source] = [site.git.cwd, site.checkout.git.cwd];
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
  const gitDir = await withLock(site.checkout.commonDir, () => register(site));
  await rm(site.index, { force: true });
  const problems = await withIndex(site.git, site.index, async (git) => {
    await checkOut(git, head);
    // Git fetches a submodule only into an empty folder.
    const submodules = setup?.command.includes("submodule") ? [] : await fillSubmodules(git, source, site.temp);
    return [...submodules, ...(await fillLargeFiles({ ...git, gitDir }))];
  });
  await publishIndex(site, gitDir, head);

  const dir = resolve(top, site.checkout.prefix);
  await mkdir(dir, { recursive: true });
  const { paths: copied, problems: uncopied } = setup ? NOTHING : await bringDependencies(site, hidden);
  await copyUntracked(site.checkout, top, copy, [...hidden, ...copied]);
  if (setup) await setup.run(dir);
  else problems.push(...uncopied, ...(await matchLockFiles(site, preparation, copied)));
  const record = { gitDir, taken, prepared: [], copied, problems };
  const prepared = copy.length + copied.length > 0 || setup ? await leftBehind(site, record) : [];
  await writeRecord(site, { ...record, prepared, readyAt: Date.now() });
}

/** Prepares it again if a merge has changed a lock file. All work must be committed. Resolves to what went wrong. */
export async function update(site: Site, preparation: Preparation): Promise<string[]> {
  const record = await recover(site);
  const { outdated = [], copied = [], installs = [] } = record;
  if (outdated.length === 0) return [];
  const [top, { prefix }, started] = [site.git.cwd, site.checkout, Date.now()];
  const problems: string[] = [];
  if (preparation.setup) {
    await preparation.setup.run(resolve(top, prefix)).catch((error) => problems.push(messageOf(error)));
  } else {
    const installable = lockFilesOf(top, prefix, copied).filter((path) => outdated.includes(path));
    problems.push(...(await install(site, preparation, installable)));
    problems.push(...outdated.filter(needsNetwork).map((path) => `${behind(path)} pip needs the network for that.`));
  }
  const fresh = await leftBehind(site, { ...record, prepared: [] });
  installs.push([started - CLOCK_LAG_MS, Date.now()]);
  await writeRecord(site, { ...record, prepared: fresh, outdated: [], installs });
  return problems;
}

async function leftBehind(site: Site, record: ReadyRecord): Promise<Change[]> {
  const head = await requireTip(site.checkout, site.branch);
  return diffTrees(site.git, head, await presentTree(site, record, head, ""));
}

async function bringDependencies(site: Site, hidden: readonly string[]): Promise<Copied> {
  const { git } = site.checkout;
  const { ignored } = await listFiles({ ...git, index: `${site.index}.none` }, ["."], hidden);
  return copyDependencies({ source: git.cwd, top: site.git.cwd, env: git.env }, ignored);
}

/** The copied dependencies are those of the checkout's lock files, which the job's branch may have left behind. */
async function matchLockFiles(site: Site, preparation: Preparation, copied: string[]): Promise<string[]> {
  const [top, source] = [site.git.cwd, site.checkout.git.cwd];
  const lockFiles = lockFilesOf(top, site.checkout.prefix, copied);
  const differing = lockFiles.filter((path) => textOf(join(top, path)) !== textOf(join(source, path)));
  const absent = lockFiles.filter((path) => !differing.includes(path) && !isInstalled(top, path));
  return [
    ...(await install(site, preparation, differing)),
    ...absent.map((path) => `The dependencies of ${path} are not installed, since the checkout has none to copy.`),
  ];
}

async function install(site: Site, preparation: Preparation, lockFiles: string[]): Promise<string[]> {
  const problems: string[] = [];
  for (const path of lockFiles) {
    const command = installCommand(site.git.cwd, path);
    const failure = command && (await preparation.install?.(command, join(site.git.cwd, dirname(path))));
    if (failure) problems.push(`${behind(path)} ${failure}`);
  }
  return problems;
}

function behind(lockFile: string): string {
  return `${lockFile} has changed, and the installed dependencies could not be brought up to date.`;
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

/** Brings the checkout's untracked files that match `patterns` into the copy at `top`. */
export async function copyUntracked(
  { git, prefix }: Checkout,
  top: string,
  patterns: readonly string[],
  hidden: readonly string[],
): Promise<void> {
  if (patterns.length === 0) return;
  const specs = patterns.map((pattern) => `:(glob)${prefix.replace(/[*?[\\]/g, "\\$&")}${pattern}`);
  const globbing = { ...git, variables: { GIT_LITERAL_PATHSPECS: "0" } };
  const { code, stdout, stderr } = await tryGit(globbing, ["ls-files", "-z", "--others", "--", ...specs]);
  if (code !== 0) throw new Refusal("bad_copy", `worktree.copy must name paths inside the repository: ${stderr}`);
  for (const path of stdout.toString().split("\0").slice(0, -1)) {
    if (isInside(path, hidden)) continue;
    await cp(join(git.cwd, path), join(top, path), { recursive: true, verbatimSymlinks: true, force: false });
  }
}
