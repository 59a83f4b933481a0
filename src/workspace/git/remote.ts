import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import { isAncestor, moveRef, tipOf } from "./commits.js";
import { type Git, tryGit } from "./git.js";
import { type Checkout, commitOf } from "./repository.js";

/** A transfer that has stalled is given up, so that it can be tried again. */
const PATIENCE = ["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60", "-c", "maintenance.auto=false"];
const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
/** These say how to sign in, and cannot point git at another repository. */
const SIGN_IN = /^GIT_(SSH|SSH_COMMAND|SSH_VARIANT|ASKPASS|SSL_\w+)$/;

export const REMOTE_FAILED = "remote_failed";

/** A git remote of a checkout, by its name. */
export interface Remote {
  checkout: Checkout;
  name: string;
  /** More ways to sign in. */
  variables?: Environment;
}

async function reach(git: Git, name: string, args: string[], given?: Environment): Promise<string> {
  const own = Object.fromEntries(Object.entries(git.env).filter(([variable]) => SIGN_IN.test(variable)));
  const variables = { ...own, ...given };
  const { code, stdout, stderr } = await tryGit({ ...git, variables }, [...PATIENCE, ...args]);
  if (code === 0) return stdout.toString();
  throw new Refusal(REMOTE_FAILED, `git ${args[0]} failed for the remote "${name}" of ${git.cwd}: ${stderr}`);
}

const PASSING =
  /Could not resolve|(Failed to|Couldn't|Could not) connect|Connection (refused|reset|closed)|timed out|unreachable|(error:|HTTP) (5\d\d|429)|Empty reply|unexpected disconnect|hung up|too slow|while it was being fetched/i;

/** Whether a remote was out of reach, as opposed to refusing. */
export function isPassing(error: unknown): error is Refusal {
  if (!(error instanceof Refusal && error.code === REMOTE_FAILED)) return false;
  return PASSING.test(error.message) && !/rejected\]|(error:|HTTP) 4(?!29)/.test(error.message);
}

/** Git LFS relies on a hook for this, and Muster runs none. */
export async function pushLargeFiles({ checkout, name, variables }: Remote, commit: string): Promise<void> {
  await reach(checkout.git, name, ["lfs", "push", name, commit], variables);
}

/** Whether a clone has a job's base commit, or can fetch it. An empty base stands for an empty project. */
export async function canStartFrom(git: Git, base: string, remote: string | undefined): Promise<boolean> {
  const has = async (): Promise<boolean> => base === "" || (await commitOf(git, base).catch(() => null)) !== null;
  if (await has()) return true;
  if (remote)
    await reach(git, remote, [...FETCH, remote, "refs/heads/*:refs/muster/remote/*", "--force", "--prune"]).catch(
      () => {},
    );
  return has();
}

/** Where the remote has a branch. That commit is fetched, and no ref moves. */
export async function fetchTip({ checkout: { git }, name, variables }: Remote, branch: string): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const listed = (await reach(git, name, ["ls-remote", name, ref], variables)).split("\n");
  const tip = listed.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
  if (!tip || (await commitOf(git, tip))) return tip ?? null;
  await reach(git, name, [...FETCH, "--refmap=", name, ref], variables);
  if (await commitOf(git, tip)) return tip;
  throw new Refusal(REMOTE_FAILED, `${branch} moved on the remote "${name}" while it was being fetched.`);
}

/** Compare and swap on the remote. `null` stands for no branch. False if the branch was neither at `from` nor `to`. */
export async function swapTip(
  remote: Remote,
  branch: string,
  from: string | null,
  to: string | null,
): Promise<boolean> {
  const { checkout, name } = remote;
  const ref = `refs/heads/${branch}`;
  const flags = [
    "--quiet",
    "--no-verify",
    "--no-follow-tags",
    "--no-signed",
    `--force-with-lease=${ref}:${from ?? ""}`,
  ];
  try {
    await reach(checkout.git, name, ["push", ...flags, name, `${to ?? ""}:${ref}`], remote.variables);
    return true;
  } catch (error) {
    // The push may have been taken although its answer was lost.
    const now = await fetchTip(remote, branch);
    if (now === from) throw error;
    return now === to;
  }
}

/** Brings a branch of the clone and the remote's into line, whichever is behind, and returns their tip. */
export async function reconcile(remote: Remote, branch: string): Promise<string | null> {
  const { checkout, name } = remote;
  for (;;) {
    const [ours, theirs] = [await tipOf(checkout, branch), await fetchTip(remote, branch)];
    if (ours === theirs) return ours;
    if (theirs && (!ours || (await isAncestor(checkout.git, ours, theirs)))) {
      if (await moveRef(checkout, `refs/heads/${branch}`, ours, theirs)) return theirs;
    } else if (ours && (!theirs || (await isAncestor(checkout.git, theirs, ours)))) {
      if (await swapTip(remote, branch, theirs, ours)) return ours;
    } else {
      const advice = `Merge them, or delete ${branch} in ${checkout.git.cwd}.`;
      throw new Refusal(REMOTE_FAILED, `${branch} has other commits here than on the remote "${name}". ${advice}`);
    }
  }
}
