import { setTimeout as sleep } from "node:timers/promises";
import type { Worker } from "../kernel/commands/dispatch.js";
import { isSameNode } from "../kernel/commands/runs.js";
import type { Commit } from "../kernel/kernel.js";
import { type DueJob, dueJobs, jobsHoldingDirectories } from "../kernel/queries/jobs.js";
import { liveRunsOfAllJobs } from "../kernel/queries/members.js";
import { isAt } from "../kernel/rules/placement.js";
import { untilTrouble } from "../store/health.js";
import type { JobRow, MemberRow } from "../store/schema.js";
import type { Session } from "../store/store.js";
import { isFinished } from "../types/task.js";
import type { Context } from "./context.js";
import { Dispatcher } from "./dispatcher.js";
import type { Membership } from "./nodes/membership.js";
import { fetchJob, hasLiveNode } from "./nodes/moving.js";
import { notify } from "./notifications.js";
import { reap, reapJob, releaseDirectory, watchLeases } from "./reaper.js";
import { renewLeases } from "./run/run.js";

/** How often the store is searched for what no wake told of. */
const SWEEP_MS = 1000;

export type Accepts = (job: Pick<JobRow, "id" | "dir">) => boolean | Promise<boolean>;

/** Runs jobs in this process: those that it was asked to, and if it serves, whichever it accepts. */
export class Scheduler {
  private readonly dispatchers = new Map<string, Dispatcher>();
  /** The jobs that it was asked to run, and whether each is paused. */
  private readonly attached = new Map<string, boolean>();
  private accepts: Accepts | undefined;
  private membership: Membership | undefined;
  private readonly abandoned: ReturnType<typeof watchLeases>;
  private readonly worker: Worker;
  private readonly heldUp: HeldUp;
  private readonly sweeper: NodeJS.Timeout;
  private readonly stops: (() => unknown)[];
  private sweeping: Promise<void> | undefined;
  private isSweepOwed = false;

  constructor(private readonly context: Context) {
    const { kernel, node, leaseMs } = context;
    this.worker = { node, leaseMs, serves: (job, member) => this.serves(job, member) };
    this.heldUp = new HeldUp(context);
    this.abandoned = watchLeases(context);
    this.sweeper = setInterval(() => this.sweep(), SWEEP_MS).unref();
    const heart = setInterval(() => this.heartbeat(), Math.min(leaseMs / 3, 2 ** 31 - 1)).unref();
    this.stops = [
      () => clearInterval(this.sweeper),
      () => clearInterval(heart),
      // Every lease may have lapsed, and the timer does not know that it is overdue.
      context.sleep.onWake(() => this.heartbeat()),
      kernel.onCommit((commit) => this.onCommit(commit)),
      kernel.store.listen((jobId) => this.onHint(jobId)),
    ];
  }

  /** Runs a job here until it ends. Resolves once its first runs have begun. */
  async attach(jobId: string): Promise<void> {
    const { job, isOver } = await this.standing(jobId);
    if (job.endedAt !== null) return;
    if (!isOver) await fetchJob(this.context, job);
    // The host that has a job's files tidies them, if it is there to do so.
    else if (!isAt(job, this.context.node) && (await hasLiveNode(this.context, job))) return;
    this.mark(jobId, false);
    this.dispatcherOf(jobId).forgetFiles();
    await reapJob(this.context, jobId);
    await this.dispatcherOf(jobId).dispatch();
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
    stopping?.catch(this.context.warn);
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
    const dispatchers = [...this.dispatchers.values()];
    const runs = dispatchers.flatMap((dispatcher) => [...dispatcher.runs.keys()]);
    const settled = Promise.all(dispatchers.map((dispatcher) => dispatcher.close()));
    for (const run of runs) run.drain();
    if (drainMs > 0) {
      const drained = Promise.race([settled, sleep(drainMs, undefined, { ref: false })]);
      // No step can end without the store.
      await untilTrouble<unknown>(this.context.kernel.store.health, drained, () => {});
    }
    for (const run of runs) run.abort({ by: "closing" });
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

  private dispatcherOf(jobId: string): Dispatcher {
    const onIdle = (): unknown => this.attached.has(jobId) || this.dispatchers.delete(jobId);
    const dispatcher = this.dispatchers.get(jobId) ?? new Dispatcher(this.context, jobId, this.worker, onIdle);
    this.dispatchers.set(jobId, dispatcher);
    return dispatcher;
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

  private onCommit(commit: Commit): void {
    const { job, poked } = commit;
    notify(this.context, commit);
    if (this.attached.has(job.id)) this.observe(job);
    const dispatcher = this.dispatchers.get(job.id);
    if (!dispatcher) {
      // A new job is left to the queue, where there is one, or whoever takes requests would get all the work.
      const isForHere = job.place ? isAt(job, this.context.node) : !this.context.kernel.store.serveDue;
      if (this.accepts && job.dueAt !== null && isForHere) this.consider(job.id).catch(this.context.warn);
      return;
    }
    dispatcher.schedule(job.dueAt);
    if (poked.size > 0) dispatcher.refresh().catch(this.context.warn);
  }

  private observe(job: Readonly<JobRow>): void {
    const isPaused = job.endedAt === null ? job.paused !== null : null;
    if (this.attached.get(job.id) !== isPaused) this.mark(job.id, isPaused);
  }

  private onHint(jobId: string | undefined): void {
    if (jobId === undefined) this.sweep();
    else if (this.dispatchers.has(jobId)) this.revisit(jobId).catch(this.context.warn);
  }

  private async wants(job: Pick<JobRow, "id" | "dir">): Promise<boolean> {
    return !this.context.closed.aborted && (this.dispatchers.has(job.id) || ((await this.accepts?.(job)) ?? false));
  }

  private async consider(jobId: string): Promise<void> {
    const job = await this.context.kernel.query(jobId, async (tx) => tx.job);
    if (job.dueAt !== null && (await this.wants(job))) this.dispatcherOf(jobId).schedule(job.dueAt);
  }

  /** Catches up with what other processes did to a job that has a dispatcher here. */
  private async revisit(jobId: string): Promise<void> {
    const job = await this.context.kernel.query(jobId, async (tx) => tx.job);
    if (this.attached.has(jobId)) this.observe(job);
    const isOurs = isAt(job, this.context.node) || (this.attached.has(jobId) && (await this.standing(jobId)).isOver);
    const dispatcher = this.dispatchers.get(jobId);
    if (!isOurs) dispatcher?.schedule(null);
    else if (job.dueAt !== null) dispatcher?.schedule(job.dueAt);
    await dispatcher?.refresh();
    dispatcher?.reportIfIdle();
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
        await this.search().catch(this.context.warn);
      } while (this.isSweepOwed && !this.context.closed.aborted);
      this.sweeping = undefined;
    })();
  }

  private async search(): Promise<void> {
    if (this.context.closed.aborted || (!this.accepts && this.dispatchers.size === 0)) return;
    const { kernel } = this.context;
    for (const jobId of [...this.dispatchers.keys()]) await this.revisit(jobId);
    const { due, runs, now } = await kernel.store.read(async (session) => ({
      due: this.accepts ? await this.heldUp.dueJobs(session, SWEEP_MS) : [],
      runs: await liveRunsOfAllJobs(session),
      now: session.now,
    }));
    for (const job of due)
      if (!this.dispatchers.has(job.id) && (await this.wants(job))) this.dispatcherOf(job.id).schedule(job.dueAt);

    const own = new Set(
      [...this.dispatchers.values()].flatMap((each) => [...each.runs.keys()].map(({ jobId, id }) => `${jobId}-${id}`)),
    );
    const others = runs.filter(
      ({ jobId, id }) => (this.accepts || this.attached.has(jobId)) && !own.has(`${jobId}-${id}`),
    );
    if (others.length === 0) return;
    for (const run of this.abandoned(others, now)) await reap(this.context, run);
  }

  private heartbeat(): void {
    this.membership?.beat().catch(this.context.warn);
    for (const { jobId, runs } of this.dispatchers.values())
      renewLeases(this.context, jobId, [...runs.keys()]).catch(this.context.warn);
  }
}

/**
 * A job that waits for its directory stays due. The sweep passes over one that it has tried, until the job changes or
 * the directory's holder lets go or dies. One that has had a run may have a timer too, so it is always tried.
 */
export class HeldUp {
  /** Each job's last event when it was tried. */
  private tried = new Map<string, number>();

  constructor(private readonly context: Pick<Context, "isGone">) {}

  /** The jobs that are due within `aheadMs`, and worth dispatching. */
  async dueJobs(session: Session, aheadMs: number): Promise<DueJob[]> {
    const due = await dueJobs(session, aheadMs);
    const queued = due.filter(({ heldUpBy, counts }) => heldUpBy !== null && counts.runs === 0);
    const holding = queued.length > 0 ? await jobsHoldingDirectories(session) : [];
    const rivals = new Set(holding.filter(({ holder }) => holder && !this.context.isGone(holder)).map(({ id }) => id));
    const stuck = new Set(queued.filter((job) => rivals.has(job.heldUpBy ?? "") && this.tried.get(job.id) === job.seq));
    this.tried = new Map(queued.map(({ id, seq }) => [id, seq]));
    return due.filter((job) => !stuck.has(job));
  }
}
