import type { Store } from "../../src/store/store.js";
import type { Rules } from "../../src/types/policy.js";
import { Git } from "./git.js";
import { Ledger } from "./ledger.js";
import type { Node } from "./node.js";
import { Random } from "./random.js";
import { Scheduler, type Timer } from "./scheduler.js";

export const DIR = "/project";
export const LEASE_MS = 900;

/** What kind of run a seed is. Each leaves some faults out, so that the others are not drowned. */
function weatherOf(random: Random) {
  return {
    nodes: random.pick([1, 1, 2, 2, 3]),
    machines: random.pick([["a"], ["a"], ["a", "b"]]),
    /** Servers take up any job. Otherwise a process runs only what it is asked to, as on the command line. */
    serving: random.chance(0.7),
    /** Transactions and their answers overtake each other, and some run twice, as on PostgreSQL. */
    networked: random.chance(0.4),
    approve: random.pick(["ask", "ask", "ask", "all", "none"] as const),
    maxResumes: random.pick([0, 1, 3, 3]),
    hooks: random.chance(0.15),
    attempts: random.chance(0.25),
    escalates: random.chance(0.3),
    converses: random.chance(0.25),
    /** How many model calls are answered at random. */
    moves: random.chance(0.015) ? random.between(30, 80) : random.between(2, 12),
    // For each commit:
    faults: random.pick([0, 0.01, 0.03, 0.06]),
    meddling: random.pick([0, 0.02, 0.06]),
    fullDisk: random.pick([0, 0, 0, 0.02]),
    lostWakes: random.pick([0, 0.5, 0.9, 1]),
  };
}

/** Everything that one seed holds. */
export class World {
  readonly random: Random;
  readonly weather: ReturnType<typeof weatherOf>;
  readonly scheduler = new Scheduler();
  readonly ledger = new Ledger();
  readonly git = new Git();
  /** Dead ones included. */
  readonly nodes: Node[] = [];
  /** By absolute path. */
  readonly files = new Map<string, string>();
  /** The marks of the writes and commands that have taken effect. */
  readonly effects = new Set<string>();
  readonly rules: Rules = { allow: [], ask: ["Bash(deploy *)"], deny: ["Edit(**/secret)"] };
  /** Until the faults stop. */
  stormy = true;
  moves = 0;
  violation: string | undefined;
  /** Told of each commit that changed something. */
  onCommit = (): void => {};
  private marks = 0;

  constructor(
    readonly seed: number,
    readonly database: Store,
    /** How often each thing has happened, over all seeds. */
    private readonly tally: Map<string, number>,
    readonly trace?: (line: string) => void,
  ) {
    this.random = new Random(seed);
    this.weather = weatherOf(this.random);
    world = this;
  }

  /** A word that occurs nowhere else in the seed. */
  mark(): string {
    return `x${++this.marks}x`;
  }

  count(what: string): void {
    this.tally.set(what, (this.tally.get(what) ?? 0) + 1);
  }

  /** Counts and traces what the simulator itself does. */
  note(what: string, detail = ""): void {
    this.count(what);
    this.trace?.(`* ${what} ${detail}`);
  }

  /** Never throws, since the code under test would catch that. */
  expect(holds: unknown, invariant: string, detail: string): void {
    if (!holds) this.violation ??= `${invariant}: ${detail}`;
  }
}

export let world: World;

/** From here on this process has the current world's time and chance. */
export function takeOverGlobals(): void {
  const start =
    (repeats: boolean) =>
    (fire: () => void, delay = 0) =>
      world.scheduler.after(delay, fire, undefined, repeats);
  const stop = (timer?: Timer) => timer?.cancel();
  Object.assign(globalThis, { setTimeout: start(false), setImmediate: start(false), setInterval: start(true) });
  Object.assign(globalThis, { clearTimeout: stop, clearImmediate: stop, clearInterval: stop });
  Date.now = () => world.scheduler.now;
  Math.random = () => world.random.next();
  AbortSignal.timeout = (delay) => {
    const controller = new AbortController();
    world.scheduler.after(delay, () => controller.abort());
    return controller.signal;
  };
}
