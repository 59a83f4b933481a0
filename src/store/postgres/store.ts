import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Health } from "../health.js";
import { type Channel, closed, type Session, type Store } from "../store.js";
import { LIVE_CHANNEL, notifyChannel } from "./channel.js";
import { CHANNEL, listen, takeDue } from "./hints.js";
import { install } from "./install.js";
import { commandPool, connectionTo, isLostRace, isPoolBusy, isTransient } from "./pool.js";
import { type Receipt, sign, wasCommitted } from "./receipts.js";
import { PostgresSession } from "./session.js";
import { type Wait, Watchdog } from "./watchdog.js";

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 1000;
/** How long closing waits for the transactions that are under way. */
const GOODBYE_MS = 5000;
const AGAIN = Symbol("again");

export async function openPostgres(url: string, leaseMs: number): Promise<Store> {
  await install(url);
  return new PostgresStore(url, leaseMs);
}

class PostgresStore implements Store {
  readonly channel: Channel;
  readonly health: Health;
  private readonly sockets = new Set<Socket>();
  private readonly connection: pg.ClientConfig;
  private readonly pool: pg.Pool;
  private readonly watchdog: Watchdog;
  private readonly id = randomUUID();
  private readonly closing = new AbortController();
  /** What `close` waits for. */
  private readonly busy = new Set<Promise<unknown>>();
  private readonly services = new Set<AbortController>();
  private ended: Promise<void> | undefined;

  constructor(url: string, leaseMs: number) {
    this.connection = connectionTo(url, this.sockets);
    this.pool = commandPool(this.connection, leaseMs);
    this.watchdog = new Watchdog(this.connection);
    this.health = this.watchdog.health;
    setMaxListeners(0, this.closing.signal);
    this.channel = notifyChannel(this.pool, this.id, (heard) =>
      this.subscribe(LIVE_CHANNEL, (payload) => payload && heard(payload)),
    );
  }

  write<T>(work: (session: Session) => Promise<T>, jobId?: string): Promise<T> {
    let sent: { receipt: Receipt; result: T } | undefined;
    return this.withRetries(true, async (session, client) => {
      if (sent && (await wasCommitted(session, sent.receipt))) return sent.result;
      sent = undefined;
      await session.begin(jobId);
      const result = await work(session);
      if (session.hasWritten) sent = { receipt: sign(session, client), result };
      // To commit nothing but a lock would still wait for the disk.
      await (sent ? session.query("commit") : session.rollBack());
      return result;
    });
  }

  read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.withRetries(false, async (session) => {
      await session.begin();
      const result = await work(session);
      await session.query("commit");
      return result;
    });
  }

  listen(listener: (jobId?: string) => void): () => void {
    return this.subscribe(CHANNEL, (payload) => {
      const [sender, jobId] = payload?.split(" ") ?? [];
      if (sender !== this.id) listener(jobId);
    });
  }

  async serveDue(take: (jobId: string) => Promise<void>): Promise<() => Promise<void>> {
    return this.start((signal) => takeDue(this.connection, take, signal));
  }

  close(): Promise<void> {
    this.closing.abort();
    this.channel.close();
    for (const service of this.services) service.abort();
    this.ended ??= this.disconnect();
    return this.ended;
  }

  private async disconnect(): Promise<void> {
    this.watchdog.close();
    const ended = Promise.allSettled(this.busy).then(() => this.pool.end());
    if (!this.health.trouble) await Promise.race([ended, sleep(GOODBYE_MS, undefined, { ref: false })]);
    for (const socket of this.sockets) socket.destroy();
  }

  private subscribe(channel: string, listener: (payload?: string) => void): () => void {
    const stop = this.start((signal) => listen(this.connection, channel, listener, signal));
    return () => void stop();
  }

  private start(serve: (signal: AbortSignal) => Promise<void>): () => Promise<void> {
    if (this.closing.signal.aborted) throw closed();
    const service = new AbortController();
    this.services.add(service);
    const done = this.track(serve(service.signal));
    return () => {
      this.services.delete(service);
      service.abort();
      return done;
    };
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.busy.add(work);
    return work.finally(() => this.busy.delete(work));
  }

  /** Tries until the database gives an answer, or the store is closed. */
  private withRetries<T>(
    writes: boolean,
    work: (session: PostgresSession, client: pg.PoolClient) => Promise<T>,
  ): Promise<T> {
    const { signal } = this.closing;
    const keepTrying = async (wait: Wait): Promise<T> => {
      for (let pause = FIRST_PAUSE_MS; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
        const result = await this.attempt(writes, work, wait);
        if (result !== AGAIN) return result;
        await sleep(pause, undefined, { signal }).catch(() => {});
      }
      throw closed();
    };
    return this.track(this.watchdog.watch(keepTrying));
  }

  private async attempt<T>(
    writes: boolean,
    work: (session: PostgresSession, client: pg.PoolClient) => Promise<T>,
    wait: Wait,
  ): Promise<T | typeof AGAIN> {
    // Whatever keeps it out, even a changed password, can be mended while the work waits.
    const client = await this.pool.connect().catch((error) => {
      if (!isPoolBusy(error)) wait.fault = error;
    });
    if (!client) return AGAIN;
    const session = new PostgresSession(client, writes, this.id);
    try {
      return await work(session, client);
    } catch (error) {
      await session.rollBack().catch(() => {});
      if (!session.fault || !isTransient(session.fault)) throw error;
      wait.fault = isLostRace(session.fault) ? undefined : session.fault;
      return AGAIN;
    } finally {
      // After a fault, neither the connection nor its prepared statements are trusted. Dropping it rolls back.
      client.release(Boolean(session.fault));
    }
  }
}
