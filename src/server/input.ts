import type { HonoRequest } from "hono";
import type { z } from "zod";
import { describeIssues, problemsOf } from "../config/validation.js";
import { messageOf, Refusal } from "../types/refusal.js";
import type { Route } from "./route.js";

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

export async function inputOf(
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
