import type { Commit, PublishOptions } from "../api.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { JobRequest } from "../protocols/protocol.js";
import type { Publication, PullRequestRow } from "../store/pull-request-schema.js";
import { insertRows, statement, updateRow } from "../store/statement.js";
import type { Session } from "../store/store.js";
import type { JobStatus } from "../types/status.js";

// What the runtime knows of pull requests: their stored timers, and what it asks of `forge/`, which does the work.

export interface ForgeService {
  /** Refuses a job whose pull request could not be opened, and reads the issue that it is to resolve. */
  prepare(request: JobRequest, from: string | null): Promise<Prepared>;
  /** The same for a job on a branch whose pull request it shares with others. */
  prepareShared(dir: string, from: string | null, isNew: boolean): Promise<SharedStart>;
  commit(jobId: string): Promise<Commit | null>;
  /** Refuses a job whose work plainly cannot be pushed, and otherwise gives the command that asks for that. */
  draftRequest(jobId: string, options: PublishOptions): Promise<(tx: JobTransaction) => Promise<void>>;
  /** Sees to a job's pull request in this process, until it needs nothing more, or a person. */
  attach(jobId: string): void;
  /** From now on, sees to the pull requests of all jobs that came through a server. */
  serve(): void;
}

export interface Prepared {
  goal: string | undefined;
  notices: string[];
  publication: Publication;
}

export interface SharedStart {
  /** The commit that a new branch starts from, if that is not the checkout's. */
  base?: string;
  notices: string[];
}

const byId = statement<{ id: string }, PullRequestRow>((db, p) =>
  db.selectFrom("pullRequests").selectAll().where("id", "=", p.id),
);
const ofIssueJob = statement<{ id: string }, PullRequestRow>((db, p) =>
  db
    .selectFrom("issueJobs")
    .innerJoin("pullRequests", "pullRequests.id", "issueJobs.rootId")
    .selectAll("pullRequests")
    .where("issueJobs.id", "=", p.id),
);

export async function readPullRequest(session: Session, id: string): Promise<PullRequestRow | undefined> {
  return (await session.run(byId, { id }))[0];
}

/** Changes what is asked of a pull request, and calls for a look at it if anything is. Lock the job first. */
export async function askForLook(session: Session, id: string, jobId: string, wish: Publication = {}): Promise<void> {
  const row = await readPullRequest(session, id);
  const body = { ...row?.body, ...wish, stopped: undefined };
  const changes = { jobId, body, asked: (row?.asked ?? 0) + 1, dueAt: body.wanted || body.watch ? session.now : null };
  if (row) await updateRow(session, "pullRequests", { id, ...changes }, Object.keys(changes));
  else await insertRows(session, "pullRequests", [{ id, holder: null, ...changes }]);
}

/** The same for a job, if it has a pull request of its own or is to get one. True if a look is then due. */
export async function askAgain({ session, job }: JobTransaction, wish?: Publication): Promise<boolean> {
  const row = await readPullRequest(session, job.id);
  if (!row?.body.wanted && !row?.body.watch) return false;
  await askForLook(session, job.id, job.id, wish);
  return true;
}

/** Part of every command, so that no crash can come between a turn's end and the call to push it. */
export async function publishOnEnd(tx: JobTransaction): Promise<void> {
  if (tx.events.some(({ body }) => body.type === "job.finished")) await askAgain(tx);
}

export function statusOfPullRequest(row: PullRequestRow | undefined): Pick<JobStatus, "pullRequest" | "publishing"> {
  const { pull = null, wanted, stopped, waiting } = row?.body ?? {};
  if (!row || row.dueAt === null) return { pullRequest: pull };
  const state = stopped ? "stopped" : wanted || !pull ? "pending" : "watching";
  return { pullRequest: pull, publishing: { state, reason: stopped ?? waiting?.reason ?? null } };
}

/** A job on an issue shows its family's pull request, but has no part in following it. */
export async function pullRequestOfJob({
  session,
  job,
}: JobTransaction): Promise<ReturnType<typeof statusOfPullRequest>> {
  const own = await readPullRequest(session, job.id);
  return own ? statusOfPullRequest(own) : { pullRequest: (await session.run(ofIssueJob, job))[0]?.body.pull ?? null };
}
