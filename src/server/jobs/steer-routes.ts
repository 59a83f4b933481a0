import { z } from "zod";
import type { Job } from "../../api.js";
import { closedObject } from "../../config/validation.js";
import { checkMayReopen } from "../../issues/access.js";
import { receive } from "../../kernel/commands/outbox.js";
import {
  chooseAsPerson,
  decideAsPerson,
  dismissFailure,
  reviseAsPerson,
  sendAsPerson,
} from "../../kernel/commands/people.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { manageableJob, readableJob } from "../../people/job-access.js";
import { isAdmin } from "../../people/users.js";
import { jobOf } from "../../runtime/job.js";
import { Refusal } from "../../types/refusal.js";
import { type Call, doneSchema, lineSchema, route } from "../route.js";
import { texts, turnSchema } from "./schema.js";
import { takeOver } from "./start-routes.js";

function steer(
  { actor, params, transact }: Call<"{id}">,
  act: (tx: JobTransaction) => Promise<void>,
): Promise<Record<string, never>> {
  return transact(async (command) => {
    const { id } = await manageableJob(command.session, actor, params.id);
    await act(await command.job(id));
    return {};
  });
}

const send = route({
  name: "sendMessage",
  method: "post",
  path: "/jobs/{id}/messages",
  summary: "Message a member, or answer its question",
  body: closedObject({
    to: lineSchema,
    text: z.string(),
    interrupt: z.boolean().optional().describe("Abort the member's current step first."),
    answers: lineSchema
      .nullable()
      .optional()
      .describe(
        "The id of the question that this answers, or null to leave a question open. Default: whichever is open.",
      ),
  }),
  reply: doneSchema,
  handle: (call) =>
    steer(call, async (tx) => {
      await checkMayReopen(tx);
      await sendAsPerson(tx, call.body.to, call.body.text, call.body.interrupt, call.body.answers);
    }),
});

const revise = route({
  name: "reviseTask",
  method: "post",
  path: "/jobs/{id}/revise",
  summary: "Reopen a completed or failed task",
  body: closedObject({ task: lineSchema, instructions: z.string() }),
  reply: doneSchema,
  handle: (call) =>
    steer(call, async (tx) => {
      await checkMayReopen(tx);
      await reviseAsPerson(tx, call.body.task, call.body.instructions);
    }),
});

const approve = route({
  name: "approve",
  method: "post",
  path: "/jobs/{id}/approvals/{approvalId}/approve",
  summary: "Allow a call that a member has asked for",
  body: closedObject({ always: z.boolean().optional().describe("Also allow calls like it for the rest of the job.") }),
  reply: doneSchema,
  handle: (call) => steer(call, (tx) => decideAsPerson(tx, call.params.approvalId, "approved", call.body)),
});

const deny = route({
  name: "deny",
  method: "post",
  path: "/jobs/{id}/approvals/{approvalId}/deny",
  summary: "Refuse a call, or decline to answer a question",
  body: closedObject({ reason: z.string().optional() }),
  reply: doneSchema,
  handle: (call) =>
    steer(call, (tx) => decideAsPerson(tx, call.params.approvalId, "denied", { answer: call.body.reason })),
});

const pick = route({
  name: "pickAttempt",
  method: "post",
  path: "/jobs/{id}/pick",
  summary: "Choose the attempt that becomes a job's result",
  body: closedObject({ attempt: lineSchema }),
  reply: doneSchema,
  handle: (call) => steer(call, (tx) => chooseAsPerson(tx, call.body.attempt)),
});

const stop = route({
  name: "stopJob",
  method: "post",
  path: "/jobs/{id}/stop",
  summary: "Cancel a job, or one task and what depends on it",
  body: closedObject({ task: lineSchema.optional() }),
  reply: doneSchema,
  async handle({ host, actor, params, body, read }) {
    const { id } = await read((session) => manageableJob(session, actor, params.id));
    // This also brings a parked job to its end, which no process would otherwise do.
    await jobOf(host, id).stop(body);
    return {};
  },
});

const dismiss = route({
  name: "dismissJob",
  method: "post",
  path: "/jobs/{id}/dismiss",
  summary: "Take a failed job off everyone's list of what needs them",
  reply: doneSchema,
  handle: (call) => steer(call, dismissFailure),
});

/** These write in the operator's checkout outside any job's rules, so being the originator is not enough. */
async function jobForAdmin({ host, actor, params, read }: Call<"/jobs/{id}">, verb: string): Promise<Job> {
  const { id } = await read((session) => manageableJob(session, actor, params.id));
  if (!isAdmin(actor)) throw new Refusal("forbidden", `Only an admin or an owner may ${verb} a job. Ask one.`);
  return jobOf(host, id);
}

const apply = route({
  name: "applyJob",
  method: "post",
  path: "/jobs/{id}/apply",
  summary: "Bring a worktree job's changes into the project's checkout",
  reply: z.object({ paths: texts }),
  handle: async (request) => ({ paths: await (await jobForAdmin(request, "apply")).apply() }),
});

const commit = route({
  name: "commitJob",
  method: "post",
  path: "/jobs/{id}/commit",
  summary: "Commit a completed job's changes in the project's checkout",
  reply: z.object({
    committed: z
      .object({ commit: z.string(), subject: z.string(), paths: texts })
      .nullable()
      .describe("null if they are all committed already."),
  }),
  handle: async (request) => ({ committed: await (await jobForAdmin(request, "commit")).commit() }),
});

const publish = route({
  name: "publishJob",
  method: "post",
  path: "/jobs/{id}/pull-request",
  summary: "Push a completed job's work, open or update its pull request, and watch that",
  body: closedObject({
    base: lineSchema.optional().describe("The branch to merge into. Default: the one that the job started from."),
  }),
  reply: doneSchema,
  async handle({ host, actor, params, body, read, transact }) {
    const { id } = await read((session) => manageableJob(session, actor, params.id));
    const ask = await (await host.forge()).draftRequest(id, { ...body, watch: true });
    return transact(async (command) => {
      await ask(await takeOver(command, actor, id));
      return {};
    });
  },
});

const undo = route({
  name: "undoJob",
  method: "post",
  path: "/jobs/{id}/undo",
  summary: "Take back a finished job's changes in a shared directory",
  body: closedObject({
    redo: z.boolean().optional().describe("Puts back what the last undo or apply replaced."),
    force: z.boolean().optional().describe("Also replaces a file whose later changes do not merge. It is saved first."),
    turn: turnSchema,
  }),
  reply: z.object({ paths: texts }),
  handle: async (request) => ({ paths: await (await jobForAdmin(request, "undo")).undo(request.body) }),
});

const recover = route({
  name: "recoverJob",
  method: "post",
  path: "/jobs/{id}/recover",
  summary: "Copy every version of a file that a job has replaced into a folder on the server",
  reply: z.object({ paths: texts }),
  handle: async (request) => ({ paths: await (await jobForAdmin(request, "recover")).recover() }),
});

const receivePeerMessage = route({
  name: "receivePeerMessage",
  method: "post",
  path: "/jobs/{id}/peer-messages",
  summary: "Take a message from another instance, which the settings name as a peer",
  body: closedObject({
    from: closedObject({
      member: lineSchema.max(128),
      job: z.string().regex(/^\w{1,64}$/, "expected a job's id."),
    }).describe("Where a reply goes."),
    to: lineSchema,
    text: z.string(),
  }),
  reply: doneSchema,
  status: 201,
  handle: ({ host, actor, params, body: { from, to, text }, transact }) =>
    transact(async (command) => {
      // The token says which peer it is, so none can speak in another's name.
      const peer = Object.entries(host.settings.peers).find(([, { user }]) => user === actor.userId)?.[0];
      const { id } = await readableJob(command.session, actor, params.id);
      if (!peer) {
        throw new Refusal("forbidden", `This token is no peer's. Give a peer in config.yaml "user: ${actor.userId}".`);
      }
      await receive(await command.job(id), { peer, toMember: from.member, toJob: from.job }, to, text);
      return {};
    }),
});

export const steerRoutes = [
  send,
  revise,
  approve,
  deny,
  pick,
  stop,
  dismiss,
  apply,
  commit,
  publish,
  undo,
  recover,
  receivePeerMessage,
];
