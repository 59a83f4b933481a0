import { isFolder } from "../config/folders.js";
import type { Host } from "../runtime/host.js";
import { Membership } from "../runtime/nodes/membership.js";

/** Runs the jobs that came through a server, of every project whose registered directory is on this machine. */
export async function serveJobs(host: Host): Promise<void> {
  await (await host.runtime()).join(new Membership(host, ({ dir }) => (isFolder(dir) ? dir : undefined)));
}
