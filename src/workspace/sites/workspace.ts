import type { Observed } from "../../kernel/commands/deliveries.js";
import type { RunState } from "../../kernel/commands/runs.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import type { Snapshots } from "../snapshots/snapshots.js";

/** Reads the files that changes refer to. */
export type Files = Pick<Snapshots, "patch" | "read" | "size">;

/** A task's work as it stands, put up for acceptance. */
export interface Submission {
  changes: Change[];
  /** Equal while the files are. */
  stamp: string;
  /** In a shared directory: what the open segment holds. */
  observed?: Observed;
  /** In a worktree: the commit that holds the work, merged with this tip of the job's branch. */
  synced?: { commit: string; tip: string };
}

/** Where one run works: a directory that it shares with others, or its task's own worktree. */
export interface Workspace {
  readonly site: number;
  readonly dir: string;
  readonly files: Files;
  /** As the run begins. */
  enter(): Promise<void>;
  /** Takes in what others have had accepted elsewhere. */
  refresh(): Promise<void>;
  /** Lets `work` write in more than the task's roots. */
  widen<T>(roots: string[], work: () => Promise<T>): Promise<T>;
  /** Takes back another task's changes. */
  revert(task: TaskRow): Promise<string[]>;
  /** Whether the task has changed a file since its last accepted delivery. */
  hasChanges(): Promise<boolean>;
  /** Runs a judgement, after those that have to land first. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  /** `cut`: an earlier submission was being checked when its process died. */
  submit(cut: boolean): Promise<Submission | { conflicts: string[] }>;
  /** The submission as it stands once commands have run on it. */
  afterCommands(submission: Submission): Promise<Submission>;
  /** Part of the command that accepts the submission. False if it is out of date. */
  land(tx: JobTransaction, task: TaskRow, submission: Submission): Promise<boolean>;
  /** As the run ends, once nothing of it can write. */
  leave(task: TaskRow, givesUpRoots: boolean): Promise<void>;
}

/** The run that a workspace is for. */
export interface WorkspaceUser {
  task: TaskRow | null;
  /** A command that is refused once the run is over. */
  act<T>(work: (tx: JobTransaction, state: RunState) => Promise<T>): Promise<T>;
  /** Runs the project's command that prepares a new worktree. */
  setUp(command: string, dir: string): Promise<void>;
}
