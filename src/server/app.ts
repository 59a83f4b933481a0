import { createHash } from "node:crypto";
import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { Context, HonoRequest } from "hono";
import { z } from "zod";
import { describeIssues, problemsOf } from "../config/validation.js";
import type { Command } from "../kernel/kernel.js";
import { readableJob } from "../people/job-access.js";
import { addressOf, knownServers } from "../people/servers.js";
import type { Actor } from "../people/users.js";
import type { Host } from "../runtime/host.js";
import type { ReceiptRow } from "../store/people-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import type { Json } from "../types/json.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { PROBLEM_TYPE, problemResponse, problemSchema } from "./problem.js";
import { type PublicCall, type Route, route } from "./route.js";

export const API_PATH = "/api/v1";

export interface AppOptions {
  host: Host;
  routes: Route[];
  /** Says who makes a request, or refuses it. */
  identify(http: Context): Promise<Actor>;
  /** Hides secrets in what a run writes, which is shown to the whole workspace. */
  redact?(text: string): string;
  /** Hears of each command that a request committed, and whose it was. */
  changed?(workspaceId: string | undefined): void;
  /** Yields at once, and then after each such command in a workspace, on any node. */
  watch?(workspaceId: string, signal: AbortSignal): AsyncIterable<unknown>;
  /** Where the server is reached. Default: where the store says that one runs. */
  address?(http: Context): string;
}

/** The API, with no socket of its own. A fault that is no refusal is thrown to whoever mounts or calls it. */
export function createApp(options: AppOptions): OpenAPIHono {
  const app = new OpenAPIHono();
  const info = { title: "Muster", version: "1" };
  const describe = route({
    name: "getOpenApi",
    method: "get",
    path: "/openapi.json",
    summary: "This document",
    runs: true,
    reply: z.looseObject({ openapi: z.string() }),
    handle: async () => ({ ...app.getOpenAPI31Document({ openapi: "3.1.0", info, servers: [{ url: API_PATH }] }) }),
  });

  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const each of [...options.routes, describe]) {
    app.openAPIRegistry.registerPath(operationOf(each));
    app.on(each.method, API_PATH + each.path.replaceAll(/\{(\w+)\}/g, ":$1"), async (http) => {
      const reply = await answer(options, each, http);
      return reply instanceof Response ? reply : http.json(reply as object, each.status ?? 200);
    });
  }
  app.all("/api/*", ({ req }) => {
    throw new Refusal("not_found", `There is no such ${req.method} route. ${API_PATH}/openapi.json lists them.`);
  });
  app.onError((error) => {
    if (error instanceof Refusal) return problemResponse(error);
    throw error;
  });
  return app;
}

async function answer(options: AppOptions, route: Route, http: Context): Promise<unknown> {
  if (route.access === "public") return route.handle(await callOf(options, route, http));
  const actor = await options.identify(http);
  if (actor.run && route.access !== "runs") {
    throw new Refusal("forbidden", "A run's token cannot do this. Use a person's token.");
  }
  return route.handle({
    ...(await callOf(options, route, http, actor)),
    actor,
    confirm: () => confirm(options, route, http, actor),
    rightsChanges: (signal) => options.watch?.(actor.workspaceId, signal) ?? [],
  });
}

/** A stream rests on a token, on a role, and under a job on the right to see that job. Each can be taken away. */
async function confirm({ host, identify }: AppOptions, { path }: Route, http: Context, actor: Actor): Promise<void> {
  if ((await identify(http)).role !== actor.role) throw new Refusal("forbidden", "Your role has changed. Ask again.");
  if (!path.startsWith("/jobs/{id}")) return;
  await host.kernel.store.read((session) => readableJob(session, actor, http.req.param("id") ?? ""));
}

async function callOf(
  { host, redact, changed, address }: AppOptions,
  route: Route,
  http: Context,
  actor?: Actor,
): Promise<PublicCall> {
  const { query, body } = await inputOf(route, http.req, actor?.run && redact);
  const key = actor && route.method === "post" ? http.req.header("idempotency-key") : undefined;
  async function commit<T>(work: (command: Command) => Promise<T>): Promise<T> {
    const result = await host.kernel.transact(async (command) => {
      // Other nodes hear only of jobs. To them, the workspace's id says that something else changed.
      if (actor) await command.session.announce(actor.workspaceId, null);
      return work(command);
    });
    changed?.(actor?.workspaceId);
    return result;
  }
  return {
    host,
    http,
    params: http.req.param(),
    query,
    body,
    address: async () => address?.(http) ?? addressOf((await host.kernel.store.read(knownServers))[0]),
    read: (work) => host.kernel.store.read(work),
    write: (work) => commit(({ session }) => work(session)),
    transact: (work) =>
      commit((command) => {
        if (!key) return work(command);
        return once(command.session, [actor?.userId, actor?.run, key], [http.req.path, body], () => work(command));
      }),
  };
}

function checked(schema: z.ZodType, value: unknown): unknown {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Refusal("bad_request", describeIssues(result.error), problemsOf(result.error)[0]?.place);
}

type Redact = (text: string) => string;

async function jsonOf(request: HonoRequest, redact?: Redact): Promise<unknown> {
  const text = await request.text();
  if (text.trim() === "") return {};
  if (!/^application\/([\w.-]+\+)?json\b/i.test(request.header("content-type") ?? "")) {
    throw new Refusal("bad_media_type", "The body must be JSON. Send it with Content-Type: application/json.");
  }
  try {
    return JSON.parse(text, redact && ((_, value) => (typeof value === "string" ? redact(value) : value)));
  } catch (error) {
    throw new Refusal("bad_request", `The body is not JSON: ${messageOf(error)}.`);
  }
}

async function inputOf(
  route: Route,
  request: HonoRequest,
  redact?: Redact,
): Promise<{ query: unknown; body: unknown }> {
  // PostgreSQL refuses a NUL, and nothing is named with one.
  if (request.url.includes("%00")) throw new Refusal("bad_request", "The address has a NUL in it. Remove the %00.");
  return {
    query: route.query && checked(route.query, request.query()),
    body: route.body && checked(route.body, await jsonOf(request, redact)),
  };
}

const KEPT_MS = 7 * 86_400_000;

const byId = statement<{ id: string }, ReceiptRow>((db, p) =>
  db.selectFrom("receipts").selectAll().where("id", "=", p.id),
);
const forget = statement<{ before: number }, unknown>((db, p) =>
  db.deleteFrom("receipts").where("createdAt", "<", p.before),
);

function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/** Does `work` once for a key. The receipt commits with the work, so neither a crash nor a race doubles it. */
async function once<T>(session: Session, key: unknown, request: unknown, work: () => Promise<T>): Promise<T> {
  const [id, fingerprint] = [hashOf(key), hashOf(request)];
  await session.lock(`receipt:${id}`);
  const [receipt] = await session.run(byId, { id });
  if (receipt?.fingerprint === fingerprint) return receipt.body.result as T;
  if (receipt) throw new Refusal("key_reused", "This Idempotency-Key came with a different request. Use a new key.");

  const result = await work();
  await session.run(forget, { before: session.now - KEPT_MS });
  await insertRows(session, "receipts", [
    { id, fingerprint, body: { result: result as Json }, createdAt: session.now },
  ]);
  return result;
}

const keyHeader = z.object({
  "idempotency-key": z.string().optional().describe("A repeat with the same key has no second effect."),
});

/** A route as OpenAPI describes it. The same schemas validate its requests. */
function operationOf({ name, method, path, summary, query, body, reply, ...route }: Route): RouteConfig {
  const params = [...path.matchAll(/\{(\w+)\}/g)].map(([, param]) => [param, z.string()]);
  const isPublic = route.access === "public";
  return {
    operationId: name,
    method,
    path,
    summary,
    tags: path.split("/").slice(1, 2),
    security: isPublic ? [] : [{ token: [] }],
    request: {
      params: z.object(Object.fromEntries(params)),
      query,
      headers: method === "post" && !isPublic ? keyHeader : undefined,
      body: body && { required: !body.safeParse({}).success, content: { "application/json": { schema: body } } },
    },
    responses: {
      [route.status ?? 200]: {
        description: summary,
        content: { [route.streams ? "text/event-stream" : "application/json"]: { schema: reply } },
      },
      default: { description: "A refusal", content: { [PROBLEM_TYPE]: { schema: problemSchema } } },
    },
  };
}
