import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, readlink, rm, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { openSegments, segmentsOf } from "../../kernel/commands/segments.js";
import { SHARED_SITE } from "../../kernel/rules/placement.js";
import { type JobTransaction, ROOT_ID } from "../../kernel/transaction.js";
import type { JobRow, SegmentRow } from "../../store/schema.js";
import type { Change } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { isInside } from "../../types/task.js";
import { diskView, foldersInside, isStorable } from "../files.js";
import { readEntries, runGit, SUBMODULE } from "../git/git.js";
import { listFiles } from "../git/listing.js";
import { type Checkout, findCheckout } from "../git/repository.js";
import { sortIgnored, sourceFoldersOf } from "../ignored.js";
import { fold } from "../snapshots/changes.js";
import type { Snapshot, Snapshots } from "../snapshots/snapshots.js";
import { checkOut } from "../worktree/contents.js";
import { copyDependencies } from "../worktree/dependencies.js";
import { openSites } from "./sites.js";

// A plain copy of the person's files without a job's changes. Their directory and their repository are only read.

/** How many files are copied at once. */
const BATCH = 64;

export interface JobView {
  job: Readonly<JobRow>;
  home: string;
  env: Environment;
  query<T>(work: (tx: JobTransaction) => Promise<T>): Promise<T>;
}

export interface StartingFiles {
  /** The top of the person's checkout, or with no git, the job's directory. */
  source: string;
  /** What stands for that in the copy, and what stands for the job's directory. */
  top: string;
  dir: string;
  /** Ignored paths that the copy lacks: the output of builds, and what is too large. */
  leftOut: string[];
}

/** What a shared job has changed in the person's directory so far, also in calls that are still going. */
export async function changesSoFar({ job, home, env, query }: JobView): Promise<Change[]> {
  const snapshots = openSites(job, home, env).snapshots(SHARED_SITE);
  const [ended, open] = await query(async (tx) => [await segmentsOf(tx, ROOT_ID), await openSegments(tx)] as const);
  const steps = ended.map(({ changes }) => changes ?? []);
  for (const segment of open) if (segment.span?.site === SHARED_SITE) steps.push(await changesIn(segment, snapshots));
  return fold(steps.map((changes) => changes.filter(({ kind }) => kind !== "unclear")));
}

async function changesIn({ base }: SegmentRow, snapshots: Snapshots): Promise<Change[]> {
  const before: Snapshot = JSON.parse(base);
  const paths = before.files.map(({ path }) => path);
  return snapshots.changes(before, await (before.base === null ? snapshots.takeFiles(paths) : snapshots.take()));
}

/** Fills `scratch`, an empty folder. A worktree job started from a commit, and a shared job from the files themselves. */
export async function copyStartingFiles(view: JobView, scratch: string): Promise<StartingFiles> {
  const { job, home, env } = view;
  const checkout = await findCheckout(job.dir, env);
  const [source, top] = [checkout?.git.cwd ?? job.dir, join(scratch, "files")];
  const dir = resolve(top, checkout?.prefix ?? "");
  const hidden = foldersInside(source, [home]);
  await mkdir(dir, { recursive: true });
  // A folder that is under no git can be listed only through some repository.
  await runGit({ cwd: scratch, env }, ["init", "--bare", "--template=", "empty"]);
  const { files, ignored } = await listFiles({ cwd: source, env, gitDir: join(scratch, "empty") }, ["."], hidden);
  const { kept, rebuilt, large } = sortIgnored(source, ignored, hidden, sourceFoldersOf(files));

  if (job.setup.branch) {
    if (!checkout) throw new Error(`${job.dir} is no longer in a git repository.`);
    const submodules = await writeCommit(checkout, job.setup.branch.base, top, join(scratch, "index"));
    await copyFiles(
      source,
      top,
      files.filter((path) => isInside(path, submodules)),
    );
  } else await copyFiles(source, top, files);
  await copyDependencies({ source, top, env }, ignored);
  await copyFiles(source, top, kept);
  // Read after the copy, so that it covers whatever other members wrote meanwhile.
  if (!job.setup.branch)
    await takeBack(await changesSoFar(view), dir, openSites(job, home, env).snapshots(SHARED_SITE));
  return { source, top, dir, leftOut: [...rebuilt, ...large].filter((path) => !existsSync(join(top, path))) };
}

/** Writes a commit's files, and returns the paths of its submodules. */
async function writeCommit(checkout: Checkout, commit: string, top: string, index: string): Promise<string[]> {
  const git = { ...checkout.git, cwd: top, index };
  await checkOut(git, commit);
  return [...(await readEntries(git))].flatMap(([path, { mode }]) => (mode === SUBMODULE ? [path] : []));
}

async function copyFiles(source: string, top: string, paths: string[]): Promise<void> {
  const look = diskView(source);
  const present = paths.filter((path) => isStorable(join(source, path), look(path)));
  for (const folder of new Set(present.map((path) => dirname(path))))
    await mkdir(join(top, folder), { recursive: true });

  async function copy(path: string): Promise<void> {
    const [from, to] = [join(source, path), join(top, path)];
    if (look(path)?.isSymbolicLink()) await symlink(await readlink(from), to);
    else await copyFile(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  }
  for (let at = 0; at < present.length; at += BATCH) {
    for (const outcome of await Promise.allSettled(present.slice(at, at + BATCH).map(copy))) {
      // A member may delete a file just now, and a commit may hold one that is ignored by now.
      if (outcome.status === "rejected" && !/^(ENOENT|EEXIST)$/.test(outcome.reason.code)) throw outcome.reason;
    }
  }
}

async function takeBack(changes: Change[], dir: string, snapshots: Snapshots): Promise<void> {
  const look = diskView(dir);
  // What lies behind a link is not in the copy.
  const present = changes.filter(({ path }) => look(path));
  for (const { path } of present) await rm(join(dir, path), { recursive: true, force: true });
  await snapshots.write(
    changes.map(({ path, before }) => ({ path, before: null, after: before })),
    dir,
  );
}
