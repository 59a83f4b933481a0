import type { Settings } from "../../config/settings.js";
import { noticeOnce, post } from "../../kernel/commands/messages.js";
import { segmentsOf } from "../../kernel/commands/segments.js";
import { restingSite, SHARED_SITE, TIP_SITE } from "../../kernel/rules/placement.js";
import type { JobRow, TaskRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { withLock } from "../../types/lock.js";
import { HOST } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { fold, ontoPresent, reverse } from "../snapshots/changes.js";
import { namePaths } from "../snapshots/restore.js";
import type { Preparation } from "../worktree/prepare.js";
import type { Readiness } from "../worktree/worktree.js";
import { bringInput, mergeInputs } from "./inputs.js";
import { isolatedWorkspace } from "./isolated.js";
import { Mirror, mirroredWorkspace } from "./mirror.js";
import { sharedWorkspace } from "./shared.js";
import type { ChangeTracker } from "./tracker.js";
import type { Workspace, WorkspaceUser } from "./workspace.js";

export function openWorkspace(
  job: Readonly<JobRow>,
  tracker: ChangeTracker,
  run: WorkspaceUser,
  settings: Settings,
): Workspace {
  const { sites } = tracker;
  const { task } = run;
  const site = task?.site ?? restingSite(job.setup);
  const isOwn = site === task?.id;
  const place = isOwn ? isolatedWorkspace(site, tracker, run, job, update) : sharedWorkspace(site, tracker, run, job);
  const { copy, setup: command } = settings.worktree;
  const setup = command ? { command, run: (dir: string) => run.setUp(command, dir) } : undefined;
  const preparation: Preparation = { copy, setup, install: run.install };
  /** A child in its parent's worktree takes that as it is. */
  const follows = isOwn || site === TIP_SITE;
  const remote = remoteFor(job, settings);
  const mirror = remote && new Mirror(sites, site, run, remote);

  async function catchUp(): Promise<void> {
    const worktree = sites.worktree(site);
    await withLock(`following ${place.dir}`, async () => {
      if (site === TIP_SITE) await worktree.tidy();
      if ("commit" in (await worktree.sync())) await update();
    });
  }

  async function update(): Promise<void> {
    const problems = await sites.worktree(site).update(preparation);
    if (problems.length === 0) return;
    await run.act(async (tx, { member }) => {
      for (const problem of problems) noticeOnce(tx, `In a worktree: ${problem}`);
      await post(tx, HOST, member, problems.join("\n"));
    });
  }

  async function refresh(): Promise<void> {
    // Merged files would be taken for the work of a child that is writing here.
    if (!follows || (await run.act(async (tx) => tx.job.locks.some((lock) => lock.site === site)))) return;
    await (mirror ? mirror.follow() : sites.startBranch());
    await catchUp();
  }

  async function enter(): Promise<void> {
    if (site !== SHARED_SITE) {
      const { branch } = job.setup;
      const begins = branch && task?.kind === "root" && task.round.steps === 0;
      const conflicting = begins ? await mergeInputs(branch, sites, run, mirror) : undefined;
      if (mirror) await mirror.follow();
      else if (follows) await sites.startBranch();
      if (site !== TIP_SITE) await mirror?.adopt(preparation);
      await sites.worktree(site).ensure(preparation);
      // Work that is under way is merged when it is delivered. The lead has to see what its team has delivered.
      const isFresh = task?.round.steps === 0 || task?.kind === "root";
      if (site === TIP_SITE) await catchUp();
      else if (isFresh && !(await run.act(async (_, { member }) => member.turn.calls.length > 0))) await refresh();
      if (conflicting && isOwn) {
        await bringInput(conflicting, sites, site, run);
        await update();
      }
    }
    await place.enter();
  }

  async function readiness(env: Environment): Promise<Readiness | null> {
    return site === SHARED_SITE ? null : sites.worktree(site).readiness(env);
  }

  async function revert(other: TaskRow): Promise<string[]> {
    const [source, snapshots] = [sites.filesOf(other), sites.snapshots(site)];
    const segments = await run.act((tx) => segmentsOf(tx, other.id));
    const done =
      other.site === site
        ? await tracker.changesIn(segments, site)
        : fold(segments.map(({ changes }) => changes ?? []));
    if (done.length === 0) return [];
    if (other.site !== site) {
      await refresh();
      for (const state of done.flatMap(({ before, after }) => [before, after])) {
        if (state) await snapshots.keep(await source.read(state));
      }
    }
    const paths = done.map(({ path }) => path);
    await place.watch({ extra: [], isConfined: false }, async () => {
      const { files } = await snapshots.takeFiles(paths);
      const { fitted, conflicts } = await ontoPresent(reverse(done), files, snapshots.merge);
      if (conflicts.length > 0) {
        throw new Refusal(
          "changed_since",
          `These files have changed since: ${namePaths(conflicts)}. Nothing was written.`,
        );
      }
      await snapshots.write(fitted);
    });
    return paths;
  }

  async function fetch(other: TaskRow): Promise<void> {
    await mirror?.fetch((await sites.branch.site(sites.nameOf(other.id))).branch);
  }

  async function tryOut<T>(changes: Change[], work: () => Promise<T>): Promise<T> {
    if (!isOwn) throw new Error("Changes can be tried out only in a task's own worktree.");
    const worktree = sites.worktree(site);
    try {
      await worktree.put(changes);
      return await work();
    } finally {
      await worktree.tidy();
    }
  }

  const workspace = { ...place, enter, readiness, refresh, revert, fetch, tryOut };
  return mirror && task && site !== TIP_SITE && (isOwn || task.writes)
    ? mirroredWorkspace(workspace, mirror, run)
    : workspace;
}

function remoteFor({ place }: Readonly<JobRow>, { worktree }: Settings): { remote: string; stay: number } | undefined {
  if (!place?.remote) return undefined;
  if (worktree.remote) return { remote: worktree.remote, stay: place.stay };
  throw new Refusal("no_remote", "This job keeps its branches on a git remote, and worktree.remote is no longer set.");
}
