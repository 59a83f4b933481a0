import { Socket } from "node:net";
import pg from "pg";

const CONNECT_TIMEOUT_MS = 5000;
/** A pooler lets a client in at once, and keeps its first query waiting if it has no session to give. */
const FIRST_ANSWER_MS = 5000;
const KEEP_ALIVE_MS = 10_000;

/** `sockets` is kept up to date with the open connections, so that they can be cut when no goodbye gets through. */
export function connectionTo(url: string, sockets = new Set<Socket>()): pg.ClientConfig {
  return {
    stream() {
      const socket = new Socket().on("close", () => sockets.delete(socket));
      sockets.add(socket);
      return socket;
    },
    connectionString: url,
    fallback_application_name: "muster",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
  };
}

/** A query that fails if its answer is late. */
export async function ask<Row>(client: pg.ClientBase, text: string, withinMs = FIRST_ANSWER_MS): Promise<Row[]> {
  const query = { text, query_timeout: withinMs };
  return (await client.query(query)).rows;
}

/** A broken connection fails its next query, so its `error` event needs no more than a listener. */
export function poolOf(config: pg.PoolConfig): pg.Pool {
  const ignore = (): void => {};
  return new pg.Pool(config).on("error", ignore).on("connect", (client) => client.on("error", ignore));
}

/** Each statement is planned once, perhaps while its table is still empty, so the plan must suit a large one. */
export const PLANNING = [
  "set plan_cache_mode = force_generic_plan",
  "set jit = off",
  ...["seqscan", "bitmapscan", "mergejoin", "hashjoin"].map((method) => `set enable_${method} = off`),
].join("; ");

export function commandPool(connection: pg.ClientConfig, leaseMs: number): pg.Pool {
  // A frozen process must not keep a job locked for longer than it keeps a run. Poolers refuse this at the start-up.
  const idle = `set idle_in_transaction_session_timeout = ${Math.min(Math.ceil(leaseMs), 2 ** 31 - 1)}`;
  return poolOf({
    ...connection,
    pipeline: true,
    // Until the pool has it, nothing else hears a connection's errors.
    onConnect: (client) =>
      ask(
        client.on("error", () => {}),
        `${PLANNING}; ${idle}`,
      ),
  });
}

/** Lost connections, shutdowns, too many clients, an ended idle transaction, a standby, and a shared session. */
const TRANSIENT_CODES = /^(08...|57P0[123]|53300|25P03|25006|26000|42P05)$/;

/** Whether the same transaction may succeed on another connection. Only for an error that the driver gave. */
export function isTransient(error: unknown): boolean {
  if (!(error instanceof pg.DatabaseError)) return true;
  return TRANSIENT_CODES.test(error.code ?? "") || isLostRace(error);
}

/** Another transaction won, or another node's migration has outdated a prepared statement. The server is well. */
export function isLostRace(error: unknown): boolean {
  if (!(error instanceof pg.DatabaseError)) return false;
  return /^(40001|40P01)$/.test(error.code ?? "") || error.routine === "RevalidateCachedQuery";
}

/** All of this process's own connections were in use, which says nothing about the server. */
export function isPoolBusy(error: Error): boolean {
  return error.message === "timeout exceeded when trying to connect";
}
