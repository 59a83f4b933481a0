import type { Settings } from "../../config/settings.js";
import { segmentsOf } from "../../kernel/commands/segments.js";
import { restingSite, SHARED_SITE, TIP_SITE } from "../../kernel/rules/sites.js";
import type { JobRow, TaskRow } from "../../store/schema.js";
import { reverse } from "../changes.js";
import { inTurn } from "../worktree/site.js";
import { isolatedWorkplace } from "./isolated.js";
import { sharedWorkplace } from "./shared.js";
import { type Watch, withSites } from "./watch.js";
import type { Occupant, Workplace } from "./workplace.js";

export function openWorkplace(job: Readonly<JobRow>, watch: Watch, run: Occupant, settings: Settings): Workplace {
  const { sites } = watch;
  const { task } = run;
  const site = task?.site ?? restingSite(job.setup);
  const isOwn = site === task?.id;
  const place = (isOwn ? isolatedWorkplace : sharedWorkplace)(site, watch, run);
  /** A child in its parent's worktree takes that as it is. */
  const follows = isOwn || site === TIP_SITE;

  async function catchUp(): Promise<void> {
    const worktree = sites.worktree(site);
    await inTurn(`following ${place.dir}`, async () => {
      if (site === TIP_SITE) await worktree.tidy();
      await worktree.sync();
    });
  }

  async function refresh(): Promise<void> {
    // Merged files would be taken for the work of a child that is writing here.
    if (!follows || (await run.act(async (tx) => tx.job.locks.some((lock) => lock.site === site)))) return;
    await sites.startBranch();
    await catchUp();
  }

  async function enter(): Promise<void> {
    if (site !== SHARED_SITE) {
      const { copy, setup } = settings.worktree;
      if (follows) await sites.startBranch();
      await sites.worktree(site).ensure({ copy, ...(setup && { setup: (dir) => run.setUp(setup, dir) }) });
      // Work that is under way is merged when it is delivered. The lead has to see what its team has delivered.
      const isFresh = task?.round.steps === 0 || task?.kind === "root";
      if (site === TIP_SITE) await catchUp();
      else if (isFresh && !(await run.act(async (_, { member }) => member.turn.calls.length > 0))) await refresh();
    }
    await place.enter();
  }

  async function revert(other: TaskRow): Promise<string[]> {
    const segments = await run.act(async (tx) => withSites(tx, await segmentsOf(tx, other.id)));
    const changes = reverse(await watch.changesIn(segments));
    const [source, snapshots] = [sites.filesOf(other), sites.snapshots(site)];
    if (other.site !== site) {
      await refresh();
      for (const { after } of changes) if (after) await snapshots.keep(await source.read(after));
    }
    await snapshots.write(changes);
    return changes.map(({ path }) => path);
  }

  return { ...place, enter, refresh, revert };
}
