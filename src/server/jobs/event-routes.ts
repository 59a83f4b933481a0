import { Readable } from "node:stream";
import { z } from "zod";
import type { Job } from "../../api.js";
import { eventsAfter } from "../../kernel/queries/log.js";
import { findMember } from "../../kernel/queries/members.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { readableJob } from "../../people/job-access.js";
import { followEvents, jobOf } from "../../runtime/job.js";
import type { EventRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { JobEvent } from "../../types/event.js";
import { Refusal } from "../../types/refusal.js";
import { type Page, pageFields, pageSchema } from "../paging.js";
import { lineSchema, route } from "../route.js";
import { eventStream } from "../streams.js";
import { eventSchema } from "./event-schema.js";
import { jobSchema } from "./schema.js";

const seqSchema = z
  .string()
  .regex(/^\d{1,9}$/, "not the `seq` of an event.")
  .transform(Number);
const FOLLOW = { end: "end", pause: true, now: false, never: "always" } as const;

const streamEvents = route({
  name: "streamJobEvents",
  method: "get",
  path: "/jobs/{id}/events",
  summary: "Stream a job's events, each with its `seq` as the id",
  query: z.object({
    after: seqSchema.optional().describe("Start after this `seq`. A Last-Event-ID header beats it."),
    until: z.enum(["end", "pause", "now", "never"]).default("end").describe("When the stream closes."),
  }),
  reply: eventSchema,
  streams: true,
  async handle(call) {
    const { host, actor, params, query, http, read } = call;
    const { id } = await read((session) => readableJob(session, actor, params.id));
    const after = seqSchema.safeParse(http.req.header("last-event-id") || String(query.after ?? 0)).data;
    if (after === undefined) throw new Refusal("bad_request", "Last-Event-ID: give the id of an event of this job.");
    return eventStream(call, async function* (signal) {
      for await (const event of followEvents(host, id, { after, follow: FOLLOW[query.until], signal })) {
        yield { id: event.seq, data: event };
      }
    });
  },
});

const listEvents = route({
  name: "listJobEvents",
  method: "get",
  path: "/jobs/{id}/log",
  summary: "List a job's events, oldest first",
  query: z.object({
    ...pageFields,
    cursor: seqSchema.optional().describe("The `nextCursor` of the page before, or the `seq` to start after."),
    member: lineSchema.optional().describe("Only this member's transcript: its `step.*` events."),
    type: lineSchema.optional().describe("Only this type. A page may then be short and still have a next."),
    steps: z
      .enum(["all", "lead"])
      .optional()
      .describe("`lead` leaves out other members' steps, and so shortens pages."),
  }),
  reply: pageSchema(eventSchema),
  async handle({ host, actor, params, query, read }) {
    const { id } = await read((session) => readableJob(session, actor, params.id));
    return host.kernel.query(id, (tx) => logPage(tx, query));
  },
});

/** Piece by piece, because a long job's log may not fit one string. */
async function* wholeRecord(job: Job): AsyncGenerator<string> {
  const status = await job.status();
  yield `{"status":${JSON.stringify(status)},"events":[`;
  for await (const event of job.events({ follow: false })) {
    if (event.seq > status.seq) break;
    yield `${event.seq > 1 ? "," : ""}\n${JSON.stringify(event)}`;
  }
  yield "]}\n";
}

const exportJob = route({
  name: "exportJob",
  method: "get",
  path: "/jobs/{id}/export",
  summary: "Get a job's whole record",
  reply: z.object({
    status: jobSchema.omit({ projectId: true, originatorId: true, issue: true, canManage: true }),
    events: z.array(eventSchema),
  }),
  async handle({ host, actor, params, read }) {
    const { id } = await read((session) => readableJob(session, actor, params.id));
    const body = Readable.toWeb(Readable.from(wholeRecord(jobOf(host, id)), { objectMode: false }));
    return new Response(body as ReadableStream, { headers: { "content-type": "application/json" } });
  },
});

export const eventRoutes = [streamEvents, listEvents, exportJob];

/** How many events one request looks through for those of a type, so that it never holds the store for long. */
const MOST_SCANNED = 2000;

const ofMember = statement<{ jobId: string; memberId: number; after: number; limit: number }, EventRow>((db, p) =>
  db
    .selectFrom("events")
    .selectAll()
    .where("jobId", "=", p.jobId)
    .where("memberId", "=", p.memberId)
    .where("seq", ">", p.after)
    .orderBy("seq")
    .limit(p.limit),
);

async function transcriptAfter(tx: JobTransaction, name: string, after: number, limit: number): Promise<JobEvent[]> {
  const member = await findMember(tx, name);
  if (!member) throw new Refusal("unknown_member", `This job has no member "${name}". Its status lists them.`);
  const rows = await tx.session.run(ofMember, { jobId: tx.job.id, memberId: member.id, after, limit });
  return rows.map(({ seq, jobId, at, body }) => ({ seq, jobId, at, ...body }));
}

interface LogQuery {
  cursor?: number;
  limit: number;
  member?: string;
  type?: string;
  steps?: "all" | "lead";
}

/** The cursor is the `seq` of the last event that was looked at. */
async function logPage(
  tx: JobTransaction,
  { cursor = 0, limit, member, type, steps }: LogQuery,
): Promise<Page<JobEvent>> {
  const lead = steps === "lead" && (await tx.lead()).name;
  const isOthers = (event: JobEvent): boolean =>
    lead !== false && event.type.startsWith("step.") && "member" in event && event.member !== lead;
  const wanted = type ? MOST_SCANNED : limit + 1;
  const seen = await (member ? transcriptAfter(tx, member, cursor, wanted) : eventsAfter(tx, cursor, wanted));
  const found = seen.filter((event) => (!type || event.type === type) && !isOthers(event));
  const last = found.length > limit ? found[limit - 1] : seen[wanted - 1];
  return { items: found.slice(0, limit), nextCursor: last ? String(last.seq) : null };
}
