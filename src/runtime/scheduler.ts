import { setTimeout as sleep } from "node:timers/promises";
import type { Worker } from "../kernel/commands/dispatch.js";
import { isSameNode } from "../kernel/commands/runs.js";
import type { Commit } from "../kernel/kernel.js";
import { jobsHoldingDirectories, liveRunsOfAllJobs } from "../kernel/queries/jobs.js";
import { isAt } from "../kernel/rules/hosts.js";
import type { JobRow, MemberRow } from "../store/schema.js";
import { messageOf } from "../types/refusal.js";
import { isFinished } from "../types/task.js";
import type { Context } from "./context.js";
import { Attendance, type Duty } from "./dispatcher.js";
import { HeldUp } from "./held-up.js";
import type { Membership } from "./nodes/membership.js";
import { fetchJob, isAttended } from "./nodes/moving.js";
import { reap, reapJob, releaseDirectory, watchLeases } from "./reaper.js";

/** How often the store is searched for what no wake told of. */
const SWEEP_MS = 1000;

export type Accepts = (job: Pick<JobRow, "id" | "dir">) => boolean | Promise<boolean>;

/** Runs jobs in this process: those that it was asked to, and if it serves, whichever it accepts. */
export class Scheduler {
  private readonly attendances = new Map<string, Attendance>();
  /** The jobs that it was asked to run, and whether each is paused. */
  private readonly attached = new Map<string, boolean>();
  private accepts: Accepts | undefined;
  private membership: Membership | undefined;
  private readonly abandoned: ReturnType<typeof watchLeases>;
  private readonly duty: Duty;
  private readonly heldUp: HeldUp;
  private readonly sweeper: NodeJS.Timeout;
  private readonly stops: (() => unknown)[];
  private sweeping: Promise<void> | undefined;
  private isSweepOwed = false;
  private closing = false;
  private lastWarning = "";

  constructor(private readonly context: Context) {
    const { kernel, node, settings } = context;
    const worker: Worker = {
      node,
      leaseMs: settings.leaseSeconds * 1000,
      serves: (job, member) => this.serves(job, member),
    };
    this.heldUp = new HeldUp(context);
    this.duty = {
      context,
      worker,
      warn: (error) => this.warn(error),
      onIdle: ({ jobId }) => this.attached.has(jobId) || this.attendances.delete(jobId),
    };
    this.abandoned = watchLeases(context);
    this.sweeper = setInterval(() => this.sweep(), SWEEP_MS).unref();
    const heart = setInterval(() => this.beat(), Math.min(worker.leaseMs / 3, 2 ** 31 - 1)).unref();
    this.stops = [
      () => clearInterval(this.sweeper),
      () => clearInterval(heart),
      kernel.onCommit((commit) => this.hear(commit)),
      kernel.store.listen((jobId) => this.overhear(jobId)),
    ];
  }

  /** Runs a job here until it ends. Resolves once its first runs have begun. */
  async attach(jobId: string): Promise<void> {
    const { job, isOver } = await this.standing(jobId);
    if (job.endedAt !== null) return;
    if (!isOver) await fetchJob(this.context, job);
    // The host that has a job's files tidies them, if it is there to do so.
    else if (!isAt(job, this.context.node) && (await isAttended(this.context, job))) return;
    this.mark(jobId, false);
    this.attend(jobId).forgetProject();
    await reapJob(this.context, jobId);
    await this.attend(jobId).dispatch();
  }

  /** From now on, advertises this process as a node, and runs the jobs that suit it. */
  async join(membership: Membership): Promise<void> {
    await membership.beat();
    this.membership = membership;
    this.serve(({ id }) => membership.accepts(id));
  }

  /** From now on, runs every job that is due and accepted. */
  serve(accepts: Accepts): void {
    this.accepts = accepts;
    this.sweeper.ref();
    const stopping = this.context.kernel.store.serveDue?.(async (jobId) => this.consider(jobId));
    stopping?.catch(this.duty.warn);
    this.stops.push(() =>
      stopping?.then(
        (stop) => stop(),
        () => {},
      ),
    );
    this.sweep();
  }

  /** Parks every run. They get `drainMs` to reach the end of their steps. */
  async close(drainMs: number): Promise<void> {
    this.closing = true;
    const attendances = [...this.attendances.values()];
    const leases = attendances.flatMap((attendance) => {
      attendance.closing = true;
      attendance.schedule(null);
      return [...attendance.leases.keys()];
    });
    const settled = Promise.all(attendances.map((attendance) => attendance.settled()));
    for (const lease of leases) lease.drain();
    if (drainMs > 0) await Promise.race([settled, sleep(drainMs, undefined, { ref: false })]);
    for (const lease of leases) lease.abort({ by: "closing" });
    await Promise.all([settled, this.sweeping]);
    await Promise.all([this.membership?.leave(), ...this.stops.map((stop) => stop())]);

    const { kernel, node } = this.context;
    const held = await kernel.store.read(jobsHoldingDirectories);
    // Another Muster in this process is the same node, so only jobs that were run here are released.
    const mine = held.filter(
      ({ id, holder }) => holder && isSameNode(holder, node) && (this.accepts || this.attached.has(id)),
    );
    for (const jobId of new Set([...mine.map(({ id }) => id), ...this.attached.keys()]))
      await releaseDirectory(this.context, jobId, node);
  }

  private attend(jobId: string): Attendance {
    const attendance = this.attendances.get(jobId) ?? new Attendance(jobId, this.duty);
    attendance.closing = this.closing;
    this.attendances.set(jobId, attendance);
    return attendance;
  }

  /** A job that was asked for gets everything, and says so if something is missing. */
  private serves(job: Readonly<JobRow>, member: MemberRow): boolean {
    const { profile } = member;
    if (!isAt(job, this.context.node)) return false;
    if (this.attached.has(job.id)) return true;
    if (this.membership) return this.membership.serves(member);
    return profile.runner !== "function" || this.context.options.runners?.[profile.name] !== undefined;
  }

  /** Only a job that can advance keeps the process alive. */
  private mark(jobId: string, isPaused: boolean | null): void {
    if (isPaused === null) this.attached.delete(jobId);
    else this.attached.set(jobId, isPaused);
    if (this.accepts || [...this.attached.values()].includes(false)) this.sweeper.ref();
    else this.sweeper.unref();
  }

  private hear({ job, poked }: Commit): void {
    if (this.attached.has(job.id)) this.observe(job);
    const attendance = this.attendances.get(job.id);
    if (!attendance) {
      // A new job is left to the queue, where there is one, or whoever takes requests would get all the work.
      const isForHere = job.place ? isAt(job, this.context.node) : !this.context.kernel.store.serveDue;
      if (this.accepts && job.dueAt !== null && isForHere) this.consider(job.id).catch(this.duty.warn);
      return;
    }
    attendance.schedule(job.dueAt);
    if (poked.size > 0) attendance.look().catch(this.duty.warn);
  }

  private observe(job: Readonly<JobRow>): void {
    const isPaused = job.endedAt === null ? job.paused !== null : null;
    if (this.attached.get(job.id) !== isPaused) this.mark(job.id, isPaused);
  }

  private overhear(jobId: string | undefined): void {
    if (jobId === undefined) this.sweep();
    else if (this.attendances.has(jobId)) this.revisit(jobId).catch(this.duty.warn);
  }

  private async wants(job: Pick<JobRow, "id" | "dir">): Promise<boolean> {
    return !this.closing && (this.attendances.has(job.id) || ((await this.accepts?.(job)) ?? false));
  }

  private async consider(jobId: string): Promise<void> {
    const job = await this.context.kernel.query(jobId, async (tx) => tx.job);
    if (job.dueAt !== null && (await this.wants(job))) this.attend(jobId).schedule(job.dueAt);
  }

  /** Catches up with what other processes did to a job that is attended here. */
  private async revisit(jobId: string): Promise<void> {
    const job = await this.context.kernel.query(jobId, async (tx) => tx.job);
    if (this.attached.has(jobId)) this.observe(job);
    const isOurs = isAt(job, this.context.node) || (this.attached.has(jobId) && (await this.standing(jobId)).isOver);
    const attendance = this.attendances.get(jobId);
    if (!isOurs) attendance?.schedule(null);
    else if (job.dueAt !== null) attendance?.schedule(job.dueAt);
    await attendance?.look();
    if (attendance?.isIdle) this.duty.onIdle(attendance);
  }

  private standing(jobId: string): Promise<{ job: Readonly<JobRow>; isOver: boolean }> {
    return this.context.kernel.query(jobId, async (tx) => ({
      job: tx.job,
      isOver: isFinished((await tx.root()).status),
    }));
  }

  private sweep(): void {
    this.isSweepOwed = true;
    this.sweeping ??= (async () => {
      do {
        this.isSweepOwed = false;
        await this.search().catch(this.duty.warn);
      } while (this.isSweepOwed && !this.closing);
      this.sweeping = undefined;
    })();
  }

  private async search(): Promise<void> {
    if (this.closing || (!this.accepts && this.attendances.size === 0)) return;
    const { kernel } = this.context;
    for (const jobId of [...this.attendances.keys()]) await this.revisit(jobId);
    const { due, runs, now } = await kernel.store.read(async (session) => ({
      due: this.accepts ? await this.heldUp.dueJobs(session, SWEEP_MS) : [],
      runs: await liveRunsOfAllJobs(session),
      now: session.now,
    }));
    for (const job of due)
      if (!this.attendances.has(job.id) && (await this.wants(job))) this.attend(job.id).schedule(job.dueAt);

    const own = new Set(
      [...this.attendances.values()].flatMap(({ leases }) =>
        [...leases.keys()].map(({ jobId, runId }) => `${jobId}-${runId}`),
      ),
    );
    const others = runs.filter(
      ({ jobId, id }) => (this.accepts || this.attached.has(jobId)) && !own.has(`${jobId}-${id}`),
    );
    for (const run of this.abandoned(others, now)) await reap(this.context, run);
  }

  private beat(): void {
    this.membership?.beat().catch(this.duty.warn);
    for (const attendance of this.attendances.values()) attendance.heartbeat().catch(this.duty.warn);
  }

  private warn(error: unknown): void {
    const message = messageOf(error);
    if (!this.closing && message !== this.lastWarning) process.emitWarning(message, "MusterWarning");
    this.lastWarning = message;
  }
}
