import { withLock as inProcess } from "../../../src/types/lock.js";
import { world } from "../world.js";

/** Simulated processes share this module, and must not share its queues. */
export function withLock<T>(key: string, step: () => Promise<T>): Promise<T> {
  return inProcess(`${world.seed} ${world.scheduler.current.pid} ${key}`, step);
}
