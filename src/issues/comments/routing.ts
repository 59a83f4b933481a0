import type { Author, BlockReason, IdleReason, IssueJobRow, Party, TriggerOutcome } from "../../store/squad-schema.js";
import { admit, type Directory, type Person, type Principal } from "../access.js";
import { isNote, isSame, readMentions } from "./mentions.js";

export const HOP_LIMIT = 20;
/** Keeps what one job is given within a model's reach. The rest follow in the next. */
export const CAUSES_IN_A_JOB = 20;

/** All that decides whom an act on an issue wakes. */
export interface RoutingContext extends Directory {
  assignee: Party | null;
  /** The principal's originator, unless they have left the workspace. */
  person: Person | null;
  /** The issue's unfinished jobs, oldest first. */
  open: (IssueJobRow & { started: boolean })[];
  hops: number;
  idle: IdleReason | undefined;
}

/** An outcome, with the job that it calls for. `jobId` is set only for one that exists already. */
export interface Route extends TriggerOutcome {
  squadId: string | null;
  isLeader: boolean;
}

/**
 * `comment` is a person's plain comment, which calls on nobody by name. `host` is Muster passing on what was decided
 * earlier, so only the invoke gate applies.
 */
export type Means = "comment" | "mention" | "assignment" | "host";

export interface Comment {
  body: string;
  /** The agent, or the squad of the leader, that wrote what this replies to. */
  repliesTo: Party | null;
  /** Its text before this edit. */
  before?: string;
}

export function addresseesOf(assignee: Party | null, author: Author, { body, repliesTo, before }: Comment): Party[] {
  if (isNote(body)) return [];
  const mentions = readMentions(body);
  const called = mentions.filter(({ type }) => type !== "user");
  if (before !== undefined) {
    const earlier = readMentions(before);
    return called.filter((party) => !earlier.some((each) => isSame(each, party)));
  }
  if (called.length > 0 || author.type !== "user") return called;
  if (repliesTo) return [repliesTo];
  return mentions.length === 0 && assignee && assignee.type !== "user" ? [assignee] : [];
}

/** Whom a comment wakes, and how. The preview and the post both ask this. */
export function routeComment(context: RoutingContext, principal: Principal, comment: Comment): Route[] {
  const routes: Route[] = [];
  let { hops } = context;
  const isPlain = addresseesOf(null, principal.author, comment).length === 0;
  for (const target of addresseesOf(context.assignee, principal.author, comment)) {
    const route = routeTo({ ...context, hops }, principal, target, isPlain ? "comment" : "mention");
    // A squad and its leader, both mentioned, are one agent.
    if (route.outcome !== "blocked" && routes.some((each) => wakes(each, route.agentId))) continue;
    if (makesJob(route)) hops++;
    routes.push(route);
  }
  const assignee = context.assignee && !context.idle && admit(context, context.person, context.assignee).agent;
  if (principal.author.type !== "user" || !assignee || routes.some((route) => wakes(route, assignee.id))) return routes;
  const isBusy = (route: Route): boolean =>
    context.open.some((job) => job.id !== route.jobId && wakes(route, job.agentId));
  return routes.map((route) => (isBusy(route) ? { ...route, fallback: true } : route));
}

export function makesJob({ outcome }: TriggerOutcome): boolean {
  return outcome === "queued" || outcome === "deferred";
}

function wakes(route: Route, agentId: string | null): boolean {
  return route.outcome !== "blocked" && route.agentId === agentId;
}

export function routeTo(context: RoutingContext, principal: Principal, target: Party, means: Means): Route {
  const { agent, reason: refused } = admit(context, context.person, target);
  const agentId = agent?.id ?? (target.type === "agent" ? target.id : null);
  const led = agent ? squadLed(context, principal, target, agent.id, means) : null;
  const route = { target, agentId, squadId: led ?? principal.squadId, isLeader: led !== null };
  const reason = refused ?? (means === "comment" ? context.idle : guard(context, principal, agentId, means));
  if (reason) return { ...route, outcome: "blocked", reason };

  const own = context.open.filter((job) => job.agentId === agentId);
  // A job has one originator, so it never takes in what somebody else asked for.
  const fitting = own.find(
    (job) =>
      !job.started &&
      job.causes.length < CAUSES_IN_A_JOB &&
      job.originatorId === principal.originatorId &&
      job.squadId === route.squadId &&
      job.isLeader === route.isLeader,
  );
  if (fitting) return { ...route, outcome: "coalesced", jobId: fitting.id };
  return { ...route, outcome: own.length > 0 ? "deferred" : "queued" };
}

/** A leader that is mentioned by name, within its own squad's work, comes as the leader. */
function squadLed(
  context: RoutingContext,
  principal: Principal,
  target: Party,
  agentId: string,
  means: Means,
): string | null {
  if (target.type === "squad") return target.id;
  if (means !== "mention") return null;
  const near = [principal.squadId, context.assignee?.id].map((id) => context.squads.get(id ?? ""));
  return near.find((squad) => squad?.leaderId === agentId && !squad.archived)?.id ?? null;
}

function guard(
  context: RoutingContext,
  { job }: Principal,
  agentId: string | null,
  means: Means,
): BlockReason | undefined {
  if (!job || means === "host") return undefined;
  if (means === "mention" && agentId === job.agentId) return "self_trigger";
  if (job.handed.some((each) => each.agentId === agentId && each.by !== means)) return "duplicate_delegation";
  return context.hops >= HOP_LIMIT ? "hop_limit" : undefined;
}
