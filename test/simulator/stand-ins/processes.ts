import type { ProcessId } from "../../../src/types/process.js";
import { checkCommand } from "../invariants/effects.js";
import { world } from "../world.js";

export * from "../../../src/workspace/process.js";

export const identify = (): ProcessId => ({ pid: world.scheduler.current.pid, started: "once" });
export const isAlive = ({ pid }: ProcessId) => world.nodes[pid - 1]?.dead === false;
export const sandboxStatus = async () => ({ available: true, kind: "bubblewrap" });
export const isSandboxed = async () => true;
export const shellIn = () => "sh";

/** No command leaves a process behind. */
export const endGroup = async () => {};

/** Takes a while and changes nothing. While the storm lasts it may fail, which for a hook is a hold. */
export async function runShell({ command, signal }: { command: string; signal: AbortSignal }) {
  const { random, scheduler } = world;
  signal.throwIfAborted();
  checkCommand(command);
  await scheduler.sleep(random.between(1, 80));
  signal.throwIfAborted();
  const exitCode = world.stormy && random.chance(0.35) ? 2 : 0;
  return { exitCode, timedOut: false, stdout: "", stderr: "", output: "" };
}
