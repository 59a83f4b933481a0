import { once } from "node:events";
import { request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Person, TestForge } from "./driver.js";
import { serve } from "./loopback.js";

export interface Call {
  method: string;
  /** After the repository, such as `pulls`, `issues/1/comments` or `git-receive-pack`. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Answer {
  status: number;
  headers?: IncomingHttpHeaders;
  body?: string | Buffer;
}

/** `drop` closes the connection with no answer. With nothing, the exchange goes on. */
type Outcome = Answer | "drop" | undefined;

export interface Hooks {
  /** If it has an outcome, the forge never sees the request. */
  before?(call: Call): Outcome | Promise<Outcome>;
  /** The forge has acted, and the client does not know yet. */
  after?(call: Call, answer: Answer): Outcome | Promise<Outcome>;
}

/** Stands before a forge's API, and before its git if its own `cloneUrl` is the remote. Hooks may be changed at any time. */
export async function startProxy(forge: TestForge, hooks: Hooks = {}) {
  const calls: Call[] = [];
  const target = new URL(forge.baseUrl).origin;
  const origin = await serve(async (request, response) => {
    const url = new URL(target + request.url);
    const { method = "GET", headers } = request;
    const body = await buffer(request);
    const path = url.pathname.replace(new RegExp(`^.*/author/${forge.repo}(\\.git)?/?`), "");
    const call = { method, path, query: url.searchParams, headers, body: body.toString() };
    calls.push(call);

    const pass = async (): Promise<Outcome> => {
      try {
        const [reply] = await once(httpRequest(url, { method, headers, agent: false }).end(body), "response");
        return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
      } catch {
        return undefined;
      }
    };
    let outcome = await hooks.before?.(call);
    if (!outcome) {
      const answer = await pass();
      outcome = typeof answer === "object" ? ((await hooks.after?.(call, answer)) ?? answer) : "drop";
    }
    if (outcome === "drop") return response.destroy();
    const { "content-length": _length, "transfer-encoding": _encoding, ...kept } = outcome.headers ?? {};
    response.writeHead(outcome.status, kept).end(outcome.body);
  });
  const baseUrl = forge.baseUrl.replace(target, origin);
  const entry = { ...forge.settings[forge.host], baseUrl };
  return {
    hooks,
    calls,
    cloneUrl: forge.cloneUrl.replace(target, origin),
    /** Serves for either remote. */
    settings: { [forge.host]: entry, [new URL(origin).host]: entry },
    access: (who?: Person) => ({ ...forge.access(who), baseUrl }),
  };
}
