import type { MiddlewareHandler } from "hono";
import { Refusal } from "../types/refusal.js";

const MOST_BYTES = 1024 * 1024;

function checkSize(bytes: number): void {
  if (bytes <= MOST_BYTES) return;
  throw new Refusal("body_too_large", "The body is over 1 MiB. Put the detail in a file, and name its path.");
}

/**
 * Refuses a declared length before any of the body is read, and a chunked body as soon as it passes the limit.
 * Hono's own limit needs the global `Request` replaced, in a process that also calls models.
 */
export const bodyLimit: MiddlewareHandler = ({ req }, next) => {
  checkSize(Number(req.header("content-length") ?? 0));
  if (req.header("transfer-encoding") && req.raw.body) {
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        checkSize(bytes);
        controller.enqueue(chunk);
      },
    });
    const body = req.raw.body.pipeThrough(counter, { preventCancel: true });
    req.raw = new Request(req.url, { method: req.method, headers: req.raw.headers, body, duplex: "half" });
  }
  return next();
};
