import type { Route } from "../route.js";
import { agentRoutes } from "./agent-routes.js";
import { autopilotRoutes } from "./autopilot-routes.js";
import { commentRoutes } from "./comment-routes.js";
import { issueReads } from "./issue-reads.js";
import { issueWrites } from "./issue-writes.js";
import { rosterRoutes } from "./squad-routes.js";
import { webhookRoutes } from "./webhook-routes.js";

export const squadRoutes: Route[] = [
  ...[issueReads, issueWrites, commentRoutes].flat(),
  ...[agentRoutes, rosterRoutes, autopilotRoutes, webhookRoutes].flat(),
];
