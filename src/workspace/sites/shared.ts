import { addSegment, closeSegments, segmentsOf } from "../../kernel/commands/deliveries.js";
import { relockRoots } from "../../kernel/commands/locks.js";
import { ROOT_ID } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import { isInside } from "../../types/task.js";
import { fold } from "../snapshots/snapshots.js";
import { type ChangeTracker, isOpen, type Sited, withSites } from "./sites.js";
import type { Submission, Workspace, WorkspaceUser } from "./workspace.js";

const NOTHING: Submission = { changes: [], stamp: "" };

/** A directory that others work in too. A task's changes are what happens in its roots while it holds them. */
export function sharedWorkspace(
  site: number,
  tracker: ChangeTracker,
  run: WorkspaceUser,
): Omit<Workspace, "revert" | "refresh"> {
  const snapshots = tracker.sites.snapshots(site);
  const writer = run.task?.writes ? run.task : null;

  function undelivered(task: TaskRow): Promise<Sited[]> {
    return run.act(async (tx) =>
      withSites(
        tx,
        (await segmentsOf(tx, task.id)).filter(({ deliveryId }) => deliveryId === null),
      ),
    );
  }

  /** Leaves the task with one open segment, of exactly these roots. */
  async function cover(task: TaskRow, roots: string[]): Promise<void> {
    const open = (await undelivered(task)).find(isOpen);
    if (open && String(open.roots) === String(roots)) return;
    const base = await snapshots.take(roots);
    const ended = open ? [await tracker.observe(open)] : [];
    await run.act(async (tx) => {
      await closeSegments(tx, ended);
      addSegment(tx, task.id, roots, base);
    });
  }

  function relock(task: TaskRow, roots: string[]): Promise<void> {
    return run.act(async (tx) => relockRoots(tx, task, site, roots));
  }

  async function submit(): Promise<Submission> {
    if (!writer) return NOTHING;
    const segments = await undelivered(writer);
    const open = segments.find(isOpen);
    const seen = open && (await tracker.observe(open));
    const changes = fold(segments.map((segment) => segment.changes ?? seen?.changes ?? []));
    return { changes, stamp: seen?.snapshot ?? "", observed: seen ? [seen] : [] };
  }

  return {
    site,
    dir: tracker.sites.dirOf(site),
    files: snapshots,
    async enter() {
      if (!writer) return;
      await tracker.begin();
      if (writer.id === ROOT_ID) return;
      // A task that lost its lock with no run to see to it must not be charged with what happens next.
      await tracker.close(
        ({ taskId }, tx) => taskId !== ROOT_ID && !tx.job.locks.some((lock) => lock.taskId === taskId),
      );
      await cover(writer, writer.assignment.roots);
    },
    async widen(more, work) {
      const own = writer?.assignment.roots ?? [];
      const extra = more.filter((path) => !isInside(path, own));
      if (!writer || extra.length === 0) return work();
      await relock(writer, [...own, ...extra]);
      try {
        await cover(writer, [...own, ...extra]);
        return await work();
      } finally {
        await cover(writer, own);
        await relock(writer, own);
      }
    },
    hasChanges: async () => (await submit()).changes.length > 0,
    inTurn: (work) => work(),
    submit,
    afterCommands: submit,
    async land(tx, _, { observed = [] }) {
      await closeSegments(tx, observed);
      return true;
    },
    async leave(task, givesUpRoots) {
      if (!writer || task.id === ROOT_ID || task.status === "completed" || !givesUpRoots) return;
      await tracker.close(({ taskId }) => taskId === task.id);
    },
  };
}
