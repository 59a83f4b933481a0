import type { MusterOptions } from "../api.js";
import { openHost } from "../open.js";
import { registerProject } from "../people/projects.js";
import { ensureWorkspace } from "../people/workspaces.js";
import { createApp } from "./app.js";
import { ROUTES } from "./routes.js";

interface LocalApi {
  send(path: string, init: RequestInit): Promise<Response>;
  /** Registers the directory, and gives its project's id. */
  project(): Promise<string>;
  close(): Promise<void>;
}

/** The API with no socket and no token: whoever can open the store is its first owner. It runs no jobs. */
export async function openLocalApi(options: MusterOptions): Promise<LocalApi> {
  const host = await openHost(options);
  const { store } = host.kernel;
  const owner = await store.write(ensureWorkspace);
  const app = createApp({ host, routes: ROUTES, identify: async () => owner });
  return {
    send: async (path, init) => app.request(path, init),
    project: async () => (await store.write((session) => registerProject(session, owner.workspaceId, host.dir))).id,
    close: () => host.close(),
  };
}
