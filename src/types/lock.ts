const queues = new Map<string, Promise<unknown>>();

/** Runs the steps that name one `key` one after another, within this process. */
export function withLock<T>(key: string, step: () => Promise<T>): Promise<T> {
  const result = (queues.get(key) ?? Promise.resolve()).then(step);
  const done: Promise<unknown> = result.catch(() => {}).then(() => queues.get(key) === done && queues.delete(key));
  queues.set(key, done);
  return result;
}
