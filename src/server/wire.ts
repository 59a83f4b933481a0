// The API as its clients see it, all derived from the routes' schemas. The CLI and the web app import only types.

import type { loginRoutes } from "./people/login.js";
import type { ROUTES } from "./routes.js";
import type { changeRoutes } from "./streams.js";

type Wire = (typeof ROUTES | ReturnType<typeof loginRoutes> | ReturnType<typeof changeRoutes>)[number]["wire"];
type Operations = { [Each in Wire as Each["name"]]: Each };

/** A method and a path, such as `GET /jobs/{id}`. */
export type Operation = keyof Operations;
/** The path's parameters by name, with `query` and `body`. */
export type Input<Name extends Operation> = Operations[Name]["input"];
export type Reply<Name extends Operation> = Operations[Name]["reply"];
export type Body<Name extends Operation> = NonNullable<Input<Name>["body"]>;

/** The operations that reply with a page. */
export type List = { [Name in Operation]: Reply<Name> extends { items: unknown[] } ? Name : never }[Operation];
export type Item<Name extends List> = Reply<Name> extends { items: (infer Each)[] } ? Each : never;

export type { Agent } from "./issues/agent-routes.js";
export type { Autopilot, AutopilotRun } from "./issues/autopilot-routes.js";
export type { ChangedIssue, Issue, IssueJob, IssueListing, NamedTrigger, TimelineEntry } from "./issues/schema.js";
export type { Squad } from "./issues/squad-routes.js";
export type { JobListing } from "./jobs/schema.js";
export type { Page } from "./paging.js";
export type { LinkPreview } from "./people/sign-in.js";
export type { User } from "./people/user-routes.js";
export type { Problem } from "./problem.js";

export type Job = Reply<"GET /jobs/{id}">;
export type Task = Job["tasks"][number];
export type TaskStatus = Task["status"];
export type Delivery = Task["deliveries"][number];
export type Member = Job["members"][number];
export type Run = Job["runs"][number];
export type Approval = Job["approvals"][number];
export type Usage = Job["usage"];
export type WaitingFor = NonNullable<Job["paused"]>;
export type Event = Item<"GET /jobs/{id}/log">;
export type Need = Item<"GET /needs-you">;
export type Change = Reply<"GET /changes">;
export type Fragment = Reply<"GET /jobs/{id}/fragments">;
export type Upload = NonNullable<Body<"POST /jobs/{id}/say">["attach"]>[number];
export type Me = Reply<"GET /me">;
export type Mention = Item<"GET /mentions">;
export type Party = Omit<Mention, "mention">;
export type IssueWork = Reply<"GET /issues/{id}/work">;
export type IssueStatus = Item<"GET /issues">["status"];
export type Webhook = Reply<"PUT /autopilots/{id}/webhook">;
