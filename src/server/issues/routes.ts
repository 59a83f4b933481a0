import { agentRoutes } from "./agent-routes.js";
import { autopilotRoutes } from "./autopilot-routes.js";
import { commentRoutes } from "./comment-routes.js";
import { issueReads } from "./issue-reads.js";
import { issueWrites } from "./issue-writes.js";
import { squadRoutes } from "./squad-routes.js";
import { webhookRoutes } from "./webhook-routes.js";

export const issueRoutes = [
  issueReads,
  issueWrites,
  commentRoutes,
  agentRoutes,
  squadRoutes,
  autopilotRoutes,
  webhookRoutes,
].flat();
