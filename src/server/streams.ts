import { EventEmitter, once } from "node:events";
import { setInterval, setTimeout as sleep } from "node:timers/promises";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import type { Kernel } from "../kernel/kernel.js";
import { findJob } from "../people/job-access.js";
import type { Actor } from "../people/users.js";
import type { Call } from "./route.js";
import { route } from "./route.js";

/** Keeps proxies from closing a quiet stream, and bounds how long a revoked token goes on reading. */
const PULSE_MS = 10_000;

interface StreamItem {
  id?: number;
  data: unknown;
}

/** Sends items as server-sent events. The next is asked for only when the reader has taken the last. */
export function eventStream(
  { http, confirm }: Pick<Call, "http" | "confirm">,
  items: (signal: AbortSignal) => AsyncIterable<StreamItem>,
): Response {
  http.header("x-accel-buffering", "no");
  // Nobody would read the stream, and so nobody would close it.
  if (http.req.method === "HEAD") return http.body(null, 200, { "content-type": "text/event-stream" });

  return streamSSE(http, async (stream) => {
    const closing = new AbortController();
    const { signal } = closing;
    stream.onAbort(() => closing.abort());

    async function send(): Promise<void> {
      await stream.write(": open\n\n");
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
    // Whatever ends the stream, the reader reconnects, and is told then if something is wrong.
    await Promise.race([send(), pulse()]).catch(() => {});
    closing.abort();
  });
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

export function changesRoute(changes: Changes) {
  return route({
    name: "streamChanges",
    method: "get",
    path: "/changes",
    summary: "Stream hints that something in the workspace changed",
    reply: hintSchema,
    streams: true,
    handle: async (call) =>
      eventStream(call, async function* (signal) {
        for await (const data of changes.hints(call.actor, signal)) yield { data };
      }),
  });
}
