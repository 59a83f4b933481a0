import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { PROGRAM } from "../support/cli.js";

interface Node {
  child: ChildProcess;
  /** Set once it serves. */
  address?: { url: string; token: string };
  isFrozen?: boolean;
  /** Its first line may still be read after this, since it takes up jobs before it prints that. */
  isKilled?: boolean;
}

const NODES = 3;
/** Each node has a key of its own for the model, which tells whose request is whose. */
export const KEY = "NODE_KEY";

const pick = <T>(items: T[]) => items[Math.floor(Math.random() * items.length)];

/** Three `muster serve` processes, each started again when it dies. `wrapper` is a command that they run under. */
export function startFleet({ dir, env }: { dir: string; env: Record<string, string> }, wrapper: string[] = []) {
  const nodes: Node[] = [];
  /** The last words of each node that served, and then ended without being killed. */
  const deaths: string[] = [];
  let isOver = false;

  function start(slot: number) {
    const [program = "", ...args] = [
      ...wrapper,
      process.execPath,
      PROGRAM,
      "serve",
      "--dir",
      dir,
      "--port",
      "0",
      "--json",
    ];
    const child = spawn(program, args, { cwd: dir, env: { ...env, [KEY]: `dummy-key-${slot}` } });
    const node: Node = { child };
    let log = "";
    nodes[slot] = node;
    child.stderr.on("data", (text) => {
      log = (log + text).slice(-3000);
    });
    createInterface(child.stdout).once("line", (line) => {
      node.address = JSON.parse(line);
    });
    child.on("close", async (code, signal) => {
      if (node.address && !node.isKilled) deaths.push(`Ended with ${signal ?? code}: ${log}`);
      node.address = undefined;
      await sleep(300);
      if (!isOver) start(slot);
    });
  }
  for (let slot = 0; slot < NODES; slot++) start(slot);
  onTestFinished(async () => {
    isOver = true;
    await Promise.all(nodes.map(({ child }) => child.kill("SIGKILL") && once(child, "exit")));
  });

  const ready = () => nodes.filter(({ address, isFrozen, isKilled }) => address && !isFrozen && !isKilled);

  return {
    deaths,
    started: () => vi.waitUntil(() => ready().length === NODES, { timeout: 120_000 }),
    async kill(slot: number) {
      const node = nodes[slot] as Node;
      node.isKilled = node.child.kill("SIGKILL");
    },
    async freeze(slot: number, ms: number) {
      const node = nodes[slot] as Node;
      node.isFrozen = node.child.kill("SIGSTOP");
      await sleep(ms);
      node.isFrozen = !node.child.kill("SIGCONT");
    },
    /** Asks one node after another until one has answered in full. With a body, it is a POST under that key. */
    async request(path: string, post?: { key: string; body: object }): Promise<string> {
      for (; !isOver; await sleep(200)) {
        const { url, token } = pick(ready())?.address ?? {};
        if (!url) continue;
        const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
        const reply = await fetch(`${url}/api/v1${path}`, {
          headers,
          signal: AbortSignal.timeout(10_000),
          ...(post && { method: "POST", body: JSON.stringify(post.body) }),
          ...(post && { headers: { ...headers, "idempotency-key": post.key } }),
        })
          .then(async (response) => ({ status: response.status, text: await response.text() }))
          .catch(() => null);
        if (reply && reply.status < 300) return reply.text;
        if (reply && reply.status < 500) throw new Error(`${path} was refused: ${reply.text}`);
      }
      throw new Error("The fleet has stopped.");
    },
  };
}

export type Fleet = ReturnType<typeof startFleet>;
