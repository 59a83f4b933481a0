import { type Context, Hono } from "hono";
import { setCookie } from "hono/cookie";
import { bearerOf, issueToken, LIFETIME_MS, revokeToken } from "../../people/tokens.js";
import { userById } from "../../people/users.js";
import type { Store } from "../../store/store.js";
import { Refusal } from "../../types/refusal.js";
import type { Site } from "../security.js";
import { cookieName, findBearer, LOGIN_PATH } from "./login.js";

/** What the sign-in page is told of its link. */
export interface LinkPreview {
  /** Whom it signs in; `null` once it is spent or too old. */
  name: string | null;
  /** The page that it leads to. */
  next: string;
}

function nextOf({ req }: Context): string {
  const job = req.query("job") ?? "";
  return /^\w+$/.test(job) ? `/jobs/${job}` : "/";
}

/** Only a POST to a login link spends it. A GET, such as a chat program's preview, gets the app's page with a button. */
export function signInApp(store: Store, site: Site, changed: (workspaceId: string) => void): Hono {
  return new Hono()
    .get(`${LOGIN_PATH}/preview`, async (http) => {
      const user = await store.read(async (session) => {
        const link = await bearerOf(session, http.req.query("token") ?? "", ["login"]);
        return link && userById(session, link.actor.workspaceId, link.actor.userId);
      });
      return http.json({ name: user?.name ?? null, next: nextOf(http) } satisfies LinkPreview);
    })
    .post(LOGIN_PATH, async (http) => {
      const issued = await store.write(async (session) => {
        const link = await bearerOf(session, http.req.query("token") ?? "", ["login"]);
        if (!link || !(await revokeToken(session, link.tokenId))) return undefined;
        await session.announce(link.actor.workspaceId, null);
        return { ...link.actor, ...(await issueToken(session, link.actor, "browser", "browser")) };
      });
      if (issued) {
        const [secure, maxAge] = [site.publicUrl?.protocol === "https:", LIFETIME_MS.browser / 1000];
        setCookie(http, cookieName(http), issued.secret, { httpOnly: true, sameSite: "Strict", secure, maxAge });
        changed(issued.workspaceId);
      } else if (!(await findBearer(store, http))) {
        throw new Refusal("unauthorized", "This link has been used, or is too old. `muster login` makes another.");
      }
      return http.redirect(nextOf(http), 303);
    });
}
