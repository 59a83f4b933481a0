import { Hono, type MiddlewareHandler } from "hono";
import { routePath } from "hono/route";
import type { Logger } from "pino";
import { redactor } from "../config/secrets.js";
import { isAdmin } from "../people/actor.js";
import { FIRST_WORKSPACE, workspaceOf } from "../people/workspaces.js";
import type { Host } from "../runtime/host.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { createApp } from "./app.js";
import { bodyLimit } from "./body-limit.js";
import { type Changes, changesRoute } from "./changes.js";
import type { Metrics } from "./metrics.js";
import { requireBearer } from "./people/identify.js";
import { LOGIN_PATH, loginRoutes, signIn } from "./people/login.js";
import { problemResponse } from "./problem.js";
import { ROUTES } from "./routes.js";
import { type Site, sameSiteOnly } from "./site.js";
import { pageHeaders, webApp } from "./web.js";

const ping = statement((db) => db.selectFrom("migrations").select("version").limit(1));

export interface HttpOptions {
  host: Host;
  site: Site;
  changes: Changes;
  metrics: Metrics;
  log: Logger;
}

/** Records the route's pattern and never the address, the headers or the body: those can hold secrets. */
function observed({ metrics, log }: HttpOptions): MiddlewareHandler {
  return async (http, next) => {
    const began = performance.now();
    await next();
    const labels = { method: http.req.method, route: routePath(http), status: http.res.status };
    const ms = performance.now() - began;
    metrics.requests.observe(labels, ms / 1000);
    const isRoutine = labels.method === "GET" && labels.status < 400;
    log[isRoutine ? "debug" : "info"]({ ...labels, userId: http.get("userId"), ms: Math.round(ms) }, "request");
  };
}

/** All that a listening server answers. No browser can reach a Unix socket, so names are not checked there. */
export function createHttpApp(options: HttpOptions, over: "network" | "socket"): Hono {
  const { host, site, changes, metrics, log } = options;
  const { store } = host.kernel;
  const app = new Hono();

  app.use(observed(options), pageHeaders, async (http, next) => {
    await next();
    // The name of each of the app's files changes with its content.
    const isAsset = http.res.ok && http.req.path.startsWith("/assets/");
    http.res.headers.set("cache-control", isAsset ? "max-age=31536000, immutable" : "no-store");
  });
  app.get("/healthz", async (http) => {
    await store.read((session) => session.run(ping, {}));
    return http.json({ status: "ok" });
  });
  if (over === "network") app.use(sameSiteOnly(site));
  app.use(bodyLimit);

  app.get("/metrics", async (http) => {
    const { actor } = await requireBearer(store, http);
    const { name } = await store.read((session) => workspaceOf(session, actor));
    if (!isAdmin(actor) || name !== FIRST_WORKSPACE) {
      throw new Refusal("forbidden", `Metrics cover the whole host. Use an admin's token of "${FIRST_WORKSPACE}".`);
    }
    return http.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType });
  });
  app.get(LOGIN_PATH, signIn(store, site));
  const api = createApp({
    host,
    routes: [...ROUTES, ...loginRoutes(site), changesRoute(changes)],
    redact: redactor(host.env, host.settings),
    changed: (workspaceId) => changes.note(workspaceId),
    async identify(http) {
      const { actor } = await requireBearer(store, http);
      http.set("userId", actor.userId);
      return actor;
    },
  });
  app.route("/", api).route("/", webApp());

  app.notFound(() => problemResponse(new Refusal("not_found", "There is nothing here. The API is under /api/v1.")));
  return app.onError((error) => {
    if (error instanceof Refusal) return problemResponse(error);
    log.error(error, "request failed");
    return problemResponse(new Refusal("internal_error", "The server failed. Its log says why."));
  });
}
