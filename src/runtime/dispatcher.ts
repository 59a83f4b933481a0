import { existsSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Dispatched, dispatch, type Worker } from "../kernel/commands/dispatch.js";
import { endJob } from "../kernel/commands/job.js";
import { inheritDirectory } from "../kernel/commands/locks.js";
import { notice } from "../kernel/commands/messages.js";
import { isSameNode } from "../kernel/commands/runs.js";
import { allTasks } from "../kernel/queries/tasks.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { Protocol } from "../protocols/protocol.js";
import type { JobRow } from "../store/schema.js";
import { messageOf } from "../types/refusal.js";
import { isFinished } from "../types/task.js";
import { ChangeTracker } from "../workspace/sites/tracker.js";
import { Panes } from "./backends/panes.js";
import { reapCommands } from "./background/ending.js";
import { reportUnobserved } from "./background/unobserved.js";
import { type Context, isPruned } from "./context.js";
import { Mailbox } from "./mailbox.js";
import { claimDirectory } from "./reaper.js";
import { executeRun, type JobFiles, readJobFiles } from "./run/execute.js";
import { checkRuns, Run } from "./run/run.js";
import { traceJob } from "./traces.js";

/** The longest delay that a timer can hold. */
const LONGEST_MS = 2 ** 31 - 1;

/** This process's work on one job: it dispatches the job, and executes the runs that come of that. It keeps no state that matters. */
export class Dispatcher {
  /** The runs in this process, each with its end. One that a pane has taken over is not among them. */
  readonly runs = new Map<Run, Promise<void>>();
  private readonly mailbox: Mailbox;
  private panes: Panes | undefined;
  private files: Promise<JobFiles> | undefined;
  private protocol: Protocol | undefined;
  private cancelTimer: (() => void) | undefined;
  private dispatching: Promise<void> | undefined;
  private isOwed = false;

  constructor(
    private readonly context: Context,
    readonly jobId: string,
    private readonly worker: Worker,
    /** The job has no run, timer or command in this process any more. */
    private readonly onIdle: () => void,
  ) {
    this.mailbox = new Mailbox(context, jobId);
  }

  private get isClosing(): boolean {
    return this.context.closed.aborted;
  }

  /** The project's files are read again for the next run. */
  forgetFiles(): void {
    this.files = undefined;
  }

  schedule(dueAt: number | null): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    if (dueAt === null || this.isClosing) return;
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
    const { context, jobId } = this;
    this.isOwed = true;
    this.dispatching ??= (async () => {
      try {
        await this.open();
        while (this.isOwed && !this.isClosing) {
          this.isOwed = false;
          const { job, pass } = await this.dispatchAfter();
          if (pass?.needsDirectory && (await claimDirectory(context, jobId))) this.isOwed = true;
          if (pass?.over) await this.conclude(job);
        }
      } catch (error) {
        if (!isPruned(error)) context.warn(error);
      }
      this.dispatching = undefined;
      this.reportIfIdle();
    })();
    return this.dispatching;
  }

  /** Catches up with the store, and with the job's mail folder. */
  async refresh(): Promise<void> {
    this.mailbox.syncSoon();
    await checkRuns(this.context, this.jobId, [...this.runs.keys()]);
    if (!this.panes || this.panes.isEmpty) return;
    // Another process may have ended the job.
    const hasEnded = await this.context.kernel.query(this.jobId, async ({ job }) => job.endedAt !== null);
    await (hasEnded ? this.panes.close() : this.panes.tidy());
  }

  reportIfIdle(): void {
    if (this.runs.size === 0 && !this.dispatching && !this.cancelTimer && (this.panes?.isEmpty ?? true)) this.onIdle();
  }

  /** Starts nothing more, and resolves once nothing of the job is under way here. */
  async close(): Promise<void> {
    this.schedule(null);
    while (this.runs.size > 0 || this.dispatching) await Promise.all([...this.runs.values(), this.dispatching]);
    await this.panes?.close();
    await this.mailbox.sync();
  }

  private async open(): Promise<void> {
    if (this.protocol) return;
    // What was dropped while nobody ran the job is there for its members' first steps.
    await this.mailbox.collect();
    const job = await this.context.kernel.query(this.jobId, async (tx) => tx.job);
    this.protocol = await this.context.protocolOf(job, "lead");
  }

  /** Runs a command that ends in a dispatch, and begins the runs that this started. */
  private async dispatchAfter(
    first?: (tx: JobTransaction) => Promise<void>,
  ): Promise<{ job: Readonly<JobRow>; pass: Dispatched | null }> {
    const { kernel, node, isGone } = this.context;
    const outcome = await kernel.command(this.jobId, async (tx) => {
      await first?.(tx);
      if (this.isClosing) return { job: tx.job, pass: null };
      const { holder } = tx.job;
      if (holder && !isSameNode(holder, node) && isGone(holder)) inheritDirectory(tx, node);
      return { job: tx.job, pass: await (this.protocol?.dispatch ?? dispatch)(tx, this.worker) };
    });
    for (const started of outcome.pass?.started ?? []) {
      const run = new Run(this.context, started);
      const ended = this.execute(run)
        .catch(this.context.warn)
        .finally(() => {
          this.runs.delete(run);
          this.reportIfIdle();
        });
      this.runs.set(run, ended);
      if (this.isClosing) run.abort({ by: "closing" });
    }
    this.mailbox.syncSoon();
    return outcome;
  }

  private async execute(run: Run): Promise<void> {
    const { job } = run.started;
    const { backend } = job.setup;
    // On SQLite a chain of runs would otherwise never let a timer or a signal in.
    await nextTurn();
    if (backend !== "in-process") this.panes ??= new Panes(this.context, this.jobId, backend);
    if (await this.panes?.take(run)) return;

    this.files ??= readJobFiles(this.context, job).catch((error) => {
      this.forgetFiles();
      throw error;
    });
    const end = await executeRun(run, this.files);
    // The command that ends the run also dispatches, so a dispatch that its delivery has scheduled is not needed.
    this.schedule(null);
    const { pass } = await this.dispatchAfter(end);
    if (pass?.over || pass?.needsDirectory) void this.dispatch();
  }

  /** Returns those that have to stay. */
  private async removeWorktrees({ sites: { branch, nameOf } }: ChangeTracker): Promise<string[]> {
    // A task may have been cancelled after its process died in the middle of its merge.
    const tasks = await this.context.kernel.query(this.jobId, allTasks);
    for (const { landing } of tasks) if (landing) await branch.retreat(landing);
    // Work that was kept apart has landed only after its worktree went, and its branch can go now.
    await branch.cleanUp(tasks.filter(({ assignment }) => assignment.apart).map(({ id }) => nameOf(id)));
    return branch.cleanUp();
  }

  /** Tidies up after a job whose last run has ended, and ends it. */
  private async conclude(job: Readonly<JobRow>): Promise<void> {
    const { context, protocol } = this;
    await this.panes?.close();
    await this.mailbox.sync();
    const tracker = new ChangeTracker(context, job);
    const notices: string[] = [];
    try {
      await reapCommands(context, job);
      await tracker.close(() => true);
      await reportUnobserved(context, job.id);
      const stayed = existsSync(tracker.sites.folder) ? await this.removeWorktrees(tracker) : [];
      notices.push(...stayed.map((path) => `The worktree ${path} stays, since it may hold work that no branch has.`));
    } catch (error) {
      notices.push(`The job's workspace could not be tidied: ${messageOf(error)}`);
    }
    const ended = await context.kernel.transact(async (command) => {
      await protocol?.lock?.(command, job.id);
      const tx = await command.job(job.id);
      if (tx.job.endedAt !== null || !isFinished((await tx.root()).status)) return null;
      for (const text of notices) notice(tx, text);
      await endJob(tx);
      if (tx.job.endedAt === null) return null;
      await protocol?.ended?.(command, tx);
      return tx.job;
    });
    if (!ended) return;
    // A collector that is slow must not hold up a job that is given more work.
    const sent: Promise<unknown> = traceJob(context, ended)
      .catch((error) => process.emitWarning(`The job's trace was not sent: ${messageOf(error)}`, "MusterWarning"))
      .finally(() => context.pending.delete(sent));
    context.pending.add(sent);
  }
}
