import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { notice } from "../../kernel/commands/messages.js";
import { openSegments, segmentsOf } from "../../kernel/commands/segments.js";
import { SHARED_SITE } from "../../kernel/rules/placement.js";
import { ROOT_ID } from "../../kernel/transaction.js";
import type { JobRow } from "../../store/schema.js";
import { type Change, sameState } from "../../types/delivery.js";
import { withLock } from "../../types/lock.js";
import { listed } from "../../types/text.js";
import { replaceFile, textOf } from "../../workspace/files.js";
import { isRebuilt } from "../../workspace/ignored.js";
import { jobFolder } from "../../workspace/paths.js";
import { openSites } from "../../workspace/sites/sites.js";
import type { Snapshot, Snapshots } from "../../workspace/snapshots/snapshots.js";
import type { Context } from "../context.js";

// Between calls, what a background command writes in the person's directory cannot be told from what the person does.
// So it counts as the person's, and is never undone. But it is named, and what it replaced is kept.

/** The directory at some moment, and the last segment that had ended by then. */
interface Baseline {
  snapshot: Snapshot;
  segment: number;
}

function fileOf({ home }: Context, jobId: string): string {
  return join(jobFolder(home, jobId), "background-baseline.json");
}

function snapshotsOf({ home, env }: Context, job: Readonly<JobRow>): Snapshots {
  return openSites(job, home, env).snapshots(SHARED_SITE);
}

/** Comes before a background command that can write in the person's directory. */
export function keepBaseline(context: Context, job: Readonly<JobRow>): Promise<void> {
  const file = fileOf(context, job.id);
  return withLock(file, async () => {
    if (existsSync(file)) return;
    const segment = await context.kernel.query(job.id, async (tx) => {
      const [open] = await openSegments(tx);
      return open ? open.id - 1 : tx.job.counts.segments;
    });
    const baseline: Baseline = { segment, snapshot: await snapshotsOf(context, job).take() };
    await replaceFile(file, JSON.stringify(baseline));
  });
}

/** Tells the person what has changed since the baseline in no call. While a call may be writing, it is left for later. */
export function reportUnobserved(context: Context, jobId: string): Promise<void> {
  const { kernel, home } = context;
  const file = fileOf(context, jobId);
  return withLock(file, async () => {
    if (!existsSync(file)) return;
    const baseline: Baseline = JSON.parse(textOf(file));
    const { job, segments } = await kernel.query(jobId, async (tx) => ({
      job: tx.job,
      segments: await segmentsOf(tx, ROOT_ID, baseline.segment),
    }));
    if (job.counts.liveRuns > 0 || segments.some(({ changes }) => !changes) || !existsSync(job.dir)) return;

    const snapshots = snapshotsOf(context, job);
    const snapshot = await snapshots.take();
    const recorded = segments.flatMap(({ changes }) => changes ?? []);
    const changes = unexplained(await snapshots.changes(baseline.snapshot, snapshot), recorded);
    if (changes.length > 0) {
      const names = listed(
        changes.map(({ path }) => path),
        10,
      );
      const folder = await copyReplaced(changes, snapshots, join(jobFolder(home, jobId), "recovered"));
      const text = `These files changed between calls while a background command ran, and count as yours: ${names}.`;
      await kernel.command(jobId, async (tx) => notice(tx, folder ? `${text} They are as before in ${folder}` : text));
    }
    const next: Baseline = { snapshot, segment: job.counts.segments };
    await (job.background ? replaceFile(file, JSON.stringify(next)) : rm(file, { force: true }));
  });
}

/** Those of the net changes that the recorded ones, in time order, do not add up to. By-products are left out. */
function unexplained(net: Change[], recorded: Change[]): Change[] {
  const reached = new Map(net.map(({ path, before }) => [path, before]));
  for (const { path, before, after } of recorded) {
    const state = reached.get(path);
    if (state !== undefined && sameState(state, before)) reached.set(path, after);
  }
  return net
    .filter(({ path, kind, before }) => !kind || (before && !isRebuilt(path)))
    .filter(({ path, after }) => !sameState(reached.get(path) ?? null, after));
}

/** Resolves to the folder of the copies, or to `null` if every file was new. */
async function copyReplaced(changes: Change[], snapshots: Snapshots, parent: string): Promise<string | null> {
  const copies = changes.flatMap(({ path, before }): Change[] =>
    before ? [{ path, before: null, after: before }] : [],
  );
  if (copies.length === 0) return null;
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(`${parent}/`);
  await snapshots.write(copies, folder);
  return folder;
}
