import type { Handler } from "hono";
import { deleteCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import { closedObject } from "../../config/issues.js";
import { bearerOf, issueToken, LIFETIME_MS, revokeToken } from "../../people/tokens.js";
import type { Store } from "../../store/store.js";
import { Refusal } from "../../types/refusal.js";
import { doneSchema } from "../fields.js";
import { route } from "../route.js";
import type { Site } from "../site.js";
import { cookieName, findBearer, requireBearer } from "./identify.js";
import { holderField, issueOnce } from "./token-routes.js";

export const LOGIN_PATH = "/sign-in";

export function loginUrl({ publicUrl }: Site, ownUrl: string, secret: string): string {
  return new URL(`${LOGIN_PATH}?token=${secret}`, publicUrl ?? ownUrl).href;
}

/** Exchanges a login link for a cookie, once. */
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
    return http.redirect("/", 303);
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
