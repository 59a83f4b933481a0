import { closeSync, type FSWatcher, openSync, watch, writeSync } from "node:fs";

/** Rings this close together are one, which bounds the cost for a busy writer and the delay for a listener. */
const GAP_MS = 20;

/** A file that processes on one host touch to wake each other, since SQLite has no notifications. */
export class Bell {
  private readonly file: number;
  private gap: NodeJS.Timeout | undefined;
  private owed = false;

  constructor(private readonly path: string) {
    this.file = openSync(path, "w", 0o600);
  }

  ring(): void {
    this.owed = true;
    if (this.gap) return;
    this.sound();
    this.gap = setTimeout(() => {
      this.gap = undefined;
      if (this.owed) this.ring();
    }, GAP_MS).unref();
  }

  listen(listener: () => void): () => void {
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(this.path, { persistent: false }, listener).on("error", () => watcher?.close());
    } catch {
      // The system has run out of watches. A ring is only a hint, and the sweep finds what it would have told.
    }
    return () => watcher?.close();
  }

  close(): void {
    clearTimeout(this.gap);
    if (this.owed) this.sound();
    closeSync(this.file);
  }

  private sound(): void {
    this.owed = false;
    try {
      writeSync(this.file, "!", 0);
    } catch {
      // A full disk must not turn a commit that succeeded into an error.
    }
  }
}
