import type { JobStatus } from "../types/status.js";
import type { TotalUsage } from "../types/transcript.js";

/** How one run of one case under one configuration came out. */
export interface Outcome {
  case: string;
  config: string;
  /** From 1. */
  repeat: number;
  job: string;
  solved: boolean;
  /** The job completed, which says that the goal is reached. */
  claimed: boolean;
  /** Why the job did not complete: a failure's code, or `limit`. */
  ending: string | null;
  usage: TotalUsage;
  /** Some of its tokens had no price, so its cost is only a part of what it took. */
  unpriced?: true;
  /** While a member was working, so without waits for a provider and without a crash's downtime. */
  timeMs: number;
  /** How many calls were denied because nobody was there to approve them. */
  denied: number;
  /** Whether a sandbox kept its commands from what is hidden. */
  guarded: boolean;
  /** The file with the output of the hidden tests. */
  log: string;
}

/** A run that has no outcome yet, and is not counted. */
export interface Unfinished extends Pick<Outcome, "case" | "config" | "repeat"> {
  reason: string;
}

/** These say that the provider, an agent's program or the machine broke, and nothing about the work. */
const FAULTS = [
  "model_error",
  "agent_error",
  "agent_missing",
  "agent_protocol",
  "runner_error",
  "setup_failed",
  "crashed",
];

/** Why a job that has ended cannot be counted, or `null`. */
export function faultOf({ status, tasks }: JobStatus, isAtLimit: boolean): string | null {
  if (status === "cancelled") return isAtLimit ? null : "Somebody stopped its job.";
  if (status !== "failed") return null;
  const isFault = ({ failure }: JobStatus["tasks"][number]): boolean => FAULTS.includes(failure?.code ?? "");
  const root = tasks.find(({ kind }) => kind === "root");
  if (root && isFault(root)) return root.failure?.message ?? null;
  // A job with no lead fails for its tasks' reasons.
  const failed = tasks.filter((task) => task !== root && task.failure);
  // Any one attempt could have been the one to pass.
  const broken = failed.find((task) => task.apart && isFault(task));
  if (broken) return broken.failure?.message ?? null;
  return root?.steps === 0 && failed.length > 0 && failed.every(isFault) ? (failed[0]?.failure?.message ?? null) : null;
}
