import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { deleteJob } from "../kernel/commands/job.js";
import { openHost } from "../open.js";
import type { JobRow } from "../store/schema.js";
import { statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import type { Environment } from "../types/json.js";
import { contains, jobFolder, projectFolder } from "../workspace/paths.js";
import { discard } from "../workspace/sandbox/carry.js";

/** An issue keeps its own record of each job that it had. */
const removals = (["origins", "tokens"] as const).map((table) =>
  statement<{ id: string }, unknown>((db, p) => db.deleteFrom(table).where("jobId", "=", p.id)),
);
const ended = statement<{ before: number }, Pick<JobRow, "id" | "seq" | "dir" | "setup">>((db, p) =>
  db
    .selectFrom("jobs")
    .select(["id", "seq", "dir", "setup"])
    .where("endedAt", "<=", p.before)
    // A pull request that is still followed needs its job.
    .where("id", "not in", db.selectFrom("pullRequests").select("jobId").where("dueAt", "is not", null))
    // That of a family of issues describes all their work.
    .where(
      "id",
      "not in",
      db
        .selectFrom("issueJobs")
        .innerJoin("pullRequests", "pullRequests.id", "issueJobs.rootId")
        .select("issueJobs.id")
        .where("pullRequests.dueAt", "is not", null),
    )
    .orderBy("endedAt"),
);
const forgetPullRequest = statement<{ id: string }, unknown>((db, p) =>
  db.deleteFrom("pullRequests").where("id", "=", p.id),
);

/** False if the job has moved on since it was listed. */
async function removeJob(session: Session, { id, seq }: { id: string; seq: number }): Promise<boolean> {
  if ((await session.lockJob(id))?.seq !== seq) return false;
  for (const removal of [...removals, forgetPullRequest]) await session.run(removal, { id });
  await deleteJob(session, id);
  return true;
}

/** A job removes each worktree whose work is all on a branch, so one that is still there holds more. */
function holdsWorktree(folder: string, depth = 2): boolean {
  if (existsSync(join(folder, ".git"))) return true;
  const entries = depth > 0 && existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.some((entry) => entry.isDirectory() && holdsWorktree(join(folder, entry.name), depth - 1));
}

/** The copy of a project that was made for this job alone, and what Muster keeps about that copy. */
function copyOf({ dir, setup: { seal } }: Pick<JobRow, "dir" | "setup">, home: string): string[] {
  return seal && contains(home, seal.top) ? [dirname(seal.top), projectFolder(home, dir)] : [];
}

export async function prune(options: {
  env: Environment;
  olderThanMs: number;
  dryRun: boolean;
}): Promise<{ jobs: string[]; keptFolders: string[] }> {
  const { env, olderThanMs, dryRun } = options;
  const host = await openHost({ env });
  const { store } = host.kernel;
  const [jobs, keptFolders]: [string[], string[]] = [[], []];
  try {
    for (const job of await store.read((session) => session.run(ended, { before: session.now - olderThanMs }))) {
      const folder = jobFolder(host.home, job.id);
      if (!dryRun && !(await store.write((session) => removeJob(session, job)))) continue;
      jobs.push(job.id);
      if (holdsWorktree(folder)) keptFolders.push(folder);
      else if (!dryRun) for (const each of [folder, ...copyOf(job, host.home)]) discard(each);
    }
    return { jobs, keptFolders };
  } finally {
    await host.close();
  }
}
