import type { Access, ToolSpec } from "../tools/tool.js";
import type { TaskInput } from "../types/assignment.js";
import type { Environment, Json } from "../types/json.js";
import type { ProcessLog } from "../types/process.js";
import type { Profile } from "../types/profile.js";
import type { Activity, Entry, Image, Reply, Summary, ToolCall, ToolResult, Usage } from "../types/transcript.js";
import type { Scope } from "../workspace/paths.js";

/** The go-ahead for one model call, or for one turn of an outside agent. */
export interface Step {
  /** What joined the transcript since the runner last had the word: news, and results of calls that a crash left open. */
  entries: Entry[];
  /** The task in hand, for runners that do not read prose. */
  task: { name: string; goal: string; brief: string; inputs: Record<string, TaskInput> } | null;
  /** A person wants the history summarised first. */
  compact?: boolean;
}

/** Messages that wait for a busy member. They count as read only once `consume` is called. */
export interface Mail {
  text: string;
  consume(): Promise<void>;
}

/**
 * One wake of a member, as its runner sees it. The host owns the rules: budgets, reminders, permissions and what ends a
 * run. Any method rejects once the run has lost its lease, and `signal` is then aborted.
 */
export interface RunHandle {
  jobId: string;
  member: string;
  /** With runner, model and effort already inherited. */
  profile: Profile;
  /** The workspace. */
  dir: string;
  /** A folder private to this member that outlasts the run. It may not exist yet. */
  folder: string;
  /** The environment of an outside agent, with its login. */
  env: Environment;
  /** The same for every request of the member, as are `tools`. */
  instructions: string;
  tools: ToolSpec[];
  signal: AbortSignal;
  processes: ProcessLog;

  /** Resolves to `null` when the run is over; the runner then cleans up and returns. */
  nextStep(): Promise<Step | null>;
  /** The latest summary, if there is one, and then every entry that it does not stand in for, oldest first. */
  history(): Promise<readonly Entry[]>;
  /** Stores a whole reply, then runs its calls and stores their results. One without calls ends the member's turn. */
  reply(reply: Reply): Promise<void>;
  /** Stores a compaction. It resolves to false if that spent the budget: go back to `nextStep` before another call. */
  summarise(summary: Summary): Promise<boolean>;
  /** Whether a reply that is still coming, and has used this much so far, has run so far past the budget that it must stop. */
  overBudget(usage: Usage): boolean;
  /** Gives a function that shows one reply, piece by piece as it comes, to whoever is watching. Nothing is stored. */
  stream(): (kind: "text" | "reasoning", text: string) => void;
  /** Tells the person something, once in a job. */
  notice(text: string): Promise<void>;

  // The rest serves runners whose agent keeps a loop of its own.

  /** Who the member is, its roster and its task, for an agent that has lost its session. */
  situation(): Promise<string>;
  /** Stores and runs one call, for as long as it has to wait. `endsTurn`: stop the agent and go back to `nextStep`. */
  call(call: ToolCall): Promise<ToolResult & { images?: Image[]; endsTurn: boolean }>;
  /** Puts a call of the agent's own tool to the gate, and to a person if need be. Resolves to why not, or to `null`. */
  permit(call: ToolCall, access: Access[]): Promise<string | null>;
  /** Stores what the agent said or did in mid-turn. */
  report(progress: { reply: Reply } | { activity: Activity } | { usage: Usage }): Promise<void>;
  /** What confines the member now. */
  scope(): Promise<Scope>;
  mail(): Promise<Mail | null>;
  /** Calls `listener` whenever mail may have come. Returns a function that stops it. */
  onMail(listener: () => void): () => void;
  /** Whatever the runner last saved for this member, such as its agent's session id. */
  session: Json;
  saveSession(session: Json): Promise<void>;
}

export interface Runner {
  /** Members whose runners share this name hold back together after a transient fault. */
  provider?: string;
  run(run: RunHandle): Promise<void>;
}

/** How a runner says that it cannot go on. Any other error fails the task as `runner_error`. */
export class RunFault extends Error {
  override readonly name = "RunFault";

  constructor(
    message: string,
    readonly remedy: /** Try again later: after `afterMs` if the provider named a time, else with the host's backoff. */
      | { kind: "retry"; afterMs?: number }
      /** Pause the job until a person has mended what the message names. */
      | { kind: "person" }
      | { kind: "fail"; code: string },
  ) {
    super(message);
  }
}
