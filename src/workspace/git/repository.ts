import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import { askGit, type Git, runGit, tryGit } from "./git.js";

export interface Repository {
  top: string;
  /** From `top` to the directory: empty, or ending in a slash. */
  prefix: string;
  /** `null` before the first commit. */
  head: string | null;
  dirty: boolean;
}

/** The user's checkout, seen from its top. */
export interface Checkout {
  git: Git;
  prefix: string;
  /** The git folder that all worktrees share. */
  commonDir: string;
}

export async function findRepository(dir: string, env: Environment): Promise<Repository | null> {
  const checkout = await findCheckout(dir, env);
  if (!checkout) return null;
  const { git, prefix } = checkout;
  const status = await runGit(git, ["status", "--porcelain", "-z", "--untracked-files=normal"]);
  return { top: git.cwd, prefix, head: await commitOf(git, "HEAD"), dirty: status !== "" };
}

export async function findCheckout(dir: string, env: Environment): Promise<Checkout | null> {
  const here = { cwd: dir, env };
  const { stdout, stderr } = await tryGit(here, ["rev-parse", "--is-inside-work-tree"]);
  if (/dubious ownership/.test(stderr)) throw new Refusal("git_refused", `Git will not work in ${dir}: ${stderr}`);
  if (stdout.toString() !== "true\n") return null;
  // One call for each, since a folder's name may hold a newline.
  const ask = (flag: string): Promise<string> => runGit(here, ["rev-parse", "--path-format=absolute", flag]);
  const [cwd, prefix, gitDir, commonDir] = await Promise.all([
    ask("--show-toplevel"),
    ask("--show-prefix"),
    ask("--absolute-git-dir"),
    ask("--git-common-dir"),
  ]);
  return { git: { cwd, env, gitDir }, prefix, commonDir };
}

export function commitOf(git: Git, name: string): Promise<string | null> {
  return askGit(git, ["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);
}

/** Empty on a detached HEAD, and `null` outside a repository. */
export async function currentBranch(dir: string, env: Environment): Promise<string | null> {
  const { code, stdout } = await tryGit({ cwd: dir, env }, ["branch", "--show-current"]);
  return code === 0 ? stdout.toString().trim() : null;
}
