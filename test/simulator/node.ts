import { openHost } from "../../src/open.js";
import type { Host } from "../../src/runtime/host.js";
import { jobOf } from "../../src/runtime/job.js";
import { model, tally } from "./agents.js";
import { isExpected, Link } from "./link.js";
import type { Process } from "./scheduler.js";
import { DIR, LEASE_MS, world } from "./world.js";

const THAW_MS = 60;

/** One process of Muster's. */
export class Node implements Process {
  readonly pid = world.nodes.push(this);
  readonly link = new Link(this);
  dead = false;
  frozenUntil = 0;
  /** Set while it takes requests. */
  host: Host | undefined;

  constructor(
    readonly machine: string,
    delay: number,
  ) {
    this.does(() => this.boot(), delay);
  }

  /** Runs something in this process. It may be refused, or meet a full disk. */
  does(work: () => Promise<unknown>, delay = 0): void {
    const begin = async () => work();
    const check = (error: Error) => world.expect(isExpected(error), "no request breaks", String(error?.stack));
    world.scheduler.after(delay, () => begin().catch(check), this);
  }

  /** Ends the process at once. Another starts in its place, before or after its leases have run out. */
  kill(): void {
    if (this.dead) return;
    [this.dead, this.host] = [true, undefined];
    new Node(this.machine, world.random.pick([5, 200, 2 * LEASE_MS]));
  }

  private async boot(): Promise<void> {
    const { approve, serving } = world.weather;
    const host = await openHost({ dir: DIR, home: "/home", env: {}, model, runners: { tally }, approve });
    this.host = host;
    if (serving) (await host.scheduler()).serve(() => true);
    else for (const { job } of world.ledger.unfinished()) this.does(() => jobOf(host, job.id).resume());
  }
}

export function readyNodes(): Node[] {
  return world.nodes.filter(({ host }) => host);
}

/** A frozen node that has just lost a run wakes soon after, while its late writes can still do harm. */
export function thawLosers(): void {
  const { random, scheduler, ledger } = world;
  for (const node of world.nodes) {
    if (node.frozenUntil <= scheduler.now + THAW_MS) continue;
    const runs = ledger.unfinished().flatMap((book) => book.runs);
    const hasLost = runs.some(({ node: { pid }, stop, endedAt }) => pid === node.pid && stop === "lost" && !endedAt);
    if (hasLost) node.frozenUntil = scheduler.now + random.between(0, THAW_MS);
  }
}

/** Does one node some harm. */
export function strike(): void {
  const { random, scheduler } = world;
  const node = random.pick(readyNodes());
  const host = node?.host;
  if (!host) return;
  const fault = random.pick(["crashes", "crashes", "freezes", "freezes", "shutdowns"]);
  world.note(fault, `node ${node.pid}`);
  if (fault === "crashes") node.kill();
  else if (fault === "freezes") node.frozenUntil = scheduler.now + random.pick([1, 3, 3]) * LEASE_MS;
  else {
    node.host = undefined;
    node.does(() => host.close({ drainMs: random.pick([0, 50]) }).finally(() => node.kill()));
  }
}
