import { isFolder } from "../config/files.js";
import type { Host } from "../runtime/host.js";
import { Membership } from "../runtime/nodes/membership.js";

/** How long a step may take to end when a node stops. Under the 30 seconds that supervisors commonly allow. */
export const DRAIN_MS = 20_000;

/** Runs the jobs that came through a server, of every project whose registered directory is on this machine. */
export async function serveJobs(host: Host): Promise<void> {
  await (await host.scheduler()).join(new Membership(host, ({ dir }) => (isFolder(dir) ? dir : undefined)));
}
