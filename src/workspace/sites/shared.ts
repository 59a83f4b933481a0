import { join } from "node:path";
import { relockRoots } from "../../kernel/commands/locks.js";
import { segmentsOf } from "../../kernel/commands/segments.js";
import { SHARED_SITE, TIP_SITE } from "../../kernel/rules/placement.js";
import { ROOT_ID } from "../../kernel/transaction.js";
import type { JobRow, Span, TaskRow } from "../../store/schema.js";
import type { Change, FileState } from "../../types/delivery.js";
import { withLock } from "../../types/lock.js";
import { Refusal } from "../../types/refusal.js";
import { isInside } from "../../types/task.js";
import { statOf } from "../files.js";
import { isRebuilt, KEPT } from "../ignored.js";
import { blobOf } from "../snapshots/objects.js";
import { type Snapshot, stampOf } from "../snapshots/snapshots.js";
import { holdsUnreadChange } from "./overwrites.js";
import type { ChangeTracker, Watched } from "./tracker.js";
import type { Submission, Workspace, WorkspaceUser } from "./workspace.js";

/** In place of a file's content: the member has edited it, and has not read what the person changed. */
const UNREAD = "unread";

/** A directory that others work in too. A task's changes are what happens there during its calls. */
export function sharedWorkspace(
  site: number,
  tracker: ChangeTracker,
  run: WorkspaceUser,
  job: Readonly<JobRow>,
): Omit<Workspace, "revert" | "refresh" | "readiness" | "fetch" | "tryOut"> {
  const { task, runId, memberId, act } = run;
  const [dir, snapshots] = [tracker.sites.dirOf(site), tracker.sites.snapshots(site)];
  const writer = task?.writes ? task : null;
  const roots = writer?.assignment.roots ?? [];
  const isPersons = site === SHARED_SITE;
  /** A job that writes nothing takes no lock and no snapshot. */
  let isTracked = isPersons ? job.holder !== null || job.counts.segments > 0 : writer !== null;
  const seen = tracker.seen.get(memberId) ?? new Map<string, string>();
  /** For a file with a certain content: up to which line the member has read it. */
  const partlyRead = new Map<string, number>();
  /** With no lead, what happens outside its tasks' roots is hardly the job's doing. */
  const ownReach = job.setup.led ? "anywhere" : "roots";
  /** The segment that lasts while a runner that writes by itself is at work. */
  let standing: Watched | undefined;

  function open(reach: Span["reach"], within = roots, before?: Snapshot): Promise<Watched> {
    return tracker.open({ site, taskId: task?.id ?? ROOT_ID, roots: within, reach, runId, act }, before);
  }

  /** Ends the standing segment, and opens another unless `reach` is null. */
  function renew(reach: Span["reach"] | null): Promise<{ changes: Change[]; after: Snapshot } | undefined> {
    return withLock(`standing ${job.id} ${runId}`, async () => {
      const watched = standing;
      standing = undefined;
      const ended = watched && (await tracker.end(watched));
      if (reach) standing = await open(reach, roots, ended?.after);
      return ended;
    });
  }

  /** What the job's own commands have made is not the person's. */
  function unsavedIn(snapshot: Snapshot): string[] {
    const { large } = snapshots.extentOf(snapshot);
    return isPersons ? large.filter((path) => !tracker.hasMade(site, path)) : [];
  }

  async function command<T>(
    within: string[],
    isConfined: boolean,
    work: (unsaved: string[]) => Promise<T>,
  ): Promise<T> {
    if (standing) return work(unsavedIn(standing.before));
    // With no sandbox a command can write in the person's files, also in a job that is meant only to read.
    if (isPersons && !isConfined) isTracked = true;
    if (!isTracked || (isConfined && within.length === 0)) return work([]);
    const watched = await open(isConfined ? "roots" : "anywhere", within);
    try {
      return await work(unsavedIn(watched.before));
    } finally {
      await tracker.endSoon(watched);
    }
  }

  async function isUnread(path: string, now: FileState): Promise<boolean> {
    if (seen.get(path) === UNREAD) return true;
    const isNew = Number(statOf(join(dir, path))?.ctimeMs) > tracker.since;
    if (!isNew || seen.get(path) === now.blob) return false;
    const history = (await act((tx) => segmentsOf(tx, ROOT_ID)))
      .flatMap(({ changes, span }) => (span?.cause ? [] : (changes ?? [])))
      .filter((change) => change.path === path && change.kind !== "unclear");
    // What a build has made is in no segment.
    return holdsUnreadChange(history, now, !isRebuilt(path), seen.get(path));
  }

  async function file<T>(path: string, replaces: boolean, work: (unsaved: string[]) => Promise<T>): Promise<T> {
    if (standing || !writer) return work([]);
    if (Number(statOf(join(dir, path))?.size) > KEPT.bytes) {
      throw new Refusal("too_large", `${path} is too large to keep a copy of, so it was left as it is.`);
    }
    const watched = await open("files", [path]);
    try {
      const now = watched.before.files[0]?.after;
      const unread = isPersons && !!now && (await isUnread(path, now));
      if (unread && replaces) {
        const advice = "Nothing was written. Read all of it, and keep that change in what you write.";
        throw new Refusal("changed_by_person", `The person has changed ${path}, and you have not read that. ${advice}`);
      }
      const result = await work([]);
      if (unread) remember(path, UNREAD);
      else if (isPersons && (replaces || seen.get(path) === now?.blob)) {
        remember(path, (await snapshots.takeFiles([path])).files[0]?.after?.blob);
      }
      return result;
    } finally {
      await tracker.endSoon(watched);
    }
  }

  function remember(path: string, content = ""): void {
    tracker.seen.set(memberId, seen.set(path, content));
  }

  function relock(holder: TaskRow, within: string[]): Promise<void> {
    return act(async (tx) => relockRoots(tx, holder, site, within));
  }

  async function submit(): Promise<Submission> {
    if (!writer || !isTracked) return { changes: [] };
    await tracker.settle();
    const segments = await act((tx) => segmentsOf(tx, writer.id));
    const undelivered = segments.filter(({ deliveryId, changes }) => deliveryId === null && changes);
    // A person's undo of an accepted turn is no part of the next one's work.
    const turns = new Set([null, ...undelivered.flatMap(({ span, version }) => (span?.cause ? [] : version))]);
    const all = await tracker.changesIn(
      undelivered.filter(({ version }) => turns.has(version)),
      site,
    );
    return { changes: all.filter(({ kind }) => !kind), ignored: all.filter(({ kind }) => kind) };
  }

  async function stamp(): Promise<string> {
    if (site === TIP_SITE) return tracker.sites.branch.tip();
    return isTracked ? stampOf(await tracker.take(site)) : "";
  }

  return {
    site,
    dir,
    files: snapshots,
    async enter() {
      if (!isTracked) return;
      if (writer || run.writesItself) await tracker.begin();
      if (run.writesItself && (writer || job.setup.led)) await renew(ownReach);
    },
    async watch(writes, work) {
      if ("path" in writes) return file(writes.path, writes.replaces, work);
      const within = [...roots, ...writes.extra.filter((path) => !isInside(path, roots))];
      if (!writer || within.length === roots.length) return command(roots, writes.isConfined, work);
      await relock(writer, within);
      try {
        return await command(within, writes.isConfined, work);
      } finally {
        await tracker.settle().catch(() => {});
        await relock(writer, roots);
      }
    },
    noteRead({ path, content, first, last }) {
      if (!isPersons || !isTracked) return;
      const blob = blobOf(content);
      const upTo = partlyRead.get(`${path} ${blob}`) ?? 0;
      if (first > upTo + 1) return;
      if (last === Infinity) remember(path, blob);
      else partlyRead.set(`${path} ${blob}`, Math.max(upTo, last));
    },
    unsaved: async () => (isPersons && isTracked ? unsavedIn(await tracker.take(site)) : []),
    checkpoint: async () => void (await (standing ? renew(ownReach) : tracker.settle())),
    async hasChanges() {
      if (standing) await renew(ownReach);
      return (await submit()).changes.length > 0;
    },
    withLandingLock: (work) => work(),
    submit,
    stampOf: stamp,
    undelivered: async () => [],
    async check(submission, isConfined, checks) {
      const next = standing ? ownReach : null;
      if (isTracked) await renew(isConfined ? "roots" : "anywhere");
      const untracked = isTracked ? "" : await stamp();
      // A person's check may write even in a job that does not. It is put on record only if it has.
      const before = standing?.before ?? (isPersons && !isConfined ? await tracker.take(site) : null);
      const outcome = await checks(before ? unsavedIn(before) : []).catch(async (error) => {
        await renew(next).catch(() => {});
        throw error;
      });
      if (before && !isTracked && (await snapshots.changes(before, await tracker.take(site))).length > 0) {
        [standing, isTracked] = [await open("anywhere", roots, before), true];
      }
      if (!before || !isTracked) {
        return { outcome, submission, changed: [], stamps: [untracked, untracked], reliesOn: [] };
      }
      const { changes: changed = [], after = before } = (await renew(next)) ?? {};
      const stamps: [string, string] = [stampOf(before), stampOf(after)];
      return { outcome, changed, stamps, submission: changed.length > 0 ? await submit() : submission, reliesOn: [] };
    },
    aside: (work) => command(roots, false, work),
    land: async () => null,
    retract: async () => {},
    record() {},
    async leave() {
      await renew(null);
      await tracker.settle();
    },
  };
}
