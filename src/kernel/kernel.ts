import { Refusal } from "../nouns/refusal.js";
import type { JobRow } from "../store/schema.js";
import type { Session, Store } from "../store/store.js";
import { JobTransaction } from "./transaction.js";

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

  constructor(
    readonly store: Store,
    private readonly newId: () => string,
  ) {}

  command<T>(jobId: string, work: (tx: JobTransaction) => Promise<T>): Promise<T> {
    return this.transact(async (command) => work(await command.job(jobId)));
  }

  query<T>(jobId: string, work: (tx: JobTransaction) => Promise<T>): Promise<T> {
    return this.store.read(async (session) => work(await this.load(session, jobId)));
  }

  async transact<T>(work: (command: Command) => Promise<T>): Promise<T> {
    let changed: JobTransaction[] = [];
    const result = await this.store.write(async (session) => {
      const open = new Map<string, JobTransaction>();
      const keep = (tx: JobTransaction): JobTransaction => {
        open.set(tx.job.id, tx);
        return tx;
      };
      const result = await work({
        session,
        newId: this.newId,
        job: async (id) => open.get(id) ?? keep(await this.load(session, id)),
        adopt: (job) => keep(new JobTransaction(session, job, this.newId)),
      });
      changed = [];
      for (const tx of open.values()) {
        if (!(await tx.flush())) continue;
        changed.push(tx);
        await session.announce(tx.job.id, tx.job.dueAt);
      }
      return result;
    });
    for (const tx of changed) for (const listener of this.listeners) listener(tx);
    return result;
  }

  /** Reports this process's own commits. Returns a function that stops it. */
  onCommit(listener: (commit: Commit) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private async load(session: Session, id: string): Promise<JobTransaction> {
    const job = await session.lockJob(id);
    if (!job) throw new Refusal("unknown_job", `There is no job ${id}. \`muster list\` shows the jobs.`);
    return new JobTransaction(session, job, this.newId);
  }
}
