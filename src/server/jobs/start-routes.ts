import { realpathSync } from "node:fs";
import { z } from "zod";
import { attemptsSchema, escalateSchema, pickSchema } from "../../config/contenders.js";
import { commandEnvironment } from "../../config/environment.js";
import { planSchema } from "../../config/plan.js";
import { loadProject } from "../../config/project.js";
import { closedObject } from "../../config/validation.js";
import { checkMayReopen, checkOwnsBudget } from "../../issues/access.js";
import { attach } from "../../kernel/commands/conversation.js";
import { addChecks, reopenJob, resumeJob, retryNow } from "../../kernel/commands/job.js";
import { checkMessage } from "../../kernel/commands/messages.js";
import type { Command } from "../../kernel/kernel.js";
import { standstill } from "../../kernel/rules/limits.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { manageableJob, originOf, recordOrigin } from "../../people/job-access.js";
import { projectNamed } from "../../people/projects.js";
import { type Actor, isAdmin } from "../../people/users.js";
import type { JobRequest } from "../../protocols/protocol.js";
import type { Host } from "../../runtime/host.js";
import { askAgain } from "../../runtime/pull-requests.js";
import { decide } from "../../tools/gate.js";
import { basePolicy } from "../../tools/policy.js";
import type { JsonObject } from "../../types/json.js";
import { nameKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { head } from "../../types/text.js";
import type { Scope } from "../../workspace/paths.js";
import { type Call, doneSchema, lineSchema, projectField, route } from "../route.js";
import { budgetSchema, isolationSchema, texts, uploadsSchema } from "./schema.js";

const limitFields = { ...budgetSchema.shape, concurrency: z.int32().positive().optional() };

/** Nothing here names a directory, trust or who answers approvals, and only an admin's contenders a model or a runner. */
export const jobFields = {
  project: projectField,
  checks: texts.optional().describe("Commands that must pass before the job is done."),
  solo: z.boolean().optional().describe("The lead works alone, with no tools for delegation."),
  readOnly: z.boolean().optional().describe("Nothing is written, and the lead answers in words."),
  planFirst: z.boolean().optional().describe("Nothing is written until a person has approved the lead's plan."),
  attach: uploadsSchema,
  profile: lineSchema.optional().describe("The lead's profile."),
  isolation: isolationSchema.optional(),
  escalate: escalateSchema.optional(),
  ...limitFields,
};

const newJobSchema = closedObject({
  goal: z.string().optional().describe("Give a goal or a plan. With both, the goal replaces the plan's."),
  plan: planSchema.optional(),
  attempts: attemptsSchema.optional(),
  pick: pickSchema.optional(),
  outputSchema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema for the job's `output`."),
  pullRequest: z.boolean().optional().describe("Once the job has completed, open a pull request and watch it."),
  issue: z
    .union([z.int(), lineSchema])
    .optional()
    .describe("An issue on the forge, by its number or URL, as the goal."),
  ...jobFields,
}).refine(({ goal, plan, issue }) => goal !== undefined || plan || issue !== undefined, {
  path: ["goal"],
  error: "missing. Give a goal or a plan.",
});

const startJob = route({
  name: "startJob",
  method: "post",
  path: "/jobs",
  summary: "Start a job",
  body: newJobSchema,
  reply: z.object({ id: z.string() }),
  status: 201,
  handle: (call) =>
    createJob(call, { ...call.body, watch: call.body.pullRequest, outputSchema: call.body.outputSchema as JsonObject }),
});

export async function createJob(
  { host, actor, read, transact }: Pick<Call, "host" | "actor" | "read" | "transact">,
  { project, ...request }: Omit<JobRequest, "dir"> & { project?: string },
): Promise<{ id: string }> {
  const { workspaceId, userId } = actor;
  const { id: projectId, dir } = await read((session) => projectNamed(session, workspaceId, project));
  await refuseLoosening(host, actor, dir, request);
  // The project's files and git are read before the transaction, so that nobody waits for them.
  const { draftJob } = await import("../../runtime/start.js");
  const create = await draftJob(host, { ...request, dir });
  return transact(async (command) => {
    const { job } = await create(command);
    await recordOrigin(command.session, { jobId: job.id, workspaceId, projectId, originatorId: userId });
    return { id: job.id };
  });
}

/** Opens a job for more work. One that was started on the host is from now on the server's to run. */
export async function takeOver(command: Command, actor: Actor, id: string): Promise<JobTransaction> {
  const { projectId, dir } = await manageableJob(command.session, actor, id);
  const tx = await command.job(id);
  if (await originOf(command.session, id)) return tx;
  if (!projectId) throw new Refusal("conflict", `${dir} is not a project here. Start the server with it as a --dir.`);
  const { workspaceId, userId: originatorId } = actor;
  await recordOrigin(command.session, { jobId: id, workspaceId, projectId, originatorId });
  return tx;
}

const resume = route({
  name: "resumeJob",
  method: "post",
  path: "/jobs/{id}/resume",
  summary: "Go on with a paused or parked job, with new limits if any are given",
  body: closedObject({
    ...limitFields,
    now: z.boolean().optional().describe("Try at once, although a provider has asked for a wait."),
  }),
  reply: z.object({
    spent: z.string().optional().describe("Set if the job stays paused: the budget that is still spent."),
  }),
  handle: ({ actor, params, body: { now, ...limits }, transact }) =>
    transact(async (command) => {
      const tx = await takeOver(command, actor, params.id);
      await checkOwnsBudget(tx, limits);
      if (now) await retryNow(tx);
      await resumeJob(tx, limits, false);
      await askAgain(tx);
      const wait = tx.job.endedAt === null ? standstill(tx.job, "run") : null;
      return wait?.kind === "budget" ? { spent: wait.reason } : {};
    }),
});

const giveMore = route({
  name: "continueJob",
  method: "post",
  path: "/jobs/{id}/continue",
  summary: "Give a finished job more work",
  body: closedObject({
    text: z.string(),
    checks: texts.optional().describe("These join the job's checks."),
    attach: uploadsSchema,
    ...limitFields,
  }),
  reply: doneSchema,
  async handle({ host, actor, params, body: { text, checks = [], attach: files, ...limits }, read, transact }) {
    const { dir } = await read((session) => manageableJob(session, actor, params.id));
    await refuseLoosening(host, actor, dir, { checks });
    const attachments = (await import("../../runtime/attachments.js")).attachmentsOf(files, dir);
    return transact(async (command) => {
      const tx = await takeOver(command, actor, params.id);
      await checkMayReopen(tx);
      checkMessage(tx, text);
      await reopenJob(tx, text, "lead");
      await attach(tx, await tx.lead(), attachments);
      await addChecks(tx, checks);
      await resumeJob(tx, limits, false);
      return {};
    });
  },
});

export const startRoutes = [startJob, resume, giveMore];

/** Refuses a request for a job that would get round the server's own rules. */
export async function refuseLoosening(
  host: Host,
  actor: Actor,
  dir: string,
  request: Pick<JobRequest, "checks" | "plan" | "isolation" | "attempts" | "escalate">,
): Promise<void> {
  await refuseDeniedChecks(host, dir, request);
  if (!isAdmin(actor)) await refuseOwnContenders(host, dir, request);
  // Members may not apply a job to the checkout, so neither may they have one write there.
  if (request.isolation !== "shared" || isAdmin(actor)) return;
  const { settings } = await loadProject({ dir, home: host.home, env: host.env });
  if (settings.isolation !== "worktree") return;
  const message =
    "This project's jobs work in worktrees. Only an admin or an owner may have one write in its checkout.";
  throw new Refusal("forbidden", message, ["isolation"]);
}

/** Whoever runs the server says which models and agents may be used, by its settings and profiles. */
async function refuseOwnContenders(
  { home, env }: Host,
  dir: string,
  request: Pick<JobRequest, "plan" | "attempts" | "escalate">,
): Promise<void> {
  const lists = [request, request.plan].flatMap((part) => [part?.attempts, part?.escalate]);
  const names = lists.flatMap((list) => (Array.isArray(list) ? list : []));
  if (names.length === 0) return;
  const { profiles, settings } = await loadProject({ dir, home, env });
  const offered = [settings.model, ...(settings.escalate ?? [])];
  const other = names.find((name) => !profiles.has(nameKey(name.trim())) && !offered.includes(name));
  if (other === undefined) return;
  const advice = "Only an admin or an owner may name another model or an outside agent.";
  throw new Refusal("forbidden", `"${head(other, 80)}" is no profile or model of this project. ${advice}`);
}

/**
 * A person's check runs without asking, so it would be a way round the server's deny rules.
 * What a rule only asks about may pass: the caller is the one who would be asked.
 */
async function refuseDeniedChecks(
  { home, env }: Host,
  dir: string,
  { checks, plan }: Pick<JobRequest, "checks" | "plan">,
): Promise<void> {
  const parts = [{ checks }, plan, ...(plan?.members ?? []), ...(plan?.tasks ?? [])];
  const commands = new Set(parts.flatMap((part) => part?.checks ?? []));
  if (commands.size === 0) return;

  const { settings, root, subfolder } = await loadProject({ dir, home, env });
  const scope: Scope = {
    ...{ dir: realpathSync(dir), home, scratch: home, cache: home, env: commandEnvironment(env, settings) },
    ...{ policy: basePolicy(settings), outerRoots: ["."], busy: [], granted: [], readable: [] },
    project: { root, subfolder },
    commandSeconds: settings.limits.commandSeconds,
  };
  for (const command of commands) {
    const decision = await decide([{ kind: "command", command }], scope);
    if (decision.verdict !== "deny") continue;
    throw new Refusal("forbidden", `This server does not allow the check "${head(command, 80)}". ${decision.reason}`);
  }
}
