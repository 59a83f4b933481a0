import type { MusterOptions } from "../../api.js";
import { openHost } from "../../open.js";
import { addressOf, knownServers } from "../../people/servers.js";
import { issueToken } from "../../people/tokens.js";
import { checkEnabled, ensureWorkspace, usersOf, workspaceOf } from "../../people/users.js";
import type { UserRow } from "../../store/people-schema.js";
import { Refusal } from "../../types/refusal.js";
import { loginUrl } from "./login.js";

interface HostLogin extends Pick<MusterOptions, "env"> {
  /** One of the servers on this store. Default: the one that people most likely use. */
  server?: string;
  /** Whom the link signs in. Default: the first owner. */
  choose?(users: UserRow[]): UserRow;
}

/** A login link that needs no token: whoever can open the store can always get one. */
export async function loginOnHost({ env, server, choose }: HostLogin): Promise<{ url: string; isServed: boolean }> {
  const host = await openHost({ env });
  try {
    return await host.kernel.store.write(async (session) => {
      const origin = server && URL.canParse(server) ? new URL(server).origin : server;
      const found = (await knownServers(session)).find((each) => {
        return !origin || [each.address, each.publicAddress].some((address) => isSame(address, origin));
      });
      if (server && !found) {
        const advice = "Set MUSTER_TOKEN to one that it gave you, or run `muster login` on its machine.";
        throw new Refusal("no_token", `That server is not one of this machine's store, so it needs a token. ${advice}`);
      }
      const owner = await ensureWorkspace(session, found && (await workspaceOf(session, found)).name);
      const user = choose?.(await usersOf(session, owner.workspaceId));
      if (user) checkEnabled(user);
      const { secret } = await issueToken(
        session,
        { ...owner, userId: user?.id ?? owner.userId },
        "login",
        "login link",
      );
      await session.announce(owner.workspaceId, null);
      return { url: loginUrl(addressOf(found), secret), isServed: found !== undefined };
    });
  } finally {
    await host.close();
  }
}

/** A server that listens on loopback, or on every address, goes by each of this machine's own names. */
function isSame(address: string | null, origin: string): boolean {
  const plain = (text: string): string => text.replace(/\/\/(localhost|0\.0\.0\.0|\[::1?\])(?=:|$)/, "//127.0.0.1");
  return address !== null && plain(address) === plain(origin);
}
