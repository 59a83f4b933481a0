import { randomBytes } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { MusterOptions } from "../api.js";
import { resolveHome } from "../config/home.js";
import { loadUserSettings } from "../config/load-settings.js";
import type { Settings } from "../config/settings.js";
import { Kernel } from "../kernel/kernel.js";
import { areNeighbours } from "../kernel/rules/hosts.js";
import type { Environment } from "../nouns/json.js";
import type { StartJob } from "../protocols/protocol.js";
import { openStore } from "../store/open.js";
import type { NodeId } from "../store/schema.js";
import { closed as storeClosed } from "../store/store.js";
import { isAlive } from "../workspace/process-id.js";
import { openBridge } from "./bridge/peers.js";
import { HoldBacks } from "./hold-backs.js";
import { thisNode } from "./nodes/identity.js";
import type { Runtime } from "./runtime.js";
import { traceJobs } from "./traces.js";

/** One process's hold on a store. Reading needs no more than this; the runtime is loaded when something is to run. */
export interface Host {
  kernel: Kernel;
  /** The real path of the project that commands are about, unless they name another. */
  dir: string;
  home: string;
  env: Environment;
  /** The user's, without any project's. */
  settings: Settings;
  options: MusterOptions;
  node: NodeId;
  /** What it knows as a node, once it serves: its clones by registered directory, and all nodes' functions. */
  cluster?: { clones: ReadonlyMap<string, string>; functions: string[] };
  /** Where the server in this process listens, if there is one. */
  serverUrl?: string;
  /** Aborted once the host is closing. */
  closed: AbortSignal;
  holdBacks: HoldBacks;
  newId(): string;
  /** Between 0 and 1. */
  random(): number;
  /** Whether a process is known to be dead. Of one on another host, only its lease tells. */
  isGone(node: NodeId): boolean;
  startJob: StartJob;
  runtime(): Promise<Runtime>;
  /** Parks what runs here. `drainMs` is how long runs get to reach the end of their steps. */
  close(options?: { drainMs?: number }): Promise<void>;
}

/** How long closing waits for a database on the network, once the runs have had their time. */
const PARKING_MS = 30_000;

/** No letter in it can be mistaken for a digit. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

function newId(): string {
  return Array.from(randomBytes(12), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

export async function openHost(options: MusterOptions = {}): Promise<Host> {
  const env = options.env ?? process.env;
  const [given, home] = [resolve(options.dir ?? "."), resolveHome(env, options.home)];
  const settings = await loadUserSettings({ home, env });
  const { database, leaseSeconds } = settings;
  const store = await openStore({ home, database, clock: Date.now, leaseMs: leaseSeconds * 1000 });
  const node = thisNode(home, database !== undefined);
  const closed = new AbortController();
  let runtime: Promise<Runtime> | undefined;
  let closeTraces: (() => Promise<void>) | undefined;
  let closing: Promise<void> | undefined;

  const host: Host = {
    kernel: new Kernel(store, newId),
    dir: realOrAsGiven(given),
    home: realOrAsGiven(home),
    env,
    settings,
    options,
    node,
    closed: closed.signal,
    holdBacks: new HoldBacks(),
    newId,
    random: Math.random,
    isGone: (other) => areNeighbours(other, node) && !isAlive(other),
    async startJob(command, request) {
      const { draftJob } = await import("./start.js");
      return (await draftJob(host, { ...request, dir: host.cluster?.clones.get(request.dir) ?? request.dir }))(command);
    },
    runtime() {
      closed.signal.throwIfAborted();
      closeTraces ??= traceJobs(host);
      runtime ??= import("./runtime.js").then(({ Runtime }) => new Runtime(host));
      return runtime;
    },
    close({ drainMs = 0 } = {}) {
      closing ??= (async () => {
        closed.abort(storeClosed());
        try {
          const parked = Promise.resolve(runtime).then((running) => running?.close(drainMs));
          const done = parked.finally(closeBridge).finally(closeTraces);
          // With the database down, nothing can be parked. The leases then lapse as after a crash.
          await (database ? Promise.race([done, sleep(drainMs + PARKING_MS, undefined, { ref: false })]) : done);
        } finally {
          await store.close();
        }
      })();
      return closing;
    },
  };
  const closeBridge = await openBridge(host);
  return host;
}

function realOrAsGiven(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
