import type { ServerRow } from "../store/people-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";

/** Where `muster serve` listens unless it is told otherwise. */
const DEFAULT_ADDRESS = "http://127.0.0.1:7420";

const all = statement<object, ServerRow>((db) => db.selectFrom("servers").selectAll().orderBy("createdAt", "desc"));
const remove = statement<{ address: string }, unknown>((db, p) =>
  db.deleteFrom("servers").where("address", "=", p.address),
);

/** Lets a command that only opens the store print a link that works. */
export async function recordServer(session: Session, server: Omit<ServerRow, "createdAt">): Promise<void> {
  const { address, publicAddress, workspaceId } = server;
  await session.lock("servers");
  await forgetServer(session, address);
  await insertRows(session, "servers", [{ address, publicAddress, workspaceId, createdAt: session.now }]);
}

export async function forgetServer(session: Session, address: string): Promise<void> {
  await session.run(remove, { address });
}

/** Those that have started on this store and not closed: first those with a public address, then the newest. */
export async function knownServers(session: Session): Promise<ServerRow[]> {
  const servers = await session.run(all, {});
  return servers.sort((left, right) => Number(!left.publicAddress) - Number(!right.publicAddress));
}

/** The address to give to people. */
export function addressOf(server: ServerRow | undefined): string {
  return server?.publicAddress ?? server?.address ?? DEFAULT_ADDRESS;
}
