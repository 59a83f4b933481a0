import { statSync } from "node:fs";

/** A file system's clock is coarse, so a file this fresh may change again under the same stamp. */
const SETTLE_MS = 2_000;

/** Remembers what was read from each path for as long as the file stays the same. */
export function fileCache<Value>(): (path: string, read: () => Value) => Value {
  const entries = new Map<string, { stamp: string; value: Value }>();
  return (path, read) => {
    const stamp = stampOf(path);
    const entry = entries.get(path);
    if (entry && entry.stamp === stamp) return entry.value;
    const value = read();
    if (stamp) entries.set(path, { stamp, value });
    return value;
  };
}

function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return "absent";
    return Date.now() - stats.mtimeMs < SETTLE_MS ? undefined : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  } catch {
    // Reading it will say what is wrong.
    return undefined;
  }
}
