import { join } from "node:path";
import { SHARED_SITE } from "../kernel/rules/placement.js";
import { historyOf, type OpenedJob } from "../runtime/changes.js";
import type { SegmentRow } from "../store/schema.js";
import type { Change, FileState } from "../types/delivery.js";
import { Refusal } from "../types/refusal.js";
import { withScratch } from "../workspace/files.js";
import { mergeFrom } from "../workspace/git/commits.js";
import { putEntries, runGit } from "../workspace/git/git.js";
import type { Checkout } from "../workspace/git/repository.js";
import { namePaths } from "../workspace/snapshots/restore.js";

// What a job has changed in the person's directory is known by snapshots. Here it becomes a tree of their repository.

export interface Overlaid {
  tree: string;
  /** The first turn that was not there already. */
  turn: number;
}

/**
 * `onto` with the job's changes, and with nothing else that is in the files. Turns that it has already, however they
 * got there, are left out.
 */
export async function overlayJob(opened: OpenedJob, checkout: Checkout, onto: string): Promise<Overlaid> {
  const { tracker, query } = opened;
  const history = await query(historyOf);
  const overlay = overlayOn(opened, checkout, onto);
  const net = async (segments: SegmentRow[]): Promise<Change[]> =>
    (await tracker.changesIn(segments, SHARED_SITE)).filter(({ kind }) => !kind);
  async function isIn(changes: Change[]): Promise<boolean> {
    const { tree, conflicts } = await overlay(changes);
    return tree === onto && conflicts.length === 0;
  }

  const ends = history.flatMap((segment, at) => (isSameAct(segment, history[at + 1]) ? [] : [at + 1]));
  let done = 0;
  for (const [at, end] of [...ends.entries()].reverse()) {
    const last = await net(history.slice(ends[at - 1] ?? 0, end));
    if (last.length === 0 || !(await isIn(last)) || !(await isIn(await net(history.slice(0, end))))) continue;
    done = end;
    break;
  }

  const changes = await net(history.slice(done));
  const { tree, conflicts } = await overlay(changes);
  const mixed = [...new Set([...changes.filter(({ isMixed }) => isMixed).map(({ path }) => path), ...conflicts])];
  if (mixed.length > 0) {
    const advice = "Nothing was committed. Commit your own changes to those files first, or commit them all by hand.";
    throw new Refusal(
      "mixed_changes",
      `The job's changes cannot be told from others in ${namePaths(mixed)}. ${advice}`,
    );
  }
  return { tree, turn: Math.max(0, ...history.slice(0, done).map(({ version }) => version ?? 0)) + 1 };
}

function isSameAct(segment: SegmentRow, next: SegmentRow | undefined): boolean {
  const cause = segment.span?.cause;
  return next !== undefined && cause !== "apply" && next.version === segment.version && next.span?.cause === cause;
}

function overlayOn(
  { tracker: { sites } }: OpenedJob,
  { git, prefix }: Checkout,
  onto: string,
): (changes: Change[]) => ReturnType<typeof mergeFrom> {
  const snapshots = sites.snapshots(SHARED_SITE);
  const stored = new Map<string, string>();

  /** A snapshot has a file's bytes. The repository has them as its filters and its rules for line ends leave them. */
  async function store(path: string, state: FileState): Promise<FileState> {
    const key = `${state.mode} ${state.blob} ${path}`;
    const how = state.mode === "120000" ? "--no-filters" : `--path=${path}`;
    const blob =
      stored.get(key) ?? (await runGit(git, ["hash-object", "-w", "--stdin", how], await snapshots.read(state)));
    stored.set(key, blob);
    return { blob, mode: state.mode };
  }

  async function treeOf(changes: Change[], side: "before" | "after"): Promise<string> {
    const entries: [string, FileState | null][] = [];
    for (const { path, [side]: state } of changes)
      entries.push([prefix + path, state && (await store(prefix + path, state))]);
    return withScratch(join(sites.folder, "..", "temp"), async (scratch) => {
      const indexed = { ...git, index: join(scratch, "index") };
      await runGit(indexed, ["read-tree", onto]);
      await putEntries(indexed, entries);
      return runGit(indexed, ["write-tree"]);
    });
  }

  return async (changes) => mergeFrom(git, await treeOf(changes, "before"), onto, await treeOf(changes, "after"));
}
