import { z } from "zod";
import { mayManage } from "../../issues/rights.js";
import type { View } from "../../issues/transaction.js";
import type { Actor } from "../../people/actor.js";
import type { AutopilotRow, FiringRow } from "../../store/squad-schema.js";
import { timeSchema } from "../fields.js";
import { named } from "./timeline-records.js";
import { partySchema } from "./timeline-schema.js";

export const autopilotSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    projectId: z.string(),
    ownerId: z.string(),
    assignee: partySchema,
    title: z.string(),
    body: z.string(),
    cron: z.string().nullable(),
    timeZone: z.string(),
    enabled: z.boolean(),
    nextAt: timeSchema.nullable(),
    hasWebhook: z.boolean(),
    canManage: z.boolean(),
    createdAt: timeSchema,
  })
  .meta({ id: "Autopilot" });

export const autopilotRunSchema = z
  .object({
    id: z.string(),
    source: z.enum(["schedule", "webhook", "click"]),
    key: z.string().describe("The slot's time, or the delivery's id."),
    clickedBy: z.string().nullable(),
    squadId: z.string().nullable(),
    outcome: z.enum(["fired", "skipped", "blocked"]),
    reason: z.string().nullable(),
    issueId: z.string().nullable(),
    createdAt: timeSchema,
  })
  .meta({ id: "AutopilotRun" });

export type Autopilot = z.infer<typeof autopilotSchema>;
export type AutopilotRun = z.infer<typeof autopilotRunSchema>;

export async function toAutopilot(view: View, actor: Actor, rule: AutopilotRow): Promise<Autopilot> {
  const { id, name, projectId, ownerId, title, body, cron, timeZone, enabled, createdAt } = rule;
  return {
    ...{ id, name, projectId, ownerId, title, body, cron, timeZone, enabled, createdAt },
    assignee: await named(view, { type: rule.assigneeType, id: rule.assigneeId }),
    nextAt: rule.dueAt,
    hasWebhook: rule.secret !== null,
    canManage: mayManage(actor, ownerId),
  };
}

export function toAutopilotRun(run: FiringRow): AutopilotRun {
  const { id, source, key, clickedBy, squadId, outcome, explanation, issueId, createdAt } = run;
  return { id, source, key, clickedBy, squadId, outcome, reason: explanation, issueId, createdAt };
}
