import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../../api.js";
import type { JobEvent } from "../../types/event.js";
import { Refusal } from "../../types/refusal.js";
import type { Client } from "./client.js";

const RETRY_MS = 500;
/** About a minute, which is long enough for a server to restart. */
const MOST_RETRIES = 120;
/** Refusals that a restart of the server, its proxy or its database can cause. */
const PASSING = ["server_unreachable", "bad_server", "store_unavailable", "closed"];

/** The server writes each event's data on one line. A line that was cut short is dropped. */
async function* eventsIn({ body }: Response): AsyncGenerator<JobEvent> {
  let rest = "";
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
  }
}

/** A job's events, with no gap and no repeat however often the connection is lost. */
export async function* remoteEvents(
  client: Client,
  id: string,
  { after = 0, follow = true, signal }: NonNullable<Parameters<Job["events"]>[0]>,
): AsyncGenerator<JobEvent> {
  const until = follow === "end" ? "end" : follow ? "pause" : "now";
  const status = () => client.call("GET /jobs/{id}", { id }, { signal });
  const last = follow ? Infinity : (await status()).seq;

  for (let retries = 0; after < last; ) {
    try {
      const stream = await client.request("GET /jobs/{id}/events", { id, query: { after, until } }, { signal });
      retries = 0;
      for await (const event of eventsIn(stream)) {
        after = event.seq;
        yield event;
      }
      // A stream also closes when the server has trouble, so only the job itself can say that this was all.
      const { seq, endedAt, paused } = await status();
      if (after >= last || (after >= seq && (endedAt !== null || (paused && until === "pause")))) return;
    } catch (error) {
      signal?.throwIfAborted();
      if (++retries > MOST_RETRIES || (error instanceof Refusal && !PASSING.includes(error.code))) throw error;
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}
