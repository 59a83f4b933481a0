// Reads what processes have used. Other processes are read from /proc, so this needs Linux.
import { readdirSync, readFileSync, statSync } from "node:fs";

const MS_PER_TICK = 10;

function statOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").map(Number);
    const [own, ended] = [fields[11] + fields[12], fields[13] + fields[14]].map((ticks) => ticks * MS_PER_TICK);
    return { pid, parent: fields[1], own, ended };
  } catch {
    return { pid, parent: 0, own: 0, ended: 0 };
  }
}

/** CPU time of a process and of its children, living or ended. */
export function familyCpuMs(pid) {
  const all = readdirSync("/proc").map(Number).filter(Boolean).map(statOf);
  return all.reduce((sum, each) => sum + (each.pid === pid || each.parent === pid ? each.own + each.ended : 0), 0);
}

/** CPU time of this process's children that have ended. */
export function childrenCpuMs() {
  return statOf(process.pid).ended;
}

/** What `work` costs, for each of `count`. CPU time covers all threads, and the database server if there is one. */
export async function measure(count, work, postgres) {
  const serverBefore = postgres ? familyCpuMs(postgres.pid) : 0;
  const [before, start] = [process.cpuUsage(), performance.now()];
  await work();
  const [{ user, system }, wall] = [process.cpuUsage(before), performance.now() - start];
  const server = postgres ? familyCpuMs(postgres.pid) - serverBefore : 0;
  return { cpuMs: ((user + system) / 1000 + server) / count, wallMs: wall / count };
}

/** Close the database first, so that its write-ahead log has been folded in. */
export function megabytesOf(file) {
  return statSync(file).size / 1e6;
}

export function median(numbers) {
  const sorted = numbers.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
