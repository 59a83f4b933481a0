import type { Risk } from "./assignment.js";
import type { Json } from "./json.js";

/** A file's content and mode, as git names them. */
export interface FileState {
  blob: string;
  mode: string;
  /** The bits of `chmod`, where they are known. */
  permissions?: number;
}

export function sameState(left: FileState | null, right: FileState | null): boolean {
  const [ours, theirs] = [left?.permissions ?? right?.permissions, right?.permissions ?? left?.permissions];
  return left?.blob === right?.blob && left?.mode === right?.mode && ours === theirs;
}

/** One file that differs between two moments. `null` means that it did not exist. */
export interface Change {
  path: string;
  before: FileState | null;
  after: FileState | null;
  /** `ignored`: by git, so it is in no diff, but is undone. `unclear`: a person wrote last, so only a copy is kept. */
  kind?: "ignored" | "unclear";
  /** It has a change of someone else's in it, which could not be separated. */
  isMixed?: boolean;
}

export interface CheckResult {
  command: string;
  /** Who set the check: a person, whoever delegated the task, or the author of the delivery. */
  setBy: "person" | "delegator" | "author";
  passed: boolean;
  /** `null` if it could not start or timed out. */
  exitCode: number | null;
  output: string;
  durationMs: number;
  /** It failed, and also fails on the person's files without the job's changes. Unset if it does not, or nobody knows. */
  failedBefore?: boolean;
}

export type Verdict = "accepted" | "revise" | "rejected";

/** One judged attempt to finish a task. */
/** The summary of a job that has no lead to write one. */
export const ALL_DELIVERED = "Every task was delivered.";

export interface Delivery {
  version: number;
  /** In a job's own delivery: its turn, if an escalation has made that differ from its version. */
  turn?: number;
  summary: string;
  /** One line, for a commit or a pull request. */
  title?: string;
  paths: string[];
  output?: Json;
  skipped: string[];
  /** The version of each dependency that the work was built on. */
  inputs: Record<string, number>;
  verdict: Verdict;
  /** Why it was not accepted. */
  findings: string[];
  risk: Risk;
  riskReasons: string[];
  /** True only if a check that someone other than the author set has passed. */
  checked: boolean;
  checks: CheckResult[];
  /** In a job's own delivery: the checks of its team's tasks that were run again on the final files. */
  rechecks?: (CheckResult & { task: string })[];
  review: { accept: boolean; reason: string } | null;
  /** In an accepted attempt: the commit that holds its work, which is not on the job's branch for that alone. */
  commit?: string;
  /** In the delivery of a job with attempts: the one that became its result. */
  picked?: { task: string; reason: string };
  /** What the host saw change, whatever `paths` claims. */
  changedPaths: string[];
  at: number;
}
