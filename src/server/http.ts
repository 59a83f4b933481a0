import { once } from "node:events";
import { existsSync, lstatSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { connect, type ListenOptions } from "node:net";
import { fileURLToPath } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { routePath } from "hono/route";
import type { Logger } from "pino";
import { redactor } from "../config/environment.js";
import { FIRST_WORKSPACE, isAdmin, workspaceOf } from "../people/users.js";
import type { Host } from "../runtime/host.js";
import { statement } from "../store/statement.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { createApp } from "./app.js";
import type { Metrics } from "./metrics.js";
import { loginRoutes, requireBearer } from "./people/login.js";
import { signInApp } from "./people/sign-in.js";
import { problemResponse } from "./problem.js";
import { ROUTES } from "./routes.js";
import { bodyLimit, pageHeaders, type Site, sameSiteOnly } from "./security.js";
import { type Changes, changeRoutes } from "./streams.js";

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
  const changed = (workspaceId?: string): void => changes.note(workspaceId);
  app.route("/", signInApp(store, site, changed));
  const api = createApp({
    host,
    routes: [...ROUTES, ...loginRoutes(), ...changeRoutes(changes)],
    redact: redactor(host.env, host.settings),
    changed,
    watch: (workspaceId, signal) => changes.ofWorkspace(workspaceId, signal),
    address: ({ req }) => (site.publicUrl ?? new URL(req.url)).origin,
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

const BUILT = fileURLToPath(new URL("../../dist/web", import.meta.url));

/** The web app's files. They hold no data, so they need no token. Any other path is one of the app's views. */
function webApp(): Hono {
  const app = new Hono();
  if (!existsSync(BUILT)) return app;
  return app
    .get("/assets/*", serveStatic({ root: BUILT }), (http) => http.notFound())
    .get("*", serveStatic({ root: BUILT }), serveStatic({ root: BUILT, path: "index.html" }));
}

/** The shortest limit among the platforms. A longer path would be cut short in silence. */
const MOST_SOCKET_BYTES = 103;

async function listen(app: Hono, where: ListenOptions, advice: string): Promise<Server> {
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(where), "listening");
    return server;
  } catch (error) {
    throw new Refusal("cannot_listen", `Cannot serve: ${messageOf(error)}. ${advice}`);
  }
}

export function listenOnPort(app: Hono, host: string, port: number): Promise<Server> {
  return listen(app, { host, port }, "Give another --port or --host.");
}

/** Takes the place of a socket that a dead server left behind, and of nothing else. */
export async function listenOnSocket(app: Hono, path: string): Promise<Server> {
  if (Buffer.byteLength(path) > MOST_SOCKET_BYTES) {
    throw new Refusal("cannot_listen", `${path} is too long for a socket. Give --socket a shorter path.`);
  }
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket()) {
    const probe = connect(path);
    await once(probe, "connect").catch(({ code }) => code === "ECONNREFUSED" && rmSync(path));
    probe.destroy();
  }
  // The socket is bound within this call, so it is never open to others, not even for a moment.
  const mask = process.umask(0o177);
  const listening = listen(app, { path }, "Give another --socket.");
  process.umask(mask);
  return listening;
}
