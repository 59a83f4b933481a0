const TICK_MS = 500;
/** A tick that is later than this was not merely kept waiting by other work. */
const LATE_MS = 1000;
const SLEEPS_KEPT = 100;

/**
 * Notices when this process did not run: its machine slept, or it was stopped. It goes by the wall clock, as leases and
 * budgets do. The monotonic clock, and with it every timer, stands still in a machine's sleep but not in a stop.
 */
export class SleepWatch {
  private sleeps: { from: number; to: number }[] = [];
  private seenAt = Date.now();
  private readonly listeners = new Set<() => void>();
  private readonly timer = setInterval(() => this.look(), TICK_MS).unref();

  /** How much of the last `ms` was slept. It is a length and not a time, since a database's clock may differ. */
  sleptInLast(ms: number): number {
    // After a sleep, whoever asks may run before the timer does.
    this.look();
    const since = this.seenAt - ms;
    return this.sleeps.reduce((sum, { from, to }) => sum + Math.max(0, to - Math.max(from, since)), 0);
  }

  /** Returns a function that stops it. */
  onWake(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  close(): void {
    clearInterval(this.timer);
  }

  private look(): void {
    const [from, to] = [this.seenAt, Date.now()];
    this.seenAt = to;
    if (to - from <= TICK_MS + LATE_MS) return;
    this.sleeps = [...this.sleeps, { from, to }].slice(-SLEEPS_KEPT);
    for (const listener of this.listeners) listener();
  }
}
