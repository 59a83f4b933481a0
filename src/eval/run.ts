import { existsSync } from "node:fs";
import { notice } from "../kernel/commands/messages.js";
import { stopAsPerson } from "../kernel/commands/people.js";
import { jobIdByKey } from "../kernel/queries/jobs.js";
import { openHost } from "../open.js";
import type { Host } from "../runtime/host.js";
import { jobOf } from "../runtime/job.js";
import { messageOf, Refusal } from "../types/refusal.js";
import type { JobStatus } from "../types/status.js";
import { isFinished } from "../types/task.js";
import { tail } from "../types/text.js";
import { replaceFile } from "../workspace/files.js";
import { sandboxStatus } from "../workspace/sandbox/sandbox.js";
import { type Config, checkConfig, copyFor, prepareCopy, runJob, trimCopy } from "./job.js";
import { faultOf, type Outcome, type Unfinished } from "./outcome.js";
import { FLAWS, findFlaw, type Scoring, withTests } from "./scoring.js";
import { clearAbandoned, inScratch, otherUserOf, type Scratch } from "./scratch.js";
import { type Source, whyUnguarded } from "./source.js";
import type { Case } from "./suite.js";
import { type Design, jobIdOf, nameOf, outcomeIn, type Trial, trialsOf } from "./trials.js";

const LOG_CHARS = 100_000;
const AT_LIMIT = "The job has reached a limit of its configuration, so the evaluation ends it here.";
const ROUNDING_USD = 1e-9;

export interface Evaluation extends Design {
  /** How many jobs run at once. */
  parallel: number;
  maxCostUsd?: number;
  timeoutSeconds?: number;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

export type Progress =
  | { type: "eval.started"; runs: number; finished: number }
  | { type: "eval.notice"; text: string }
  | { type: "eval.running"; case: string; config: string; repeat: number; job: string }
  | ({ type: "eval.scored" } & Outcome)
  | ({ type: "eval.unfinished" } & Unfinished);

export interface Results {
  outcomes: Outcome[];
  unfinished: Unfinished[];
  /** The cases that cannot tell solved from unsolved. */
  leftOut: { case: string; reason: string }[];
  /** With the jobs that were not counted. */
  spentUsd: number;
}

export async function evaluate(source: Source, evaluation: Evaluation): Promise<Results> {
  for (const config of evaluation.configs) await checkConfig(source, config);
  await clearAbandoned(source.home);
  const host = await openHost({ dir: source.dir, home: source.home, env: source.env });
  try {
    return await new Evaluator(source, evaluation, host).run();
  } finally {
    await host.close();
  }
}

class Evaluator {
  private readonly trials: Trial[];
  private readonly scoring: Scoring;
  private readonly stop = new AbortController();
  /** By job: what it has cost, or while it runs, the most that it may. */
  private readonly costs = new Map<string, number>();
  private readonly running = new Map<string, Promise<unknown>>();
  private readonly flaws = new Map<Case, Promise<string | null>>();
  /** Why a configuration's jobs cannot go on for now. */
  private readonly halted = new Map<Config, string>();
  private readonly said = new Set<string>();
  private lanes: number;

  constructor(
    private readonly source: Source,
    private readonly evaluation: Evaluation,
    private readonly host: Host,
  ) {
    this.trials = trialsOf(source, evaluation);
    this.lanes = evaluation.parallel;
    const seconds = evaluation.timeoutSeconds ?? source.settings.limits.commandSeconds;
    this.scoring = { source, seconds, signal: AbortSignal.any([evaluation.signal, this.stop.signal]) };
  }

  async run(): Promise<Results> {
    const { trials, evaluation } = this;
    const queue = trials.filter(({ outcome }) => !outcome);
    evaluation.onProgress({ type: "eval.started", runs: trials.length, finished: trials.length - queue.length });
    const unguarded = await whyUnguarded(this.source);
    if (unguarded) this.say(`${unguarded} So an agent's commands can read the solutions and the hidden tests.`);
    for (const trial of trials) {
      await this.jobsOf(trial);
      if (trial.outcome) this.costs.set(trial.outcome.job, trial.outcome.usage.costUsd ?? 0);
    }

    const lane = async (): Promise<void> => {
      for (let trial = queue.shift(); trial && !this.scoring.signal.aborted; trial = queue.shift()) {
        await this.settle(trial).catch((error) => this.scoring.signal.aborted || this.stop.abort(error));
      }
    };
    this.lanes = Math.min(this.lanes, queue.length);
    await Promise.all(Array.from({ length: this.lanes }, () => lane().finally(() => this.lanes--)));
    if (!evaluation.signal.aborted) this.stop.signal.throwIfAborted();

    const leftOut: Results["leftOut"] = [];
    for (const [{ name }, finding] of this.flaws) {
      const reason = await finding.catch(() => null);
      if (reason) leftOut.push({ case: name, reason });
    }
    const kept = trials.filter(({ subject }) => !leftOut.some((each) => each.case === subject.name));
    return {
      outcomes: kept.flatMap(({ outcome }) => outcome ?? []),
      unfinished: kept.flatMap((trial) =>
        trial.outcome ? [] : { ...nameOf(trial), reason: trial.reason ?? "The evaluation was interrupted." },
      ),
      leftOut,
      spentUsd: this.spent(),
    };
  }

  private say(text: string): void {
    if (!this.said.has(text)) this.evaluation.onProgress({ type: "eval.notice", text });
    this.said.add(text);
  }

  private spent(): number {
    return [...this.costs.values()].reduce((sum, cost) => sum + cost, 0);
  }

  private async statusOf(id: string): Promise<JobStatus> {
    const status = await jobOf(this.host, id).status();
    this.costs.set(id, status.usage.costUsd ?? 0);
    return status;
  }

  /** The jobs that a trial has had, oldest first. */
  private async jobsOf(trial: Trial): Promise<JobStatus[]> {
    const jobs: JobStatus[] = [];
    for (;;) {
      const id = await this.host.kernel.store.read((session) =>
        jobIdByKey(session, `eval ${jobIdOf(trial, jobs.length)}`),
      );
      if (!id) return jobs;
      jobs.push(await this.statusOf(id));
    }
  }

  /** Brings a trial to its outcome, or notes why it has none. */
  private async settle(trial: Trial): Promise<void> {
    const { home } = this.source;
    const work = async (scratch: Scratch): Promise<Outcome | string> => {
      const other = otherUserOf(home, trial.key);
      if (other)
        throw new Refusal("eval_running", `Process ${other} is running this evaluation. Wait for it, or stop it.`);
      // What goes wrong with one run must not keep the others from theirs.
      const failed = (error: unknown): string => {
        scratch.signal.throwIfAborted();
        return this.giveUp(trial, messageOf(error));
      };
      return outcomeIn(trial.file) ?? this.finish(trial, scratch).catch(failed);
    };
    const result = await inScratch(home, this.scoring.signal, work, trial.key);
    if (typeof result === "string") trial.reason = result;
    else {
      trial.outcome = result;
      this.costs.set(result.job, result.usage.costUsd ?? 0);
      this.evaluation.onProgress({ type: "eval.scored", ...result });
    }
  }

  private async finish(trial: Trial, scratch: Scratch): Promise<Outcome | string> {
    const { subject, config } = trial;
    const jobs = await this.jobsOf(trial);
    const last = jobs.at(-1);
    const isUsable = last && existsSync(last.dir) && !faultOf(last, await this.wasAtLimit(last));
    let status = isUsable ? last : undefined;
    const id = status?.id ?? jobIdOf(trial, jobs.length);
    const hindrance = async (): Promise<string | undefined> =>
      status && isFinished(status.status) ? undefined : (this.halted.get(config) ?? this.whySpent());
    const early = (await hindrance()) ?? (await this.flawOf(subject));
    if (early) return early;
    if (!status) await prepareCopy(this.source, subject, id, scratch);

    this.evaluation.onProgress({ type: "eval.running", ...nameOf(trial), job: id });
    while (!status?.endedAt) {
      const why = await hindrance();
      if (why) return why;
      status = await this.advance(trial, id, !status);
      const { paused } = status;
      if (status.endedAt || !paused) continue;
      if (paused.kind !== "budget") {
        this.halted.set(config, "reason" in paused ? paused.reason : `Job ${id} waits for a person.`);
        return this.giveUp(trial, this.halted.get(config) ?? "");
      }
      if (!isAtShare(status, config)) status = await this.endAtLimit(id);
    }
    const fault = faultOf(status, await this.wasAtLimit(status));
    if (!fault) return this.score(trial, status);
    trimCopy(this.source, id);
    return this.giveUp(trial, fault);
  }

  private giveUp(trial: Trial, reason: string): string {
    this.evaluation.onProgress({ type: "eval.unfinished", ...nameOf(trial), reason });
    return reason;
  }

  /** Each case is verified again before anything is paid for it, since the dependencies may have changed. */
  private flawOf(subject: Case): Promise<string | null> {
    const finding =
      this.flaws.get(subject) ??
      findFlaw(this.scoring, subject, 1).then((flaw) => {
        const output = flaw?.kind === "passes_before" ? "" : tail(flaw?.output.trim() ?? "", 600);
        if (flaw) this.say(`The case "${subject.name}" is left out: ${FLAWS[flaw.kind]}.\n${output}`.trim());
        return flaw && FLAWS[flaw.kind];
      });
    this.flaws.set(subject, finding);
    return finding;
  }

  private async whySpent(): Promise<string | undefined> {
    const { maxCostUsd = Infinity } = this.evaluation;
    while (maxCostUsd - this.spent() <= ROUNDING_USD) {
      if (this.running.size === 0) return `The budget of $${maxCostUsd} is spent. Raise --max-cost.`;
      // A job that is running may not need all of its share.
      await Promise.race(this.running.values());
    }
    return undefined;
  }

  /** Runs a job on its share of what is left, so that jobs which run at once cannot each spend all of it. */
  private advance({ subject, config, repeat }: Trial, id: string, isNew: boolean): Promise<JobStatus> {
    const { maxCostUsd: most } = this.evaluation;
    const before = this.costs.get(id) ?? 0;
    const maxCostUsd =
      most === undefined ? undefined : before + (most - this.spent()) / (this.lanes - this.running.size);
    const about = `This is run ${repeat} of the case "${subject.name}" under the configuration "${config.name}".`;
    const onNotice = (text: string): void => this.say(`${config.name}: ${text}`);
    this.costs.set(id, maxCostUsd ?? before);
    const start = isNew ? { goal: subject.goal, about } : undefined;
    const stint = runJob(this.source, { id, config, start, maxCostUsd, signal: this.scoring.signal, onNotice }).finally(
      async () => {
        await this.statusOf(id).catch(() => this.costs.set(id, before));
        this.running.delete(id);
      },
    );
    this.running.set(id, Promise.allSettled([stint]));
    return stint;
  }

  /** A configuration's own limit is part of what is judged: the job ends there, and what it has done is scored. */
  private async endAtLimit(id: string): Promise<JobStatus> {
    await this.host.kernel.command(id, async (tx) => {
      notice(tx, AT_LIMIT);
      await stopAsPerson(tx);
    });
    await jobOf(this.host, id).resume();
    return jobOf(this.host, id).result();
  }

  private async wasAtLimit({ id, status }: JobStatus): Promise<boolean> {
    if (status !== "cancelled") return false;
    for await (const event of jobOf(this.host, id).events({ follow: false })) {
      if (event.type === "job.notice" && event.text === AT_LIMIT) return true;
    }
    return false;
  }

  private async score(trial: Trial, status: JobStatus): Promise<Outcome> {
    const { source } = this;
    const { id, branch, usage, tasks, approvals, members } = status;
    const work = { copy: copyFor(source, id), branch };
    const { passed, output } = await withTests(this.scoring, trial.subject, work, (run) => run()).catch((error) => {
      // The setup worked on the base and on the solution, so the work broke it.
      if (error instanceof Refusal && error.code === "setup_failed") return { passed: false, output: error.message };
      throw error;
    });
    // Ctrl-C also reaches git, and what was tested may then lack some of the work.
    this.scoring.signal.throwIfAborted();
    const { kind } = await sandboxStatus(source.env);
    const { workedMs, unpricedTokens } = await this.host.kernel.query(id, async ({ job }) => job.counts);
    if (this.evaluation.maxCostUsd !== undefined && (unpricedTokens || usage.costUsd === null)) {
      this.say(`${trial.config.name}: No price is known for some of its work, so --max-cost cannot count that.`);
    }
    const outcome: Outcome = {
      ...nameOf(trial),
      job: id,
      solved: passed,
      claimed: status.status === "completed",
      ending: status.status === "cancelled" ? "limit" : (tasks[0]?.failure?.code ?? null),
      usage,
      ...(unpricedTokens ? { unpriced: true } : {}),
      timeMs: workedMs,
      denied: approvals.filter((each) => each.status === "denied").length,
      guarded: members.every(
        ({ runner, sandbox }) => sandbox !== "off" && (runner === "model" ? kind !== null : kind === "bubblewrap"),
      ),
      log: `${trial.file}.log`,
    };
    await replaceFile(outcome.log, tail(output, LOG_CHARS));
    await replaceFile(`${trial.file}.json`, JSON.stringify(outcome));
    trimCopy(source, id);
    return outcome;
  }
}

/** Whether it is the job's share of the evaluation's budget that is spent, and not a limit of its configuration. */
function isAtShare({ usage, budget }: JobStatus, { start }: Config): boolean {
  const cost = usage.costUsd ?? 0;
  return cost >= (budget.maxCostUsd ?? Infinity) && cost < (start.maxCostUsd ?? Infinity);
}
