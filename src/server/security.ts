import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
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

const [SELF, NONE] = [["'self'"], ["'none'"]];

/** Nothing inline runs and nothing is loaded from another host, so what an agent wrote stays text. */
export const pageHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    ...{ defaultSrc: NONE, baseUri: NONE, frameAncestors: NONE },
    ...{ scriptSrc: SELF, styleSrc: SELF, fontSrc: SELF, connectSrc: SELF, manifestSrc: SELF, formAction: SELF },
    imgSrc: [...SELF, "data:"],
  },
  // With `no-referrer`, a browser may also blank the Origin of the app's own requests.
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
});

const MIB = 1024 * 1024;
/** Only these carry images, which alone may have 5 MiB in base64. */
const TAKES_FILES = /^\/api\/v1\/(conversations|jobs\/\w+\/say)$/;

function checkSize(bytes: number, path: string): void {
  const most = TAKES_FILES.test(path) ? 24 : 1;
  if (bytes <= most * MIB) return;
  throw new Refusal("body_too_large", `The body is over ${most} MiB. Put the detail in a file, and name its path.`);
}

/**
 * Refuses a declared length before any of the body is read, and a chunked body as soon as it passes the limit.
 * Hono's own limit needs the global `Request` replaced, in a process that also calls models.
 */
export const bodyLimit: MiddlewareHandler = ({ req }, next) => {
  checkSize(Number(req.header("content-length") ?? 0), req.path);
  if (req.header("transfer-encoding") && req.raw.body) {
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        checkSize(bytes, req.path);
        controller.enqueue(chunk);
      },
    });
    const body = req.raw.body.pipeThrough(counter, { preventCancel: true });
    req.raw = new Request(req.url, { method: req.method, headers: req.raw.headers, body, duplex: "half" });
  }
  return next();
};
