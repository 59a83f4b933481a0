import type { Context } from "hono";
import { deleteCookie, getCookie } from "hono/cookie";
import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { type Bearer, bearerOf, revokeToken } from "../../people/tokens.js";
import type { Store } from "../../store/store.js";
import { Refusal } from "../../types/refusal.js";
import { doneSchema, route } from "../route.js";
import { holderField, issueOnce } from "./token-routes.js";

/** Cookies ignore ports, so two servers on one host need a name each. */
export function cookieName({ req }: Context): string {
  return `muster${new URL(req.url).port}`;
}

export async function findBearer(store: Store, http: Context): Promise<Bearer | undefined> {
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

export function loginUrl(address: string, secret: string): string {
  return new URL(`${LOGIN_PATH}?token=${secret}`, address).href;
}

export function loginRoutes() {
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
      return { url: loginUrl(await call.address(), secret) };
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
