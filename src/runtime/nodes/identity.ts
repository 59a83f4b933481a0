import { randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { NodeId } from "../../store/cluster-schema.js";
import { identify } from "../../workspace/process.js";

const NAMESPACE = "/proc/self/ns/pid";

/** This process. A store in the home itself has no other host to be told from. */
export function thisNode(home: string, sharesStore: boolean): NodeId {
  const node = { host: hostname(), ...(identify(process.pid) ?? { pid: process.pid, started: "" }) };
  if (!sharesStore) return node;
  const [boot] = node.started.split(" ");
  return { ...node, home: idOf(home), space: `${boot} ${existsSync(NAMESPACE) ? readlinkSync(NAMESPACE) : ""}` };
}

/** It is kept in the home, since a machine's name can change while its files stay. */
function idOf(home: string): string {
  const path = join(home, "host-id");
  if (!existsSync(path)) {
    const id = randomUUID();
    const draft = `${path}.${id}`;
    mkdirSync(home, { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${id}\n`);
    try {
      // Of processes that start together, the first to link wins, and none sees half a file.
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(path, "utf8").trim();
}
