import { Hono } from "hono";
import { type Trouble, untilTrouble } from "../store/health.js";
import type { Store } from "../store/store.js";
import { Refusal } from "../types/refusal.js";
import { problemResponse } from "./problem.js";

/** The web app's own files need no store, and the app has to load to say what is wrong. */
const NEEDS_STORE = /^\/(api\/|healthz$|metrics$)/;

/** Nobody can be identified without the store, so only the log names the database. */
function refusal({ remedy }: Trouble, more = ""): Response {
  const detail = `The server cannot use its database, and its log says why. ${remedy}${more}`;
  const response = problemResponse(new Refusal("store_unavailable", detail));
  response.headers.set("retry-after", "5");
  response.headers.set("cache-control", "no-store");
  return response;
}

/** While the store is in trouble, answers 503 to the requests that `app` would keep waiting. */
export function refusingInOutage({ health }: Store, app: Hono): Hono {
  if (!health) return app;
  return new Hono().all("*", ({ req, env }) => {
    const isRead = ["GET", "HEAD"].includes(req.method);
    if (health.trouble && (!isRead || NEEDS_STORE.test(req.path))) return refusal(health.trouble);
    const reply = Promise.resolve(app.fetch(req.raw, env));
    if (health.trouble) return reply;
    return untilTrouble(health, reply, (trouble) => {
      // A stream that opens after all would have no reader.
      reply.then(({ body }) => body?.cancel()).catch(() => {});
      return refusal(trouble, isRead ? "" : " This request was under way, and may yet take effect.");
    });
  });
}
