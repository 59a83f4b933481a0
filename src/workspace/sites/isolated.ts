import { addSegment, noteLanded } from "../../kernel/commands/segments.js";
import { type JobTransaction, ROOT_ID } from "../../kernel/transaction.js";
import type { JobRow, TaskRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import { withLock } from "../../types/lock.js";
import { Refusal } from "../../types/refusal.js";
import { isInside } from "../../types/task.js";
import { isProtected } from "../paths.js";
import type { ChangeTracker } from "./tracker.js";
import type { Submission, Workspace, WorkspaceUser } from "./workspace.js";

type Synced = Required<Submission>["synced"];

export const BRANCH_MOVED = "The job's branch did not move to it.";

function note(tx: JobTransaction, task: TaskRow, roots: string[], changes: Change[]): void {
  // The root task's segments are the job's own.
  if (task.id !== ROOT_ID) addSegment(tx, task.id, { roots, changes });
}

function syncedOf({ synced }: Submission): Synced {
  if (synced) return synced;
  throw new Error("A submission from a worktree names its commit.");
}

/** A task's own worktree. Its work reaches the job's branch, or a shared job's directory, by being accepted. */
export function isolatedWorkspace(
  site: number,
  tracker: ChangeTracker,
  run: WorkspaceUser,
  job: Readonly<JobRow>,
  afterMerge: () => Promise<void>,
): Omit<Workspace, "revert" | "refresh" | "readiness" | "fetch" | "tryOut"> {
  const { branch, folder, nameOf, startBranch } = tracker.sites;
  const worktree = tracker.sites.worktree(site);
  const roots = run.task?.assignment.roots ?? [];
  const isApart = run.task?.assignment.apart === true;

  /** Resolves to what is in the way, or to `null`. */
  async function apply(from: string, to: string): Promise<string | null> {
    try {
      await branch.apply(from, to, (paths, write) => tracker.saving(paths, undefined, write));
      return null;
    } catch (error) {
      if (error instanceof Refusal && error.code === "changed_since") return error.message;
      throw error;
    }
  }

  return {
    site,
    dir: worktree.dir,
    files: worktree,
    enter: async () => (job.setup.branch ? undefined : tracker.begin()),
    async watch(writes, work) {
      if ("path" in writes) await worktree.noteWritten(writes.path);
      const extra = "extra" in writes ? writes.extra : [];
      if (extra.length > 0) await run.act(async (tx, { task }) => task && note(tx, task, extra, []));
      return work([]);
    },
    noteRead() {},
    unsaved: async () => [],
    checkpoint: async () => {},
    hasChanges: async () => (await worktree.changes()).length > 0,
    withLandingLock: (work) => (isApart ? work() : withLock(`landing ${folder}`, work)),
    async submit(cut) {
      if (cut) await worktree.tidy();
      await startBranch();
      const synced = await worktree.sync();
      if ("conflicts" in synced) return synced;
      await afterMerge();
      return { changes: await worktree.changes(), synced };
    },
    stampOf: async (submission) => syncedOf(submission).commit,
    undelivered: (submission, paths) => worktree.missingFrom(syncedOf(submission).commit, paths, submission.changes),
    async check(submission, _, checks) {
      const { commit, tip } = syncedOf(submission);
      // The person gets the commit, and none of the files that git leaves out of it.
      let { result: outcome, paths: reliesOn } = await worktree.withoutUntracked(() => checks([]));
      if (outcome.passed) reliesOn = [];
      else if (reliesOn.length > 0) {
        await worktree.tidy();
        outcome = await checks([]);
      }
      const changed = await worktree.tidy((path) => outcome.passed && isInside(path, roots) && !isProtected(path));
      if (changed.length === 0) return { outcome, submission, changed, reliesOn, stamps: [commit, commit] };
      const synced = { commit: await worktree.save(), tip };
      const stamps: [string, string] = [commit, synced.commit];
      return { outcome, submission: { changes: await worktree.changes(), synced }, changed, reliesOn, stamps };
    },
    async aside(work) {
      const result = await work();
      await worktree.tidy();
      return result;
    },
    async land(submission) {
      if (isApart) return null;
      const synced = syncedOf(submission);
      if (job.setup.branch) return (await branch.advance(synced)) ? null : BRANCH_MOVED;
      const obstacle = await apply(synced.tip, synced.commit);
      // The directory is the truth here. The branch follows only so that the task's own can be deleted.
      if (!obstacle) await branch.advance(synced);
      return obstacle;
    },
    async retract(submission) {
      if (isApart) return;
      const synced = syncedOf(submission);
      await branch.retreat(synced);
      if (!job.setup.branch) await apply(synced.commit, synced.tip);
    },
    record(tx, task, { changes }) {
      note(tx, task, task.assignment.roots, changes);
      if (job.setup.branch && !isApart) noteLanded(tx, changes);
    },
    async leave(task) {
      if (task?.status === "completed") await branch.cleanUp([nameOf(site)]);
    },
  };
}
