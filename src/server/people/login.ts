import type { Context, Handler } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { type Bearer, bearerOf, issueToken, LIFETIME_MS, revokeToken } from "../../people/tokens.js";
import type { Store } from "../../store/store.js";
import { Refusal } from "../../types/refusal.js";
import { doneSchema, route } from "../route.js";
import type { Site } from "../security.js";
import { holderField, issueOnce } from "./token-routes.js";

/** Cookies ignore ports, so two servers on one host need a name each. */
function cookieName({ req }: Context): string {
  return `muster${new URL(req.url).port}`;
}

async function findBearer(store: Store, http: Context): Promise<Bearer | undefined> {
  const header = http.req.header("authorization");
  const secret = header === undefined ? getCookie(http, cookieName(http)) : /^Bearer +(\S+)$/i.exec(header)?.[1];
  if (!secret) return undefined;
  return store.read((session) => bearerOf(session, secret, header === undefined ? ["browser"] : ["api", "run"]));
}

export async function requireBearer(store: Store, http: Context): Promise<Bearer> {
  const bearer = await findBearer(store, http);
  if (bearer) return bearer;
  throw new Refusal(
    "unauthorized",
    "The token is missing, wrong or revoked. Send one as `Authorization: Bearer`; `muster token create` makes one.",
  );
}

export const LOGIN_PATH = "/sign-in";

export function loginUrl({ publicUrl }: Site, ownUrl: string, secret: string): string {
  return new URL(`${LOGIN_PATH}?token=${secret}`, publicUrl ?? ownUrl).href;
}

/** Exchanges a login link for a cookie, once. With `job` it leads to that job's page. */
export function signIn(store: Store, site: Site): Handler {
  return async (http, next) => {
    const given = http.req.query("token");
    if (given === undefined || http.req.method === "HEAD") return next();

    const issued = await store.write(async (session) => {
      const link = await bearerOf(session, given, ["login"]);
      return (
        link && (await revokeToken(session, link.tokenId)) && issueToken(session, link.actor, "browser", "browser")
      );
    });
    if (issued) {
      const [secure, maxAge] = [site.publicUrl?.protocol === "https:", LIFETIME_MS.browser / 1000];
      setCookie(http, cookieName(http), issued.secret, { httpOnly: true, sameSite: "Strict", secure, maxAge });
    } else if (!(await findBearer(store, http))) {
      throw new Refusal("unauthorized", "This link has been used, or is too old. `muster login` makes another.");
    }
    const job = http.req.query("job") ?? "";
    return http.redirect(/^\w+$/.test(job) ? `/jobs/${job}` : "/", 303);
  };
}

export function loginRoutes(site: Site) {
  const addLink = route({
    name: "createLoginLink",
    method: "post",
    path: "/login-links",
    summary: "Make a link that signs one browser in, within a day",
    body: closedObject({ userId: holderField }),
    reply: z.object({ url: z.string() }),
    status: 201,
    async handle(call) {
      const { secret } = await issueOnce(call, "login", { ...call.body, name: "login link" });
      return { url: loginUrl(site, call.http.req.url, secret) };
    },
  });

  const signOut = route({
    name: "signOut",
    method: "delete",
    path: "/session",
    summary: "Revoke the cookie or the token that makes this request",
    reply: doneSchema,
    async handle({ host, http, transact }) {
      const { tokenId } = await requireBearer(host.kernel.store, http);
      await transact(({ session }) => revokeToken(session, tokenId));
      deleteCookie(http, cookieName(http));
      return {};
    },
  });
  return [addLink, signOut];
}
