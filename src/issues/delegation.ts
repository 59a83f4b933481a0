import type { Delegator, IssueJobRow, IssueRow } from "../store/squad-schema.js";
import { whyIdle } from "./dependencies.js";
import { dependenciesOf, familyOf, openJobsOn } from "./queries.js";
import { get, type View } from "./transaction.js";

/** The leader that hears how work ends which this job hands out, also when a worker passes some of its own on. */
export function delegatorFor(job: IssueJobRow | null, issueId: string): Delegator | null {
  if (!job?.squadId) return null;
  const { squadId, originatorId, autopilotId } = job;
  if (job.isLeader) return { squadId, issueId, originatorId, autopilotId };
  return delegatorsOf(job)[0] ?? null;
}

/** The leaders that have asked for this job, once each. */
export function delegatorsOf({ causes }: IssueJobRow): Delegator[] {
  const all = causes.flatMap((cause) => (cause.type === "comment" && cause.delegator) || []);
  return [...new Map(all.map((each) => [each.squadId, each])).values()];
}

/** A child that no leader made is reported to the squad that works on its parent, on the authority of its maker. */
export async function delegatorOfChild(view: View, child: IssueRow): Promise<Delegator | null> {
  if (child.delegator || child.parentId === null) return child.delegator;
  const parent = await get(view, "issues", child.parentId);
  if (parent.assigneeType !== "squad" || parent.assigneeId === null || (await whyIdle(view, parent))) return null;
  const autopilotId = child.author.type === "autopilot" ? child.author.id : null;
  return { squadId: parent.assigneeId, issueId: parent.id, originatorId: child.originatorId, autopilotId };
}

/** The issue itself if a member works on it for this squad, and each issue below it on which work is still to come. */
export async function openWorkOf(view: View, issue: IssueRow, squadId: string | null): Promise<IssueRow[]> {
  const delegators = (await openJobsOn(view, issue.id)).flatMap(delegatorsOf);
  const open = delegators.some((each) => each.squadId === squadId) ? [issue] : [];
  const [below, following] = [new Set([issue.id]), new Set([issue.id])];
  // A parent is older than its children.
  for (const each of await familyOf(view, issue)) {
    if (!below.has(each.parentId ?? "") || each.status === "done" || each.status === "cancelled") continue;
    // One that waits for this very issue to reach review cannot be waited for in turn.
    if (each.held && (await dependenciesOf(view, each.id)).some(({ id }) => following.has(id))) {
      following.add(each.id);
      continue;
    }
    below.add(each.id);
    const isDue =
      each.held || each.status === "in_progress" || (each.status === "todo" && each.assigneeType === "user");
    if (isDue || (await openJobsOn(view, each.id)).length > 0) open.push(each);
  }
  return open;
}
