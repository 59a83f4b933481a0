import type { Assignment, BranchInput, Isolation, PickMode } from "../types/assignment.js";
import type { Change, Delivery } from "../types/delivery.js";
import type { EventBody } from "../types/event.js";
import type { Json } from "../types/json.js";
import type { Policy, Seal } from "../types/policy.js";
import type { ProcessId } from "../types/process.js";
import type { Profile } from "../types/profile.js";
import type {
  ApprovalRecord,
  Backend,
  Budget,
  FilesState,
  FinishReason,
  MemberRole,
  Trigger,
} from "../types/status.js";
import type { Failure, TaskKind, TaskStatus, WaitingFor } from "../types/task.js";
import type { Image, ImageRef, Prompt, Usage } from "../types/transcript.js";
import type { ClusterTables, NodeId, Place } from "./cluster-schema.js";
import type { NotificationTables } from "./notification-schema.js";
import type { PeopleTables } from "./people-schema.js";
import type { PullRequestTables } from "./pull-request-schema.js";
import type { SquadTables } from "./squad-schema.js";

/** What is fixed when a job starts. */
export interface JobSetup {
  /** The protocol that its lead follows. */
  protocol: string;
  /** False for a plan that runs with no lead model. */
  led: boolean;
  /** The lead works alone, and is told nothing of delegation. */
  solo?: boolean;
  /** Words are what was asked for, so the lead's words deliver the job. */
  inWords?: boolean;
  /** A person talks with the lead, turn by turn. A turn that has changed nothing is not checked. */
  conversation?: boolean;
  /** Whether the files as they stand have passed the checks, where the last delivery does not tell: after a turn in words, or an undo. */
  checked?: boolean;
  /** True while nobody may write until a person has approved a plan, and false once they have. */
  planning?: boolean;
  /** The present turn, and what the job had spent and observed when that began. Unset in release 0.1.0. */
  turn?: { number: number; usage: Usage; segments: number };
  isolation: Isolation;
  /** Whether a writing outside agent gets a worktree unless its assignment says otherwise. */
  isolatesOutsiders: boolean;
  /** The job's branch and the commit that it started from, in a worktree job. */
  branch: { name: string; base: string; inputs?: BranchInput[] } | null;
  /** The branch that the checkout was on as the job started, if it was on one. Unset in release 0.1.0. */
  from?: string;
  /** Its branch, which other jobs share, is to become a pull request. */
  publishes?: boolean;
  backend: Backend;
  /** For members of the built-in runner that have no model to inherit. */
  model: string | null;
  /** The contenders that take over a failed task, for members whose profile names none. */
  escalate?: string[];
  /** Set in a job with attempts. */
  pick?: PickMode;
  /** The answer that was given about trusting the project's files, if there was one. */
  trust: boolean | null;
  seal?: Seal;
  maxResumes: number;
  limits: { tasks: number; members: number; steps: number; messageChars: number };
  /** Fingerprints of the notices that are given only once. */
  noticed?: string[];
}

/** Roots that a task is writing in. */
export interface Lock {
  taskId: number;
  parentId: number | null;
  task: string;
  site: number;
  roots: string[];
}

/** A command that goes on after the call that started it. */
export interface BackgroundCommand {
  name: string;
  memberId: number;
  taskId: number;
  command: string;
  log: string;
  /** The Muster process that holds it, and its own process group. */
  node: NodeId;
  process: ProcessId;
  /** It is the lead's in a conversation, and lasts until that closes. */
  outlivesTurn: boolean;
  /** It is to be ended, and its member knows. */
  stopping?: boolean;
  startedAt: number;
}

/** The last id given out in each of the job's tables, and what else is counted. */
export interface Counts {
  tasks: number;
  members: number;
  teammates: number;
  runs: number;
  messages: number;
  deliveries: number;
  approvals: number;
  segments: number;
  backgroundCommands?: number;
  /** Tokens that the job's cost leaves out, since no price is known for them. */
  unpricedTokens?: number;
  liveRuns: number;
  /** Live runs that hold a concurrency slot. */
  working: number;
  workedMs: number;
  /** When `workedMs` was last brought up to date. */
  tickAt: number;
  /** The last message that a person sent. */
  personSpoke: number;
}

export interface JobRow {
  id: string;
  key: string | null;
  /** On the host that the job is on. */
  dir: string;
  /** Unset until a host has taken it. */
  place?: Place | null;
  setup: JobSetup;
  budget: Budget;
  concurrency: number;
  usage: Usage;
  counts: Counts;
  seq: number;
  /** New with every commit that changes one of its tasks, members, runs or other rows. */
  stamp?: string | null;
  locks: Lock[];
  /** Never empty. */
  background?: BackgroundCommand[] | null;
  /** The process through which the job holds its directory. */
  holder: NodeId | null;
  /** The job that holds the directory which this one needs. */
  heldUpBy: string | null;
  /** Why no model may be called until a person resumes the job. */
  halt: string | null;
  /** Providers that asked for a rest. `lifted`: a person asked for a try at that time, whatever a provider had said. */
  backoffs: Record<string, { at: number; reason: string; lifted?: boolean }>;
  /** Rules that a person allowed for the rest of the job. */
  granted: string[];
  paused: WaitingFor | null;
  files?: FilesState;
  /** When a person said that its failure needs nobody. */
  dismissedAt?: number | null;
  /** When the job next needs dispatching. */
  dueAt: number | null;
  createdAt: number;
  endedAt: number | null;
}

/** What is counted for one version of a task. */
export interface Round {
  steps: number;
  refusals: number;
  hookHolds: number;
  failedCalls: number;
  refusedWrites: number;
  /** Set in a version that began by escalation: what its contender is told of the one before. */
  handover?: string;
}

export interface TaskTotals {
  usage: Usage;
  steps: number;
  contextTokens: number;
  conflicts: number;
  /** Its present wait for a lock has been counted as a conflict. */
  lockedOut?: boolean;
  firstActivityAt: number | null;
  /** How often it has passed to the next contender. */
  escalations?: number;
}

/** An accepted delivery on its way into the job's branch. */
export interface Landing {
  commit: string;
  tip: string;
  delivery: Delivery;
  changes: Change[];
  stamp?: string | null;
}

interface OfJob {
  jobId: string;
  id: number;
}

export interface TaskRow extends OfJob {
  name: string;
  key: string;
  kind: TaskKind;
  parentId: number | null;
  ownerId: number | null;
  assignment: Assignment;
  writes: boolean;
  /** The profile that a pool task needs, or "" for any. */
  profileKey: string;
  status: TaskStatus;
  version: number;
  /** How many dependencies are not completed. */
  unmet: number;
  /** Minus the length of the longest chain that starts here, so that an index sorts the longest first. */
  priority: number;
  inputs: Record<string, number>;
  /** What the latest revision asked for. */
  instructions: string | null;
  /** The call that waits for this child's result. */
  callKey: string | null;
  /** Whose workspace it works in; settled by its first claim. */
  site: number | null;
  landing: Landing | null;
  acceptedId: number | null;
  failure: Failure | null;
  cancelReason: string | null;
  /** A replan has dealt with its failure. */
  dealtWith: boolean;
  round: Round;
  totals: TaskTotals;
  createdAt: number;
  startedAt: number | null;
  endedAt: number | null;
}

export interface DependencyRow {
  jobId: string;
  taskId: number;
  onId: number;
}

/** A stored call that has no result yet. */
export interface OpenCall {
  reply: number;
  index: number;
  /** It has passed the gate, and may have had its effect. */
  started: boolean;
  /** The reply has no call, and its words stand for `complete`. */
  implied?: boolean;
}

/** A member's latest calls with their results, newest first, and for each how long calls have recurred at that distance. */
export interface Repeats {
  fingerprints: string[];
  streaks: number[];
}

/** Where a member stands in its conversation. */
export interface Turn {
  /** The model is owed another call. */
  open: boolean;
  calls: OpenCall[];
  /** The task and version that it was last told of. */
  briefed: string | null;
  /** Whose reply it waits for. */
  replyFrom: string | null;
  reminders: number;
  idleHolds: number;
  /** Transient faults, and lost runs, since its last step. */
  retries: number;
  resumes: number;
  repeats?: Repeats;
  /** A fingerprint of each part of its situation, as it was last told it. */
  told?: Record<string, string>;
  /** A digest of each file of instructions that has come with a call's result since its last summary. */
  shown?: string[];
  /** What the host has to say about its last reply. It joins the news of its next step. */
  note?: string;
  /** A person wants its history summarised before its next step. */
  compact?: boolean;
  /** The first transcript entry that no summary stands in for. */
  keepFrom: number;
  /** Messages up to this one came before its last delivery. */
  deliveredAfter: number;
  /** For each other member, the exchange that the lead was last warned of. */
  warned: Record<number, number>;
}

/** One way in which a member may run. */
export interface Contender {
  profile: Profile;
  policy: Policy;
}

export interface MemberProfile extends Profile {
  /** Set if its tasks can escalate: the member as it joined, then each that takes over, and which of them it is now. */
  contenders?: { all: Contender[]; at: number };
}

export interface MemberRow extends OfJob {
  name: string;
  key: string;
  role: MemberRole;
  profile: MemberProfile;
  /** What it could do when it was delegated to. */
  policy: Policy;
  /** The task that it has in progress. */
  taskId: number | null;
  /** How many unfinished tasks it owns. */
  owned: number;
  runId: number | null;
  wake: Trigger | null;
  wakeAt: number | null;
  wait: WaitingFor | null;
  turn: Turn;
  dismissed: boolean;
  session: Json;
}

export interface RunRow extends OfJob {
  memberId: number;
  taskId: number | null;
  trigger: Trigger;
  node: NodeId;
  /** `null` once it has ended. */
  leaseUntil: number | null;
  /** Why it has been told to stop. From then on it may only end. */
  stop: FinishReason | null;
  finishReason: FinishReason | null;
  processes: ProcessId[];
  steps: number;
  usage: Usage;
  startedAt: number;
  endedAt: number | null;
}

export interface MessageRow extends OfJob {
  toId: number;
  /** `null` for a person or the host. */
  fromId: number | null;
  sender: string;
  text: string;
  images?: ImageRef[] | null;
  /** It waits for the recipient's next step and wakes nobody. */
  quiet: boolean;
  /** The transcript entry that took it in. */
  consumedBy: number | null;
  createdAt: number;
}

export interface DeliveryRow extends OfJob {
  taskId: number;
  delivery: Delivery;
  /** Stands for the files that its checks ran on, if those stayed the same meanwhile. */
  stamp: string | null;
}

export interface ApprovalRow extends OfJob {
  /** What people call it. */
  code: string;
  memberId: number;
  /** Equal for equal calls. */
  fingerprint: string;
  request: Pick<ApprovalRecord, "task" | "tool" | "args" | "reason" | "like" | "choices" | "deniedBefore">;
  status: ApprovalRecord["status"];
  answer: string | null;
  /** Its decision has been acted on. */
  used: boolean;
  createdAt: number;
}

/** The call during which a segment is observed. */
export interface Span {
  site: number;
  /** When it began, by the clock of the host that has the files. */
  at: number;
  /** Where it can write: in the files that are its roots, in its roots and ignored folders, or anywhere. */
  reach: "files" | "roots" | "anywhere";
  runId?: number;
  /** The file that tells when its process was last alive. */
  liveness?: string;
  /** Set if it is no call, but a person's command on the finished job. */
  cause?: "apply" | "undo" | "redo";
}

/** What changed during one call. */
export interface SegmentRow extends OfJob {
  taskId: number;
  roots: string[];
  /** While it lasts, the snapshot that it started from. */
  base: string;
  /** `null` in those of release 0.1.0, which span all the time that a task held its roots. */
  span: Span | null;
  /** `null` while it lasts. */
  changes: Change[] | null;
  /** The accepted delivery that covers it. */
  deliveryId: number | null;
  /** The turn that it belongs to or undoes. `null` for a command on the whole job, and in release 0.1.0. */
  version: number | null;
}

/** What every request of the member with this id begins with. */
export interface PromptRow extends OfJob {
  body: Prompt;
}

export interface ImageRow extends Image {
  jobId: string;
  id: string;
}

export interface EventRow {
  jobId: string;
  seq: number;
  /** Set for the events that make up a member's transcript. */
  memberId: number | null;
  body: EventBody;
  at: number;
}

export interface Tables extends PeopleTables, SquadTables, ClusterTables, NotificationTables, PullRequestTables {
  migrations: { version: number };
  jobs: JobRow;
  tasks: TaskRow;
  dependencies: DependencyRow;
  members: MemberRow;
  runs: RunRow;
  messages: MessageRow;
  deliveries: DeliveryRow;
  approvals: ApprovalRow;
  segments: SegmentRow;
  prompts: PromptRow;
  images: ImageRow;
  events: EventRow;
}
