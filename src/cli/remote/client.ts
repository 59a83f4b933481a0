import type { Page } from "../../server/paging.js";
import type { Problem } from "../../server/problem.js";
import { Refusal } from "../../types/refusal.js";

type Method = "GET" | "POST" | "PATCH" | "PUT" | "DELETE";
type Query = Record<string, string | number | boolean | undefined>;

interface Sent {
  query?: Query;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** The HTTP API. Paths are under `/api/v1`, with their parameters encoded; a problem is thrown as a `Refusal`. */
export interface Client {
  request(method: Method, path: string, sent?: Sent): Promise<Response>;
  call<Reply>(method: Method, path: string, sent?: Sent): Promise<Reply>;
  /** A list's items from every page, up to `most`. */
  list<Item>(path: string, query?: Query, most?: number): Promise<Item[]>;
}

export function clientOf(send: (path: string, init: RequestInit) => Promise<Response>): Client {
  const request: Client["request"] = async (method, path, { query = {}, body, headers, signal } = {}) => {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
    const response = await send(`/api/v1${path}${search.size > 0 ? `?${search}` : ""}`, {
      method,
      headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      body: JSON.stringify(body),
      signal,
    });
    if (response.ok && /json|event-stream/.test(response.headers.get("content-type") ?? "")) return response;
    throw await refusalOf(response);
  };
  const call: Client["call"] = async (...args) => (await request(...args)).json() as never;

  async function list<Item>(path: string, query: Query = {}, most = Infinity): Promise<Item[]> {
    const items: Item[] = [];
    let cursor: string | undefined;
    do {
      const limit = Math.min(most - items.length, 500);
      const page = await call<Page<Item>>("GET", path, { query: { ...query, cursor, limit } });
      items.push(...page.items);
      cursor = page.nextCursor ?? undefined;
    } while (cursor && items.length < most);
    return items;
  }
  return { request, call, list };
}

async function refusalOf(response: Response): Promise<Refusal> {
  if (response.headers.get("content-type") !== "application/problem+json") {
    return new Refusal("bad_server", `The server answered ${response.status}, but not as Muster does. Check --server.`);
  }
  const { code, detail, place } = (await response.json()) as Problem;
  return new Refusal(code, detail, place);
}
