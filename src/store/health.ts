import { Refusal } from "../types/refusal.js";

/** Why a store gives no answer. */
export interface Trouble {
  /** Names the database and its address, and never its password. */
  what: string;
  /** Names neither, so anyone may read it. */
  remedy: string;
}

export function unavailable({ what, remedy }: Trouble): Refusal {
  return new Refusal("store_unavailable", `${what} ${remedy}`);
}

/** Whether a store on the network answers. Its transactions wait meanwhile, so this is how anyone learns of it. */
export class Health {
  trouble: Trouble | null = null;
  private readonly listeners = new Set<(trouble: Trouble | null) => void>();

  /** Listeners hear of a new kind of trouble, and of its end. */
  set(trouble: Trouble | null): void {
    if (trouble?.remedy === this.trouble?.remedy) return;
    this.trouble = trouble;
    for (const listener of [...this.listeners]) listener(trouble);
  }

  /** Returns a function that stops it. */
  watch(listener: (trouble: Trouble | null) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/** Waits for `work`, or only until the store is in trouble, and then gives what `instead` does. The work goes on. */
export function untilTrouble<T>(
  health: Health | undefined,
  work: Promise<T>,
  instead: (trouble: Trouble) => T | Promise<T>,
): Promise<T> {
  if (!health) return work;
  return new Promise((resolve, reject) => {
    const giveUp = (trouble: Trouble | null): void => {
      if (!trouble) return;
      stop();
      resolve(Promise.resolve(trouble).then(instead));
    };
    const stop = health.watch(giveUp);
    work.then(resolve, reject).finally(stop);
    giveUp(health.trouble);
  });
}
