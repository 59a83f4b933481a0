import { keyOfCall } from "../../kernel/commands/finish.js";
import { storedCall } from "../../kernel/queries/log.js";
import type { OpenCall } from "../../store/schema.js";
import { Waiting } from "../../tools/job-tool.js";
import type { WaitingFor } from "../../types/task.js";
import type { ToolCall } from "../../types/transcript.js";
import { answer, type Bench } from "./calls.js";
import type { Lease } from "./lease.js";

/**
 * Answers a member's open calls in order. While they wait for other tasks, the run is held. A wait for a person may
 * take days, so that is returned, and the run ends.
 */
export async function settleCalls(bench: Bench, known: Map<string, ToolCall>): Promise<WaitingFor | undefined> {
  const { lease } = bench;
  const isOpen = (call: OpenCall): boolean =>
    lease.seen.member.turn.calls.some((each) => keyOfCall(each) === keyOfCall(call));

  while (lease.seen.member.turn.calls.length > 0) {
    const since = lease.wakes;
    const waits: WaitingFor[] = [];
    for (const open of lease.seen.member.turn.calls) {
      if (!isOpen(open)) continue;
      const call = known.get(keyOfCall(open)) ?? (await lease.act((tx) => storedCall(tx, open)));
      known.set(keyOfCall(open), call);
      try {
        await answer(bench, open, call);
      } catch (error) {
        if (!(error instanceof Waiting)) throw error;
        waits.push(error.wait);
        if (!error.beside) break;
      }
    }
    const last = waits.at(-1);
    if (!last || lease.seen.member.turn.calls.length === 0) continue;
    if (last.kind === "approval" || last.kind === "person") return last;
    const tasks = waits.flatMap((wait) => (wait.kind === "children" ? wait.tasks : []));
    await lease.hold(last.kind === "children" ? { kind: "children", tasks } : last, since);
  }
  return undefined;
}

/** Tries until there is nothing more to wait for. The run is held meanwhile, since an outside agent's process cannot be put aside. */
export async function patiently<T>(lease: Lease, attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    const since = lease.wakes;
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Waiting)) throw error;
      await lease.hold(error.wait, since);
    }
  }
}
