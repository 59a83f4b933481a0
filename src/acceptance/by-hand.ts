import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { eventsAfter } from "../kernel/queries/log.js";
import { allMembers } from "../kernel/queries/members.js";
import { isOutsider } from "../kernel/rules/sites.js";
import type { JobTransaction } from "../kernel/transaction.js";
import { toolMeant } from "../tools/arguments.js";
import type { JobCall } from "../tools/job-tool.js";
import { callsOf } from "../types/transcript.js";
import { isProtected } from "../workspace/paths.js";
import type { Offer } from "../workspace/workplace/workplace.js";

/**
 * The configuration files among an offer's changes that a person wrote. The file tools refuse these, so an agent can
 * write one only through a command, and one that changed while no command of the job was running is not an agent's.
 */
export async function writtenByHand({ changes, synced }: Offer, call: JobCall): Promise<string[]> {
  const suspects = synced ? [] : changes.filter(({ path }) => isProtected(path));
  if (suspects.length === 0) return [];
  const spans = await call.act(commandSpans);
  const paths: string[] = [];
  for (const { path } of suspects) {
    // Unlike the time of modification, no program can set this one.
    const at = (await lstat(join(call.workspace.dir, path)).catch(() => null))?.ctimeMs;
    if (at !== undefined && !spans.some(([from, to]) => from <= at && at <= to + 1)) paths.push(path);
  }
  return paths;
}

/** When the job's commands and checks were running. What an outside agent runs is not on record. */
async function commandSpans(tx: JobTransaction): Promise<[from: number, to: number][]> {
  if ((await allMembers(tx)).some(({ profile }) => isOutsider(profile))) return [[0, Infinity]];
  const spans: [number, number][] = [];
  const running = new Map<string, number>();
  for (const event of await eventsAfter(tx, 0, tx.job.seq)) {
    if (event.type === "step.reply") {
      for (const [index, { name }] of callsOf(event).entries()) {
        if (toolMeant(name, ["bash"])) running.set(`${event.seq}.${index}`, event.at);
      }
    }
    if (event.type === "check.started" && !running.has(event.task)) running.set(event.task, event.at);
    if (event.type !== "step.result" && event.type !== "check.finished") continue;
    const key = event.type === "step.result" ? `${event.reply}.${event.index}` : event.task;
    const from = running.get(key);
    if (from !== undefined) spans.push([from, event.at]);
    running.delete(key);
  }
  return [...spans, ...[...running.values()].map((from): [number, number] => [from, Infinity])];
}
