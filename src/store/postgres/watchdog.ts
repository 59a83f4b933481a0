import pg from "pg";
import { Health } from "../health.js";
import { ask } from "./pool.js";
import { troubleOf } from "./trouble.js";

const TICK_MS = 500;
/** A restart that is over sooner is not worth a word. Counted in ticks, so that a machine's sleep is no outage. */
const PATIENCE_TICKS = 4;
const PROBE_MS = 3000;

/** A transaction that has not ended yet. */
export interface Wait {
  ticks: number;
  /** Why its last try failed, if it did. */
  fault?: unknown;
}

/** Tells trouble from a transaction that is merely slow, or waits for a lock. */
export class Watchdog {
  readonly health = new Health();
  private readonly waits = new Set<Wait>();
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  /** Counts the transactions that have ended. */
  private answers = 0;
  private isLooking = false;
  private isClosed = false;

  constructor(private readonly connection: pg.ClientConfig) {}

  async watch<T>(transaction: (wait: Wait) => Promise<T>): Promise<T> {
    const wait: Wait = { ticks: 0 };
    this.waits.add(wait);
    try {
      return await transaction(wait);
    } finally {
      this.waits.delete(wait);
      this.answers++;
      if (this.health.trouble && !this.isClosed && this.overdue().length === 0) this.health.set(null);
    }
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.timer);
  }

  private overdue(): Wait[] {
    return [...this.waits].filter(({ ticks }) => ticks > PATIENCE_TICKS);
  }

  private tick(): void {
    for (const wait of this.waits) wait.ticks++;
    if (this.isLooking || this.overdue().length === 0) return;
    this.isLooking = true;
    void this.look().finally(() => {
      this.isLooking = false;
    });
  }

  /** Tries a new connection, which also gives the plainest reason. */
  private async look(): Promise<void> {
    const { answers } = this;
    const client = new pg.Client({ ...this.connection, connectionTimeoutMillis: PROBE_MS }).on("error", () => {});
    const refusal: unknown = await client
      .connect()
      .then(() => ask(client, "select 1", PROBE_MS))
      .then(
        () => undefined,
        (error) => error,
      );
    void client.end();
    const overdue = this.overdue();
    if (this.isClosed || overdue.length === 0) return;
    // A server that is full refuses new connections, and goes on answering on the old ones.
    const unreachable = answers === this.answers ? refusal : undefined;
    const fault = unreachable ?? overdue.find((wait) => wait.fault)?.fault;
    this.health.set(fault ? troubleOf(client, fault) : null);
  }
}
