import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type {
  ContinueOptions,
  Job,
  JobLimits,
  Muster,
  PublishOptions,
  ResumeOptions,
  StartOptions,
} from "../../api.js";
import { PICK_MODES } from "../../types/assignment.js";
import type { JobStatus } from "../../types/status.js";
import { isFinished } from "../../types/task.js";
import type { OpenFlags } from "../open.js";
import { append, parseCount, parseDollars, parseDuration, parseTokens } from "../values.js";

/** The flags of every command that runs a job. */
export interface RunningFlags extends OpenFlags {
  maxTokens?: number;
  maxCost?: number;
  maxTime?: number;
  maxRuns?: number;
  concurrency?: number;
  detach?: boolean;
  json?: boolean;
}

/** The flags that say what kind of job to start. */
export interface StartFlags
  extends RunningFlags,
    Pick<StartOptions, "solo" | "readOnly" | "planFirst" | "profile" | "runner" | "isolation" | "backend"> {
  check?: string[];
  attach?: string[];
  attempt?: string[];
  attempts?: number;
  pick?: StartOptions["pick"];
  escalate?: string[];
}

export function attachOption(): Option {
  return new Option("--attach <file>", "an image or a text file for the lead to see (repeatable)").argParser<string[]>(
    (path, earlier) => append(resolve(path), earlier),
  );
}

export function addStartFlags(command: Command): Command {
  return command
    .option("--check <command>", "a command that must pass before the job is done (repeatable)", append)
    .option("--model <provider/id>", "the model (default: from the settings, or the API key that is set)")
    .addOption(
      new Option("--runner <agent>", "use an outside agent").choices(["claude", "codex", "opencode", "gemini"]),
    )
    .option("--escalate <contender>", "a model, agent or profile that takes over a failed task (repeatable)", append)
    .option("--solo", "have one agent work alone, with no tools for delegation")
    .option("--read-only", "change nothing, and answer in words")
    .option("--plan-first", "change nothing until you have approved a plan")
    .addOption(attachOption())
    .option("--profile <name>", "the lead's profile")
    .addOption(
      new Option("--isolation <mode>", "work in the project itself, or on a branch").choices(["shared", "worktree"]),
    )
    .addOption(new Option("--backend <where>", "where members run").choices(["auto", "in-process", "tmux", "iterm2"]));
}

export function addAttemptFlags(command: Command): Command {
  return command
    .option("--attempt <contender>", "give the whole goal to this model, agent or profile too (repeatable)", append)
    .addOption(
      new Option("--attempts <n>", "give it to the job's model so many times")
        .argParser(parseCount)
        .conflicts("attempt"),
    )
    .addOption(
      new Option(
        "--pick <how>",
        "which attempt is kept: the first to pass (default), a reviewer's choice, or yours",
      ).choices(PICK_MODES),
    );
}

export function startOptionsOf(flags: StartFlags): StartOptions {
  const { check: checks, solo, readOnly, planFirst, attach, profile, runner, isolation } = flags;
  const contenders = { attempts: flags.attempt ?? flags.attempts, pick: flags.pick, escalate: flags.escalate };
  const backend = flags.backend ?? (flags.server || flags.detach ? undefined : "auto");
  return {
    checks,
    solo,
    readOnly,
    planFirst,
    attach,
    profile,
    runner,
    isolation,
    backend,
    ...contenders,
    ...limitsOf(flags),
  };
}

export function addRunningFlags(command: Command): Command {
  return addLimitFlags(command)
    .option("--detach", "leave the job running in the background")
    .option("--json", "print one event a line");
}

export function approveOption(): Option {
  const help = "ask a person about each request (default), or allow all or none of them";
  return new Option("--approve <who>", help).choices(["ask", "all", "none"]);
}

/** Who answers for a job, and how much it may spend. */
export function addLimitFlags(command: Command): Command {
  return command
    .addOption(approveOption())
    .option("--trust", "let the project's own hooks, checks and servers run, this once")
    .option("--no-trust", "ignore the project's own hooks, checks and servers, this once")
    .option("--max-tokens <n>", "pause after this many tokens, such as 500k", parseTokens)
    .option("--max-cost <usd>", "pause after this many US dollars", parseDollars)
    .option("--max-time <duration>", "pause after this much working time, such as 20m", parseDuration)
    .option("--max-runs <n>", "pause after members were woken this many times", parseCount)
    .option("--concurrency <n>", "how many members work at once (default: 8)", parseCount);
}

/** Only the limits that were given, so that the others stay as they are. */
export function limitsOf(flags: RunningFlags): JobLimits {
  const { maxTokens, maxCost: maxCostUsd, maxTime: maxTimeMs, maxRuns, concurrency } = flags;
  const limits = Object.entries({ maxTokens, maxCostUsd, maxTimeMs, maxRuns, concurrency });
  return Object.fromEntries(limits.filter(([, value]) => value !== undefined));
}

/** What to run. Plain data, because `--detach` hands it to another process. */
export type Work =
  | { kind: "start"; options: StartOptions }
  | { kind: "resume"; job?: string; options: ResumeOptions }
  | { kind: "publish"; job?: string; options: PublishOptions }
  | { kind: "continue"; job?: string; text: string; options: ContinueOptions };

export interface Begun {
  job: Job;
  /** The last event from before this work. */
  after: number;
  /** The job had ended already, so nothing runs. */
  over: boolean;
  /** The work includes a pull request, so how that ends is how it ends. */
  publishes?: boolean;
  /** Whether the work goes on until that is merged or closed. Unset if that is not known. */
  watches?: boolean;
  /** How the job stood before this work. */
  before?: Pick<JobStatus, "endedAt" | "pullRequest">;
}

export async function begin(muster: Muster, work: Work): Promise<Begun> {
  if (work.kind === "start") {
    const { pullRequest, watch: watches = false } = work.options;
    return { job: await muster.start(work.options), after: 0, over: false, publishes: pullRequest || watches, watches };
  }

  const job = await muster.job(work.job);
  const { seq, status, publishing, endedAt, pullRequest } = await job.status();
  if (work.kind === "resume") await job.resume(work.options);
  else if (work.kind === "publish") await job.publish(work.options);
  else await job.continue(work.text, work.options);
  const publishes = work.kind === "publish" || publishing !== undefined;
  const over = work.kind === "resume" && isFinished(status) && !publishes;
  const watches = work.kind === "publish" ? work.options.watch : publishing?.state === "watching" || undefined;
  return { job, after: seq, over, publishes, watches, before: { endedAt, pullRequest } };
}
