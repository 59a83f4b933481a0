import type { Plan } from "../../config/plan.js";
import { isInProject, rootOf } from "../../config/project-root.js";
import { approvalNamed } from "../../kernel/commands/approvals.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { CLIENT_PROTOCOL, isLedByClient } from "../../protocols/client/dispatch.js";
import { permitTeam, type Setting } from "../../protocols/client/lead.js";
import { needsClient, tellNews, toldSoFar } from "../../protocols/client/report.js";
import type { JobRequest } from "../../protocols/protocol.js";
import type { Host } from "../../runtime/host.js";
import { followEvents } from "../../runtime/job.js";
import { musterOf } from "../../runtime/muster.js";
import { projectOf } from "../../runtime/project.js";
import { draftJob } from "../../runtime/start.js";
import type { JobEvent } from "../../types/event.js";
import { withLock } from "../../types/lock.js";
import { Refusal } from "../../types/refusal.js";
import { jobFolder } from "../../workspace/paths.js";
import { hasLiveProcess, startBackground } from "../running/detach.js";
import { paint } from "../terminal/line.js";
import { eventLines } from "../views/event.js";

/** What the person who set the server up has said about every job. */
export type Terms = Omit<JobRequest, "dir">;

/** The jobs that a client leads. Each runs in a process of its own, so that it outlives the client. */
export class ClientJobs {
  private latest: string | undefined;

  constructor(
    readonly host: Host,
    private readonly terms: Terms,
  ) {}

  async start(plan: Plan): Promise<string> {
    const { host } = this;
    await permitTeam(await this.setting(), plan);
    const create = await draftJob(host, { ...this.terms, dir: host.dir, plan, protocol: CLIENT_PROTOCOL });
    const id = await host.kernel.transact(async (command) => (await create(command)).job.id);
    this.latest = id;
    await this.keepGoing(id);
    return id;
  }

  /** A client reaches only the jobs of this project that were started through MCP. */
  async find(given: string | undefined): Promise<string> {
    const { host } = this;
    const { id } = await musterOf(host).job(given ?? this.latest);
    const root = rootOf(host.dir);
    const isOwn = await host.kernel.query(id, async ({ job }) => isLedByClient(job) && isInProject(job.dir, root));
    if (!isOwn) {
      const message = `Job ${id} was not started through MCP in this project. Name one that was, or start one.`;
      throw new Refusal("not_yours", message);
    }
    this.latest = id;
    return id;
  }

  async setting(): Promise<Setting> {
    const { host } = this;
    return { project: await projectOf(host, host.dir, null), env: host.env };
  }

  /** A job's process leaves when the job pauses, and may crash. This starts another if there is work for one. */
  keepGoing(id: string): Promise<void> {
    const { kernel, home, dir, env, options } = this.host;
    return withLock(`background ${id}`, async () => {
      const canAdvance = await kernel.query(id, async ({ job }) => job.endedAt === null && job.paused === null);
      if (!canAdvance || hasLiveProcess(jobFolder(home, id))) return;
      const work = { kind: "resume" as const, job: id, options: {} };
      await startBackground(env, { flags: { dir, trust: options.trust }, work, patient: false });
    });
  }
}

/** How often a wait makes sure that the job has a process. */
const CHECK_MS = 1000;
/** Clients time a call out unless they hear of progress. */
const QUIET_MS = 10_000;

export interface Caller {
  /** Aborted when the client stops waiting. */
  signal: AbortSignal;
  progress(message: string): void;
}

/** Blocks on the job's events until there is something for its lead, and tells of it. */
export async function waitForNews(jobs: ClientJobs, id: string, caller: Caller, seconds?: number): Promise<string> {
  const { host } = jobs;
  const [stopped, patience] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([caller.signal, stopped.signal, patience.signal]);
  const timers = [
    setInterval(() => jobs.keepGoing(id).catch((error) => stopped.abort(error)), CHECK_MS),
    setInterval(() => caller.progress("The team is at work."), QUIET_MS),
    seconds && setTimeout(() => patience.abort(), seconds * 1000),
  ];
  try {
    const after = await host.kernel.query(id, async (tx) =>
      (await needsClient(tx)) ? null : (await toldSoFar(tx)).seq,
    );
    for await (const event of after === null ? [] : followEvents(host, id, { after, follow: "end", signal })) {
      if (MAY_BE_NEWS.has(event.type) && (await host.kernel.query(id, (tx) => isNews(tx, event)))) break;
      const [line] = event.type === "task.moved" ? eventLines(event, "progress") : [];
      if (line) caller.progress(paint(line, false));
    }
  } catch (error) {
    if (!patience.signal.aborted) throw error;
  } finally {
    for (const timer of timers) clearTimeout(timer);
  }
  // News that nobody is listening for any more stays news.
  caller.signal.throwIfAborted();
  const news = await host.kernel.command(id, tellNews);
  // The next wait reports a process that cannot be started. This one must not lose its news to that.
  await jobs.keepGoing(id).catch(() => {});
  return news;
}

const MAY_BE_NEWS = new Set<JobEvent["type"]>(["message.sent", "approval.requested", "job.paused"]);

/** An event may have been overtaken by the time that it is read. */
async function isNews(tx: JobTransaction, event: JobEvent): Promise<boolean> {
  if (await needsClient(tx)) return true;
  if (event.type === "approval.requested") return (await approvalNamed(tx, event.id)).status === "pending";
  return event.type === "job.paused" && tx.job.paused !== null && tx.job.paused.kind !== "approval";
}
