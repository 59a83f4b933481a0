import { addSegment, closeSegments, type Observed, openSegments, segmentsOf } from "../../kernel/commands/segments.js";
import type { Kernel } from "../../kernel/kernel.js";
import { SHARED_SITE } from "../../kernel/rules/sites.js";
import { type JobTransaction, ROOT_ID } from "../../kernel/transaction.js";
import type { SegmentRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import { inTurn } from "../files.js";
import { fold } from "../snapshots/snapshots.js";
import type { Sites } from "./sites.js";

export type Sited = SegmentRow & { site: number };

/** Observes what a job's tasks change in the directories that they share. The root task's segments span the job. */
export class Watch {
  constructor(
    private readonly kernel: Kernel,
    private readonly jobId: string,
    readonly sites: Sites,
  ) {}

  /** Comes before anything writes in the directory that the job holds. */
  begin(): Promise<void> {
    const isUnwatched = async (tx: JobTransaction): Promise<boolean> =>
      tx.job.holder !== null && !(await segmentsOf(tx, ROOT_ID)).some(isOpen);
    return inTurn(`watch ${this.jobId}`, async () => {
      if (!(await this.kernel.query(this.jobId, isUnwatched))) return;
      const base = await this.sites.snapshots(SHARED_SITE).take(["."]);
      await this.kernel.command(this.jobId, async (tx) => {
        if (await isUnwatched(tx)) addSegment(tx, ROOT_ID, ["."], base);
      });
    });
  }

  async observe(segment: Sited): Promise<Observed[number] & { snapshot: string }> {
    const snapshots = this.sites.snapshots(segment.site);
    const snapshot = await snapshots.take(segment.roots);
    return { id: segment.id, snapshot, changes: await snapshots.changes(segment.base, snapshot, segment.roots) };
  }

  /** The net effect of segments, of which some may still be open. */
  async changesIn(segments: Sited[]): Promise<Change[]> {
    const lists: Change[][] = [];
    for (const segment of segments) lists.push(segment.changes ?? (await this.observe(segment)).changes);
    return fold(lists);
  }

  /** Ends the open segments that are `due`, both now and once they have been observed. */
  async close(due: (segment: SegmentRow, tx: JobTransaction) => boolean): Promise<void> {
    const segments = await this.kernel.query(this.jobId, async (tx) =>
      withSites(
        tx,
        (await openSegments(tx)).filter((segment) => due(segment, tx)),
      ),
    );
    for (const segment of segments) {
      const observed = await this.observe(segment);
      await this.kernel.command(this.jobId, async (tx) => {
        if (due(segment, tx)) await closeSegments(tx, [observed]);
      });
    }
  }
}

export function isOpen(segment: SegmentRow): boolean {
  return segment.changes === null;
}

export async function withSites(tx: JobTransaction, segments: SegmentRow[]): Promise<Sited[]> {
  const sited: Sited[] = [];
  for (const segment of segments) {
    const site = segment.taskId === ROOT_ID ? SHARED_SITE : (await tx.tasks.get(segment.taskId)).site;
    sited.push({ ...segment, site: site ?? SHARED_SITE });
  }
  return sited;
}
