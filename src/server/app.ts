import { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import type { Actor } from "../people/actor.js";
import type { Host } from "../runtime/host.js";
import { Refusal } from "../types/refusal.js";
import { inputOf } from "./input.js";
import { operationOf } from "./operation.js";
import { problemResponse } from "./problem.js";
import { once } from "./receipts.js";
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
  return route.handle({ ...(await callOf(options, route, http, actor)), actor, confirm: () => options.identify(http) });
}

async function callOf(
  { host, redact, changed }: AppOptions,
  route: Route,
  http: Context,
  actor?: Actor,
): Promise<PublicCall> {
  const { query, body } = await inputOf(route, http.req, actor?.run && redact);
  const key = actor && route.method === "post" ? http.req.header("idempotency-key") : undefined;
  return {
    host,
    http,
    params: http.req.param(),
    query,
    body,
    read: (work) => host.kernel.store.read(work),
    async transact(work) {
      const result = await host.kernel.transact(async (command) => {
        // Other nodes hear only of jobs. To them, the workspace's id says that something else changed.
        if (actor) await command.session.announce(actor.workspaceId, null);
        if (!key) return work(command);
        return once(command.session, [actor?.userId, actor?.run, key], [http.req.path, body], () => work(command));
      });
      changed?.(actor?.workspaceId);
      return result;
    },
  };
}
