import { existsSync } from "node:fs";
import { dispatchForClient, isLedByClient } from "../kernel/commands/client.js";
import { type Dispatched, dispatch, type Worker } from "../kernel/commands/dispatch.js";
import { endJob } from "../kernel/commands/job.js";
import { isSameNode } from "../kernel/commands/runs.js";
import type { JobRow } from "../store/schema.js";
import { messageOf } from "../types/refusal.js";
import { isFinished } from "../types/task.js";
import { Panes } from "./backends/panes.js";
import type { Context } from "./context.js";
import { Mailbox } from "./mailbox/mailbox.js";
import { Performer, watchOf } from "./performer.js";
import { claimDirectory } from "./reaper.js";
import { openAtOnce } from "./run/hand-off.js";
import type { EndRun, Lease } from "./run/lease.js";
import type { Next } from "./run/turns.js";

/** The longest delay that a timer can hold. */
const LONGEST_MS = 2 ** 31 - 1;

export interface Duty {
  context: Context;
  worker: Worker;
  /** Reports what went wrong outside any run. The sweep tries again. */
  warn(error: unknown): void;
  /** The job has no run, timer or command in this process any more. */
  onIdle(attendance: Attendance): void;
}

/** This process's work on one job: dispatching it, and the runs that come of that. It keeps nothing that matters. */
export class Attendance {
  closing = false;
  private readonly performer: Performer;
  private readonly mailbox: Mailbox;
  private panes: Panes | undefined;
  private cancelTimer: (() => void) | undefined;
  private dispatching: Promise<void> | undefined;
  private isOwed = false;
  private hasDispatched = false;

  constructor(
    readonly jobId: string,
    private readonly duty: Duty,
  ) {
    const { context, worker, warn } = duty;
    this.mailbox = new Mailbox(context, jobId, warn);
    this.performer = new Performer(jobId, {
      context,
      leaseMs: worker.leaseMs,
      warn,
      passOn: async (lease) => (await this.panesFor(lease.started.job)?.take(lease)) ?? false,
      end: async (work) => {
        // The run's delivery has asked for a dispatch, and this command is one.
        this.schedule(null);
        const { pass } = await this.command(work);
        if (pass?.over || pass?.needsDirectory) void this.dispatch();
      },
      onGone: () => this.isIdle && duty.onIdle(this),
    });
  }

  /** The runs in this process. One that a pane has taken over is not among them. */
  get leases(): ReadonlyMap<Lease, Promise<void>> {
    return this.performer.leases;
  }

  get isIdle(): boolean {
    return this.leases.size === 0 && !this.dispatching && !this.cancelTimer && (this.panes?.isEmpty ?? true);
  }

  /** The project's files are read again for the next run. */
  forgetProject(): void {
    this.performer.forgetProject();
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
        // What was dropped while nobody ran the job is there for its members' first steps.
        await (this.hasDispatched ? null : this.mailbox.collect());
        this.hasDispatched = true;
        while (this.isOwed && !this.closing) {
          this.isOwed = false;
          const { job, pass } = await this.command(async () => {});
          if (pass?.needsDirectory && (await claimDirectory(this.duty.context, this.jobId))) this.isOwed = true;
          if (pass?.over) await this.conclude(job);
        }
      } catch (error) {
        this.duty.warn(error);
      }
      this.dispatching = undefined;
      if (this.isIdle) this.duty.onIdle(this);
    })();
    return this.dispatching;
  }

  /** Catches up with the store, and with the job's mail folder. */
  async look(): Promise<void> {
    this.mailbox.tend();
    await this.performer.look();
    if (!this.panes || this.panes.isEmpty) return;
    // Another process may have ended the job.
    const hasEnded = await this.duty.context.kernel.query(this.jobId, async ({ job }) => job.endedAt !== null);
    await (hasEnded ? this.panes.close() : this.panes.tidy());
  }

  heartbeat(): Promise<void> {
    return this.performer.heartbeat();
  }

  /** Resolves once nothing of the job is under way here. */
  async settled(): Promise<void> {
    while (this.leases.size > 0 || this.dispatching) await Promise.all([...this.leases.values(), this.dispatching]);
    if (!this.closing) return;
    await this.panes?.close();
    await this.mailbox.pass();
  }

  /** Runs a command that ends in a dispatch, and begins the runs that this started. */
  private async command(first: Parameters<EndRun>[0]): Promise<{ job: Readonly<JobRow>; pass: Dispatched | null }> {
    const { context, worker } = this.duty;
    const outcome = await context.kernel.command(this.jobId, async (tx, command) => {
      await first(tx, command);
      const opened: (Next | undefined)[] = [];
      if (this.closing) return { job: tx.job, pass: null, opened };
      const { holder } = tx.job;
      if (holder && !isSameNode(holder, context.node) && context.isGone(holder)) tx.updateJob({ holder: context.node });
      const pass = await (isLedByClient(tx.job) ? dispatchForClient : dispatch)(tx, worker);
      for (const started of pass.started) opened.push(await openAtOnce(tx, started));
      return { job: tx.job, pass, opened };
    });
    for (const [index, started] of outcome.pass?.started.entries() ?? []) {
      const lease = this.performer.begin(started, outcome.opened[index]);
      if (this.closing) lease.abort({ by: "closing" });
    }
    this.mailbox.tend();
    return outcome;
  }

  private panesFor({ setup: { backend } }: Readonly<JobRow>): Panes | undefined {
    if (backend !== "in-process") this.panes ??= new Panes(this.duty.context, this.jobId, backend, this.duty.warn);
    return this.panes;
  }

  /** Tidies up after a job whose last run has ended, and ends it. */
  private async conclude(job: Readonly<JobRow>): Promise<void> {
    const { context } = this.duty;
    await this.panes?.close();
    await this.mailbox.pass();
    const watch = watchOf(context, job);
    const notices: string[] = [];
    try {
      await watch.close(() => true);
      const stayed = existsSync(watch.sites.folder) ? await watch.sites.branch.cleanUp() : [];
      notices.push(...stayed.map((path) => `The worktree ${path} stays, since it may hold work that no branch has.`));
    } catch (error) {
      notices.push(`The job's workspace could not be tidied: ${messageOf(error)}`);
    }
    const { lock, ended } = await context.protocolOf(job, "lead");
    await context.kernel.transact(async (command) => {
      await lock?.(command, job.id);
      const tx = await command.job(job.id);
      if (tx.job.endedAt !== null || !isFinished((await tx.root()).status)) return;
      for (const text of notices) tx.emit({ type: "job.notice", text });
      await endJob(tx);
      if (tx.job.endedAt !== null) await ended?.(command, tx);
    });
  }
}
