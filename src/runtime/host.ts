import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { MusterOptions } from "../api.js";
import { redactor } from "../config/environment.js";
import { resolveHome } from "../config/files.js";
import { loadUserSettings } from "../config/load-settings.js";
import { Kernel } from "../kernel/kernel.js";
import { areNeighbours } from "../kernel/rules/placement.js";
import type { Protocol, StartJob } from "../protocols/protocol.js";
import { unavailable, untilTrouble } from "../store/health.js";
import { openStore } from "../store/open.js";
import { type Store, closed as storeClosed } from "../store/store.js";
import { messageOf } from "../types/refusal.js";
import { isAlive } from "../workspace/process.js";
import { HeldCommands } from "./background/held.js";
import { Backoffs } from "./backoffs.js";
import { openBridge } from "./bridge/peers.js";
import type { Context } from "./context.js";
import { Fragments } from "./fragments.js";
import { thisNode } from "./nodes/identity.js";
import { type ForgeService, publishOnEnd } from "./pull-requests.js";
import type { Scheduler } from "./scheduler.js";
import { SleepWatch } from "./sleep-watch.js";
import { notifyOfJob } from "./webhooks/jobs.js";

/** One process's hold on a store. Reading needs only its context, so the scheduler is loaded when something is to run. */
export interface Host extends Context {
  scheduler(): Promise<Scheduler>;
  /** Says that the store is in trouble, or has come out of it. A server puts its log here. */
  reportOnStore(message: string, isTrouble: boolean): void;
  /** Parks what runs here. `drainMs` is how long runs get to reach the end of their steps. */
  close(options?: { drainMs?: number }): Promise<void>;
}

/** A job names the protocol of its lead. What every other member follows comes with its role. */
const PROTOCOL_OF_ROLE = { teammate: "team", subagent: "subagent", reviewer: "review" };

/** How long closing waits for a database on the network, once the runs have had their time. */
const PARKING_MS = 30_000;

/** How long child processes get to be ended, once the database has been given up. */
const ENDING_MS = 3000;

/** No letter in it can be mistaken for a digit. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

function newId(): string {
  return Array.from(randomBytes(12), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

export async function createHost(
  options: MusterOptions,
  loadProtocols: (startJob: StartJob) => Promise<Record<string, Protocol>>,
  loadForge: (host: Host) => Promise<ForgeService>,
): Promise<Host> {
  const env = options.env ?? process.env;
  const [given, home] = [resolve(options.dir ?? "."), resolveHome(env, options.home)];
  const settings = await loadUserSettings({ home, env });
  const { database } = settings;
  const redact = redactor(env, settings);
  const leaseMs = settings.leaseSeconds * 1000;
  const store = await openStore({ home, database, clock: Date.now, leaseMs });
  const node = thisNode(home, database !== undefined);
  const closed = new AbortController();
  // Each reader of a job listens to it.
  setMaxListeners(0, closed.signal);
  let scheduler: Promise<Scheduler> | undefined;
  let protocols: ReturnType<typeof loadProtocols> | undefined;
  let forge: Promise<ForgeService> | undefined;
  let lastWarning = "";
  let closing: Promise<void> | undefined;

  const sleepWatch = new SleepWatch();
  const kernel = new Kernel(store, newId, redact, {
    async beforeCommit(tx) {
      await notifyOfJob(tx);
      await publishOnEnd(tx);
    },
    sleptInLast: (ms) => sleepWatch.sleptInLast(ms),
  });

  async function endBackground(): Promise<void> {
    for (const jobId of await host.background.close()) {
      await (await import("./background/unobserved.js")).reportUnobserved(host, jobId).catch(host.warn);
    }
  }

  const host: Host = {
    kernel,
    dir: realOrAsGiven(given),
    home: realOrAsGiven(home),
    env,
    settings,
    options,
    node,
    closed: closed.signal,
    pending: new Set(),
    leaseMs,
    sleep: sleepWatch,
    backoffs: new Backoffs(),
    fragments: new Fragments(store.channel),
    background: new HeldCommands(kernel, (error) => host.warn(error)),
    newId,
    random: Math.random,
    isGone: (other) => areNeighbours(other, node) && !isAlive(other),
    async startJob(command, request) {
      const { draftJob } = await import("./start.js");
      const dir = host.cluster?.clones.get(request.dir) ?? request.dir;
      return (await draftJob(host, { ...request, dir }, command.outside))(command);
    },
    forge() {
      forge ??= loadForge(host);
      return forge;
    },
    async protocolOf({ setup }, role) {
      protocols ??= loadProtocols(host.startJob);
      const protocol = (await protocols)[role === "lead" ? setup.protocol : PROTOCOL_OF_ROLE[role]];
      if (!protocol) throw new Error(`This Muster does not know the protocol "${setup.protocol}".`);
      return protocol;
    },
    warn(error) {
      const message = redact(messageOf(error));
      if (!closed.signal.aborted && message !== lastWarning) process.emitWarning(message, "MusterWarning");
      lastWarning = message;
    },
    reportOnStore: (message) => process.emitWarning(message, "MusterWarning"),
    scheduler() {
      closed.signal.throwIfAborted();
      scheduler ??= import("./scheduler.js").then(({ Scheduler }) => new Scheduler(host));
      return scheduler;
    },
    close({ drainMs = 0 } = {}) {
      closing ??= (async () => {
        closed.abort(storeClosed());
        const parked = Promise.resolve(scheduler).then((running) => running?.close(drainMs));
        const done = parked
          .finally(endBackground)
          .finally(closeBridge)
          .finally(() => Promise.all(host.pending));
        try {
          await (database ? whileStoreAnswers(store, done, drainMs + PARKING_MS) : done);
        } finally {
          sleepWatch.close();
          await store.close();
        }
      })();
      return closing;
    },
  };
  const closeBridge = await untilTrouble(store.health, openBridge(host), async (trouble) => {
    sleepWatch.close();
    await store.close();
    throw unavailable(trouble);
  });
  store.health?.watch((trouble) => {
    const news = trouble ? `${trouble.what} ${trouble.remedy} Work waits until then.` : "The database answers again.";
    host.reportOnStore(redact(news), trouble !== null);
  });
  return host;
}

/** With the database down, nothing can be parked. The leases then lapse as after a crash. */
function whileStoreAnswers(store: Store, parked: Promise<unknown>, mostMs: number): Promise<unknown> {
  const inTime = Promise.race([parked, sleep(mostMs, undefined, { ref: false })]);
  return untilTrouble(store.health, inTime, async () => {
    // That fails whatever waits for the store, and so lets the runs go on to end their processes.
    await store.close();
    await Promise.race([parked.catch(() => {}), sleep(ENDING_MS)]);
  });
}

function realOrAsGiven(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
