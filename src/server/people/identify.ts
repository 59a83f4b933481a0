import type { Context } from "hono";
import { getCookie } from "hono/cookie";
import { type Bearer, bearerOf } from "../../people/tokens.js";
import type { Store } from "../../store/store.js";
import { Refusal } from "../../types/refusal.js";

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
