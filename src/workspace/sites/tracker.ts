import { join } from "node:path";
import { notice } from "../../kernel/commands/messages.js";
import { addSegment, attribute, closeSegment, openSegments, segmentsOf } from "../../kernel/commands/segments.js";
import type { Kernel } from "../../kernel/kernel.js";
import { SHARED_SITE } from "../../kernel/rules/placement.js";
import { type JobTransaction, ROOT_ID } from "../../kernel/transaction.js";
import type { JobRow, SegmentRow, Span } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { listed } from "../../types/text.js";
import { statOf } from "../files.js";
import { jobFolder } from "../paths.js";
import { netOf } from "../snapshots/changes.js";
import type { Snapshot } from "../snapshots/snapshots.js";
import { aliveUntil, Liveness } from "./liveness.js";
import { openSites, type Sites } from "./sites.js";

/** In a directory of more files, a command's result does not wait for the snapshot that follows it. */
const MANY_FILES = 10_000;
/** Within this time the next command may begin, and one snapshot then serves both. */
const DELAY_MS = 250;

/** A call that is being observed. */
export interface Watched {
  segment: SegmentRow;
  site: number;
  before: Snapshot;
}

export interface WatchRequest extends Pick<Span, "site" | "reach" | "runId" | "cause"> {
  taskId: number;
  roots: string[];
  /** The turn that an undo or a redo is about, if it is about one. */
  version?: number;
  /** Opens the segment. A run's is refused once the run is over. */
  act?: <T>(work: (tx: JobTransaction) => Promise<T>) => Promise<T>;
}

/**
 * Observes what a job's calls change in the directories that they share, by a snapshot before and after each. What
 * changes between calls is the person's, and is in no segment.
 */
export class ChangeTracker {
  readonly sites: Sites;
  /** For each member, the content that it last read or wrote of each file. */
  readonly seen = new Map<number, Map<string, string>>();
  private readonly kernel: Kernel;
  private readonly jobId: string;
  private readonly folder: string;
  private readonly liveness: Liveness;
  /** The calls that are over and whose segments are still open, each with the time of its end. */
  private readonly ended = new Map<Watched, number>();
  /** When the commands that this process has observed were running. */
  private readonly times: [from: number, to: number][] = [];
  private beganAt: number | undefined;
  private scans = 0;

  constructor({ kernel, home, env }: { kernel: Kernel; home: string; env: Environment }, job: Readonly<JobRow>) {
    [this.kernel, this.jobId, this.sites] = [kernel, job.id, openSites(job, home, env)];
    this.folder = join(jobFolder(home, job.id), "liveness");
    this.liveness = new Liveness(this.folder);
  }

  /** When the job first had its directory to write in. */
  get since(): number {
    return this.beganAt ?? Date.now();
  }

  /** Whether a command of the job made a file or folder, as far as this process knows. */
  hasMade(site: number, path: string): boolean {
    const at = Number(statOf(join(this.sites.dirOf(site), path))?.birthtimeMs);
    return this.times.some(([from, to]) => from <= at && at <= to);
  }

  /** Comes before a run writes. It closes what runs that have died left open. */
  async begin(): Promise<void> {
    await this.close(async ({ span }, tx) => !span?.runId || (await tx.runs.get(span.runId)).finishReason !== null);
    this.beganAt ??= await this.kernel.command(this.jobId, async (tx) => {
      if (tx.job.holder === null) return undefined;
      const first = (await segmentsOf(tx, ROOT_ID)).find(({ span }) => span)?.span;
      const span: Span = first ?? { site: SHARED_SITE, at: Date.now(), reach: "files" };
      if (!first) addSegment(tx, ROOT_ID, { span, changes: [] });
      return span.at;
    });
  }

  /** `before`: a snapshot of the whole directory that has just been taken. */
  async open({ taskId, roots, version, act, ...rest }: WatchRequest, before?: Snapshot): Promise<Watched> {
    const { site, reach } = rest;
    if (reach === "files") await this.settle();
    const base = before ?? (await (reach === "files" ? this.sites.snapshots(site).takeFiles(roots) : this.take(site)));
    this.liveness.hold();
    try {
      const span = { ...rest, at: Date.now(), liveness: this.liveness.name };
      const add = async (tx: JobTransaction): Promise<SegmentRow> =>
        addSegment(tx, taskId, { roots, span, version, base: JSON.stringify(base) });
      return { site, before: base, segment: await (act ? act(add) : this.kernel.command(this.jobId, add)) };
    } catch (error) {
      this.liveness.release();
      throw error;
    }
  }

  /** Ends the segment of a call that is over. If that fails, the next snapshot tries again. */
  async end(watched: Watched): Promise<{ changes: Change[]; after: Snapshot }> {
    const { site, before } = watched;
    const endedAt = Date.now() + 1;
    try {
      const after = await (before.base === null ? this.retake(site, before) : this.take(site));
      const changes = await this.record(watched, after, Infinity);
      this.liveness.release();
      return { changes, after };
    } catch (error) {
      this.ended.set(watched, endedAt);
      throw error;
    }
  }

  /** The same, for a call whose result must be neither lost to a failure here nor held up by a large directory. */
  async endSoon(watched: Watched): Promise<void> {
    const isLarge = this.sites.snapshots(watched.site).extentOf(watched.before).count > MANY_FILES;
    if (!isLarge) return void (await this.end(watched).catch(() => {}));
    this.ended.set(watched, Date.now() + 1);
    setTimeout(() => this.ended.has(watched) && this.scans === 0 && this.settle().catch(() => {}), DELAY_MS).unref();
  }

  /** Ends the segments of all calls that are over. */
  async settle(): Promise<void> {
    for (const watched of this.ended.keys()) await this.take(watched.site);
  }

  /** A snapshot of a whole directory, with which the calls that were over by then are ended. */
  async take(site: number): Promise<Snapshot> {
    const due = [...this.ended].filter(([watched]) => watched.site === site);
    this.scans++;
    try {
      const snapshot = await this.sites.snapshots(site).take();
      for (const [watched, endedAt] of due) {
        const { before } = watched;
        await this.record(watched, before.base === null ? await this.retake(site, before) : snapshot, endedAt);
        if (this.ended.delete(watched)) this.liveness.release();
      }
      return snapshot;
    } finally {
      this.scans--;
    }
  }

  /** Does a write of single files on the job's own account, and keeps what it replaces. */
  async saving<T>(
    paths: string[],
    cause: Span["cause"],
    write: (before: Snapshot) => Promise<T>,
    version?: number,
  ): Promise<T> {
    const watched = await this.open({
      site: SHARED_SITE,
      taskId: ROOT_ID,
      roots: paths,
      reach: "files",
      cause,
      version,
    });
    try {
      return await write(watched.before);
    } finally {
      await this.endSoon(watched);
    }
  }

  /** The net effect of one task's segments in a directory. Some may still be open. */
  async changesIn(segments: SegmentRow[], site: number): Promise<Change[]> {
    // The undo of one turn leaves other turns' changes to the same file in place.
    const isUndo = ({ span, version }: SegmentRow): boolean => span?.cause === "undo" && version === null;
    const steps = segments.map((segment) => ({ changes: segment.changes ?? [], isUndo: isUndo(segment) }));
    for (const segment of segments.filter(({ changes }) => !changes)) {
      const seen = await this.observe(segment, site);
      const { own } = await this.kernel.query(this.jobId, (tx) => attribute(tx, segment, seen));
      steps.push({ changes: own, isUndo: false });
    }
    return netOf(steps, this.sites.snapshots(site).merge);
  }

  /** Ends the open segments that are `due`, both now and once they have been observed. */
  async close(due: (segment: SegmentRow, tx: JobTransaction) => boolean | Promise<boolean>): Promise<void> {
    const segments = await this.kernel.query(this.jobId, async (tx) => {
      const found: [SegmentRow, number][] = [];
      for (const segment of await openSegments(tx)) {
        const isOwn = segment.span?.liveness === this.liveness.name;
        if (!isOwn && (await due(segment, tx))) found.push([segment, await siteOf(tx, segment)]);
      }
      return found;
    });
    for (const [segment, site] of segments) {
      const seen = await this.observe(segment, site);
      await this.kernel.command(this.jobId, async (tx) => {
        const recorded = (await due(segment, tx)) ? await closeSegment(tx, segment.id, seen) : [];
        const unclear = recorded.filter(({ kind }) => kind === "unclear").map(({ path }) => path);
        if (unclear.length > 0) {
          notice(
            tx,
            `A crash cut a call short. These files changed afterwards, and count as yours: ${listed(unclear, 10)}.`,
          );
        }
      });
    }
  }

  private async record({ segment, site, before }: Watched, after: Snapshot, endedAt: number): Promise<Change[]> {
    const seen = await this.between(site, before, after, endedAt);
    if (before.base !== null && segment.span) this.times.push([segment.span.at, Math.min(endedAt, Date.now())]);
    return this.kernel.command(this.jobId, (tx) => closeSegment(tx, segment.id, seen));
  }

  /** What has changed during a segment that may be another process's. */
  private async observe({ base, span }: SegmentRow, site: number): Promise<Change[]> {
    const before: Snapshot = span ? JSON.parse(base) : { base, files: [] };
    const after = await (before.base === null ? this.retake(site, before) : this.sites.snapshots(site).take());
    return this.between(site, before, after, span?.liveness ? aliveUntil(this.folder, span.liveness) : Infinity);
  }

  private retake(site: number, { files }: Snapshot): Promise<Snapshot> {
    return this.sites.snapshots(site).takeFiles(files.map(({ path }) => path));
  }

  private async between(site: number, before: Snapshot, after: Snapshot, endedAt: number): Promise<Change[]> {
    const changes = await this.sites.snapshots(site).changes(before, after);
    if (site !== SHARED_SITE || endedAt === Infinity) return changes;
    // No program can set this time. One in the future comes from a disk with a clock of its own.
    return changes.map((change) => {
      const at = Number(statOf(join(this.sites.dirOf(site), change.path))?.ctimeNs ?? 0) / 1e6;
      return change.after && at >= endedAt && at <= Date.now() + 1 ? { ...change, kind: "unclear" } : change;
    });
  }
}

async function siteOf(tx: JobTransaction, { span, taskId }: SegmentRow): Promise<number> {
  return span?.site ?? (taskId === ROOT_ID ? SHARED_SITE : ((await tx.tasks.get(taskId)).site ?? SHARED_SITE));
}
