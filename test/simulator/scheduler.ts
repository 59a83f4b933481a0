const realImmediate = globalThis.setImmediate;

/** Whoever a piece of work belongs to. */
export interface Process {
  pid: number;
  machine: string;
  dead: boolean;
  frozenUntil: number;
}

/** Has as much of Node's `Timeout` as Muster uses. */
export class Timer {
  at = 0;

  constructor(
    private readonly scheduler: Scheduler,
    readonly process: Process,
    private readonly delay: number,
    readonly fire: () => void,
    readonly repeats: boolean,
  ) {}

  refresh(): this {
    this.cancel();
    this.at = this.scheduler.now + this.delay;
    this.scheduler.timers.add(this);
    return this;
  }

  cancel(): void {
    this.scheduler.timers.delete(this);
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }
}

/**
 * Virtual time. One timer fires at a time, and all that it sets going runs until it waits for another. Processes meet
 * only through timers, so whatever runs belongs to `current`.
 */
export class Scheduler {
  readonly timers = new Set<Timer>();
  /** The simulator's own. */
  readonly outside: Process = { pid: 0, machine: "", dead: false, frozenUntil: 0 };
  current = this.outside;
  now = Date.UTC(2030, 0, 1);

  after(delay: number, fire: () => void, process = this.current, repeats = false): Timer {
    return new Timer(this, process, Math.ceil(delay), fire, repeats).refresh();
  }

  sleep(delay: number): Promise<void> {
    return new Promise((wake) => this.after(delay, wake));
  }

  async step(): Promise<void> {
    let [next, nextAt] = [undefined as Timer | undefined, Infinity];
    for (const timer of this.timers) {
      const at = Math.max(timer.at, timer.process.frozenUntil);
      if (timer.process.dead) timer.cancel();
      else if (at < nextAt || (next && at === nextAt && timer.at < next.at)) [next, nextAt] = [timer, at];
    }
    if (!next) throw new Error("No timer is left.");
    this.now = nextAt;
    this.current = next.process;
    if (next.repeats) next.refresh();
    else next.cancel();
    next.fire();
    await new Promise(realImmediate);
  }
}
