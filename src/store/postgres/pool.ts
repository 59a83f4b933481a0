import pg from "pg";

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 10_000;

export function connectionTo(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: "muster",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
  };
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

export function commandPool(url: string, leaseMs: number): pg.Pool {
  return poolOf({
    ...connectionTo(url),
    pipeline: true,
    // A frozen process must not keep a job locked for longer than it keeps a run.
    idle_in_transaction_session_timeout: Math.ceil(leaseMs),
    onConnect: (client) => client.query(PLANNING),
  });
}

/** Lost connections, shutdowns, too many clients, an ended idle transaction, a standby, and lost races. */
const TRANSIENT_CODES = /^(08...|57P0[123]|53300|25P03|25006|40001|40P01)$/;

/** Whether the same transaction may succeed on another connection. Only for an error that the driver gave. */
export function isTransient(error: unknown): boolean {
  if (!(error instanceof pg.DatabaseError)) return true;
  // The second kind is a prepared statement that another node's migration has outdated.
  return TRANSIENT_CODES.test(error.code ?? "") || error.routine === "RevalidateCachedQuery";
}
