import type { Host } from "../runtime/host.js";
import { messageOf } from "../types/refusal.js";

/** Why no job could start in this project now, if none could. The operator learns it before the first caller does. */
export async function obstacleIn(host: Host, dir: string): Promise<string | null> {
  const { draftJob } = await import("../runtime/start.js");
  // A draft that is never created writes nothing.
  return draftJob(host, { dir, goal: "Any goal." }).then(() => null, messageOf);
}
