import { type DueJob, dueJobs, jobsHoldingDirectories } from "../kernel/queries/jobs.js";
import type { Session } from "../store/store.js";
import type { Context } from "./context.js";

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
