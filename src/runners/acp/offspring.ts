import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import type { ProcessId, ProcessLog } from "../../types/process.js";
import { endGroup, identify } from "../../workspace/process.js";

/**
 * Agents start their shells in process groups of their own, which outlive the agent's. This finds those groups while
 * they are still its descendants and logs them, so that they end with the run, or after a crash.
 */
export class Offspring {
  private readonly groups = new Map<number, ProcessId>();
  private looking: Promise<void> = Promise.resolve();

  constructor(
    private readonly agent: ProcessId,
    private readonly log: ProcessLog,
  ) {}

  look(): Promise<void> {
    // A run that lost its lease cannot log, but its groups are still remembered here.
    this.looking = this.looking.then(() => this.record()).catch(() => {});
    return this.looking;
  }

  async end(): Promise<void> {
    await this.looking;
    await Promise.all(
      [...this.groups.values()].map(async (id) => {
        await endGroup(id);
        await this.log.ended(id).catch(() => {});
      }),
    );
  }

  private async record(): Promise<void> {
    const table = await processTable();
    // Once the agent is gone its id may be a stranger's.
    if (identify(this.agent.pid)?.started !== this.agent.started) return;
    const family = new Set([this.agent.pid]);
    for (const member of family) for (const { pid, parent } of table) if (parent === member) family.add(pid);

    const found = table
      .filter(({ pid, group }) => pid === group && pid !== this.agent.pid && family.has(pid))
      .flatMap(({ pid }) => identify(pid) ?? [])
      .filter((id) => this.groups.get(id.pid)?.started !== id.started);
    for (const id of found) this.groups.set(id.pid, id);
    for (const id of found) await this.log.started(id);
  }
}

async function processTable(): Promise<{ pid: number; parent: number; group: number }[]> {
  const rows =
    process.platform === "linux"
      ? readdirSync("/proc").flatMap(statOf)
      : (await promisify(execFile)("/bin/ps", ["-Ao", "pid=,state=,ppid=,pgid="], { env: {} })).stdout.split("\n");
  return rows.map((row) => {
    const [pid, , parent, group] = row.trim().split(/\s+/);
    return { pid: Number(pid), parent: Number(parent), group: Number(group) };
  });
}

function statOf(name: string): string[] {
  try {
    return /^\d+$/.test(name) ? [readFileSync(`/proc/${name}/stat`, "latin1").replace(/\(.*\)/s, "")] : [];
  } catch {
    return [];
  }
}
