import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ProcessId } from "../types/process.js";

/** How long a group has to tidy up before it is killed. */
const GRACE_MS = 1000;
const LINUX = process.platform === "linux";

interface Entry {
  pid: number;
  group: number;
  zombie: boolean;
  started: string;
}

/** `null` if there is no such process. */
export function identify(pid: number): ProcessId | null {
  const entry = entryOf(pid);
  return entry && { pid, started: `${entry.started}|${sessionMark(pid)}` };
}

export function isAlive(id: ProcessId): boolean {
  const entry = entryOf(id.pid);
  return entry !== null && !entry.zombie && entry.started === partsOf(id).started;
}

/** Ends the group that `id` leads or led, and resolves once none of it is left. */
export async function endGroup(id: ProcessId): Promise<void> {
  if (!signal(id.pid, 0) || !ownsGroup(id)) return;
  signal(id.pid, "SIGTERM");
  for (let waited = 0, pause = 2; membersOf(id.pid).length > 0; waited += pause, pause = Math.min(pause * 2, 100)) {
    if (waited >= GRACE_MS && !signal(id.pid, "SIGKILL")) return;
    await sleep(pause);
  }
}

/** A pid is never handed out while a group bears it, so a stranger with the leader's pid means that ours is gone. */
function ownsGroup(id: ProcessId): boolean {
  const { started, session } = partsOf(id);
  const leader = entryOf(id.pid);
  if (leader) return leader.started === started;
  if (!started.startsWith(`${boot()} `)) return false;
  return membersOf(id.pid).some((member) => sessionMark(member.pid) === session);
}

function partsOf(id: ProcessId): { started: string; session: string } {
  const [started = "", session = ""] = id.started.split("|");
  return { started, session };
}

/** Linux numbers each session's scheduling group and never reuses the number, which tells leaderless groups apart. */
function sessionMark(pid: number): string {
  return LINUX ? (/\d+/.exec(readProc(`${pid}/autogroup`))?.[0] ?? "") : "";
}

function signal(group: number, name: NodeJS.Signals | 0): boolean {
  // 0 and 1 would mean our own group and everybody.
  if (!Number.isInteger(group) || group <= 1) return false;
  try {
    return process.kill(-group, name);
  } catch {
    return false;
  }
}

function membersOf(group: number): Entry[] {
  if (!signal(group, 0)) return [];
  const all = LINUX ? readdirSync("/proc").flatMap((name) => entryOf(Number(name)) ?? []) : ps(["-A"]);
  return all.filter((entry) => entry.group === group && !entry.zombie);
}

function entryOf(pid: number): Entry | null {
  if (!Number.isInteger(pid) || pid <= 0) return null;
  if (!LINUX) return ps(["-p", String(pid)])[0] ?? null;
  const stat = readProc(`${pid}/stat`);
  if (!stat) return null;
  // The program's name comes first, and may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { pid, group: Number(fields[2]), zombie: /[ZX]/.test(fields[0] ?? ""), started: `${boot()} ${fields[19]}` };
}

function ps(selection: string[]): Entry[] {
  const lines = ask("/bin/ps", [...selection, "-o", "pid=,pgid=,state=,lstart="]).split("\n");
  return lines.flatMap((line) => {
    const [pid, group, state, ...date] = line.trim().split(/\s+/);
    if (!state) return [];
    const started = `${boot()} ${date.join(" ")}`;
    return { pid: Number(pid), group: Number(group), zombie: state.startsWith("Z"), started };
  });
}

let bootId: string | undefined;

function boot(): string {
  bootId ??= (
    LINUX ? readProc("sys/kernel/random/boot_id") : ask("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"])
  ).trim();
  return bootId;
}

function ask(program: string, args: string[]): string {
  return spawnSync(program, args, { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" } }).stdout ?? "";
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch (error) {
    // Anything else, such as running out of descriptors, must not read as "this process is dead".
    if (/^(ENOENT|ESRCH|EACCES|EPERM)$/.test((error as NodeJS.ErrnoException).code ?? "")) return "";
    throw error;
  }
}
