import { Refusal } from "../types/refusal.js";
import type { Health } from "./health.js";
import type { JobRow } from "./schema.js";
import type { Executor } from "./statement.js";

/** One transaction. */
export interface Session extends Executor {
  /** The store's clock when the transaction began or last waited for a lock, in milliseconds. */
  now: number;
  /** Reads a job; in a writing transaction, keeps other writers from it until the end. */
  lockJob(id: string): Promise<JobRow | undefined>;
  /** Keeps whoever asks for the same name waiting until the transaction ends. Take it before any job. */
  lock(name: string): Promise<void>;
  /**
   * Tells other processes, once the transaction commits, that a job changed and when it next needs dispatching.
   * A workspace's id stands for whatever else in it has changed.
   */
  announce(jobId: string, dueAt: number | null): Promise<void>;
}

/** Passes lines of under 7,000 bytes to other processes. Nothing is stored, and any line may be lost. */
export interface Channel {
  send(topic: string, line: string): void;
  /** Returns a function that stops it. */
  listen(topic: string, listener: (line: string) => void): () => void;
  close(): void;
}

/** `work` is run again if its transaction was lost, so it must have no effect outside its session. */
export interface Store {
  /** Name a job if `work` locks it before all else. That saves a trip to a server. */
  write<T>(work: (session: Session) => Promise<T>, jobId?: string): Promise<T>;
  /** Sees one consistent state. */
  read<T>(work: (session: Session) => Promise<T>): Promise<T>;
  /** Hints at what another process announced, or with no id, at anything. Returns a function that stops them. */
  listen(listener: (jobId?: string) => void): () => void;
  /** Where nodes share a database: hands each due job to one node that serves, as a hint. Returns what stops it. */
  serveDue?(take: (jobId: string) => Promise<void>): Promise<() => Promise<void>>;
  /** Unset where no other process can open the store. */
  readonly channel?: Channel;
  /** Unset where the store is a file, whose faults are thrown. */
  readonly health?: Health;
  close(): Promise<void>;
}

export function closed(): Refusal {
  return new Refusal("closed", "This Muster is closed. Open another with openMuster().");
}
