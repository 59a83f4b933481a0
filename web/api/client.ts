import type { Input, Operation, Reply } from "../../src/server/wire";
import { keyOf, noteAnswered } from "./repeats";

export const API_PATH = "/api/v1";

/** The server's answer when it will not do something. Its message says what to do next. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/**
 * One request, such as `api("GET /jobs/{id}", { id })`. A POST has no second effect if it is sent again with the same
 * `key`, or without one, before the server's answer has come.
 */
export async function api<Name extends Operation>(name: Name, input: Input<Name>, key?: string): Promise<Reply<Name>> {
  const { query = {}, body, ...params } = input as { query?: object; body?: object };
  const [method, pattern = ""] = name.split(" ");
  const path = pattern.replace(/\{(\w+)\}/g, (_, key) =>
    encodeURIComponent((params as Record<string, string>)[key] ?? ""),
  );
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
  const request = method === "POST" && !key ? JSON.stringify([name, input]) : undefined;
  const once = request ? keyOf(request) : key;
  const response = await fetch(`${API_PATH}${path}?${search}`, {
    method,
    headers: { "content-type": "application/json", ...(once && { "idempotency-key": once }) },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server cannot be reached. Check that muster serve is running.");
  });
  // A proxy may give up on a request that the server then carries out.
  if (request && response.status < 500) noteAnswered(request);
  if (response.ok) return response.json();
  // A proxy's error page is not JSON.
  const problem = await response.json().catch(() => ({}));
  throw new Refused(response.status, problem.detail ?? `The server answered with status ${response.status}.`);
}
