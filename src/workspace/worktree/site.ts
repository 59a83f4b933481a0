import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Change } from "../../types/delivery.js";
import { Refusal } from "../../types/refusal.js";
import { replaceFile } from "../files.js";
import type { Git } from "../git/git.js";
import type { Checkout } from "../git/repository.js";

/** Where one worktree lives. All but `git.cwd` is outside it, beyond an agent's reach. */
export interface Site {
  name: string;
  checkout: Checkout;
  jobBranch: string;
  branch: string;
  /** Runs at the worktree's top, and never reads its `.git` file. */
  git: Git;
  /** Holds the record and Muster's own index for the worktree. */
  stateDir: string;
  index: string;
  temp: string;
}

/** What has to be remembered of a worktree besides its branch. */
export interface SiteRecord {
  /** Git's folder for it. Unset until the worktree is fully prepared. */
  gitDir?: string;
  /** The commit that it last took from the job branch. */
  taken: string;
  /** What copying and the setup command left behind that is not ignored. */
  prepared: Change[];
  /** When its preparation ended. */
  readyAt?: number;
  /** The dependencies that it got from the checkout, and what could not be prepared. */
  copied?: string[];
  problems?: string[];
  /** Lock files that merges have changed since their dependencies were installed. */
  outdated?: string[];
  /** When each later install began and ended. */
  installs?: [number, number][];
  /** A merge that is being written to the files. */
  landing?: { from: string; to: string; tip: string; conflicts: string[] };
  /** A commit from elsewhere that it has merged. What came with that is not its own work. */
  brought?: string;
  /** Conflicts that are in the files, and that no sync has reported yet. */
  untold?: string[];
}

export type ReadyRecord = SiteRecord & { gitDir: string };

export const STATE_FOLDER = ".books";

export function siteOf(checkout: Checkout, job: { branch: string; folder: string; key: string }, name: string): Site {
  const stateDir = join(job.folder, STATE_FOLDER, name);
  return {
    name,
    checkout,
    jobBranch: job.branch,
    branch: `${job.branch}-${job.key}-${name}`,
    git: { cwd: join(job.folder, name), env: checkout.git.env, gitDir: checkout.commonDir },
    stateDir,
    index: join(stateDir, "index"),
    temp: join(stateDir, "temp"),
  };
}

export async function readRecord(site: Site): Promise<SiteRecord | null> {
  const path = join(site.stateDir, "record.json");
  return existsSync(path) ? JSON.parse(await readFile(path, "utf8")) : null;
}

export function writeRecord(site: Site, record: SiteRecord): Promise<void> {
  return replaceFile(join(site.stateDir, "record.json"), JSON.stringify(record));
}

export function isReady(site: Site, record: SiteRecord | null): record is ReadyRecord {
  return record?.gitDir !== undefined && existsSync(site.git.cwd);
}

export async function requireReady(site: Site): Promise<ReadyRecord> {
  const record = await readRecord(site);
  if (isReady(site, record)) return record;
  throw new Refusal("no_worktree", `There is no worktree at ${site.git.cwd}. Any saved work is on ${site.branch}.`);
}
