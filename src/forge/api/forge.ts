import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";

/** One repository on one forge, and the token that opens it. */
export interface ForgeAccess {
  /** The root of the site for Gitea, and of the API for GitHub. */
  baseUrl: string;
  owner: string;
  repo: string;
  token: string;
  /** Where the token came from, for messages: a variable's name, or `gh auth token`. */
  tokenSource: string;
  /** Read only for `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
  env?: Environment;
  signal?: AbortSignal;
}

export interface ForgeRepository {
  defaultBranch: string;
  /** Whether the token's user may push. */
  mayPush: boolean;
}

export interface Pull {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  /** Without the prefix by which Gitea marks a draft. */
  title: string;
  body: string;
  draft: boolean;
  /** The commit at its head. */
  head: string;
  /** The branch that it would be merged into. */
  base: string;
}

export interface NewPull {
  title: string;
  body: string;
  /** Branches of the repository itself. */
  head: string;
  base: string;
  draft: boolean;
}

/** A comment on an issue or a pull request, the text of a review, or a comment on a line. */
export interface Comment {
  /** Unique among all of these on one issue. */
  id: string;
  author: string;
  body: string;
  /** Set for the text of a review. */
  review?: "approved" | "changes_requested" | "commented";
  path?: string;
  line?: number;
}

export interface CiResult {
  /** New for each run of the same check. */
  id: string;
  name: string;
  /** Skipped and neutral runs have `passed`. One that was cancelled, or waits for a person, is `pending`. */
  state: "pending" | "passed" | "failed";
  description: string;
  url: string | null;
}

export interface ForgeIssue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  isPull: boolean;
}

/** What Muster needs of a forge. Every list is whole, however many pages it takes. Nothing here merges. */
export interface Forge {
  repository(): Promise<ForgeRepository>;
  /** The open pull request from a branch of this repository, or failing that one from it that has ended. */
  findPull(head: string, base: string): Promise<Pull | null>;
  /** If one is open already, that is the result. Where drafts are refused, it opens an ordinary one. */
  openPull(pull: NewPull): Promise<Pull>;
  pull(number: number): Promise<Pull>;
  /** Its title stays, apart from Gitea's prefix. GitHub's REST API cannot change `draft`, so there that stays too. */
  editPull(pull: Pull, changes: { body: string; draft: boolean }): Promise<Pull>;
  /** Oldest first. Reviews that are pending or dismissed are left out, with their comments. */
  comments(number: number, of: "pull" | "issue"): Promise<Comment[]>;
  comment(number: number, body: string): Promise<void>;
  /** The latest result of each check on a commit. */
  ciResults(commit: string): Promise<CiResult[]>;
  /** The last `chars` characters of a result's log, if the forge has one. The rest is never held in memory. */
  logEnd(result: CiResult, chars: number): Promise<string | null>;
  mayWrite(login: string): Promise<boolean>;
  issue(number: number): Promise<ForgeIssue>;
  /** The open issues that have a label, oldest first. No pull request is among them. */
  labelled(label: string): Promise<ForgeIssue[]>;
  /** Who last gave an issue a label. */
  labeller(number: number, label: string): Promise<string | null>;
}

/** The forge is down, out of reach or limiting us, so the same request may succeed later. Any other fault is a plain `Refusal`. */
export class ForgeUnavailable extends Refusal {
  constructor(
    message: string,
    /** How long a rest the forge asked for. */
    readonly afterMs?: number,
  ) {
    super("forge_unavailable", message);
  }
}
