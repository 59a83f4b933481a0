import { addSegment } from "../../kernel/commands/deliveries.js";
import { type JobTransaction, ROOT_ID } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import { Refusal } from "../../types/refusal.js";
import { inTurn } from "../files.js";
import type { ChangeTracker } from "./sites.js";
import type { Submission, Workspace, WorkspaceUser } from "./workspace.js";

function note(tx: JobTransaction, task: TaskRow, roots: string[], changes: Change[]): void {
  // The root task's segments are the job's own.
  if (task.id !== ROOT_ID) addSegment(tx, task.id, roots, "", changes);
}

/** A task's own worktree. Its work reaches the job's branch, or a shared job's directory, by being accepted. */
export function isolatedWorkspace(
  site: number,
  tracker: ChangeTracker,
  run: WorkspaceUser,
): Omit<Workspace, "revert" | "refresh"> {
  const { branch, folder, nameOf, startBranch } = tracker.sites;
  const worktree = tracker.sites.worktree(site);

  async function apply({ commit, tip }: Required<Submission>["synced"]): Promise<boolean> {
    try {
      await branch.apply(tip, commit);
    } catch (error) {
      if (error instanceof Refusal && error.code === "changed_since") return false;
      throw error;
    }
    // The directory is the truth here. The branch follows only so that the task's own can be deleted.
    await branch.advance({ commit, tip });
    return true;
  }

  return {
    site,
    dir: worktree.dir,
    files: worktree,
    enter: () => tracker.begin(),
    async widen(roots, work) {
      await run.act(async (tx, { task }) => task && note(tx, task, roots, []));
      return work();
    },
    hasChanges: async () => (await worktree.changes()).length > 0,
    inTurn: (work) => inTurn(`landing ${folder}`, work),
    async submit(cut) {
      if (cut) await worktree.tidy();
      await startBranch();
      const synced = await worktree.sync();
      return "conflicts" in synced ? synced : { changes: await worktree.changes(), stamp: synced.commit, synced };
    },
    async afterCommands(submission) {
      await worktree.tidy();
      return submission;
    },
    async land(tx, task, { synced, changes }) {
      if (!synced) throw new Error("A submission from a worktree names its commit.");
      if (!(await (tx.job.setup.branch ? branch.advance(synced) : apply(synced)))) return false;
      note(tx, task, task.assignment.roots, changes);
      return true;
    },
    async leave(task) {
      if (task.status === "completed") await branch.cleanUp([nameOf(site)]);
    },
  };
}
