import { z } from "zod";
import { fetchVia, proxyFor } from "../../runners/model/http.js";
import { Refusal } from "../../types/refusal.js";
import { head, MASK } from "../../types/text.js";
import { type ForgeAccess, ForgeUnavailable } from "./forge.js";

const REPLY_TIMEOUT_MS = 60_000;
const LOG_TIMEOUT_MS = 600_000;
/** Above a full page of comments that are each as long as GitHub allows. */
const MOST_REPLY_CHARS = 32_000_000;
const MOST_PAGES = 1000;
const MOST_REDIRECTS = 5;
const MOST_CACHED = 300;
export const PAGE_SIZE = 100;

/** Text that a forge may leave out or set to null. */
export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
/** What both forges call a user who has been deleted. Nobody can take the name. */
export const GHOST = "ghost";
export const login = z
  .object({ login: text })
  .nullish()
  .transform((user) => user?.login || GHOST);
export const time = text.transform((value) => Date.parse(value) || 0);
/** These reach a page's links and git's arguments. */
export const webUrl = z.url({ protocol: /^https?$/ });
export const commitId = z.string().regex(/^[0-9a-f]*$/);

export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(item.nullable())
    .nullable()
    .transform((items) => (items ?? []).filter((each) => each !== null));
}

/** The forge understood a request and said no. */
export class Refused extends Refusal {
  constructor(
    message: string,
    readonly status: number,
    readonly reason: string,
  ) {
    super("forge_refused", message);
  }
}

/** For a `catch`: these answers are no fault, and give `null`. */
export function nullOn(...statuses: number[]): (error: unknown) => null {
  return (error) => {
    if (error instanceof Refused && statuses.includes(error.status)) return null;
    throw error;
  };
}

/** What sets one kind of forge apart. */
export interface Dialect {
  name: string;
  /** What follows `baseUrl`. */
  root: string;
  headers(token: string): Record<string, string>;
  /** The rights that a token needs, for messages. */
  rights: string;
  pageSizeParameter: string;
  isLastPage(headers: Headers, onPage: number, soFar: number): boolean;
}

export interface Request {
  /** Completes "asked to", in messages. */
  to: string;
  /** Under the repository, unless it starts with a slash. */
  path: string;
  query?: Record<string, string>;
  method?: "POST" | "PATCH";
  body?: object;
}

interface Reply {
  body: string;
  headers: Headers;
}

/** Requests to one repository's API. It never retries, and every fault is a `Refusal`. */
export class ForgeHttp {
  private readonly cached = new Map<string, Reply>();
  private readonly token: string;

  constructor(
    private readonly access: ForgeAccess,
    private readonly dialect: Dialect,
  ) {
    this.token = access.token.trim();
  }

  async json<T>(request: Request, schema: z.ZodType<T>): Promise<T> {
    return this.parse(request, await this.reply(request), schema);
  }

  /** Pages are asked for by number, since a `Link` header may name another address than the one that we were given. */
  async *each<T extends { id: number }>(request: Request, page: z.ZodType<T[]>): AsyncGenerator<T> {
    const seen = new Set<number>();
    for (let number = 1; number <= MOST_PAGES; number++) {
      const query = { ...request.query, [this.dialect.pageSizeParameter]: `${PAGE_SIZE}`, page: `${number}` };
      const reply = await this.reply({ ...request, query });
      const items = this.parse(request, reply, page);
      const before = seen.size;
      // An item comes twice if the list has shifted, or if the route ignores paging.
      for (const item of items) {
        if (seen.has(item.id)) continue;
        seen.add(item.id);
        yield item;
      }
      if (seen.size === before || this.dialect.isLastPage(reply.headers, items.length, seen.size)) return;
    }
    throw this.refusal(request, `its list has over ${MOST_PAGES} pages, which is more than Muster reads.`);
  }

  async all<T extends { id: number }>(request: Request, page: z.ZodType<T[]>): Promise<T[]> {
    const items: T[] = [];
    for await (const item of this.each(request, page)) items.push(item);
    return items;
  }

  /** The end of a text of any length, which the forge may keep at another host. */
  textEnd(request: Request, chars: number): Promise<string> {
    return this.within(request, LOG_TIMEOUT_MS, async (signal) => {
      const response = await this.send(request, { signal, mayLeave: true });
      let end = "";
      for await (const piece of textOf(response)) {
        end += piece;
        end = end.slice(Math.max(0, end.length - chars));
      }
      return end.replace(/^[\udc00-\udfff]/, "");
    });
  }

  private reply(request: Request): Promise<Reply> {
    return this.within(request, REPLY_TIMEOUT_MS, async (signal) => {
      const key = request.method ? "" : this.urlOf(request).href;
      const known = this.cached.get(key);
      const response = await this.send(request, { signal, etag: known?.headers.get("etag") });
      const reply = known && response.status === 304 ? known : await this.read(request, response);
      this.cached.delete(key);
      if (key && reply.headers.has("etag")) this.cached.set(key, reply);
      const [oldest = ""] = this.cached.keys();
      if (this.cached.size > MOST_CACHED) this.cached.delete(oldest);
      return reply;
    });
  }

  private async read(request: Request, response: Response): Promise<Reply> {
    let body = "";
    for await (const piece of textOf(response)) {
      body += piece;
      if (body.length > MOST_REPLY_CHARS) throw this.refusal(request, "its reply is larger than Muster reads.");
    }
    return { body, headers: response.headers };
  }

  private parse<T>(request: Request, { body }: Reply, schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(jsonOf(body));
    if (parsed.success) return parsed.data;
    const field = parsed.error.issues[0]?.path.join(".");
    throw this.refusal(
      request,
      `its reply is not what ${this.dialect.name} sends${field ? ` (at ${field})` : ""}. Check \`api\` and \`baseUrl\` under \`forges\` in your settings.`,
    );
  }

  /** Follows redirects by hand, so that the token goes to one origin only. */
  private async send(
    request: Request,
    { signal, etag, mayLeave }: { signal: AbortSignal; etag?: string | null; mayLeave?: boolean },
  ): Promise<Response> {
    const { env = {}, tokenSource } = this.access;
    // `fetch` would put such a token in its error.
    if (!/^[!-~]+$/.test(this.token)) {
      const fault = this.token ? "has a space or another character that no token has" : "is empty";
      throw new Refusal("forge_refused", `The token from ${tokenSource} ${fault}. Set it again.`);
    }
    let url = this.urlOf(request);
    const { origin } = url;
    const headers = {
      ...this.dialect.headers(this.token),
      ...(request.body && { "content-type": "application/json" }),
      ...(etag && { "if-none-match": etag }),
    };
    const init = { method: request.method, body: JSON.stringify(request.body), signal, redirect: "manual" } as const;
    let left = false;
    for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
      const post = fetchVia(proxyFor(url, env));
      const response = await post(url, { ...init, headers: { "user-agent": "muster", ...(!left && headers) } });
      if (response.ok || (etag && response.status === 304)) return response;
      const location = [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
      if (!location || !URL.canParse(location, url.href)) throw await this.fault(request, response, left);
      await response.body?.cancel();
      url = new URL(location, url);
      left ||= url.origin !== origin;
      if ((left && !mayLeave) || !isPlainWebUrl(url)) {
        const advice = "The token is sent nowhere else, so set `baseUrl` under `forges` to the forge's own address.";
        throw this.refusal(request, `it redirects to ${this.quoted(`${url.protocol}//${url.host}`)}. ${advice}`);
      }
    }
    throw this.refusal(request, "it keeps redirecting. Check `baseUrl` under `forges` in your settings.");
  }

  /** `elsewhere`: the answer is from where a log is kept, which has not seen the token. */
  private async fault(request: Request, response: Response, elsewhere: boolean): Promise<Refusal> {
    const { status, headers } = response;
    const reason = this.quoted(reasonIn((await this.read(request, response)).body));
    const answer = `it answered ${status}${reason && ` (${reason})`}.`;
    const asked = restAskedFor(headers);
    const tooFast = /rate limit|abuse detection|submitted too quickly/i.test(reason);
    if (status === 429 || (status === 403 && asked !== undefined) || ([403, 422].includes(status) && tooFast)) {
      // GitHub asks for a minute where it names no time.
      return new ForgeUnavailable(this.message(request, `it is limiting requests, and ${answer}`), asked ?? 60_000);
    }
    if (status >= 500 || status === 408) return new ForgeUnavailable(this.message(request, answer), asked);

    const { tokenSource, owner, repo } = this.access;
    const advice: Record<number, string> = {
      401: `The token from ${tokenSource} is wrong or has expired. Make a new one, with ${this.dialect.rights}.`,
      403: `The token from ${tokenSource} needs ${this.dialect.rights}, and its user needs write access to ${owner}/${repo}.`,
      404: `Check that this exists in ${owner}/${repo}, and that the token from ${tokenSource} may see it.`,
    };
    const next = advice[status] ?? `Put that right and try again. The request used the token from ${tokenSource}.`;
    return new Refused(this.message(request, `${answer} ${next}`), elsewhere ? 410 : status, reason);
  }

  /** Runs an exchange under a time limit, and gives the network's faults their meaning. */
  private async within<T>(request: Request, ms: number, exchange: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.access;
    signal?.throwIfAborted();
    // On Node 20, `AbortSignal.any` keeps every signal made from one that lives long.
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const timer = setTimeout(abort, ms);
    signal?.addEventListener("abort", abort);
    try {
      return await exchange(controller.signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof Refusal) throw error;
      if (controller.signal.aborted) {
        throw new ForgeUnavailable(this.message(request, `it did not answer within ${ms / 1000} seconds.`));
      }
      const { code, message } = ((error as Error).cause ?? error) as { code?: unknown; message?: unknown };
      const cause = this.quoted(String(code ?? message));
      if (/CERT|UNABLE_TO_VERIFY|ERR_SSL/.test(cause)) {
        const advice = "Check `baseUrl`, and name a private authority's certificate in NODE_EXTRA_CA_CERTS.";
        throw this.refusal(request, `no secure connection could be made (${cause}). ${advice}`);
      }
      throw new ForgeUnavailable(this.message(request, `it could not be reached (${cause}).`));
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  private urlOf({ path, query }: Request): URL {
    const { baseUrl, owner, repo } = this.access;
    if (!URL.canParse(baseUrl) || !isPlainWebUrl(new URL(baseUrl))) {
      const advice = "Write it as https://HOST, with no user or password.";
      throw new Refusal("forge_refused", `\`baseUrl\` under \`forges\` in your settings is no web address. ${advice}`);
    }
    const url = new URL(baseUrl);
    const repository = `/repos/${encodeURIComponent(owner)}/${encodeURIComponent(repo)}`;
    const rest = path.startsWith("/") ? path : `${repository}${path && "/"}${path}`;
    url.pathname = url.pathname.replace(/\/+$/, "") + this.dialect.root + rest;
    url.search = new URLSearchParams(query).toString();
    return url;
  }

  private message(request: Request, outcome: string): string {
    return `${this.dialect.name} at ${this.urlOf(request).host} was asked to ${request.to}, but ${outcome}`;
  }

  private refusal(request: Request, outcome: string): Refusal {
    return new Refusal("forge_refused", this.message(request, outcome));
  }

  /** Words from outside, fit for a terminal and a log. */
  private quoted(words: string): string {
    const line = words.replace(/[\p{C}\s]+/gu, " ").trim();
    return head(line.replaceAll(this.token, MASK), 300);
  }
}

function isPlainWebUrl({ protocol, username, password }: URL): boolean {
  return /^https?:$/.test(protocol) && !username && !password;
}

async function* textOf(response: Response): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const bytes of response.body ?? []) yield decoder.decode(bytes, { stream: true });
  yield decoder.decode();
}

function jsonOf(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

const detail = z.union([
  z.string(),
  z.object({ message: text, field: text, code: text }).transform((it) => it.message || `${it.field} ${it.code}`),
]);
const complaint = z.object({ message: text, errors: z.array(detail).catch([]) });

function reasonIn(body: string): string {
  const { data } = complaint.safeParse(jsonOf(body));
  return data ? [data.message, ...data.errors].filter(Boolean).join(": ") : "";
}

/** Between a second and an hour, which is the longest that GitHub's limits last. Times are by the forge's own clock. */
function restAskedFor(headers: Headers): number | undefined {
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const after = headers.get("retry-after") ?? "";
  // The time of the reset is on every reply, also on one that is refused for lack of rights.
  const reset = headers.get("x-ratelimit-remaining") === "0" ? headers.get("x-ratelimit-reset") : null;
  const ms = [
    /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now,
    Number(reset ?? Number.NaN) * 1000 - now,
  ].find((each) => !Number.isNaN(each));
  return ms === undefined ? undefined : Math.min(Math.max(ms, 1000), 3_600_000);
}
