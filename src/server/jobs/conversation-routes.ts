import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { compactSoon, interruptTurn } from "../../kernel/commands/conversation.js";
import { findImage } from "../../kernel/commands/images.js";
import { addChecks } from "../../kernel/commands/job.js";
import { manageableJob, readableJob } from "../../people/job-access.js";
import { betweenTurns, jobOf } from "../../runtime/job.js";
import { Refusal } from "../../types/refusal.js";
import { doneSchema, lineSchema, route } from "../route.js";
import { eventStream, fragmentsOf } from "../streams.js";
import { fragmentSchema } from "./event-schema.js";
import { texts, uploadsSchema } from "./schema.js";
import { createJob, jobFields, refuseLoosening, takeOver } from "./start-routes.js";

const start = route({
  name: "startConversation",
  method: "post",
  path: "/conversations",
  summary: "Start a job that is a conversation. The body may have 24 MiB",
  body: closedObject({ goal: z.string().describe("The first message."), ...jobFields }),
  reply: z.object({ id: z.string().describe("The job's.") }),
  status: 201,
  handle: (call) => createJob(call, { ...call.body, conversation: true }),
});

const say = route({
  name: "say",
  method: "post",
  path: "/jobs/{id}/say",
  summary: "Start a turn, or during one, send a message for its next step. The body may have 24 MiB",
  body: closedObject({
    text: z.string(),
    to: lineSchema.optional().describe("A member. Default: the lead."),
    attach: uploadsSchema,
    planFirst: z.boolean().optional().describe("Whether the lead needs an approved plan before anything is written."),
    quiet: z.boolean().optional().describe("Only hand over the attachments. They wait for the lead's next step."),
  }),
  reply: doneSchema,
  async handle({ host, actor, params, body: { text, ...options }, read, transact }) {
    const { id } = await read((session) => manageableJob(session, actor, params.id));
    const { draftRemark } = await import("../../runtime/conversation.js");
    const take = await draftRemark(host, id, text, options);
    return betweenTurns(host, id, () =>
      transact(async (command) => {
        await take(await takeOver(command, actor, id));
        return {};
      }),
    );
  },
});

const interrupt = route({
  name: "interruptJob",
  method: "post",
  path: "/jobs/{id}/interrupt",
  summary: "Cut the lead's step short, and pause the job until a person speaks",
  reply: doneSchema,
  handle: ({ actor, params, transact }) =>
    transact(async (command) => {
      await interruptTurn(await command.job((await manageableJob(command.session, actor, params.id)).id));
      return {};
    }),
});

const adjust = route({
  name: "adjustJob",
  method: "post",
  path: "/jobs/{id}/adjust",
  summary: "Change how a job's next steps are taken",
  body: closedObject({
    checks: texts.optional().describe("These join the job's checks."),
    compact: z.boolean().optional().describe("Summarise the lead's history before its next step."),
  }),
  reply: doneSchema,
  async handle({ host, actor, params, body: { checks = [], compact }, read, transact }) {
    const { id, dir } = await read((session) => manageableJob(session, actor, params.id));
    await refuseLoosening(host, actor, dir, { checks });
    return transact(async (command) => {
      const tx = await command.job(id);
      if (compact) await compactSoon(tx);
      await addChecks(tx, checks);
      return {};
    });
  },
});

const check = route({
  name: "checkJob",
  method: "post",
  path: "/jobs/{id}/check",
  summary: "Run a job's checks now, between its turns",
  reply: z.object({ checks: z.array(z.object({ command: z.string(), passed: z.boolean(), output: z.string() })) }),
  async handle({ host, actor, params, http, read }) {
    const { id, dir } = await read((session) => manageableJob(session, actor, params.id));
    // A check can write in the checkout.
    await refuseLoosening(host, actor, dir, { isolation: "shared" });
    return { checks: await jobOf(host, id).check(AbortSignal.any([http.req.raw.signal, host.closed])) };
  },
});

const leave = route({
  name: "leaveConversation",
  method: "post",
  path: "/jobs/{id}/leave",
  summary: "End a conversation's background commands",
  reply: doneSchema,
  async handle({ host, actor, params, read }) {
    await jobOf(host, (await read((session) => manageableJob(session, actor, params.id))).id).leave();
    return {};
  },
});

const streamFragments = route({
  name: "streamJobFragments",
  method: "get",
  path: "/jobs/{id}/fragments",
  summary: "Stream replies and commands' output as they arrive. Nothing of it is stored or sent again",
  reply: fragmentSchema,
  streams: true,
  async handle(call) {
    const { host, actor, params, read } = call;
    const { id } = await read((session) => readableJob(session, actor, params.id));
    return eventStream(call, fragmentsOf(host, [id]));
  },
});

const getImage = route({
  name: "getJobImage",
  method: "get",
  path: "/jobs/{id}/images/{imageId}",
  summary: "Get an image that a job's events name",
  reply: z.object({ mediaType: z.string(), data: z.string().describe("In base64.") }),
  async handle({ host, actor, params, read }) {
    const { id } = await read((session) => readableJob(session, actor, params.id));
    const image = await host.kernel.query(id, (tx) => findImage(tx, params.imageId));
    if (image) return image;
    throw new Refusal("not_found", "This job has no such image. Its events name the ones that it has.");
  },
});

export const conversationRoutes = [start, say, interrupt, adjust, check, leave, streamFragments, getImage];
