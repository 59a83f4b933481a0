import type { EventRow, JobRow } from "../store/schema.js";
import type { Session, Store } from "../store/store.js";
import { mapStrings } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import { JobTransaction, Recent } from "./transaction.js";

/** What a committed command leaves for the runtime to act on. */
export interface Commit {
  job: Readonly<JobRow>;
  poked: ReadonlySet<number>;
  events: readonly EventRow[];
}

/** One transaction that may take in several jobs, and other tables beside them. */
export interface Command {
  session: Session;
  newId(): string;
  /** Locks a job. Take any other lock first. */
  job(id: string): Promise<JobTransaction>;
  /** Takes in a job that this command has just inserted. */
  adopt(job: JobRow): JobTransaction;
  /**
   * The outcome of work that must not hold the store, such as running git. The first time that a `key` is asked for,
   * the transaction is rolled back, `work` is done, and the command starts again.
   */
  outside<T>(key: string, work: () => Promise<T>): Promise<T>;
}

/** Ends a transaction so that `work` can be done with none open. */
export class Postponed extends Error {
  constructor(
    readonly key: string,
    readonly work: () => Promise<unknown>,
  ) {
    super(`"${key}" has to be done outside the transaction.`);
  }
}

/** What the process around the kernel adds to each command. */
interface KernelHooks {
  /** Sees each job's events once they are redacted, and may write to other tables in the same transaction. */
  beforeCommit?(tx: JobTransaction): Promise<void>;
  /** How much of the last `ms` this process has slept. */
  sleptInLast?(ms: number): number;
}

/** The only way to change a job: each command is one transaction, and its effects follow the commit. */
export class Kernel {
  private readonly listeners = new Set<(commit: Commit) => void>();
  private readonly recent = new Recent();
  private readonly id: string;
  private stamps = 0;

  constructor(
    readonly store: Store,
    /** Never gives two processes the same id, or each would trust its kept rows after the other's commit. */
    private readonly newId: () => string,
    /** Hides secrets in every event, and so in every transcript. */
    private readonly redact: (text: string) => string = String,
    private readonly hooks: KernelHooks = {},
  ) {
    this.id = newId();
  }

  command<T>(jobId: string, work: (tx: JobTransaction, command: Command) => Promise<T>): Promise<T> {
    return this.transact(async (command) => work(await command.job(jobId), command), jobId);
  }

  query<T>(jobId: string, work: (tx: JobTransaction) => Promise<T>): Promise<T> {
    return this.store.read(async (session) =>
      work(new JobTransaction(session, await load(session, jobId), this.newId)),
    );
  }

  /** `firstJob`: a job that `work` locks before all else. */
  async transact<T>(work: (command: Command) => Promise<T>, firstJob?: string): Promise<T> {
    const outcomes = new Map<string, Promise<unknown>>();
    const outside: Command["outside"] = (key, task) =>
      (outcomes.get(key) as ReturnType<typeof task> | undefined) ?? Promise.reject(new Postponed(key, task));
    for (;;) {
      try {
        return await this.attempt(work, outside, firstJob);
      } catch (error) {
        if (!(error instanceof Postponed)) throw error;
        const outcome = error.work();
        outcomes.set(error.key, outcome);
        // A failure is the command's to deal with, when it asks again.
        await outcome.catch(() => {});
      }
    }
  }

  private async attempt<T>(
    work: (command: Command) => Promise<T>,
    outside: Command["outside"],
    firstJob?: string,
  ): Promise<T> {
    let open = new Map<string, JobTransaction>();
    let changed: JobTransaction[] = [];
    const result = await this.store.write(async (session) => {
      [open, changed] = [new Map(), []];
      const adopt = (job: JobRow): JobTransaction => {
        const tx = new JobTransaction(session, job, this.newId, this.recent.take(job), this.hooks.sleptInLast);
        open.set(job.id, tx);
        return tx;
      };
      const result = await work({
        session,
        newId: this.newId,
        job: async (id) => open.get(id) ?? adopt(await load(session, id)),
        adopt,
        outside,
      });
      for (const tx of open.values()) {
        for (const event of tx.events) event.body = mapStrings(event.body, this.redact);
        if (tx.events.length > 0) await this.hooks.beforeCommit?.(tx);
        if (!(await tx.flush(`${this.id}.${++this.stamps}`))) continue;
        changed.push(tx);
        // Whoever has a live run of the job hears of this and dispatches it, so no other node needs asking.
        await session.announce(tx.job.id, tx.job.counts.liveRuns > 0 ? null : tx.job.dueAt);
      }
      return result;
    }, firstJob);
    for (const { job, kept } of open.values()) if (kept) this.recent.keep(job, kept);
    for (const tx of changed) for (const listener of this.listeners) listener(tx);
    return result;
  }

  /** Reports this process's own commits. Returns a function that stops it. */
  onCommit(listener: (commit: Commit) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

async function load(session: Session, id: string): Promise<JobRow> {
  const job = await session.lockJob(id);
  if (job) return job;
  throw new Refusal("unknown_job", `There is no job ${id}. \`muster list\` shows the jobs.`);
}
