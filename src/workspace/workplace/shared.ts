import { addSegment, closeSegments, segmentsOf } from "../../kernel/commands/segments.js";
import { blockingLock } from "../../kernel/rules/sites.js";
import { ROOT_ID } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import { Refusal } from "../../types/refusal.js";
import { isInside } from "../../types/roots.js";
import { fold } from "../snapshots/snapshots.js";
import { isOpen, type Sited, type Watch, withSites } from "./watch.js";
import type { Occupant, Offer, Workspace } from "./workplace.js";

const NOTHING: Offer = { changes: [], stamp: "" };

/** A directory that others work in too. A task's changes are what happens in its roots while it holds them. */
export function sharedWorkspace(site: number, watch: Watch, run: Occupant): Omit<Workspace, "revert" | "refresh"> {
  const snapshots = watch.sites.snapshots(site);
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
    const ended = open ? [await watch.observe(open)] : [];
    await run.act(async (tx) => {
      await closeSegments(tx, ended);
      addSegment(tx, task.id, roots, base);
    });
  }

  function relock(task: TaskRow, roots: string[]): Promise<void> {
    return run.act(async (tx) => {
      const blocker = blockingLock(tx.job.locks, { ...task, assignment: { ...task.assignment, roots } }, site);
      if (blocker) throw new Refusal("busy", `The task "${blocker.task}" is writing there. Try again when it is done.`);
      tx.updateJob({ locks: tx.job.locks.map((lock) => (lock.taskId === task.id ? { ...lock, roots } : lock)) });
      tx.stir();
    });
  }

  async function offer(): Promise<Offer> {
    if (!writer) return NOTHING;
    const segments = await undelivered(writer);
    const open = segments.find(isOpen);
    const seen = open && (await watch.observe(open));
    const changes = fold(segments.map((segment) => segment.changes ?? seen?.changes ?? []));
    return { changes, stamp: seen?.snapshot ?? "", observed: seen ? [seen] : [] };
  }

  return {
    site,
    dir: watch.sites.dirOf(site),
    files: snapshots,
    async enter() {
      if (!writer) return;
      await watch.begin();
      if (writer.id === ROOT_ID) return;
      // A task that lost its lock with no run to see to it must not be charged with what happens next.
      await watch.close(({ taskId }, tx) => taskId !== ROOT_ID && !tx.job.locks.some((lock) => lock.taskId === taskId));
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
    hasChanges: async () => (await offer()).changes.length > 0,
    inTurn: (work) => work(),
    offer,
    afterCommands: offer,
    async land(tx, _, { observed = [] }) {
      await closeSegments(tx, observed);
      return true;
    },
    async leave(task, givesUpRoots) {
      if (!writer || task.id === ROOT_ID || task.status === "completed" || !givesUpRoots) return;
      await watch.close(({ taskId }) => taskId === task.id);
    },
  };
}
