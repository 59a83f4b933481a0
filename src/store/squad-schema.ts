import type { PullRequest } from "../types/status.js";
import type { Usage } from "../types/transcript.js";

export const ISSUE_STATUSES = ["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"] as const;
export type IssueStatus = (typeof ISSUE_STATUSES)[number];

/** Why an issue's assignee is not to start yet, or any more. */
export const IDLE_REASONS = ["dependencies", "backlog", "closed"] as const;
export type IdleReason = (typeof IDLE_REASONS)[number];

export const BLOCK_REASONS = [
  ...["self_trigger", "duplicate_delegation", "hop_limit", "not_allowed", "archived"],
  "cannot_start",
  ...IDLE_REASONS,
] as const;
export type BlockReason = (typeof BLOCK_REASONS)[number];

export const DECISIONS = ["action", "no_action", "failed"] as const;
export type Decision = (typeof DECISIONS)[number];

/** Whoever can be mentioned, or given an issue. */
export interface Party {
  type: "user" | "agent" | "squad";
  id: string;
}

/** Whoever did something. `github` is its webhook, with the delivery's id. `forge` is what a watch has seen. */
export interface Author {
  type: "user" | "agent" | "autopilot" | "github" | "forge";
  id: string;
}

/** The person at the root of a chain of triggers, and the rule of theirs that began it, if one did. */
export interface Authority {
  originatorId: string;
  autopilotId: string | null;
}

interface InWorkspace {
  id: string;
  workspaceId: string;
  createdAt: number;
}

export interface AgentRow extends InWorkspace {
  name: string;
  description: string;
  profile: string | null;
  ownerId: string;
  visibility: "workspace" | "private";
  archived: boolean;
}

export interface SquadMember {
  type: "user" | "agent";
  id: string;
  role: string;
  joinedAt: number;
}

export interface SquadRow extends InWorkspace {
  name: string;
  description: string;
  instructions: string;
  avatar: string | null;
  creatorId: string;
  leaderId: string;
  roster: SquadMember[];
  archived: boolean;
}

/** The leader that is woken when a piece of work ends, and the issue that it delegated from. */
export interface Delegator extends Authority {
  squadId: string;
  issueId: string;
}

/** `null` is a limit that a person has removed, so that no default takes its place. */
export interface IssueBudget {
  maxTokens?: number | null;
  maxCostUsd?: number | null;
}

export interface IssueRow extends InWorkspace {
  number: number;
  projectId: string;
  title: string;
  body: string;
  status: IssueStatus;
  assigneeType: Party["type"] | null;
  assigneeId: string | null;
  parentId: string | null;
  /** The top of its family, whose row holds the budget, the branch and the hops for all. */
  rootId: string;
  author: Author;
  originatorId: string;
  budget: IssueBudget;
  branch: string | null;
  /** Agent-to-agent triggers since a person last spoke, and whether people were told that these ran out. */
  hops: number;
  hopsTold: boolean;
  /** An assignment that waits for the issue's dependencies. */
  held: (Authority & { author: Author; squadId: string | null }) | null;
  delegator: Delegator | null;
  /** How it stood when its delegator was last told. */
  reported: string | null;
  /** The last place given out to a timeline entry or a job. */
  seq: number;
  updatedAt: number;
}

/** What came of trying to wake an agent or a squad. */
export interface TriggerOutcome {
  target: Party;
  /** `null` where naming a squad's leader would give a private agent away. */
  agentId: string | null;
  outcome: "queued" | "coalesced" | "deferred" | "blocked";
  reason?: BlockReason;
  /** Why it could not start. */
  message?: string;
  jobId?: string;
  /** The assignee gets the comment if this agent does not answer it. */
  fallback?: boolean;
}

export interface CommentBody {
  type: "comment";
  body: string;
  replyTo: string | null;
  triggers: TriggerOutcome[];
  edited: { by: Author; at: number } | null;
}

/** What the timeline tells of a pull request. Its job's log has the rest. */
export const PULL_ENTRIES = ["opened", "stopped", "merged", "closed"] as const;

export type TimelineBody =
  | CommentBody
  | { type: "created" }
  | { type: "edited"; fields: string[] }
  | { type: "assigned"; assignee: Party | null }
  | { type: "status"; from: IssueStatus; to: IssueStatus }
  | { type: "decision"; outcome: Decision; reason: string }
  | { type: "trigger"; cause: "assignment" | "report" | "fallback"; triggers: TriggerOutcome[] }
  | { type: "applied"; files: number }
  | { type: "pull"; action: (typeof PULL_ENTRIES)[number]; pullRequest: PullRequest | null; detail: string | null }
  | { type: "failure"; reason: string }
  | { type: "dropped"; agentId: string; reason: BlockReason | "edited" | "cancelled"; message: string }
  | { type: "notice"; code: "hop_limit"; message: string };

export interface TimelineRow<Body extends TimelineBody = TimelineBody> extends InWorkspace {
  issueId: string;
  seq: number;
  author: Author;
  /** The lineage: the job that wrote it, and on whose authority. */
  jobId: string | null;
  originatorId: string | null;
  entry: Body;
}

/** One reason why a job runs. */
export type Cause =
  /** `commentIds`: what was said to the assignee while it could not start. */
  | { type: "assignment"; commentIds?: string[] }
  /** `isPlain`: it calls on nobody, and goes to the assignee for that reason alone. */
  | {
      type: "comment";
      commentId: string;
      by: Author;
      target: Party;
      delegator: Delegator | null;
      fallback: boolean;
      isPlain?: boolean;
    }
  /** How delegated work ended. */
  | { type: "report"; text: string }
  /** The sentence of a quick create. */
  | { type: "request"; text: string; projectId: string };

/** An agent's turn on an issue. Its id is that of the kernel's job, which exists once the turn has come. */
export interface IssueJobRow extends InWorkspace, Authority {
  /** `null` until a quick create has written its issue. */
  issueId: string | null;
  rootId: string | null;
  seq: number;
  agentId: string;
  squadId: string | null;
  isLeader: boolean;
  status: "deferred" | "active" | "completed" | "failed" | "cancelled";
  causes: Cause[];
  /** Whom a leader has handed work to in this job, and how. */
  handed: { agentId: string; by: "mention" | "assignment" }[];
  decision: { outcome: Decision; reason: string } | null;
  /** Kept from the job's end, so that pruning the job gives no budget back. */
  usage: Usage | null;
  endedAt: number | null;
}

/** An issue's own text, or one comment's, as it is searched. Its id is theirs. */
export interface IssueTextRow {
  id: string;
  workspaceId: string;
  issueId: string;
  /** For an agent's comment, these decide who may find it. */
  agentId: string | null;
  originatorId: string | null;
  folded: string;
}

/** An issue that was put before a person. */
export interface AttentionRow {
  workspaceId: string;
  issueId: string;
  userId: string;
  why: "mention" | "hop_limit" | "failure" | "pull_request";
  createdAt: number;
}

export interface AutopilotRow extends InWorkspace {
  name: string;
  projectId: string;
  ownerId: string;
  assigneeType: "agent" | "squad";
  assigneeId: string;
  title: string;
  body: string;
  cron: string | null;
  timeZone: string;
  /** Its next slot; `null` with no schedule, or while it is off. */
  dueAt: number | null;
  /** It takes in the forge's issues that have this label. When it next looks, and why its last look failed. */
  label: string | null;
  pollAt: number | null;
  explanation: string | null;
  /** Checking a signature takes the secret itself, so it cannot be stored hashed. */
  secret: string | null;
  enabled: boolean;
  lastIssueId: string | null;
  seq: number;
  /** The row stays, so that its issues keep their author's name. */
  deletedAt: number | null;
}

export interface FiringRow extends InWorkspace {
  autopilotId: string;
  seq: number;
  source: "schedule" | "webhook" | "click" | "label";
  /** The slot, the delivery id or the forge's issue, which fires once. */
  key: string;
  clickedBy: string | null;
  /** Whom it was meant for, and on whose authority. These decide who may see it. */
  agentId: string;
  originatorId: string;
  squadId: string | null;
  outcome: "fired" | "skipped" | "blocked";
  explanation: string | null;
  issueId: string | null;
}

export interface SquadTables {
  agents: AgentRow;
  squads: SquadRow;
  issues: IssueRow;
  issueDependencies: { workspaceId: string; issueId: string; onId: string };
  timeline: TimelineRow;
  issueJobs: IssueJobRow;
  issueTexts: IssueTextRow;
  attentions: AttentionRow;
  autopilots: AutopilotRow;
  firings: FiringRow;
  /** Its id is the project's. */
  githubHooks: InWorkspace & { secret: string | null };
}

export const SQUAD_COLUMNS: { json: string[]; flags: string[] } = {
  json: [
    ...["description", "avatar", "roster", "title", "author", "held", "delegator"],
    ...["entry", "causes", "handed", "decision", "explanation"],
  ],
  flags: ["archived", "hopsTold", "isLeader", "enabled"],
};
