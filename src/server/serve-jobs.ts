import type { Host } from "../runtime/host.js";

export async function serveJobs(host: Host): Promise<void> {
  (await host.runtime()).serve(() => true);
}
