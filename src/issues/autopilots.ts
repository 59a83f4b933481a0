import { Cron } from "croner";
import { projectNamed } from "../people/projects.js";
import { isAdmin } from "../people/users.js";
import type { AutopilotRow } from "../store/squad-schema.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";
import { checkManages, type Person } from "./access.js";
import { checkUnchanged, forField } from "./fields.js";
import { personOf } from "./queries.js";
import { checkAssignable } from "./status.js";
import { add, find, type IssueTransaction, notFound, save, select, type View } from "./transaction.js";
import { seesAgent } from "./visibility.js";

type Schedule = Pick<AutopilotRow, "cron" | "timeZone" | "enabled">;

interface Assignee {
  type: "agent" | "squad";
  id: string;
}

export interface AutopilotChange extends Partial<Schedule & Pick<AutopilotRow, "name" | "title" | "body" | "label">> {
  assignee?: Assignee;
}

const all = statement<{ workspaceId: string }, AutopilotRow>((db, p) =>
  db.selectFrom("autopilots").selectAll().where("workspaceId", "=", p.workspaceId).where("deletedAt", "is", null),
);

export function autopilotsOf(view: View): Promise<AutopilotRow[]> {
  return select(view, all, {});
}

export function assigneeOfRule({ assigneeType, assigneeId }: AutopilotRow): Assignee {
  return { type: assigneeType, id: assigneeId };
}

/** A rule for a private agent says what that agent does and when, so it is as private as the agent. */
function seesRule(view: View, person: Person, rule: AutopilotRow): Promise<boolean> {
  return seesAgent(view, person, rule.assigneeType === "agent" ? rule.assigneeId : null, rule.ownerId);
}

export async function visibleAutopilots(view: View, person: Person): Promise<AutopilotRow[]> {
  const seen: AutopilotRow[] = [];
  for (const rule of await autopilotsOf(view)) if (await seesRule(view, person, rule)) seen.push(rule);
  return seen;
}

export async function visibleAutopilot(view: View, person: Person, id: string): Promise<AutopilotRow> {
  const rule = await find(view, "autopilots", id);
  if (rule?.deletedAt === null && (await seesRule(view, person, rule))) return rule;
  throw notFound("autopilot");
}

export async function managedAutopilot(view: View, person: Person, id: string): Promise<AutopilotRow> {
  const rule = await visibleAutopilot(view, person, id);
  checkManages(person, rule.ownerId, "autopilot");
  return rule;
}

/** Its owner is disabled, so it has no authority to run on. */
export async function isStopped(view: View, rule: AutopilotRow): Promise<boolean> {
  return (await personOf(view, rule.ownerId)) === null;
}

/** Refuses if the rule is no longer as the caller read it. */
export function checkRuleUnchanged(rule: AutopilotRow, expected: AutopilotChange | undefined): void {
  checkUnchanged<AutopilotChange>("autopilot", { ...rule, assignee: assigneeOfRule(rule) }, expected);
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
  const {
    name,
    assignee,
    title = name,
    body = "",
    cron = null,
    timeZone = "UTC",
    enabled = true,
    label = null,
  } = fields;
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
    label,
    pollAt: enabled && label !== null ? tx.session.now : null,
    explanation: null,
    secret: null,
    lastIssueId: null,
    seq: 0,
    deletedAt: null,
  });
}

export async function changeAutopilot(
  tx: IssueTransaction,
  person: Person,
  id: string,
  { assignee, expected, ...fields }: AutopilotChange & { expected?: AutopilotChange },
): Promise<AutopilotRow> {
  const rule = await managedAutopilot(tx, person, id);
  checkRuleUnchanged(rule, expected);
  if (assignee) {
    // Whoever takes a stopped rule over is checked then.
    const people = (await isStopped(tx, rule)) ? [person.userId] : [person.userId, rule.ownerId];
    for (const id of people) await forField(["assignee"], checkAssignable(tx, id, assignee));
  }
  const { cron = rule.cron, timeZone = rule.timeZone, enabled = rule.enabled, label = rule.label } = fields;
  if (label !== rule.label || enabled !== rule.enabled) {
    await save(tx, "autopilots", rule, {
      pollAt: enabled && label !== null ? tx.session.now : null,
      explanation: null,
    });
  }
  const reschedules = cron !== rule.cron || timeZone !== rule.timeZone || enabled !== rule.enabled;
  const dueAt = reschedules ? firstSlot({ cron, timeZone, enabled }, tx.session.now) : undefined;
  await save(tx, "autopilots", rule, { ...fields, assigneeType: assignee?.type, assigneeId: assignee?.id, dueAt });
  return rule;
}

/** An admin may take any rule over, and anyone may take one that is stopped. From then on it runs on their authority. */
export async function takeOverAutopilot(tx: IssueTransaction, person: Person, rule: AutopilotRow): Promise<void> {
  if (!isAdmin(person) && !(await isStopped(tx, rule))) checkManages(person, rule.ownerId, "autopilot");
  await checkAssignable(tx, person.userId, assigneeOfRule(rule));
  await save(tx, "autopilots", rule, { ownerId: person.userId });
}

/** The issues that it created stay, and so does work on them that is under way. */
export async function deleteAutopilot(tx: IssueTransaction, person: Person, id: string): Promise<void> {
  const rule = await managedAutopilot(tx, person, id);
  await save(tx, "autopilots", rule, {
    deletedAt: tx.session.now,
    enabled: false,
    dueAt: null,
    pollAt: null,
    secret: null,
  });
}

function checkTimeZone(timeZone: string): void {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    const message = `"${timeZone}" is no time zone. Give a name such as Europe/Berlin or UTC.`;
    throw new Refusal("bad_schedule", message, ["timeZone"]);
  }
}

/** The first slot after a moment, or `null` if there is none. */
export function nextSlot(cron: string, timezone: string, after: number): number | null {
  try {
    return new Cron(cron, { timezone, mode: "5-or-6-parts" }).nextRun(new Date(after))?.getTime() ?? null;
  } catch {
    const message = `"${cron}" is no schedule. Give minute, hour, day, month and weekday, such as "0 9 * * 1-5".`;
    throw new Refusal("bad_schedule", message, ["cron"]);
  }
}
