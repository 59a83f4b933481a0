import type { Dispatcher } from "undici";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";

const dispatchers = new Map<string, Promise<Dispatcher>>();

export function isLoopback({ hostname }: URL): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(hostname);
}

/** The proxy that the environment names for an address, if any. */
export function proxyFor(url: URL, env: Environment): string | undefined {
  const read = (name: string): string | undefined => (env[name.toLowerCase()] || env[name])?.trim() || undefined;
  const variable = url.protocol === "https:" && read("HTTPS_PROXY") ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = read(variable);
  if (!given || isLoopback(url) || isExempt(url, read("NO_PROXY") ?? "")) return undefined;
  const proxy = given.includes("://") ? given : `http://${given}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return proxy;
  // Its value is not shown, since it may hold a password.
  throw new Refusal("bad_proxy", `${variable} is not an HTTP proxy's address. Set it as http://HOST:PORT.`);
}

function isExempt({ hostname, port, protocol }: URL, list: string): boolean {
  const names = [`.${hostname}`, `.${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  return (list.toLowerCase().match(/[^\s,]+/g) ?? []).some(
    (entry) => entry === "*" || names.some((name) => name.endsWith(entry.replace(/^(\*?\.)?/, "."))),
  );
}

/** Loading undici takes as long as several steps, so Node's own dispatcher serves wherever it can. */
function dispatcherFor(proxy = ""): Promise<Dispatcher> {
  const limits = { headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher =
    dispatchers.get(proxy) ??
    import("undici").then(({ Agent, ProxyAgent }) =>
      proxy ? new ProxyAgent({ uri: proxy, proxyTunnel: false, ...limits }) : new Agent(limits),
    );
  dispatchers.set(proxy, dispatcher);
  return dispatcher;
}

/** `slow`: the server may be silent for longer than the five minutes that Node's `fetch` allows. */
export function fetchVia(proxy: string | undefined, slow = false): typeof fetch {
  return async (url, init) => {
    const dispatcher = proxy || slow ? await dispatcherFor(proxy) : undefined;
    // Following a redirect would hand the key to another host, and being ready to makes `fetch` copy every request.
    const redirect = init?.redirect === "manual" ? "manual" : "error";
    return fetch(url, { ...init, dispatcher, redirect, window: null } as RequestInit);
  };
}

/** The SDK finds no events in a page or an error that came with status 200, and drops its text. This throws it. */
export function expectingStream(post: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await post(url, init);
    const type = response.headers.get("content-type") ?? "";
    if (!response.ok || !/^(text\/html|application\/json)/.test(type)) return response;
    const responseBody = await response.text();
    if (/^data:/m.test(responseBody)) return new Response(responseBody, response);
    throw Object.assign(new Error("no stream"), { responseBody, code: "no_stream" });
  };
}
