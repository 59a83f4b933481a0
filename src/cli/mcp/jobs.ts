import type { Plan } from "../../config/plan.js";
import { CLIENT_PROTOCOL, isLedByClient } from "../../kernel/commands/client.js";
import { permitTeam, type Setting } from "../../protocols/client/lead.js";
import type { JobRequest } from "../../protocols/protocol.js";
import type { Host } from "../../runtime/host.js";
import { musterOf } from "../../runtime/muster.js";
import { projectOf } from "../../runtime/project.js";
import { draftJob } from "../../runtime/start.js";
import { Refusal } from "../../types/refusal.js";
import { jobFolder } from "../../workspace/folders.js";
import { inTurn } from "../../workspace/turns.js";
import { startBackground } from "../running/detach.js";
import { hasLiveProcess } from "../running/presence.js";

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
    const isOwn = await host.kernel.query(id, async ({ job }) => isLedByClient(job) && job.dir === host.dir);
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
    return inTurn(`background ${id}`, async () => {
      const canAdvance = await kernel.query(id, async ({ job }) => job.endedAt === null && job.paused === null);
      if (!canAdvance || hasLiveProcess(jobFolder(home, id))) return;
      const work = { kind: "resume" as const, job: id, options: {} };
      await startBackground(env, { flags: { dir, trust: options.trust }, work, patient: false });
    });
  }
}
