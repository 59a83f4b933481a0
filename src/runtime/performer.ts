import { setImmediate as nextTurn } from "node:timers/promises";
import { commandEnvironment, redactor } from "../config/environment.js";
import type { Started } from "../kernel/commands/dispatch.js";
import { type Ending, endRun, heartbeat } from "../kernel/commands/runs.js";
import { liveRuns } from "../kernel/queries/members.js";
import type { JobRow } from "../store/schema.js";
import { messageOf } from "../types/refusal.js";
import { openSites } from "../workspace/workplace/sites.js";
import { Watch } from "../workspace/workplace/watch.js";
import type { Context } from "./context.js";
import { projectOf } from "./project.js";
import { type EndRun, Lease } from "./run/lease.js";
import { perform, type Stage } from "./run/perform.js";
import type { Next } from "./run/turns.js";

export interface Engagement {
  context: Context;
  leaseMs: number;
  warn(error: unknown): void;
  /** Offers a run to another process, and says whether that has it now. */
  passOn?(lease: Lease): Promise<boolean>;
  /** Commits the end of a run. */
  end: EndRun;
  /** A run is no longer here. */
  onGone(): void;
}

export function watchOf({ kernel, home, env }: Context, job: Readonly<JobRow>): Watch {
  return new Watch(kernel, job.id, openSites(job, home, env));
}

/** The runs of one job that this process performs, be it the one that dispatches or a pane's. */
export class Performer {
  readonly leases = new Map<Lease, Promise<void>>();
  private stage: Promise<Stage> | undefined;

  constructor(
    private readonly jobId: string,
    private readonly engagement: Engagement,
  ) {}

  /** The project's files are read again for the next run. */
  forgetProject(): void {
    this.stage = undefined;
  }

  begin(started: Started, opened?: Next): Lease {
    const { context, warn, end, onGone } = this.engagement;
    const lease = new Lease(context.kernel, started, end, opened);
    const done = this.see(lease)
      .catch(warn)
      .finally(() => {
        this.leases.delete(lease);
        onGone();
      });
    this.leases.set(lease, done);
    return lease;
  }

  /** Has each run look at the store again, and stops those that the store says are over. */
  async look(): Promise<void> {
    const leases = [...this.leases.keys()];
    if (leases.length === 0) return;
    const live = await this.engagement.context.kernel.query(this.jobId, liveRuns);
    const going = new Set(live.filter(({ stop }) => stop === null).map(({ id }) => id));
    for (const lease of leases) {
      if (going.has(lease.runId)) lease.poke();
      else lease.abort({ by: "store" });
    }
  }

  async heartbeat(): Promise<void> {
    const { context, leaseMs } = this.engagement;
    const runIds = [...this.leases.keys()].map(({ runId }) => runId);
    if (runIds.length > 0) await context.kernel.command(this.jobId, (tx) => heartbeat(tx, runIds, leaseMs));
  }

  private async see(lease: Lease): Promise<void> {
    const { context, warn, passOn } = this.engagement;
    const { job, member } = lease.started;
    // On SQLite a chain of runs would otherwise never let a timer or a signal in.
    await nextTurn();
    if (await passOn?.(lease)) return;
    const ending = await perform(context, lease, this.stageOf(job), await context.protocolOf(job, member.role)).catch(
      (error): Ending => {
        warn(error);
        return {};
      },
    );
    const { cut, hasEnded } = lease;
    if (hasEnded) return;
    await lease.end(async (tx) => {
      if (cut?.by === "fault")
        tx.emit({ type: "job.notice", text: `A run of "${member.name}" broke: ${messageOf(cut.error)}` });
      await endRun(tx, lease.runId, ending);
    });
  }

  private stageOf(job: Readonly<JobRow>): Promise<Stage> {
    const { context } = this.engagement;
    this.stage ??= projectOf(context, job.dir, job.setup.trust).then(
      (project) => ({
        project,
        env: commandEnvironment(context.env, project.settings),
        redact: redactor(context.env, project.settings),
        watch: watchOf(context, job),
      }),
      (error) => {
        this.forgetProject();
        throw error;
      },
    );
    return this.stage;
  }
}
