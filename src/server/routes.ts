import type { MusterOptions } from "../api.js";
import { openHost } from "../open.js";
import { registerProject } from "../people/projects.js";
import { ensureWorkspace } from "../people/users.js";
import { createApp } from "./app.js";
import { agentRoutes } from "./issues/agent-routes.js";
import { autopilotRoutes } from "./issues/autopilot-routes.js";
import { commentRoutes } from "./issues/comment-routes.js";
import { issueRoutes } from "./issues/issue-routes.js";
import { squadRoutes } from "./issues/squad-routes.js";
import { webhookRoutes } from "./issues/webhook-routes.js";
import { workRoutes } from "./issues/work-routes.js";
import { conversationRoutes } from "./jobs/conversation-routes.js";
import { eventRoutes } from "./jobs/event-routes.js";
import { readRoutes } from "./jobs/read-routes.js";
import { startRoutes } from "./jobs/start-routes.js";
import { steerRoutes } from "./jobs/steer-routes.js";
import { projectRoutes } from "./people/project-routes.js";
import { tokenRoutes } from "./people/token-routes.js";
import { userRoutes } from "./people/user-routes.js";

/** The routes that need only the store. A listening server adds those for browsers. */
export const ROUTES = [
  ...[startRoutes, readRoutes, eventRoutes, steerRoutes, conversationRoutes, userRoutes, tokenRoutes, projectRoutes],
  ...[issueRoutes, workRoutes, commentRoutes, agentRoutes, squadRoutes, autopilotRoutes, webhookRoutes],
].flat();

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
