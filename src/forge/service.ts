import { setTimeout as sleep } from "node:timers/promises";
import type { PublishOptions } from "../api.js";
import { notice } from "../kernel/commands/messages.js";
import { isAt } from "../kernel/rules/placement.js";
import { openJob } from "../runtime/changes.js";
import { isPruned } from "../runtime/context.js";
import type { Host } from "../runtime/host.js";
import { hasLiveNode } from "../runtime/nodes/moving.js";
import { askForLook, type ForgeService, readPullRequest } from "../runtime/pull-requests.js";
import type { PullRequestRow } from "../store/pull-request-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { Claim, ClaimLost, isFree } from "./claim.js";
import { commitJob } from "./commit.js";
import { findOrigin, type Origin } from "./locate.js";
import { type Connect, lookAt } from "./look.js";
import { checkPublishing, prepareJob } from "./prepare.js";
import { prepareShared } from "./shared-branch.js";
import { jobOwner, type Owner, requireCompleted } from "./work.js";

/** How often the stored timers are read. The forge is asked only when one is due. */
const TICK_MS = 200;
/** A forge is found afresh after this long, so that a changed remote or login is noticed. */
const CONNECTION_MS = 600_000;
const LOOKS_AT_ONCE = 4;

const due = statement<{ now: number }, PullRequestRow>((db, p) =>
  db
    .selectFrom("pullRequests")
    .innerJoin("origins", "origins.jobId", "pullRequests.jobId")
    .selectAll("pullRequests")
    .where("dueAt", "<=", p.now)
    .orderBy("dueAt"),
);

/** This process's work on pull requests. `issues` owns those that are not one job's. */
export function openForgeService(host: Host, issues: Owner): ForgeService {
  const { kernel, closed } = host;
  const jobs = jobOwner(host);
  const attached = new Set<string>();
  /** Those that were attached again while their last tick may have been under way. */
  const again = new Set<string>();
  /** For each of them, the last round whose turn this process has offered to run. */
  const joined = new Map<string, number | undefined>();
  const looking = new Set<string>();
  const connections = new Map<string, { origin: Origin; until: number }>();

  const connect: Connect = async (dir) => {
    const known = connections.get(dir);
    if (known && known.until > Date.now()) return known.origin;
    const origin = await findOrigin(dir, host);
    connections.set(dir, { origin, until: Date.now() + CONNECTION_MS });
    return origin;
  };

  function inBackground(work: Promise<unknown>): void {
    const done: Promise<unknown> = work.catch(report).finally(() => host.pending.delete(done));
    host.pending.add(done);
  }

  function report(error: unknown): void {
    if (!(error instanceof ClaimLost || isPruned(error))) host.warn(error);
  }

  async function look(row: PullRequestRow): Promise<void> {
    const claim = await Claim.take(host, row.id === row.jobId ? jobs : issues, row);
    if (!claim) return;
    await lookAt(host, claim, connect);
    if (claim.body.stopped) connections.clear();
  }

  async function tend(id: string): Promise<"over" | "paused" | "active"> {
    const { job, row, now } = await kernel.query(id, async ({ job, session }) => {
      return { job, row: await readPullRequest(session, id), now: session.now };
    });
    // The end of a turn calls for another look, whatever the last one came to.
    if (!row || (job.endedAt !== null && (row.body.stopped || row.dueAt === null))) return "over";
    // Whoever has begun a round may not be there to finish it.
    if (row.body.round && job.endedAt === null && joined.get(id) !== row.body.rounds && !closed.aborted) {
      joined.set(id, row.body.rounds);
      await (await host.scheduler()).attach(id);
    }
    if (row.dueAt !== null && row.dueAt <= now && isFree(row, now, host)) await look(row);
    return job.paused ? "paused" : "active";
  }

  async function follow(id: string): Promise<void> {
    try {
      while (!closed.aborted) {
        const state = await tend(id).catch((error) => {
          report(error);
          return isPruned(error) ? "over" : "active";
        });
        if (state === "over" && !again.delete(id)) return;
        // As with a job, only what can advance keeps the process alive.
        await sleep(TICK_MS, undefined, { signal: closed, ref: state !== "paused" }).catch(() => {});
      }
    } finally {
      attached.delete(id);
      joined.delete(id);
    }
  }

  /** The host that has the job's files sees to it, unless that is gone and a remote has them too. */
  async function isOurs({ jobId }: PullRequestRow): Promise<boolean> {
    const job = await kernel.query(jobId, async (tx) => tx.job);
    return isAt(job, host.node) || (job.place?.remote === true && !(await hasLiveNode(host, job)));
  }

  async function sweep(): Promise<void> {
    const { rows, now } = await kernel.store.read(async (session) => {
      return { rows: await session.run(due, { now: session.now }), now: session.now };
    });
    for (const row of rows) {
      if (looking.size >= LOOKS_AT_ONCE || closed.aborted) return;
      if (looking.has(row.id) || !isFree(row, now, host) || !(await isOurs(row))) continue;
      looking.add(row.id);
      inBackground(look(row).finally(() => looking.delete(row.id)));
    }
  }

  async function serve(): Promise<void> {
    while (!closed.aborted) {
      await sweep().catch(report);
      await sleep(TICK_MS * 2, undefined, { signal: closed }).catch(() => {});
    }
  }

  async function draftRequest(
    jobId: string,
    { watch, base: named }: PublishOptions,
  ): ReturnType<ForgeService["draftRequest"]> {
    const { job, query } = await openJob(host, jobId);
    const body = (await query(({ session }) => readPullRequest(session, jobId)))?.body;
    const isOpen = body?.pull?.state === "open";
    await query(async (tx) => {
      // A job on an issue shares its branch, and so its pull request, with others.
      await (await host.protocolOf(job, "lead")).checkMayReopen?.(tx);
      if (!(isOpen && watch)) await requireCompleted(tx);
    });
    if (isOpen && named !== undefined && named !== body.base) {
      throw new Refusal(
        "conflict",
        `Pull request #${body.pull?.number} is open already. Change its base on the forge.`,
      );
    }
    const base = named ?? body?.base ?? (job.setup.from || undefined);
    const origin = await findOrigin(job.dir, host);
    // Someone may have given an open pull request another base, and removed the first.
    const notices = await checkPublishing(
      host,
      origin,
      body?.pull ? undefined : base,
      body?.head ? undefined : job.setup.branch?.base,
    );
    if (isOpen && body.watch && watch === false) notices.push("The pull request is no longer watched.");
    return async (tx) => {
      for (const text of notices) notice(tx, text);
      await askForLook(tx.session, jobId, jobId, {
        base,
        wanted: true,
        quietRounds: 0,
        ...(watch !== undefined && { watch }),
      });
    };
  }

  return {
    prepare: (job, from) => prepareJob(host, job, from),
    prepareShared: (dir, from, isNew) => prepareShared(host, dir, from, isNew),
    commit: (jobId) => commitJob(host, jobId),
    draftRequest,
    attach(jobId) {
      if (attached.has(jobId)) return void again.add(jobId);
      attached.add(jobId);
      inBackground(follow(jobId));
    },
    serve: () => inBackground(serve()),
  };
}
