import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { Refusal } from "../types/refusal.js";

/** Where the server is, as browsers see it. */
export interface Site {
  /** The name or address that it listens on. */
  hostname: string;
  /** Its address behind a proxy, or under another name. */
  publicUrl?: URL;
}

function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(hostname);
}

/** A page can point a name of its own at this server, but cannot do that with an address. */
function isOwnName({ hostname, publicUrl }: Site, name: string): boolean {
  const known = ["localhost", hostname.toLowerCase(), publicUrl?.hostname];
  return known.includes(name) || isIP(name.replace(/^\[|\]$/g, "")) !== 0;
}

/** Keeps the pages of other sites out, which a browser would otherwise let in with its cookie. */
export function sameSiteOnly(site: Site): MiddlewareHandler {
  return async ({ req }, next) => {
    const url = new URL(req.url);
    const [origin, hasCookie] = [req.header("origin"), req.header("cookie") !== undefined];
    // On an open address, programs reach the server under names that it cannot know.
    if ((hasCookie || isLoopback(site.hostname)) && !isOwnName(site, url.hostname)) {
      throw new Refusal("bad_host", "This server does not go by that name. Start it with --public-url to add one.");
    }
    const mustSay = hasCookie && !req.header("authorization") && req.method !== "GET" && req.method !== "HEAD";
    if (origin === undefined ? mustSay : origin !== url.origin && origin !== site.publicUrl?.origin) {
      throw new Refusal("bad_origin", "Only this server's own pages may call it from a browser.");
    }
    await next();
  };
}
