import { findUser } from "../people/users.js";
import type { AgentRow, Author, CommentBody, IssueJobRow, IssueRow, Party, SquadRow } from "../store/squad-schema.js";
import { isFinished } from "../types/task.js";
import { isSame } from "./mentions.js";
import { assigneeOf, openJobsOn } from "./queries.js";
import type { Directory, Person } from "./rights.js";
import type { Principal, RoutingContext } from "./routing.js";
import { find, get, type View } from "./transaction.js";

/** These agents and squads, and the squads' leaders. */
export async function directoryOf(view: View, parties: (Party | null)[]): Promise<Directory> {
  const agents = new Map<string, AgentRow>();
  const squads = new Map<string, SquadRow>();
  for (const party of parties) {
    if (!party || party.type === "user") continue;
    const squad = party.type === "squad" ? await find(view, "squads", party.id) : undefined;
    const agent = await find(view, "agents", squad?.leaderId ?? party.id);
    if (squad) squads.set(squad.id, squad);
    if (agent) agents.set(agent.id, agent);
  }
  return { agents, squads };
}

/** A person with the role that they have now. */
export async function personOf(view: View, userId: string): Promise<Person | null> {
  const user = await findUser(view.session, view.workspaceId, userId);
  return user ? { userId, role: user.role } : null;
}

/** Until a job has started, it can still be given more, or less. */
export async function hasStarted(view: View, job: IssueJobRow): Promise<boolean> {
  if (job.status === "deferred") return false;
  const jobTx = await view.job(job.id);
  return jobTx.job.counts.runs > 0 || isFinished((await jobTx.root()).status);
}

export async function routingContextOf(
  view: View,
  issue: IssueRow,
  principal: Principal,
  targets: Party[],
): Promise<RoutingContext> {
  const assignee = assigneeOf(issue);
  const squad: Party | null = principal.squadId ? { type: "squad", id: principal.squadId } : null;
  const open: RoutingContext["open"] = [];
  for (const job of await openJobsOn(view, issue.id)) open.push({ ...job, started: await hasStarted(view, job) });
  return {
    ...(await directoryOf(view, [...targets, assignee, squad])),
    assignee,
    person: await personOf(view, principal.originatorId),
    open,
    hops: (await get(view, "issues", issue.rootId)).hops,
  };
}

/** For those who read a comment: its words may not be its author's. */
export async function editNote(view: View, author: Author, { edited }: CommentBody): Promise<string> {
  return edited && !isSame(edited.by, author) ? `, as edited by ${await nameOf(view, edited.by)}` : "";
}

export async function nameOf(view: View, { type, id }: Party | Author): Promise<string> {
  if (type === "github") return "GitHub";
  // A timeline names the same few again and again.
  const key = `${type} ${id}`;
  if (!view.seen.has(key)) {
    view.seen.set(
      key,
      await (type === "user" ? findUser(view.session, view.workspaceId, id) : find(view, `${type}s`, id)),
    );
  }
  return (view.seen.get(key) as { name: string } | undefined)?.name ?? "unknown";
}
