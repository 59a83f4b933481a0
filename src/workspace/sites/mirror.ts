import { setTimeout as sleep } from "node:timers/promises";
import { notice } from "../../kernel/commands/messages.js";
import { withLock } from "../../types/lock.js";
import { Refusal } from "../../types/refusal.js";
import { isAncestor } from "../git/commits.js";
import { fetchTip, REMOTE_FAILED, type Remote, reconcile, swapTip } from "../git/remote.js";
import { type Preparation, prepare } from "../worktree/prepare.js";
import type { Site } from "../worktree/site.js";
import { custodyOf, keepCustody, pack, unpack } from "../worktree/transfer.js";
import { BRANCH_MOVED } from "./isolated.js";
import type { Sites } from "./sites.js";
import type { Workspace, WorkspaceUser } from "./workspace.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 4000;

/** One run's dealings with the git remote that holds its job's branches. Unless it says so, each waits out a failure. */
export class Mirror {
  /** What went wrong in a step that does not wait. */
  private fault: Refusal | undefined;
  private told = "";

  constructor(
    private readonly sites: Sites,
    private readonly site: number,
    private readonly run: WorkspaceUser,
    private readonly place: { remote: string; stay: number },
  ) {}

  /** Makes sure that the job's branch exists on both sides, and is the same. */
  follow(): Promise<void> {
    return this.withRetries(async (remote, { jobBranch }) => {
      if (await reconcile(remote, jobBranch)) return;
      await this.sites.startBranch();
      await reconcile(remote, jobBranch);
    });
  }

  /** Brings another of Muster's branches up to date in this clone. */
  fetch(branch: string): Promise<void> {
    return this.withRetries(async (remote) => void (await reconcile(remote, branch)));
  }

  /** Makes the worktree from what the remote holds, unless this host has it already. */
  adopt(preparation: Preparation): Promise<void> {
    return this.withRetries((remote, site) =>
      withLock(site.git.cwd, async () => {
        if (await custodyOf(site, this.place.stay)) return;
        const [packed, hidden] = [await fetchTip(remote, site.branch), await this.sites.branch.hidden()];
        await unpack(site, this.place.stay, packed, () => prepare(site, { ...preparation, staysBehind: true }, hidden));
      }),
    );
  }

  /**
   * Puts the worktree on the remote. The run proves that it is live between reading the branch and swapping it, so
   * one that was frozen cannot replace what its heir has pushed.
   */
  save(): Promise<void> {
    return this.withRetries((remote, site) =>
      this.push(site, async (seen, packed) => {
        for (let from = seen; ; from = await fetchTip(remote, site.branch)) {
          await this.run.act(async () => {});
          if (await swapTip(remote, site.branch, from, packed)) return true;
        }
      }),
    );
  }

  /** For a run that is ending, and so neither waits nor replaces anything that it has not seen. */
  async saveLast(): Promise<void> {
    await this.once((remote, site) => this.push(site, (seen, packed) => swapTip(remote, site.branch, seen, packed)));
  }

  /** Removes the branch of a task whose work has landed. One that stays does no harm. */
  async drop(): Promise<void> {
    await this.once(async (remote, site) => {
      const seen = (await custodyOf(site, this.place.stay))?.seen;
      if (seen) await swapTip(remote, site.branch, seen, null);
    });
  }

  /** Moves the job's branch from `tip` to `commit`, and never waits. False if it has moved on, or is out of reach. */
  async advance({ commit, tip }: { commit: string; tip: string }): Promise<boolean> {
    const advanced = await this.once(async (remote, { jobBranch }) => {
      if (await swapTip(remote, jobBranch, tip, commit)) return true;
      const now = await reconcile(remote, jobBranch);
      return now !== null && isAncestor(remote.checkout.git, commit, now);
    });
    return advanced ?? false;
  }

  async retreat({ commit, tip }: { commit: string; tip: string }): Promise<void> {
    await this.once((remote, { jobBranch }) => swapTip(remote, jobBranch, commit, tip));
  }

  private push(site: Site, swap: (seen: string | null, packed: string) => Promise<boolean>): Promise<void> {
    return withLock(site.git.cwd, async () => {
      const custody = await custodyOf(site, this.place.stay);
      if (!custody) return;
      const packed = await pack(site);
      if (packed !== custody.seen && (await swap(custody.seen, packed)))
        await keepCustody(site, { ...custody, seen: packed });
    });
  }

  private async once<T>(work: (remote: Remote, site: Site) => Promise<T>): Promise<T | undefined> {
    const site = await this.sites.branch.site(this.sites.nameOf(this.site));
    try {
      return await work({ checkout: site.checkout, name: this.place.remote }, site);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === REMOTE_FAILED)) throw error;
      this.fault = error;
      return undefined;
    }
  }

  private async withRetries(work: (remote: Remote, site: Site) => Promise<void>): Promise<void> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      if (!this.fault) await this.once(work);
      const message = this.fault?.message;
      if (message === undefined) return;
      const isNews = message !== this.told;
      // This also ends the wait of a run that was stopped.
      await this.run.act(async (tx, { member }) => {
        if (isNews) notice(tx, `"${member.name}" waits for the git remote. ${message}`);
      });
      [this.told, this.fault] = [message, undefined];
      await sleep(pause);
    }
  }
}

/** How often the work of a runner that writes by itself, and not through Muster's tools, goes to the remote. */
const SAVE_EVERY_MS = 10_000;

/** A writer's workspace whose files another host can take over: they reach the remote before a result is recorded. */
export function mirroredWorkspace(place: Workspace, mirror: Mirror, run: WorkspaceUser): Workspace {
  const isApart = run.task?.assignment.apart === true;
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
    watch: (writes, work) => saved(place.watch(writes, work)),
    revert: (task) => saved(place.revert(task)),
    async submit(cut) {
      await mirror.follow();
      return saved(place.submit(cut));
    },
    async land(submission) {
      if (isApart) return saved(place.land(submission));
      return !submission.synced || (await mirror.advance(submission.synced)) ? place.land(submission) : BRANCH_MOVED;
    },
    async retract(submission) {
      if (submission.synced && !isApart) await mirror.retreat(submission.synced);
      await place.retract(submission);
    },
    async leave(task) {
      clearTimeout(timer);
      timer = undefined;
      const hasLanded = task?.status === "completed" && place.site === task.id && !isApart;
      if (task) await (hasLanded ? mirror.drop() : mirror.saveLast());
      await place.leave(task);
    },
  };
}
