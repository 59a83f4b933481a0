import type { BranchInput } from "../types/assignment.js";
import type { PullRequest } from "../types/status.js";
import type { NodeId } from "./cluster-schema.js";

/**
 * All that is remembered of the way from some work to its merge. The work has a history of its own, which is never
 * pushed. A *source* is a commit of that history.
 */
export interface Publication {
  /** The branch that the work is to be merged into. Unset: the repository's default. */
  base?: string;
  /** The forge's issue that the merge closes. */
  closes?: number;
  /** Someone has asked for the work to be pushed, and that has not been done yet. */
  wanted?: boolean;
  watch?: boolean;
  /** The pull request's branch on the forge. */
  branch?: string;
  pull?: PullRequest;
  /** The commit that the work builds on. */
  start?: string;
  /** The commit that Muster last pushed. */
  head?: string;
  /** The newest source that the forge's branch accounts for. */
  synced?: string;
  /** The newest source that an earlier pull request has merged. */
  merged?: string;
  /** Becomes `synced` once the work has taken it in. */
  taking?: string;
  /** Git and the store cannot commit together, so this is noted before a push. */
  pushing?: { commit: string; source: string; deliveries: string[] };
  /** The deliveries that have been pushed, those of them that earlier pull requests held, and how many are described. */
  pushed?: string[];
  earlier?: string[];
  described?: number;
  /** The deliveries that rounds of feedback have made. */
  answers?: string[];
  /** The comments, results and conflicts that have been dealt with. */
  handled?: string[];
  /** How many turns its feedback has started, and how many in a row with no word from a person. */
  rounds?: number;
  quietRounds?: number;
  /** A round that has not been answered yet: what it is about, and how far the work had come before it. */
  round?: { about: string; head?: string; deliveries: number };
  /** What the next turn has to merge, and every branch that was made for that. */
  inputs?: BranchInput[];
  made?: string[];
  /** For issues: the comment that holds the last round's feedback, and the private agents whose work may be pushed. */
  commentId?: string;
  disclosed?: string[];
  /** Why the forge is being waited for, and how often in a row that was so. */
  waiting?: { reason: string; tries: number };
  /** What a person has to put right. */
  stopped?: string;
}

export interface PullRequestRow {
  /** The job's id, or that of the issue at the top of a family. */
  id: string;
  /** The newest job that has worked on it. It has the files, and its log tells what happens. */
  jobId: string;
  /** When it next needs a look. */
  dueAt: number | null;
  /** Counts the calls for a look, so that one which comes during a look is not lost. */
  asked: number;
  /** The process that is looking at it. */
  holder: { node: NodeId; claim: string; until: number } | null;
  body: Publication;
}

export interface PullRequestTables {
  pullRequests: PullRequestRow;
}
