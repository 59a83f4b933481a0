import { RunOver, Waiting } from "../../src/kernel/commands/runs.js";
import { Postponed } from "../../src/kernel/kernel.js";
import type { Session, Store } from "../../src/store/store.js";
import { Refusal } from "../../src/types/refusal.js";
import { checkCommit } from "./invariants/commit.js";
import type { Write } from "./ledger.js";
import type { Process } from "./scheduler.js";
import { watched } from "./session.js";
import { world } from "./world.js";

export const FULL_DISK = Object.assign(new Error("database or disk is full"), { code: "SQLITE_FULL" });
const LOST = new Error("The simulated transaction was lost.");

export function isExpected(error: unknown): boolean {
  return error === FULL_DISK || [Refusal, RunOver, Waiting, Postponed].some((kind) => error instanceof kind);
}

/** One process's way to the database, along which things are late, fail, or happen twice. */
export class Link implements Store {
  private readonly listeners = new Set<(jobId?: string) => void>();
  private lastAt = 0;

  constructor(private readonly process: Process) {}

  write<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.send(() => this.commit(work));
  }

  read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.send(() => world.database.read((session) => work(watched(session))));
  }

  listen(listener: (jobId?: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async close(): Promise<void> {}

  private send<T>(transaction: () => Promise<T>): Promise<T> {
    const { scheduler, random, weather } = world;
    const delay = () => (random.chance(0.03) ? random.between(0, 40) : random.between(0, 2));
    world.count("transactions");
    this.lastAt = Math.max(scheduler.now + delay(), weather.networked ? 0 : this.lastAt);

    return new Promise((resolve, reject) => {
      const answer = (settle: () => void) => (weather.networked ? scheduler.after(delay(), settle) : settle());
      const begin = () => {
        transaction().then(
          (result) => answer(() => resolve(result)),
          (error) => {
            if (error instanceof RunOver) world.count("late writes refused");
            if (!isExpected(error)) world.expect(false, "no command breaks", error.stack);
            answer(() => reject(error));
          },
        );
      };
      scheduler.after(this.lastAt - scheduler.now, begin, this.process);
    });
  }

  private async commit<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const { database, random, weather } = world;
    if (weather.networked && world.stormy && random.chance(0.02)) {
      world.note("transactions run twice");
      await database.write((session) => work(session).then(() => Promise.reject(LOST))).catch(() => {});
    }
    const [writes, announced] = [[] as Write[], [] as string[]];
    const result = await database.write(async (session) => {
      const result = await work(watched(session, writes, announced));
      if (writes.length === 0 || !world.stormy || !random.chance(weather.fullDisk)) return result;
      world.note("commits refused for a full disk");
      throw FULL_DISK;
    });
    if (writes.length === 0) return result;
    world.count("commits");
    for (const change of world.ledger.apply(writes)) checkCommit(change);
    for (const { link } of world.nodes) if (link !== this) for (const jobId of announced) link.wake(jobId);
    world.onCommit();
    return result;
  }

  private wake(jobId: string): void {
    const { random, scheduler, weather } = world;
    if (this.process.dead) return;
    if (random.chance(weather.lostWakes)) {
      world.count("wakes lost");
      return;
    }
    const hear = () => {
      for (const listener of this.listeners) listener(weather.networked ? jobId : undefined);
    };
    scheduler.after(random.between(0, 20), hear, this.process);
    if (!random.chance(0.05)) return;
    world.count("wakes doubled");
    scheduler.after(random.between(0, 400), hear, this.process);
  }
}
