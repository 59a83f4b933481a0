import { z } from "zod";
import { type Fragment, type JobEvent, PULL_ACTIONS } from "../../types/event.js";
import { timeSchema } from "../route.js";
import {
  budgetSchema,
  failureSchema,
  filesSchema,
  finishReasonSchema,
  jsonSchema,
  pullRequestSchema,
  riskSchema,
  taskStatusSchema as status,
  taskKindSchema,
  texts,
  triggerSchema,
  usageSchema,
  verdictSchema,
  waitingForSchema as waitingFor,
} from "./schema.js";

const [text, count, flag] = [z.string(), z.number(), z.boolean()];
const usage = usageSchema.optional();
const provider = z.record(text, jsonSchema.optional()).optional();
const envelope = { seq: count, jobId: text, at: timeSchema };

const image = z.object({ id: text, mediaType: text }).meta({ id: "ImageRef" });
const images = z.array(image).optional();

const turnResult = z
  .object({
    number: count,
    paths: texts,
    checks: z.array(z.object({ command: text, passed: flag })),
    checked: flag,
    usage: usageSchema,
  })
  .meta({ id: "TurnResult" });

const partSchema = z.union([
  z.object({ type: z.enum(["text", "reasoning"]), text, provider }),
  z.object({ type: z.literal("call"), id: text, name: text, args: jsonSchema, provider }),
]);

function event<const Type extends string, Fields extends z.ZodRawShape>(
  type: Type,
  fields: Fields,
): z.ZodObject<typeof envelope & { type: z.ZodLiteral<Type> } & Fields> {
  return z.object({ ...envelope, type: z.literal(type), ...fields });
}

export const eventSchema = z
  .union([
    event("job.created", { goal: text, dir: text, model: text.nullable() }),
    event("job.notice", { text }),
    event("job.paused", { waitingFor }),
    event("job.resumed", { budget: budgetSchema }),
    event("job.finished", { status, summary: text.nullable(), turn: turnResult.optional() }),
    event("job.files", { files: filesSchema, paths: texts, turn: count.optional() }),
    event("pull.updated", {
      action: z.enum(PULL_ACTIONS),
      pullRequest: z.union([pullRequestSchema, z.null()]),
      detail: text.nullable(),
    }),
    event("turn.started", { turn: count, text }),
    event("task.created", { task: text, kind: taskKindSchema, status, dependsOn: texts }),
    event("task.moved", {
      task: text,
      status,
      version: count,
      failure: failureSchema.optional(),
      reason: text.optional(),
    }),
    event("task.amended", { task: text }),
    event("check.started", { task: text, command: text }),
    event("check.finished", { task: text, command: text, passed: flag }),
    event("delivery.judged", {
      task: text,
      version: count,
      verdict: verdictSchema,
      risk: riskSchema,
      checked: flag,
      summary: text,
      findings: texts,
    }),
    event("member.joined", { member: text, profile: text }),
    event("run.started", { member: text, run: text, trigger: triggerSchema }),
    event("run.ended", {
      member: text,
      run: text,
      finishReason: finishReasonSchema,
      waitingFor: waitingFor.optional(),
    }),
    event("message.sent", { from: text, to: text, text }),
    event("message.attached", { to: text, files: z.array(z.object({ name: text, image: image.optional() })) }),
    event("approval.requested", { id: text, member: text, tool: text, args: jsonSchema, reason: text }),
    event("approval.decided", {
      id: text,
      member: text,
      status: z.enum(["approved", "denied", "withdrawn"]),
      answer: text.optional().describe("A question's answer, or the reason for a denial."),
    }),
    event("step.input", { member: text, text, images }),
    event("step.reply", {
      member: text,
      parts: z.array(partSchema),
      usage,
      model: text.optional(),
      cut: flag.optional(),
    }),
    event("step.result", { member: text, reply: count, index: count, tool: text, text, isError: flag, images }),
    event("step.activity", { member: text, title: text, input: jsonSchema.optional(), output: text, isError: flag }),
    event("step.summary", { member: text, text, keepFrom: count, usage }),
  ])
  .meta({ id: "Event" }) satisfies z.ZodType<JobEvent>;

export const fragmentSchema = z
  .object({
    jobId: text,
    member: text,
    kind: z.enum(["text", "reasoning", "output"]),
    after: count.describe("The job's last event as the reply or the command began."),
    offset: count.describe("How many characters of this kind came before. A reply that is tried again starts at 0."),
    text,
  })
  .meta({ id: "Fragment" }) satisfies z.ZodType<Fragment>;
