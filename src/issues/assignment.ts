import type { IssueRow, Party, TriggerOutcome } from "../store/squad-schema.js";
import { Refusal } from "../types/refusal.js";
import { unmetDependencies } from "./dependencies.js";
import { assigneeOf } from "./queries.js";
import { admit } from "./rights.js";
import type { Principal } from "./routing.js";
import { directoryOf, personOf } from "./scene.js";
import { type IssueTransaction, save, type View } from "./transaction.js";
import { countTrigger, routeOne, wake } from "./triggers.js";

/** Refuses to give work to an agent or a squad that this person could not invoke, or to a stranger. */
export async function checkAssignable(view: View, userId: string, assignee: Party): Promise<void> {
  if (assignee.type === "user") {
    if (await personOf(view, assignee.id)) return;
    throw new Refusal("not_found", "There is no such person in this workspace. Choose another assignee.");
  }
  const { agent, reason } = admit(await directoryOf(view, [assignee]), await personOf(view, userId), assignee);
  const which = assignee.type === "squad" ? "squad, or its leader" : "agent, or it";
  if (!agent) throw new Refusal("forbidden", `There is no such ${which} is private to someone else. Choose another.`);
  if (!reason) return;
  const who =
    assignee.type === "agent" ? agent.name : agent.archived ? `The squad's leader, ${agent.name},` : "The squad";
  throw new Refusal("archived", `${who} is archived. Choose another, or restore it.`);
}

/** Wakes an issue's assignee, now or once its dependencies are met. Returns nothing while it has to wait. */
export async function startAssignee(
  tx: IssueTransaction,
  issue: IssueRow,
  principal: Principal,
): Promise<TriggerOutcome[]> {
  const assignee = assigneeOf(issue);
  await save(tx, "issues", issue, { held: null });
  if (!assignee || assignee.type === "user" || ["backlog", "done", "cancelled"].includes(issue.status)) return [];

  const route = await routeOne(tx, issue, principal, assignee, "assignment");
  const waits = route.outcome !== "blocked" && (await unmetDependencies(tx, issue)).length > 0;
  const { author, originatorId, autopilotId, squadId } = principal;
  if (waits) await save(tx, "issues", issue, { held: { author, originatorId, autopilotId, squadId } });
  const trigger = waits ? route : await wake(tx, issue, principal, route, { type: "assignment" });
  await countTrigger(tx, issue, principal, trigger, "assignment");
  return waits ? [] : [trigger];
}

/** Lets a held assignment go once nothing holds it, on the authority of whoever made it. */
export async function release(tx: IssueTransaction, issue: IssueRow): Promise<TriggerOutcome[]> {
  if (!issue.held || (await unmetDependencies(tx, issue)).length > 0) return [];
  return startAssignee(tx, issue, { ...issue.held, job: null });
}
