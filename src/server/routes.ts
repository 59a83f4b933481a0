import { bridgeRoutes } from "./bridge/routes.js";
import { issueRoutes } from "./issues/routes.js";
import { eventRoutes } from "./jobs/event-routes.js";
import { readRoutes } from "./jobs/read-routes.js";
import { startRoutes } from "./jobs/start-routes.js";
import { steerRoutes } from "./jobs/steer-routes.js";
import { projectRoutes } from "./people/project-routes.js";
import { tokenRoutes } from "./people/token-routes.js";
import { userRoutes } from "./people/user-routes.js";

/** The routes that need only the store. A listening server adds those for browsers. */
export const ROUTES = [
  startRoutes,
  readRoutes,
  eventRoutes,
  steerRoutes,
  bridgeRoutes,
  userRoutes,
  tokenRoutes,
  projectRoutes,
  issueRoutes,
].flat();
