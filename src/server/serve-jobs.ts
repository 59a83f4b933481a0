import { isFolder } from "../config/folders.js";
import { originOf } from "../people/origins.js";
import type { Host } from "../runtime/host.js";

/** Runs the jobs that came through a server. One that was parked on the host is not taken up unasked. */
export async function serveJobs(host: Host): Promise<void> {
  const hasOrigin = async (id: string): Promise<boolean> =>
    (await host.kernel.store.read((session) => originOf(session, id))) !== undefined;
  (await host.runtime()).serve(({ id, dir }) => isFolder(dir) && hasOrigin(id));
}
