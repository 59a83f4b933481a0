import { projectNamed } from "../people/projects.js";
import type { AutopilotRow } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { checkAssignable } from "./assignment.js";
import { forField } from "./fields.js";
import { checkManages, type Person } from "./rights.js";
import { checkTimeZone, nextSlot } from "./schedule.js";
import { add, get, type IssueTransaction, save, select, type View } from "./transaction.js";

type Schedule = Pick<AutopilotRow, "cron" | "timeZone" | "enabled">;

interface AutopilotChange extends Partial<Schedule & Pick<AutopilotRow, "name" | "title" | "body">> {
  assignee?: { type: "agent" | "squad"; id: string };
}

const all = statement<{ workspaceId: string }, AutopilotRow>((db, p) =>
  db.selectFrom("autopilots").selectAll().where("workspaceId", "=", p.workspaceId),
);

export function autopilotsOf(view: View): Promise<AutopilotRow[]> {
  return select(view, all, {});
}

export async function managedAutopilot(view: View, person: Person, id: string): Promise<AutopilotRow> {
  const rule = await get(view, "autopilots", id);
  checkManages(person, rule.ownerId, "autopilot");
  return rule;
}

function firstSlot({ cron, timeZone, enabled }: Schedule, now: number): number | null {
  checkTimeZone(timeZone);
  if (cron === null) return null;
  const slot = nextSlot(cron, timeZone, now);
  if (slot === null)
    throw new Refusal("bad_schedule", `"${cron}" never comes round. Check its day and month.`, ["cron"]);
  return enabled ? slot : null;
}

export async function createAutopilot(
  tx: IssueTransaction,
  person: Person,
  fields: AutopilotChange & Required<Pick<AutopilotChange, "name" | "assignee">> & { project?: string },
): Promise<AutopilotRow> {
  const { name, assignee, title = name, body = "", cron = null, timeZone = "UTC", enabled = true } = fields;
  await forField(["assignee"], checkAssignable(tx, person.userId, assignee));
  return add(tx, "autopilots", {
    name,
    projectId: (await projectNamed(tx.session, tx.workspaceId, fields.project)).id,
    ownerId: person.userId,
    assigneeType: assignee.type,
    assigneeId: assignee.id,
    title,
    body,
    cron,
    timeZone,
    enabled,
    dueAt: firstSlot({ cron, timeZone, enabled }, tx.session.now),
    secret: null,
    lastIssueId: null,
    seq: 0,
  });
}

export async function changeAutopilot(
  tx: IssueTransaction,
  person: Person,
  id: string,
  { assignee, ...fields }: AutopilotChange,
): Promise<AutopilotRow> {
  const rule = await managedAutopilot(tx, person, id);
  if (assignee) {
    for (const id of [person.userId, rule.ownerId]) await forField(["assignee"], checkAssignable(tx, id, assignee));
  }
  const { cron = rule.cron, timeZone = rule.timeZone, enabled = rule.enabled } = fields;
  const reschedules = cron !== rule.cron || timeZone !== rule.timeZone || enabled !== rule.enabled;
  const dueAt = reschedules ? firstSlot({ cron, timeZone, enabled }, tx.session.now) : undefined;
  await save(tx, "autopilots", rule, { ...fields, assigneeType: assignee?.type, assigneeId: assignee?.id, dueAt });
  return rule;
}
