import { EventEmitter, on, once } from "node:events";
import { setInterval, setTimeout as sleep } from "node:timers/promises";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import type { Kernel } from "../kernel/kernel.js";
import { findJob, readableJob } from "../people/job-access.js";
import type { Actor } from "../people/users.js";
import type { Host } from "../runtime/host.js";
import { jobOf } from "../runtime/job.js";
import { fragmentSchema } from "./jobs/event-schema.js";
import type { Call } from "./route.js";
import { route } from "./route.js";

/** Keeps proxies from closing a quiet stream, and bounds how long an expired token goes on reading. */
const PULSE_MS = 10_000;

interface StreamItem {
  id?: number;
  data: unknown;
}

type Source = (signal: AbortSignal) => AsyncIterable<StreamItem>;

/** Sends items as server-sent events. A source is asked for its next only when the reader has taken its last. */
export function eventStream(
  { http, confirm, rightsChanges }: Pick<Call, "http" | "confirm" | "rightsChanges">,
  ...sources: Source[]
): Response {
  http.header("x-accel-buffering", "no");
  // Nobody would read the stream, and so nobody would close it.
  if (http.req.method === "HEAD") return http.body(null, 200, { "content-type": "text/event-stream" });

  return streamSSE(http, async (stream) => {
    const closing = new AbortController();
    const { signal } = closing;
    stream.onAbort(() => closing.abort());

    async function send(items: Source): Promise<void> {
      for await (const { id, data } of items(signal)) {
        if (signal.aborted) return;
        await stream.writeSSE({ id: id?.toString(), data: JSON.stringify(data) });
      }
    }
    async function pulse(): Promise<void> {
      for await (const _ of setInterval(PULSE_MS, undefined, { signal })) {
        await confirm();
        await stream.write(": pulse\n\n");
      }
    }
    async function guard(): Promise<void> {
      for await (const _ of rightsChanges(signal)) await confirm();
      await once(signal, "abort");
    }
    await stream.write(": open\n\n");
    // Whatever ends the stream, the reader reconnects, and is told then if something is wrong.
    await Promise.race([...sources.map(send), pulse(), guard()]).catch(() => {});
    closing.abort();
  });
}

/** A reader that is further behind than this many fragments misses what follows. */
const BACKLOG = 1000;

export function fragmentsOf(host: Host, jobIds: string[]): Source {
  return async function* (signal) {
    const arrivals = new EventEmitter();
    const fragments = on(arrivals, "fragment", { signal });
    let waiting = 0;
    for (const id of jobIds) {
      jobOf(host, id).watch((fragment) => waiting < BACKLOG && arrivals.emit("fragment", fragment, waiting++), signal);
    }
    for await (const [data] of fragments) {
      waiting--;
      yield { data };
    }
  };
}

/** Changes this close together are one hint, so that a busy job does not keep its readers refetching. */
const GAP_MS = 200;
/** Past this many, a reader is told to refetch everything; so one that has stalled holds no more. */
const MOST_IDS = 100;

const hintSchema = z
  .object({ jobIds: z.array(z.string()).nullable().describe("The jobs that changed. null: anything may have.") })
  .meta({ id: "Change" });

type Hint = z.infer<typeof hintSchema>;

/** Tells readers that something changed, on this node or another. A hint carries no data: the reader refetches. */
export class Changes {
  private readonly emitter = new EventEmitter().setMaxListeners(0);
  private readonly stops: (() => void)[];

  constructor(private readonly kernel: Kernel) {
    this.stops = [kernel.onCommit(({ job }) => this.note(job.id)), kernel.store.listen((id) => this.note(id))];
  }

  /** `id` is a job's or a workspace's; without one, anything may have changed. */
  note(id?: string): void {
    this.emitter.emit("change", id);
  }

  /** Starts with a hint for everything, which covers whatever a reader missed while it was away. */
  async *hints(actor: Actor, signal: AbortSignal): AsyncGenerator<Hint> {
    const noted = new Set<string | undefined>([undefined]);
    const add = (id?: string): unknown => noted.add(noted.size < MOST_IDS ? id : undefined);
    this.emitter.on("change", add);
    try {
      for (;;) {
        if (noted.size === 0) await once(this.emitter, "change", { signal });
        const ids = [...noted];
        noted.clear();
        const jobIds = await this.jobsAmong(ids, actor);
        if (jobIds?.length !== 0) yield { jobIds };
        await sleep(GAP_MS, undefined, { signal });
      }
    } finally {
      this.emitter.off("change", add);
    }
  }

  /** Yields at once, and then after each change in a workspace that is not just a job's. */
  async *ofWorkspace(workspaceId: string, signal: AbortSignal): AsyncGenerator<void> {
    let isNoted = true;
    const note = (id?: string): void => {
      isNoted ||= id === undefined || id === workspaceId;
    };
    this.emitter.on("change", note);
    try {
      for (;;) {
        while (!isNoted) await once(this.emitter, "change", { signal });
        isNoted = false;
        yield;
      }
    } finally {
      this.emitter.off("change", note);
    }
  }

  close(): void {
    for (const stop of this.stops) stop();
  }

  private jobsAmong(ids: (string | undefined)[], actor: Actor): Promise<string[] | null> {
    return this.kernel.store.read(async (session) => {
      const jobIds: string[] = [];
      for (const id of ids) {
        if (id === undefined || id === actor.workspaceId) return null;
        if (await findJob(session, actor, id)) jobIds.push(id);
      }
      return jobIds;
    });
  }
}

const MOST_WATCHED = 50;

export function changeRoutes(changes: Changes) {
  const hintsFor = (actor: Actor): Source =>
    async function* (signal) {
      for await (const data of changes.hints(actor, signal)) yield { data };
    };

  const streamChanges = route({
    name: "streamChanges",
    method: "get",
    path: "/changes",
    summary: "Stream hints that something in the workspace changed",
    reply: hintSchema,
    streams: true,
    handle: async (call) => eventStream(call, hintsFor(call.actor)),
  });

  const streamLive = route({
    name: "streamLive",
    method: "get",
    path: "/live",
    summary: "Stream those hints and the fragments of several jobs, over one connection",
    query: z.object({
      jobs: z
        .string()
        .default("")
        .transform((ids) => [...new Set(ids.split(",").filter(Boolean))])
        .refine((ids) => ids.length <= MOST_WATCHED, `name at most ${MOST_WATCHED} jobs.`)
        .describe("Ids, with commas between. One that the caller cannot see is left out."),
    }),
    reply: z.union([hintSchema, fragmentSchema]),
    streams: true,
    async handle(call) {
      const { host, actor, query, read } = call;
      const visible = await read(async (session) => {
        const ids: string[] = [];
        for (const id of query.jobs) if (await findJob(session, actor, id)) ids.push(id);
        return ids;
      });
      async function confirm(): Promise<void> {
        await call.confirm();
        await read(async (session) => {
          for (const id of visible) await readableJob(session, actor, id);
        });
      }
      return eventStream({ ...call, confirm }, fragmentsOf(host, visible), hintsFor(actor));
    },
  });

  return [streamChanges, streamLive];
}
