import { join } from "node:path";
import { SHARED_SITE, TIP_SITE } from "../../kernel/rules/placement.js";
import type { JobRow, TaskRow } from "../../store/schema.js";
import type { Environment } from "../../types/json.js";
import { jobFolder, projectFolder } from "../paths.js";
import { openSnapshots, type Snapshots } from "../snapshots/snapshots.js";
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
  // Most shared jobs never need a branch, so theirs is named when it is first used.
  const naming = { branch: setup.branch?.name ?? branchOf(id), mayRename: !setup.branch };
  const branch = openJobBranch({ dir, env, home, folder, key: id, ...naming });
  // Only one process at a time may use a worktree, so members that are processes each follow the tip in their own.
  const tip = setup.backend === "in-process" ? "tip" : `tip-${process.pid}`;
  const nameOf = (site: number): string => (site === TIP_SITE ? tip : `task-${site}`);
  const worktree = (site: number): Worktree => branch.worktree(nameOf(site));
  const dirOf = (site: number): string => (site === SHARED_SITE ? dir : worktree(site).dir);

  const opened = new Map<number, Snapshots>();
  function snapshots(site: number): Snapshots {
    const kept = site === SHARED_SITE ? projectFolder(home, dir) : join(jobFolder(home, id), "sites", nameOf(site));
    const found = opened.get(site) ?? openSnapshots({ dir: dirOf(site), folder: join(kept, "snapshots"), env, home });
    opened.set(site, found);
    return found;
  }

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
