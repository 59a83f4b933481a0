import { setInterval } from "node:timers/promises";
import { streamSSE } from "hono/streaming";
import type { Call } from "./route.js";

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
