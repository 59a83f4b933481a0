import { runDueAutopilots } from "../../issues/firing.js";
import type { Host } from "../../runtime/host.js";

/** A schedule's finest field is the second. With nothing due, a look is one read of an index. */
const LOOK_EVERY_MS = 1000;

/** Fires autopilots' schedules until the function that it returns is called. */
export function scheduleAutopilots(
  host: Host,
  onFault: (error: unknown) => void,
  changed?: (workspaceId: string) => void,
): () => void {
  let timer: NodeJS.Timeout | undefined = setTimeout(look, 0);

  async function look(): Promise<void> {
    // A slot that met a fault stays due, and the next look tries it again.
    await runDueAutopilots(host.kernel, host.startJob, changed).catch((error: unknown) => timer && onFault(error));
    timer &&= setTimeout(look, LOOK_EVERY_MS);
  }
  return () => {
    clearTimeout(timer);
    timer = undefined;
  };
}
