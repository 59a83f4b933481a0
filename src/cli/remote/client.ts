import type { Input, Item, List, Operation, Page, Problem, Reply } from "../../server/wire.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";

type Options = Pick<RequestInit, "headers" | "signal">;

/** The HTTP API, as in `call("GET /jobs/{id}", { id })`. A problem is thrown as a `Refusal`. */
export interface Client {
  request<Name extends Operation>(name: Name, input: Input<Name>, options?: Options): Promise<Response>;
  call<Name extends Operation>(name: Name, input: Input<Name>, options?: Options): Promise<Reply<Name>>;
  /** A list's items from every page, up to `most`. */
  list<Name extends List>(name: Name, input: Input<Name>, most?: number): Promise<Item<Name>[]>;
}

export function clientOf(send: (path: string, init: RequestInit) => Promise<Response>): Client {
  async function request(name: string, input: object, { headers, signal }: Options = {}): Promise<Response> {
    const { query = {}, body, ...params } = input as Record<string, string> & { query?: object; body?: object };
    const [method, pattern = ""] = name.split(" ");
    const path = pattern.replace(/\{(\w+)\}/g, (_, key: string) => encodeURIComponent(params[key] ?? ""));
    const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
    const response = await send(`/api/v1${path}${search.size > 0 ? `?${search}` : ""}`, {
      method,
      headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      body: JSON.stringify(body),
      signal,
    });
    if (response.ok && /json|event-stream/.test(response.headers.get("content-type") ?? "")) return response;
    throw await refusalOf(response);
  }

  async function list<Each>(name: string, input: { query?: object }, most = Infinity): Promise<Each[]> {
    const items: Each[] = [];
    let cursor: string | undefined;
    do {
      const query = { ...input.query, cursor, limit: Math.min(most - items.length, 500) };
      const page = (await (await request(name, { ...input, query })).json()) as Page<Each>;
      items.push(...page.items);
      cursor = page.nextCursor ?? undefined;
    } while (cursor && items.length < most);
    return items;
  }
  return { request, list, call: async (...args) => (await request(...args)).json() as never };
}

async function refusalOf(response: Response): Promise<Refusal> {
  if (response.headers.get("content-type") !== "application/problem+json") {
    return new Refusal("bad_server", `The server answered ${response.status}, but not as Muster does. Check --server.`);
  }
  const { code, detail, place } = (await response.json()) as Problem;
  return new Refusal(code, detail, place);
}

/** A client for the server at `address`, as the holder of `MUSTER_TOKEN`. */
export function connect({ env }: Cli, address: string): Client {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Refusal("bad_server", "Give --server an address such as http://127.0.0.1:7420, with no password in it.");
  }
  const token = env.MUSTER_TOKEN?.trim();
  if (!token || !/^[!-~]+$/.test(token)) {
    throw new Refusal("no_token", `${url.origin} needs a token. Set MUSTER_TOKEN to one that it gave you.`);
  }

  return clientOf(async (path, init) => {
    const headers = { ...init.headers, authorization: `Bearer ${token}` };
    try {
      return await fetch(url.origin + url.pathname.replace(/\/$/, "") + path, { ...init, headers, redirect: "manual" });
    } catch (error) {
      init.signal?.throwIfAborted();
      const reason = messageOf((error as Error).cause ?? error);
      throw new Refusal("server_unreachable", `Cannot reach ${url.origin}: ${reason}. Is \`muster serve\` running?`);
    }
  });
}
