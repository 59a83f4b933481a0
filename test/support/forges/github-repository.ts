import { execFileSync } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../folders.js";
import type { Check } from "./driver.js";

/** What GitHub answers when it says no. */
export class Rejection extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors?: object[],
  ) {
    super(message);
  }
}

/** `user` is null for an account that has been deleted. */
export type Entry = { id: number; at: string; user: string | null; body: string };
export type Review = Entry & { state: string };
export type LineComment = Entry & { review: number; path: string; line: number; commit: string };
export type LabelEvent = Entry & { event: "labeled" | "unlabeled" };
export type Result = Omit<Check, "state"> & { id: number; at: string; commit: string; state: string; app?: string };
export type Issue = Entry & {
  number: number;
  title: string;
  state: "open" | "closed";
  labels: string[];
  comments: Entry[];
  events: LabelEvent[];
  pull?: {
    branch: string;
    base: string;
    head: string;
    baseHead: string;
    draft: boolean;
    fork: boolean;
    mergedAt?: string;
  };
  reviews: Review[];
  lineComments: LineComment[];
};

const PROTECTION = `#!/bin/sh
while read -r old new ref; do
  case "$ref" in refs/pull/*) echo "deny updating a hidden ref" >&2; exit 1 ;; esac
  if grep -qxF "$ref" protected; then echo "error: GH006: Protected branch update failed for $ref." >&2; exit 1; fi
done
`;

function invalid(resource: string, error: object) {
  return new Rejection(422, "Validation Failed", [{ resource, code: "custom", ...error }]);
}

function checkLength(resource: string, field: string, text: string, most: number) {
  if ([...text].length <= most) return;
  throw invalid(resource, { field, message: `${field} is too long (maximum is ${most} characters)` });
}

/** The stand-in's one repository: a real bare one, and what GitHub keeps beside it. */
export class Repository {
  readonly root = tempFolder();
  readonly issues: Issue[] = [];
  readonly statuses: Result[] = [];
  readonly checkRuns: Result[] = [];
  allowsDrafts = true;
  private readonly dir = join(this.root, "author/demo.git");
  private made = 0;

  constructor(readonly isPrivate: boolean) {
    execFileSync("git", ["init", "-q", "--bare", "-b", "main", this.dir], { env: this.env });
    writeFileSync(join(this.dir, "hooks/pre-receive"), PROTECTION, { mode: 0o755 });
    writeFileSync(join(this.dir, "protected"), "");
  }

  get env() {
    return { PATH: "/usr/bin:/bin", HOME: this.root };
  }

  /** Ids are beyond 32 bits, as GitHub's are. Each thing is made a second after the last. */
  stamp() {
    const at = new Date(Date.UTC(2026, 0, 1, 0, 0, ++this.made)).toISOString().replace(".000", "");
    return { id: 5_000_000_000 + this.made, at };
  }

  issue(number: number) {
    const issue = this.issues[number - 1];
    if (!issue) throw new Rejection(404, "Not Found");
    return issue;
  }

  pull(number: number) {
    const issue = this.issue(number);
    if (!issue.pull) throw new Rejection(404, "Not Found");
    return issue as Required<Issue>;
  }

  get pulls() {
    return this.issues.filter((issue): issue is Required<Issue> => issue.pull !== undefined);
  }

  commitOf(ref: string) {
    return this.tryGit("rev-parse", "-q", "--verify", "--end-of-options", `${ref}^{commit}`);
  }

  protect(branch: string) {
    appendFileSync(join(this.dir, "protected"), `refs/heads/${branch}\n`);
  }

  createIssue(user: string, title: string, body: string) {
    checkLength("Issue", "title", title, 256);
    checkLength("Issue", "body", body, 65_536);
    if (!title.trim()) throw invalid("Issue", { field: "title", code: "missing_field" });
    const lists = { labels: [], comments: [], events: [], reviews: [], lineComments: [] };
    const issue: Issue = {
      ...this.stamp(),
      ...lists,
      number: this.issues.length + 1,
      user,
      title,
      body,
      state: "open",
    };
    this.issues.push(issue);
    return issue;
  }

  openPull(user: string, { title = "", body = "", head = "", base = "", draft = false }, fork = false) {
    const branch = head.replace(/^author:/, "");
    const [tip, baseHead] = [branch, base].map((name) => this.commitOf(`refs/heads/${name}`));
    if (!baseHead) throw invalid("PullRequest", { field: "base", code: "invalid" });
    if (!tip) throw invalid("PullRequest", { field: "head", code: "invalid" });
    const refuse = (message: string) => invalid("PullRequest", { message });
    const open = this.pulls.filter(({ state }) => state === "open");
    if (open.some(({ pull }) => pull.branch === branch && pull.base === base && pull.fork === fork)) {
      throw refuse(`A pull request already exists for author:${branch}.`);
    }
    const shared = this.tryGit("merge-base", tip, baseHead);
    if (!shared) throw refuse(`The ${branch} branch has no history in common with ${base}`);
    if (shared === tip) throw refuse(`No commits between ${base} and ${branch}`);
    if (draft && !this.allowsDrafts) throw refuse("Draft pull requests are not supported in this repository.");
    const issue = this.createIssue(user, title, body);
    issue.pull = { branch, base, head: tip, baseHead, draft, fork };
    this.git("update-ref", `refs/pull/${issue.number}/head`, tip);
    return this.pull(issue.number);
  }

  edit(issue: Issue, { title = issue.title, body = issue.body }) {
    checkLength("Issue", "title", title, 256);
    checkLength("Issue", "body", body, 65_536);
    Object.assign(issue, { title, body });
  }

  comment(user: string | null, number: number, body: string) {
    const { comments } = this.issue(number);
    checkLength("IssueComment", "body", body, 65_536);
    if (!body.trim()) throw invalid("IssueComment", { field: "body", message: "Body cannot be blank" });
    const comment = { ...this.stamp(), user, body };
    comments.push(comment);
    return comment;
  }

  /** After a push, open pull requests follow their branches. */
  followBranches() {
    for (const issue of this.pulls.filter(({ state, pull }) => state === "open" && !pull.fork)) {
      const { pull } = issue;
      const [tip, baseHead] = [pull.branch, pull.base].map((name) => this.commitOf(`refs/heads/${name}`));
      if (!tip || !baseHead) {
        issue.state = "closed";
        continue;
      }
      const moved = tip !== pull.head;
      Object.assign(pull, { head: tip, baseHead });
      this.git("update-ref", `refs/pull/${issue.number}/head`, tip);
      if (this.tryGit("merge-base", tip, baseHead) !== tip) continue;
      // Either the base has taken the branch in, or the branch was reset and has nothing left.
      if (moved) issue.state = "closed";
      else this.markMerged(issue);
    }
  }

  merge(number: number, how: string) {
    const issue = this.pull(number);
    const { head, base, draft } = issue.pull;
    const tree = this.tryGit("merge-tree", "--write-tree", `refs/heads/${base}`, head);
    if (!tree || draft || issue.state !== "open") throw new Rejection(405, "Pull Request is not mergeable");
    const parents = ["-p", `refs/heads/${base}`, ...(how === "merge" ? ["-p", head] : [])];
    this.git("update-ref", `refs/heads/${base}`, this.git("commit-tree", tree, ...parents, "-m", `Merge #${number}`));
    this.markMerged(issue);
    this.followBranches();
  }

  private markMerged(issue: Required<Issue>) {
    issue.state = "closed";
    issue.pull.mergedAt = this.stamp().at;
    for (const [, number] of issue.body.matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi)) {
      const named = this.issues[Number(number) - 1];
      if (named && issue.pull.base === "main") named.state = "closed";
    }
  }

  private git(...args: string[]) {
    const identity = ["-c", "user.name=reviewer", "-c", "user.email=reviewer@example.com"];
    return execFileSync("git", [...identity, ...args], { cwd: this.dir, env: this.env, stdio: "pipe" })
      .toString()
      .trim();
  }

  private tryGit(...args: string[]) {
    try {
      return this.git(...args);
    } catch {
      return undefined;
    }
  }
}
