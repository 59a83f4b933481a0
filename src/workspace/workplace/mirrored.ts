import type { Mirror } from "./mirror.js";
import type { Occupant, Workspace } from "./workplace.js";

/** How often the work of a runner that writes by itself, and not through Muster's tools, goes to the remote. */
const SAVE_EVERY_MS = 10_000;

/** A writer's workspace whose files another host can take over: they reach the remote before a result is recorded. */
export function mirroredWorkspace(place: Workspace, mirror: Mirror, run: Occupant): Workspace {
  let timer: NodeJS.Timeout | undefined;

  function saveLater(): void {
    // A run that was lost is never told to leave, but its commands are refused.
    const save = async (): Promise<void> => {
      await run.act(async () => {});
      await mirror.save();
      if (timer) saveLater();
    };
    timer = setTimeout(() => save().catch(() => {}), SAVE_EVERY_MS).unref();
  }

  async function saved<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } finally {
      await mirror.save();
    }
  }

  return {
    ...place,
    async enter() {
      await place.enter();
      saveLater();
    },
    widen: (roots, work) => saved(place.widen(roots, work)),
    revert: (task) => saved(place.revert(task)),
    async offer(cut) {
      await mirror.follow();
      return saved(place.offer(cut));
    },
    land: async (tx, task, offer) =>
      (!offer.synced || (await mirror.advance(offer.synced))) && place.land(tx, task, offer),
    async leave(task, givesUpRoots) {
      clearTimeout(timer);
      timer = undefined;
      await (task.status === "completed" && place.site === task.id ? mirror.drop() : mirror.saveLast());
      await place.leave(task, givesUpRoots);
    },
  };
}
