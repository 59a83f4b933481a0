import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { PROBLEM_TYPE, problemSchema } from "./problem.js";
import type { Route } from "./route.js";

const keyHeader = z.object({
  "idempotency-key": z.string().optional().describe("A repeat with the same key has no second effect."),
});

/** A route as OpenAPI describes it. The same schemas validate its requests. */
export function operationOf({ name, method, path, summary, query, body, reply, ...route }: Route): RouteConfig {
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
