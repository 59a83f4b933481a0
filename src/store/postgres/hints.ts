import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "graphile-worker";
import pg from "pg";
import { connectionTo, poolOf } from "./pool.js";

export const CHANNEL = "muster_jobs";
export const DUE_TASK = "muster_due";

const RECONNECT_MS = 250;
/** How late a hint for a future time may be. One that is due at once is not polled for. */
const POLL_MS = 1000;
const TAKEN_AT_ONCE = 2;

/** Listens on a channel until `signal` aborts. A new connection may have missed anything, and gives no payload. */
export async function listen(
  connection: pg.ClientConfig,
  channel: string,
  listener: (payload?: string) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const client = new pg.Client(connection);
    const lost = new Promise<unknown>((resolve) => client.on("error", resolve).on("end", () => resolve(null)));
    const hangUp = (): void => void client.connection.stream.destroy();
    signal.addEventListener("abort", hangUp);
    client.on("notification", ({ payload = "" }) => listener(payload));
    const listening = await client
      .connect()
      .then(() => client.query(`listen ${channel}`))
      .catch(() => null);
    if (listening) {
      listener();
      await lost;
    }
    hangUp();
    signal.removeEventListener("abort", hangUp);
    await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
}

async function silentLogger(): Promise<Logger> {
  const { Logger } = await import("graphile-worker");
  return new Logger(() => () => {});
}

export async function installQueue(url: string): Promise<void> {
  const { runMigrations } = await import("graphile-worker");
  const pgPool = poolOf(connectionTo(url));
  try {
    await runMigrations({ pgPool, logger: await silentLogger() });
    // Every `add_job` uses up a number of this 32-bit sequence, and fails once they are gone.
    await pgPool.query("alter table graphile_worker._private_tasks alter id set cycle");
  } finally {
    await pgPool.end();
  }
}

/** Takes due jobs from the queue until `signal` aborts. A runner that an outage ends is replaced. */
export async function takeDue(
  connection: pg.ClientConfig,
  take: (jobId: string) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const { run } = await import("graphile-worker");
  const logger = await silentLogger();
  // A hint that failed is not kept: the sweep finds its job.
  const task = (payload: unknown): Promise<void> => take((payload as { jobId: string }).jobId).catch(() => {});
  const pgPool = poolOf({ ...connection, max: TAKEN_AT_ONCE + 2 });
  while (!signal.aborted) {
    const runner = await run({
      pgPool,
      logger,
      noHandleSignals: true,
      concurrency: TAKEN_AT_ONCE,
      pollInterval: POLL_MS,
      taskList: { [DUE_TASK]: task },
      parsedCronItems: [],
      // Unless it batches, the worker leaves a failed completion unhandled, which ends the process.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
    }).catch(() => null);
    let stopping: Promise<void> | undefined;
    const stop = (): void => {
      stopping = runner?.stop().catch(() => {});
    };
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    await runner?.promise.catch(() => {});
    await stopping;
    signal.removeEventListener("abort", stop);
    await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
  await pgPool.end();
}
