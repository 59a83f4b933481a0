import { randomBytes } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { hostname } from "node:os";
import { resolve } from "node:path";
import type { MusterOptions } from "../api.js";
import { resolveHome } from "../config/home.js";
import { loadUserSettings } from "../config/load-settings.js";
import type { Settings } from "../config/settings.js";
import { Kernel } from "../kernel/kernel.js";
import type { Environment } from "../nouns/json.js";
import type { StartJob } from "../protocols/protocol.js";
import { openStore } from "../store/open.js";
import type { NodeId } from "../store/schema.js";
import { closed as storeClosed } from "../store/store.js";
import { identify, isAlive } from "../workspace/process-id.js";
import type { Runtime } from "./runtime.js";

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
  /** Aborted once the host is closing. */
  closed: AbortSignal;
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
  const node: NodeId = { host: hostname(), ...(identify(process.pid) ?? { pid: process.pid, started: "" }) };
  const closed = new AbortController();
  let runtime: Promise<Runtime> | undefined;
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
    newId,
    random: Math.random,
    isGone: (other) => other.host === node.host && !isAlive(other),
    async startJob(command, request) {
      const { draftJob } = await import("./start.js");
      return (await draftJob(host, request))(command);
    },
    runtime() {
      closed.signal.throwIfAborted();
      runtime ??= import("./runtime.js").then(({ Runtime }) => new Runtime(host));
      return runtime;
    },
    close({ drainMs = 0 } = {}) {
      closing ??= (async () => {
        closed.abort(storeClosed());
        try {
          await (await runtime)?.close(drainMs);
        } finally {
          await store.close();
        }
      })();
      return closing;
    },
  };
  return host;
}

function realOrAsGiven(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
