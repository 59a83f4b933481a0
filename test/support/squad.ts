import { expect } from "vitest";
import { runDueAutopilots } from "../../src/issues/autopilot-runs.js";
import { squadProtocols } from "../../src/issues/protocols.js";
import { recordDelivery } from "../../src/kernel/commands/deliveries.js";
import { dispatch } from "../../src/kernel/commands/dispatch.js";
import { createJob, endJob } from "../../src/kernel/commands/job.js";
import { endRun, fence } from "../../src/kernel/commands/runs.js";
import { charge } from "../../src/kernel/commands/steps.js";
import { cancelAll, failTask } from "../../src/kernel/commands/tasks.js";
import { Kernel } from "../../src/kernel/kernel.js";
import type { JobTransaction } from "../../src/kernel/transaction.js";
import { registerProject } from "../../src/people/projects.js";
import type { Actor } from "../../src/people/users.js";
import { createUser, ensureWorkspace } from "../../src/people/users.js";
import type { Protocol, StartJob } from "../../src/protocols/protocol.js";
import type { Host } from "../../src/runtime/host.js";
import { createApp } from "../../src/server/app.js";
import { ROUTES } from "../../src/server/routes.js";
import type { Issue, IssueJob } from "../../src/server/wire.js";
import type { Role } from "../../src/store/people-schema.js";
import type { Session, Store } from "../../src/store/store.js";
import { Refusal } from "../../src/types/refusal.js";
import { NO_USAGE } from "../../src/types/transcript.js";
import { assignment, delegate, deliveryOf, LEASE_MS, NODE } from "./kernel.js";

/** Creates the kernel's job as the runtime does, without a project's files. An agent called "broken" cannot run. */
const startJob: StartJob = async (command, { id = "", dir, goal = "", protocol = "", branch = "", ...request }) => {
  if (request.leadName === "broken") throw new Refusal("no_model", "No model is configured.");
  const limits = { tasks: 100, members: 10, steps: 200, messageChars: 8000 };
  return createJob(command, {
    ...{ id, dir, key: null, budget: { maxTokens: 1_000_000 }, concurrency: 8, leadName: request.leadName },
    setup: {
      ...{ protocol, limits, led: true, isolation: "worktree", branch: { name: branch, base: "" } },
      ...{ isolatesOutsiders: false, backend: "in-process", model: null, trust: null, maxResumes: 3 },
    },
    assignment: { ...assignment(request.roots ?? ["."]), goal },
    lead: delegate("default"),
  });
};

let ids = 0;

/** The real routes and protocol on a real store, with the clock and the runtime's part played by hand. */
export function squadNode(store: Store, clock = { now: Date.UTC(2027, 0, 1) }) {
  const at = (session: Session): Session =>
    new Proxy(session, { get: (target, key) => (key === "now" ? clock.now : Reflect.get(target, key)) });
  const kernel = new Kernel(
    {
      write: (work) => store.write((session) => work(at(session))),
      read: (work) => store.read((session) => work(at(session))),
      listen: (listener) => store.listen(listener),
      close: () => store.close(),
    },
    () => `job${++ids}`,
  );
  const protocols = squadProtocols(startJob);
  const host = { kernel, startJob } as unknown as Host;
  const app = createApp({
    host,
    routes: ROUTES,
    identify: async ({ req }) => JSON.parse(req.header("actor") ?? ""),
  });

  function as(actor: Actor) {
    async function send(method: string, path: string, body?: object) {
      const headers = { actor: JSON.stringify(actor), "content-type": "application/json" };
      const response = await app.request(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
      // biome-ignore lint/suspicious/noExplicitAny: each test knows what its route replies.
      return { status: response.status, body: (await response.json()) as any };
    }
    const ok = (method: string) => async (path: string, body?: object) => {
      const reply = await send(method, path, body);
      expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
      return reply.body;
    };
    const post = ok("POST");
    return {
      ...{ id: actor.userId, actor, send, get: ok("GET"), post, patch: ok("PATCH"), put: ok("PUT") },
      issue: (id: string): Promise<Issue> => ok("GET")(`/issues/${id}`),
      say: (id: string, body: string, replyTo?: string) => post(`/issues/${id}/comments`, { body, replyTo }),
      open: async (assignee?: object, more = {}): Promise<string> =>
        (await post("/issues", { title: "Fix login", body: "It hangs.", assignee, ...more })).id,
    };
  }

  /** Starts a queued job's run. What comes back acts with that run's token, and can end the job. */
  async function run({ id, originatorId }: IssueJob, workspaceId: string) {
    const { over } = await kernel.command(id, (tx) => dispatch(tx, { node: NODE, leaseMs: LEASE_MS }));
    const token = as({ workspaceId, userId: originatorId, role: "member", run: { jobId: id, runId: 1 } });
    const end = (finish?: (tx: JobTransaction) => Promise<unknown>) =>
      kernel.transact(async (command) => {
        const protocol = protocols.issue as Required<Protocol>;
        await protocol.lock(command, id);
        const tx = await command.job(id);
        if (tx.job.endedAt !== null) return;
        if ((await tx.root()).endedAt === null) await finish?.(tx);
        if (tx.job.counts.runs > 0) await endRun(tx, 1);
        await endJob(tx);
        await protocol.ended(command, tx);
      });
    return {
      ...token,
      jobId: id,
      /** It was cancelled before it ran, so it has no run to act with. */
      over,
      goal: await kernel.query(id, async (tx) => (await tx.root()).assignment.goal),
      row: () => kernel.query(id, async (tx) => tx.job),
      spend: (inputTokens: number) =>
        kernel.command(id, async (tx) => charge(tx, await fence(tx, 1), { ...NO_USAGE, inputTokens })),
      complete: (summary = "Done.") =>
        end(async (tx) => recordDelivery(tx, await tx.root(), { ...deliveryOf(await tx.root()), summary })),
      fail: (message = "It broke.") => end(async (tx) => failTask(tx, await tx.root(), { code: "gave_up", message })),
      stop: () => end(async (tx) => cancelAll(tx, [await tx.root()], "A person stopped it.")),
      async record(outcome = "action") {
        await token.post(`/issue-jobs/${id}/decision`, { outcome, reason: "Assessed." });
        await end();
      },
    };
  }
  return { kernel, app, clock, protocols, as, run, tick: () => runDueAutopilots(kernel, startJob) };
}

/** A workspace with an owner, the agents chief, coder and tester, and the squad Core of them. */
export async function squadWorkspace(store: Store, workspace = "default") {
  const node = squadNode(store);
  const actor = await store.write((session) => ensureWorkspace(session, workspace));
  const { workspaceId } = actor;
  const project = await store.write((session) => registerProject(session, workspaceId, "/project"));
  const owner = node.as(actor);

  async function agent(name: string, by = owner, more = {}) {
    const { id, mention } = await by.post("/agents", { name, ...more });
    return { id: id as string, at: mention as string, party: { type: "agent", id } };
  }
  const [chief, coder, tester] = [await agent("chief"), await agent("coder"), await agent("tester")];
  const members = [coder, tester].map(({ party }) => ({ ...party, role: "helps" }));
  const { id, mention } = await owner.post("/squads", { name: "Core", leaderId: chief.id, members });

  return {
    ...{ ...node, project, owner, agent, chief, coder, tester },
    core: { id: id as string, at: mention as string, party: { type: "squad", id } },
    async person(name: string, role: Role = "member") {
      const user = await store.write((session) => createUser(session, workspaceId, name, role));
      return node.as({ workspaceId, userId: user.id, role });
    },
    /** Starts the job that an agent has queued on an issue. */
    async start(issueId: string, who: { id: string }) {
      const job = (await owner.issue(issueId)).jobs.find((each) => each.agentId === who.id && each.status === "queued");
      if (!job) throw new Error("That agent has no queued job on the issue.");
      return node.run(job, workspaceId);
    },
    /** An issue's jobs, as `name:status`. */
    jobs: async (issueId: string) => (await owner.issue(issueId)).jobs.map((job) => `${job.agentName}:${job.status}`),
  };
}

/** A reply's triggers, as `name:outcome` or `name:reason`. */
export const outcomes = (reply: { triggers: { target: { name: string }; outcome: string; reason?: string }[] }) =>
  reply.triggers.map(({ target, outcome, reason }) => `${target.name}:${reason ?? outcome}`);
