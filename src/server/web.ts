import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";

const BUILT = fileURLToPath(new URL("../../dist/web", import.meta.url));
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

/** The web app's files. They hold no data, so they need no token. Any other path is one of the app's views. */
export function webApp(): Hono {
  const app = new Hono();
  if (!existsSync(BUILT)) return app;
  return app
    .get("/assets/*", serveStatic({ root: BUILT }), (http) => http.notFound())
    .get("*", serveStatic({ root: BUILT }), serveStatic({ root: BUILT, path: "index.html" }));
}
