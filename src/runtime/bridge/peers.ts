import { allPeers } from "../../kernel/commands/outbox.js";
import { insertRows, statement } from "../../store/statement.js";
import type { Context } from "../context.js";

const forget = statement<{ home: string }, unknown>((db, p) => db.deleteFrom("peers").where("home", "=", p.home));

/** Lets commands on any node address this home's peers, and carries their messages. Returns what stops that. */
export async function openBridge(context: Context): Promise<() => Promise<unknown>> {
  const { store } = context.kernel;
  const [home, peers] = [context.node.home ?? "", Object.entries(context.settings.peers)];
  const known = (await store.read(allPeers)).filter((row) => row.home === home);
  if (known.length !== peers.length || known.some(({ name }) => !Object.hasOwn(context.settings.peers, name))) {
    const rows = peers.map(([name]) => ({ home, name }));
    await store.write(async (session) => {
      await session.lock("peers");
      await session.run(forget, { home });
      await insertRows(session, "peers", rows);
    });
  }
  if (peers.length === 0) return async () => {};

  const { OutboxSender } = await import("./sender.js");
  const senders = peers.map(([name, peer]) => new OutboxSender(context, name, peer));
  return () => Promise.all(senders.map((sender) => sender.close()));
}
