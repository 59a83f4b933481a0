import { existsSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { commandEnvironment, redactor } from "../config/secrets.js";
import { type Dispatched, dispatch, type Started, type Worker } from "../kernel/commands/dispatch.js";
import { endJob } from "../kernel/commands/job.js";
import { type Ending, endRun, heartbeat, isSameNode } from "../kernel/commands/runs.js";
import { liveRuns } from "../kernel/queries/members.js";
import type { JobTransaction } from "../kernel/transaction.js";
import { messageOf } from "../nouns/refusal.js";
import { isFinished } from "../nouns/task.js";
import type { JobRow } from "../store/schema.js";
import { openSites } from "../workspace/workplace/sites.js";
import { Watch } from "../workspace/workplace/watch.js";
import type { Host } from "./host.js";
import { projectOf } from "./project.js";
import type { ProtocolOf } from "./protocols.js";
import { claimDirectory } from "./reaper.js";
import { Lease } from "./run/lease.js";
import { perform, type Stage } from "./run/perform.js";

/** The longest delay that a timer can hold. */
const LONGEST_MS = 2 ** 31 - 1;

export interface Duty {
  host: Host;
  worker: Worker;
  protocolOf: ProtocolOf;
  /** Reports what went wrong outside any run. The sweep tries again. */
  warn(error: unknown): void;
  /** The job has no run, timer or command in this process any more. */
  onIdle(attendance: Attendance): void;
}

/** This process's work on one job: dispatching it, and the runs that come of that. It keeps nothing that matters. */
export class Attendance {
  readonly leases = new Map<Lease, Promise<void>>();
  closing = false;
  private stage: Promise<Stage> | undefined;
  private cancelTimer: (() => void) | undefined;
  private dispatching: Promise<void> | undefined;
  private isOwed = false;

  constructor(
    readonly jobId: string,
    private readonly duty: Duty,
  ) {}

  get isIdle(): boolean {
    return this.leases.size === 0 && !this.dispatching && !this.cancelTimer;
  }

  /** The project's files are read again for the next run. */
  forgetProject(): void {
    this.stage = undefined;
  }

  schedule(dueAt: number | null): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    if (dueAt === null || this.closing) return;
    const fire = (): void => {
      this.cancelTimer = undefined;
      void this.dispatch();
    };
    const delay = dueAt - Date.now();
    if (delay <= 0) {
      const immediate = setImmediate(fire);
      this.cancelTimer = () => clearImmediate(immediate);
    } else {
      const timer = setTimeout(fire, Math.min(delay + 1, LONGEST_MS));
      this.cancelTimer = () => clearTimeout(timer);
    }
  }

  /** Resolves once a dispatch that began after this call is done. */
  dispatch(): Promise<void> {
    this.isOwed = true;
    this.dispatching ??= (async () => {
      try {
        while (this.isOwed && !this.closing) {
          this.isOwed = false;
          const { job, pass } = await this.command(async () => {});
          if (pass?.needsDirectory) await claimDirectory(this.duty.host, this.jobId);
          if (pass?.over) await this.conclude(job);
        }
      } catch (error) {
        this.duty.warn(error);
      }
      await Promise.resolve();
      this.dispatching = undefined;
      if (this.isIdle) this.duty.onIdle(this);
    })();
    return this.dispatching;
  }

  /** Has each run look at the store again, and stops those that the store says are over. */
  async look(): Promise<void> {
    const leases = [...this.leases.keys()];
    if (leases.length === 0) return;
    const live = await this.duty.host.kernel.query(this.jobId, liveRuns);
    const going = new Set(live.filter(({ stop }) => stop === null).map(({ id }) => id));
    for (const lease of leases) {
      if (going.has(lease.runId)) lease.poke();
      else lease.abort({ by: "store" });
    }
  }

  async heartbeat(): Promise<void> {
    const runIds = [...this.leases.keys()].map(({ runId }) => runId);
    if (runIds.length === 0) return;
    await this.duty.host.kernel.command(this.jobId, (tx) => heartbeat(tx, runIds, this.duty.worker.leaseMs));
  }

  /** Resolves once nothing of the job is under way here. */
  async settled(): Promise<void> {
    while (this.leases.size > 0 || this.dispatching) await Promise.all([...this.leases.values(), this.dispatching]);
  }

  /** Runs a command that ends in a dispatch, and begins the runs that this started. */
  private async command(
    first: (tx: JobTransaction) => Promise<void>,
  ): Promise<{ job: Readonly<JobRow>; pass: Dispatched | null }> {
    const { host, worker } = this.duty;
    const outcome = await host.kernel.command(this.jobId, async (tx) => {
      await first(tx);
      if (this.closing) return { job: tx.job, pass: null };
      const { holder } = tx.job;
      if (holder && !isSameNode(holder, host.node) && host.isGone(holder)) tx.updateJob({ holder: host.node });
      return { job: tx.job, pass: await dispatch(tx, worker) };
    });
    for (const started of outcome.pass?.started ?? []) this.begin(started);
    return outcome;
  }

  private begin(started: Started): void {
    const lease = new Lease(this.duty.host.kernel, started);
    if (this.closing) lease.abort({ by: "closing" });
    const done = this.see(lease)
      .catch(this.duty.warn)
      .finally(() => {
        this.leases.delete(lease);
        if (this.isIdle) this.duty.onIdle(this);
      });
    this.leases.set(lease, done);
  }

  private async see(lease: Lease): Promise<void> {
    const { host, protocolOf, warn } = this.duty;
    const { job, member } = lease.started;
    // On SQLite a chain of runs would otherwise never let a timer or a signal in.
    await nextTurn();
    const ending = await perform(host, lease, this.stageOf(job), protocolOf(job, member.role)).catch(
      (error): Ending => {
        warn(error);
        return {};
      },
    );
    const { cut } = lease;
    const { pass } = await this.command(async (tx) => {
      if (cut?.by === "fault")
        tx.emit({ type: "job.notice", text: `A run of "${member.name}" broke: ${messageOf(cut.error)}` });
      await endRun(tx, lease.runId, ending);
    });
    if (pass?.over || pass?.needsDirectory) void this.dispatch();
  }

  private stageOf(job: Readonly<JobRow>): Promise<Stage> {
    const { host } = this.duty;
    this.stage ??= projectOf(host, job.dir, job.setup.trust).then(
      (project) => ({
        project,
        env: commandEnvironment(host.env, project.settings),
        redact: redactor(host.env, project.settings),
        watch: this.watchOf(job),
      }),
      (error) => {
        this.forgetProject();
        throw error;
      },
    );
    return this.stage;
  }

  private watchOf(job: Readonly<JobRow>): Watch {
    const { kernel, home, env } = this.duty.host;
    return new Watch(kernel, job.id, openSites(job, home, env));
  }

  /** Tidies up after a job whose last run has ended, and ends it. */
  private async conclude(job: Readonly<JobRow>): Promise<void> {
    const { host, protocolOf } = this.duty;
    const watch = this.watchOf(job);
    const notices: string[] = [];
    try {
      await watch.close(() => true);
      const stayed = existsSync(watch.sites.folder) ? await watch.sites.branch.cleanUp() : [];
      notices.push(...stayed.map((path) => `The worktree ${path} stays, since it may hold work that no branch has.`));
    } catch (error) {
      notices.push(`The job's workspace could not be tidied: ${messageOf(error)}`);
    }
    const { lock, ended } = protocolOf(job, "lead");
    await host.kernel.transact(async (command) => {
      await lock?.(command, job.id);
      const tx = await command.job(job.id);
      if (tx.job.endedAt !== null || !isFinished((await tx.root()).status)) return;
      for (const text of notices) tx.emit({ type: "job.notice", text });
      await endJob(tx);
      if (tx.job.endedAt !== null) await ended?.(command, tx);
    });
  }
}
