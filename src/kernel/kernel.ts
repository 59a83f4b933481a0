import type { JobRow } from "../store/schema.js";
import type { Session, Store } from "../store/store.js";
import { Refusal } from "../types/refusal.js";
import { JobTransaction, Recent } from "./transaction.js";

/** What a committed command leaves for the runtime to act on. */
export interface Commit {
  job: Readonly<JobRow>;
  poked: ReadonlySet<number>;
}

/** One transaction that may take in several jobs, and other tables beside them. */
export interface Command {
  session: Session;
  newId(): string;
  /** Locks a job. Take any other lock first. */
  job(id: string): Promise<JobTransaction>;
  /** Takes in a job that this command has just inserted. */
  adopt(job: JobRow): JobTransaction;
}

/** The only way to change a job: each command is one transaction, and its effects follow the commit. */
export class Kernel {
  private readonly listeners = new Set<(commit: Commit) => void>();
  private readonly recent = new Recent();
  private readonly id: string;
  private stamps = 0;

  constructor(
    readonly store: Store,
    private readonly newId: () => string,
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
    let open = new Map<string, JobTransaction>();
    let changed: JobTransaction[] = [];
    const result = await this.store.write(async (session) => {
      [open, changed] = [new Map(), []];
      const adopt = (job: JobRow): JobTransaction => {
        const tx = new JobTransaction(session, job, this.newId, this.recent.take(job));
        open.set(job.id, tx);
        return tx;
      };
      const result = await work({
        session,
        newId: this.newId,
        job: async (id) => open.get(id) ?? adopt(await load(session, id)),
        adopt,
      });
      for (const tx of open.values()) {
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
