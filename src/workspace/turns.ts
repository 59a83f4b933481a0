const turns = new Map<string, Promise<unknown>>();

/** Runs the steps that name one `key` one after another, within this process. */
export function inTurn<T>(key: string, step: () => Promise<T>): Promise<T> {
  const result = (turns.get(key) ?? Promise.resolve()).then(step);
  const done: Promise<unknown> = result.catch(() => {}).then(() => turns.get(key) === done && turns.delete(key));
  turns.set(key, done);
  return result;
}
