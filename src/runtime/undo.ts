import { mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Job } from "../api.js";
import { latestSegment, noteLanded, setFilesState } from "../kernel/commands/segments.js";
import { SHARED_SITE } from "../kernel/rules/placement.js";
import { ROOT_ID } from "../kernel/transaction.js";
import type { SegmentRow } from "../store/schema.js";
import { type Change, sameState } from "../types/delivery.js";
import { Refusal } from "../types/refusal.js";
import type { FilesState } from "../types/status.js";
import { ancestorsOf, requireFolder } from "../workspace/files.js";
import { jobFolder } from "../workspace/paths.js";
import { fold, ontoPresent, reverse } from "../workspace/snapshots/changes.js";
import { namePaths } from "../workspace/snapshots/restore.js";
import { historyOf, type OpenedJob, openJob, workOfTurn } from "./changes.js";
import type { Context } from "./context.js";

// How a person takes a finished job's changes, and takes them back. Each of these saves what it replaces first.

async function openEnded(context: Context, jobId: string): Promise<OpenedJob & { history: SegmentRow[] }> {
  const opened = await openJob(context, jobId);
  if (opened.job.endedAt === null) {
    throw new Refusal("job_unfinished", `Job ${jobId} has not ended. Let it finish, or run: muster stop ${jobId}`);
  }
  requireFolder(opened.job.dir);
  // One of these commands may have been cut short.
  await opened.tracker.close(() => true);
  return { ...opened, history: await opened.query(historyOf) };
}

async function setState(
  context: Context,
  { job, tracker }: OpenedJob,
  files: FilesState,
  paths: string[],
  turn?: number,
): Promise<string[]> {
  await tracker.settle();
  await context.kernel.command(job.id, async (tx) => {
    if (tx.job.endedAt !== null && (paths.length > 0 || (turn === undefined && (tx.job.files ?? null) !== files)))
      await setFilesState(tx, files, paths, turn);
  });
  return paths;
}

export async function apply(context: Context, jobId: string): Promise<string[]> {
  const opened = await openEnded(context, jobId);
  const { job, tracker } = opened;
  if (!job.setup.branch) {
    throw new Refusal("not_isolated", "This job worked in the directory itself, so there is nothing to apply.");
  }
  const { branch, startBranch } = tracker.sites;
  const paths = await branch.apply(await startBranch(), undefined, (due, write) => tracker.saving(due, "apply", write));
  return setState(context, opened, "applied", paths);
}

export async function undo(
  context: Context,
  jobId: string,
  options: Parameters<Job["undo"]>[0] = {},
): Promise<string[]> {
  const { redo = false, force = false, turn } = options;
  if (redo && turn !== undefined) {
    throw new Refusal("bad_usage", "A redo puts back what the last undo took, whichever turn that was. Name no turn.");
  }
  const opened = await openEnded(context, jobId);
  const { job, tracker, history } = opened;
  const { branch } = job.setup;
  if (turn !== undefined) return undoTurn(context, opened, turn, force);
  const latest = branch && redo && (await opened.query(latestSegment));
  if (latest && latest.span?.cause === "undo" && latest.version !== null) {
    const paths = await reverseOnBranch(context, opened, latest.changes ?? [], "redo", latest.version);
    return setState(context, opened, null, paths, latest.version);
  }
  if (branch && history.length === 0) {
    const advice = "It has not been applied. To drop its work, delete that branch.";
    throw new Refusal("not_shared", `This job wrote only to the branch ${branch.name}. ${advice}`);
  }
  const acts = history.filter(({ changes }) => changes?.length);
  const lastCause = acts.at(-1)?.span?.cause;

  // What an apply replaced is put back by undoing it.
  if (redo && (lastCause !== "apply" || job.files === "undone")) {
    if (job.files !== "undone" && lastCause !== "undo") return [];
    const undone = acts.findLast(({ span }) => span?.cause === "undo")?.version ?? undefined;
    const paths = await takeBack(opened, lastUndo(acts, undone), "redo", force, undone);
    return setState(context, opened, branch ? "applied" : null, paths, undone);
  }
  const changes = await tracker.changesIn(history, SHARED_SITE);
  if (job.files === "undone" ? lastCause !== "redo" : changes.length === 0 && lastCause !== "undo") return [];
  return setState(context, opened, "undone", await takeBack(opened, changes, "undo", force));
}

async function undoTurn(context: Context, opened: OpenedJob, turn: number | "last", force: boolean): Promise<string[]> {
  const { version, status } = await opened.query((tx) => tx.root());
  // The work of a turn that did not complete has not reached the branch, and the next turn would take it up.
  const worktree = opened.tracker.sites.worktree(ROOT_ID);
  const mayHold = opened.job.setup.branch && status !== "completed" && (turn === "last" || turn === version);
  const unlanded = mayHold ? (await worktree.peek()).map(({ path }) => path) : [];
  const { number, inPlace } = await workOfTurn(opened, unlanded.length > 0 ? version : turn);
  if (opened.job.files === "undone" || inPlace.length + unlanded.length === 0) return [];
  if (unlanded.length > 0 && !(await worktree.discard())) {
    throw new Refusal(
      "busy",
      `That turn's work is still checked out, in ${worktree.dir} or elsewhere. Remove it there.`,
    );
  }
  const paths = await (opened.job.setup.branch
    ? reverseOnBranch(context, opened, inPlace, "undo", number)
    : takeBack(opened, inPlace, "undo", force, number));
  return setState(context, opened, "undone", [...new Set([...unlanded, ...paths])], number);
}

/** The work of a worktree job is on its branch, so a turn is undone by a commit there. */
async function reverseOnBranch(
  { kernel }: Context,
  { job, tracker }: OpenedJob,
  changes: Change[],
  cause: "undo" | "redo",
  turn: number,
): Promise<string[]> {
  await tracker.sites.branch.commitChanges(reverse(changes), `${cause === "undo" ? "Undo" : "Redo"} turn ${turn}\n`);
  await kernel.command(job.id, async (tx) => noteLanded(tx, reverse(changes), { cause, turn }));
  return changes.map(({ path }) => path);
}

/** What the latest undo did, in however many tries. */
function lastUndo(acts: SegmentRow[], turn: number | undefined): Change[] {
  const isUndo = ({ span, version }: SegmentRow): boolean => span?.cause === "undo" && version === (turn ?? null);
  const upTo = acts.slice(0, acts.findLastIndex((act) => act.span?.cause !== "redo") + 1);
  const tries = upTo.slice(upTo.findLastIndex((act) => !isUndo(act)) + 1);
  return fold(tries.map(({ changes }) => changes?.filter(({ kind }) => kind !== "unclear") ?? []));
}

async function takeBack(
  { job, tracker }: OpenedJob,
  changes: Change[],
  cause: "undo" | "redo",
  force: boolean,
  turn?: number,
): Promise<string[]> {
  if (changes.length === 0) return [];
  const snapshots = tracker.sites.snapshots(SHARED_SITE);
  const paths = changes.map(({ path }) => path);
  return tracker.saving(
    paths,
    cause,
    async ({ files }) => {
      const { fitted, conflicts } = await ontoPresent(reverse(changes), files, snapshots.merge);
      if (force || conflicts.length === 0) return snapshots.write(fitted);
      const advice = `Nothing was written. --force replaces them all the same, and \`muster recover ${job.id}\` then gives you copies.`;
      throw new Refusal(
        "changed_since",
        `These files have changed since, in ways that do not merge: ${namePaths(conflicts)}. ${advice}`,
      );
    },
    turn,
  );
}

/**
 * Copies out every version of a file that the job, or an apply or undo of it, has replaced. A file's first version goes
 * to the folder `1`, its second to `2`, and so on. Returns the copies' paths.
 */
export async function recover(context: Context, jobId: string): Promise<string[]> {
  const { tracker, query } = await openJob(context, jobId);
  const versions = new Map<string, Change[]>();
  const history = await query(async (tx) => (await historyOf(tx)).flatMap(({ changes }) => changes ?? []));
  for (const { path, before } of history) {
    const known = versions.get(path) ?? [];
    if (!before || known.some(({ after }) => sameState(after, before))) continue;
    versions.set(path, [...known, { path, before: null, after: before }]);
  }
  if (versions.size === 0) return [];

  const parent = join(jobFolder(context.home, jobId), "recovered");
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const top = await mkdtemp(`${parent}/`);
  const copies: string[] = [];
  for (let left = [...versions.values()].flat(), number = 1; left.length > 0; number++) {
    // A name may have been a file at one time and a folder at another.
    const taken = new Set<string>();
    const folders = new Set<string>();
    const batch = left.filter(({ path }) => {
      const above = ancestorsOf(path);
      if (taken.has(path) || folders.has(path) || above.some((folder) => taken.has(folder))) return false;
      for (const folder of above) folders.add(folder);
      return taken.add(path);
    });
    const into = join(top, String(number));
    await mkdir(into);
    for (const path of await tracker.sites.snapshots(SHARED_SITE).write(batch, into)) copies.push(join(into, path));
    const written = new Set(batch);
    left = left.filter((version) => !written.has(version));
  }
  return copies;
}
