import { inTurn as inProcess } from "../../../src/workspace/files.js";
import { world } from "../world.js";

export * from "../../../src/workspace/files.js";

/** Simulated processes share this module, and must not share its queues. */
export function inTurn<T>(key: string, step: () => Promise<T>): Promise<T> {
  return inProcess(`${world.seed} ${world.scheduler.current.pid} ${key}`, step);
}
