import type { IssueJobRow, TimelineRow, TriggerOutcome } from "../store/squad-schema.js";
import { mayInvoke, type Person } from "./access.js";
import { jobsOfFamily, timelineOf } from "./queries.js";
import { find, type View } from "./transaction.js";

// An issue is open to its whole workspace, and what a private agent does on it is not. `search.ts` has the rule in SQL.

/** A person sees what an agent does if they may invoke it, or if it was done on their own authority. */
export async function seesAgent(
  view: View,
  person: Person | null,
  agentId: string | null,
  originatorId: string | null = null,
): Promise<boolean> {
  const agent = agentId === null ? undefined : await find(view, "agents", agentId);
  return agent?.visibility !== "private" || mayInvoke(person, agent) || person?.userId === originatorId;
}

export async function visibleJobs(view: View, person: Person | null, jobs: IssueJobRow[]): Promise<IssueJobRow[]> {
  const seen: IssueJobRow[] = [];
  for (const job of jobs) if (await seesAgent(view, person, job.agentId, job.originatorId)) seen.push(job);
  return seen;
}

export async function visibleTriggers(
  view: View,
  person: Person | null,
  triggers: TriggerOutcome[],
  originatorId: string | null = null,
): Promise<TriggerOutcome[]> {
  const seen: TriggerOutcome[] = [];
  for (const each of triggers) {
    // That answer is the same for an agent that does not exist.
    if (each.reason === "not_allowed" || (await seesAgent(view, person, each.agentId, originatorId))) seen.push(each);
  }
  return seen;
}

export async function seesEntry(view: View, person: Person | null, row: TimelineRow): Promise<boolean> {
  const { author, entry, originatorId } = row;
  if (author.type === "agent" && !(await seesAgent(view, person, author.id, originatorId))) return false;
  // The forge writes only on the issue at the top, and tells of the whole family's work.
  if (author.type === "forge" && entry.type !== "status")
    return !(await isClosedTo(view, person, { rootId: row.issueId }));
  return entry.type !== "dropped" || seesAgent(view, person, entry.agentId, originatorId);
}

/** An issue's timeline as this person may read it. */
export async function visibleTimeline(view: View, person: Person | null, issueId: string): Promise<TimelineRow[]> {
  const seen = new Map<string, TimelineRow>();
  for (const row of await timelineOf(view, issueId)) {
    if (!(await seesEntry(view, person, row))) continue;
    const entry = { ...row.entry };
    if ("triggers" in entry) entry.triggers = await visibleTriggers(view, person, entry.triggers, row.originatorId);
    if (entry.type === "comment" && !seen.has(entry.replyTo ?? "")) entry.replyTo = null;
    if (entry.type !== "trigger" || entry.triggers.length > 0) seen.set(row.id, { ...row, entry });
  }
  return [...seen.values()];
}

/** Whether a private agent that this person may not see has worked on a family's branch. */
export async function isClosedTo(view: View, person: Person | null, { rootId }: { rootId: string }): Promise<boolean> {
  const workers = (await jobsOfFamily(view, rootId)).filter(({ isLeader }) => !isLeader);
  return (await visibleJobs(view, person, workers)).length < workers.length;
}
