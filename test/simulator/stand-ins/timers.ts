import { world } from "../world.js";

export const setImmediate = () => world.scheduler.sleep(0);

export async function setTimeout(delay: number, _?: unknown, { signal }: { signal?: AbortSignal } = {}) {
  await world.scheduler.sleep(delay);
  signal?.throwIfAborted();
}
