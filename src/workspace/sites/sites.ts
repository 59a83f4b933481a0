import { join } from "node:path";
import {
  addSegment,
  closeSegments,
  type Observed,
  openSegments,
  segmentsOf,
} from "../../kernel/commands/deliveries.js";
import type { Kernel } from "../../kernel/kernel.js";
import { SHARED_SITE, TIP_SITE } from "../../kernel/rules/placement.js";
import { type JobTransaction, ROOT_ID } from "../../kernel/transaction.js";
import type { JobRow, SegmentRow, TaskRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { inTurn } from "../files.js";
import { jobFolder, projectFolder } from "../paths.js";
import { fold, openSnapshots, type Snapshots } from "../snapshots/snapshots.js";
import { type JobBranch, openJobBranch } from "../worktree/job-branch.js";
import type { Worktree } from "../worktree/worktree.js";
import type { Files } from "./workspace.js";

/** The directories of one job on this host. Opening them touches nothing. */
export interface Sites {
  branch: JobBranch;
  /** Where the worktrees are. It exists once one has been needed. */
  folder: string;
  nameOf(site: number): string;
  worktree(site: number): Worktree;
  dirOf(site: number): string;
  snapshots(site: number): Snapshots;
  /** Where a task's changes can be read. */
  filesOf(task: TaskRow): Files;
  /** Makes sure that the job's branch exists, and returns its base. In a shared job it follows the directory. */
  startBranch(): Promise<string>;
}

export function branchOf(jobId: string): string {
  return `muster/${jobId}`;
}

export function openSites(job: Pick<JobRow, "id" | "dir" | "setup">, home: string, env: Environment): Sites {
  const { id, dir, setup } = job;
  const folder = join(jobFolder(home, id), "worktrees");
  const branch = openJobBranch({ dir, env, home, folder, key: id, branch: setup.branch?.name ?? branchOf(id) });
  // Only one process at a time may use a worktree, so members that are processes each follow the tip in their own.
  const tip = setup.backend === "in-process" ? "tip" : `tip-${process.pid}`;
  const nameOf = (site: number): string => (site === TIP_SITE ? tip : `task-${site}`);
  const worktree = (site: number): Worktree => branch.worktree(nameOf(site));
  const dirOf = (site: number): string => (site === SHARED_SITE ? dir : worktree(site).dir);

  const snapshotsIn = (kept: string, site: number): Snapshots =>
    openSnapshots({ dir: dirOf(site), folder: join(kept, "snapshots"), env, home });
  const shared = snapshotsIn(projectFolder(home, dir), SHARED_SITE);
  const snapshots = (site: number): Snapshots =>
    site === SHARED_SITE ? shared : snapshotsIn(join(jobFolder(home, id), "sites", nameOf(site)), site);

  return {
    branch,
    folder,
    nameOf,
    worktree,
    dirOf,
    snapshots,
    filesOf: (task) => (task.site === task.id ? worktree(task.id) : snapshots(task.site ?? SHARED_SITE)),
    startBranch: () => (setup.branch ? branch.create(setup.branch.base || null) : branch.capture()),
  };
}

export type Sited = SegmentRow & { site: number };

/** Observes what a job's tasks change in the directories that they share. The root task's segments span the job. */
export class ChangeTracker {
  readonly sites: Sites;
  private readonly kernel: Kernel;
  private readonly jobId: string;

  constructor({ kernel, home, env }: { kernel: Kernel; home: string; env: Environment }, job: Readonly<JobRow>) {
    [this.kernel, this.jobId, this.sites] = [kernel, job.id, openSites(job, home, env)];
  }

  /** Comes before anything writes in the directory that the job holds. */
  begin(): Promise<void> {
    const isUntracked = async (tx: JobTransaction): Promise<boolean> =>
      tx.job.holder !== null && !(await segmentsOf(tx, ROOT_ID)).some(isOpen);
    return inTurn(`tracking ${this.jobId}`, async () => {
      if (!(await this.kernel.query(this.jobId, isUntracked))) return;
      const base = await this.sites.snapshots(SHARED_SITE).take(["."]);
      await this.kernel.command(this.jobId, async (tx) => {
        if (await isUntracked(tx)) addSegment(tx, ROOT_ID, ["."], base);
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
