import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { ForgeAccess } from "../../../src/forge/api/forge.js";
import { putFiles, tempFolder } from "../folders.js";

export const PEOPLE = ["author", "reviewer", "stranger"] as const;
/** The author owns the repository, the reviewer may write to it, and the stranger may only read it. */
export type Person = (typeof PEOPLE)[number];

export interface SeenPull {
  number: number;
  state: "open" | "merged" | "closed";
  /** Without Gitea's `WIP:`. */
  title: string;
  body: string;
  draft: boolean;
  branch: string;
  head: string;
  base: string;
}

export interface Check {
  name: string;
  state: "pending" | "success" | "failure" | "error";
  description?: string;
  url?: string;
  /** Dropped where the forge keeps no logs. Give a function for one that is too long to hold. */
  log?: string | (() => Iterable<string | Buffer>);
}

/** What people do on a forge. */
export interface Site {
  api: "github" | "gitea";
  baseUrl: string;
  repo: string;
  cloneUrl: string;
  tokens: Record<Person, string>;
  keepsLogs: boolean;
  /** Resolves when the forge has taken in the first push. */
  filled?(): Promise<unknown>;
  /** Oldest first, in every state. */
  pulls(): Promise<SeenPull[]>;
  /** Those in the conversation itself, which is where Muster writes. */
  comments(number: number): Promise<{ author: string; body: string }[]>;
  comment(who: Person, number: number, body: string): Promise<unknown>;
  /** Gives the review's id. A pending one has been begun and not submitted. */
  review(who: Person, number: number, verdict: Verdict, body: string, onLines?: OnLine[]): Promise<number>;
  dismiss(number: number, review: number): Promise<unknown>;
  ci(commit: string, check: Check): Promise<unknown>;
  /** The stranger's pull request, from a fork's copy of a branch. Gives its number. */
  forkPull(branch: string, base?: string): Promise<number>;
  merge(number: number, how?: "merge" | "squash"): Promise<unknown>;
  /** An issue or a pull request. */
  close(number: number): Promise<unknown>;
  reopen(number: number): Promise<unknown>;
  /** Nobody may push to it after this. */
  protect(branch: string): Promise<unknown>;
  /** Gives its number. */
  createIssue(who: Person, title: string, body?: string): Promise<number>;
  label(who: Person, number: number, label: string): Promise<unknown>;
  unlabel(who: Person, number: number, label: string): Promise<unknown>;
  issueState(number: number): Promise<string>;
}

export type Verdict = "approved" | "changes_requested" | "commented" | "pending";
export type OnLine = { path: string; line: number; body: string };
export type TestForge = ReturnType<typeof driverOf<Site>>;

/** Adds what is the same on every forge. The repository starts empty: `adopt` or `commit` fills it. */
export function driverOf<S extends Site>(site: S) {
  const { api, baseUrl, cloneUrl, repo, tokens } = site;
  const top = tempFolder();
  const dir = join(top, "clone");
  const host = new URL(cloneUrl).host;
  const authorization = (who: Person) => `http.extraHeader=Authorization: Basic ${btoa(`${who}:${tokens[who]}`)}`;
  // The stand-in answers from this process, so git must not block it.
  const gitIn = async (cwd: string, who: Person, ...args: string[]) => {
    const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: top, GIT_TERMINAL_PROMPT: "0" };
    const settings = [authorization(who), `user.name=${who}`, `user.email=${who}@example.com`];
    const all = [...settings.flatMap((setting) => ["-c", setting]), ...args];
    return (await promisify(execFile)("git", all, { cwd, env })).stdout;
  };
  const inClone = async (who: Person, ...args: string[]) => {
    await gitIn(top, who, "init", "-q", "-b", "unborn", dir);
    await gitIn(dir, who, "fetch", "-qp", cloneUrl, "+refs/heads/*:refs/heads/*", "+refs/pull/*:refs/pull/*");
    return gitIn(dir, who, ...args);
  };
  const head = async (branch: string) =>
    (await gitIn(top, "author", "ls-remote", cloneUrl, `refs/heads/${branch}`)).split("\t")[0] || null;

  return {
    ...site,
    host,
    /** The value of `forges` in the user's settings, and the environment that goes with it. */
    settings: { [host]: { api, baseUrl, tokenEnv: "FORGE_TOKEN", pollSeconds: 1 } },
    env: { FORGE_TOKEN: tokens.author },
    access: (who: Person = "author"): ForgeAccess => {
      return { baseUrl, owner: "author", repo, token: tokens[who], tokenSource: "FORGE_TOKEN" };
    },

    /** Makes it the `origin` of a checkout, and pushes the branch that is checked out there. */
    async adopt(checkout: string, url = cloneUrl) {
      await gitIn(checkout, "author", "remote", "add", "origin", url);
      await gitIn(checkout, "author", "push", "-u", "origin", "HEAD");
      await site.filled?.();
    },
    /** Runs git in a copy that has just fetched every branch under its own name. */
    git: async (...args: string[]) => (await inClone("author", ...args)).trim(),
    file: (ref: string, path: string) => inClone("author", "show", `${ref}:${path}`),
    head,
    /** Pushes one commit and gives its id. A new branch starts at `main`. With `from` it is pushed by force. */
    async commit(who: Person, branch: string, files: Record<string, string>, { from = "", message = "Change" } = {}) {
      const branches = (await inClone(who, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split("\n");
      const start = from || [branch, "main"].find((name) => branches.includes(name));
      if (start) await gitIn(dir, who, "checkout", "-qf", "--detach", start);
      putFiles(dir, files);
      await gitIn(dir, who, "add", "-A");
      await gitIn(dir, who, "commit", "-q", "--allow-empty", "-m", message);
      await gitIn(dir, who, "checkout", "-q", "--detach");
      await gitIn(dir, who, "push", "-q", cloneUrl, `${from && "+"}HEAD:refs/heads/${branch}`);
      if (!start) await site.filled?.();
      return (await gitIn(dir, who, "rev-parse", "HEAD")).trim();
    },
    deleteBranch: (branch: string) => inClone("author", "push", "-q", cloneUrl, `:refs/heads/${branch}`),
    commentOnLine: (who: Person, number: number, path: string, line: number, body: string) =>
      site.review(who, number, "commented", "", [{ path, line, body }]),
  };
}
