import { WHY_BLOCKED } from "../../issues/prompts.js";
import { nameOf } from "../../issues/scene.js";
import type { View } from "../../issues/transaction.js";
import { type Actor, isAdmin } from "../../people/actor.js";
import type { Author, Party, TimelineRow, TriggerOutcome } from "../../store/squad-schema.js";
import { mapInTurn } from "./call.js";
import type { NamedTrigger, TimelineEntry } from "./timeline-schema.js";

export async function named<const Who extends Party | Author>(view: View, who: Who): Promise<Who & { name: string }> {
  return { ...who, name: await nameOf(view, who) };
}

export function toTriggers(view: View, triggers: TriggerOutcome[]): Promise<NamedTrigger[]> {
  return mapInTurn(triggers, async ({ target, ...trigger }) => ({
    // A name would tell a private agent from one that does not exist.
    target: trigger.reason === "not_allowed" ? { ...target, name: "unknown" } : await named(view, target),
    ...trigger,
    ...(trigger.reason && { message: trigger.message ?? WHY_BLOCKED[trigger.reason] }),
  }));
}

export async function toEntry(view: View, actor: Actor, row: TimelineRow): Promise<TimelineEntry> {
  const { id, author, originatorId, jobId, createdAt, entry } = row;
  const originator = originatorId === null ? null : await named(view, { type: "user", id: originatorId });
  const base = { id, author: await named(view, author), originator, jobId, createdAt };
  switch (entry.type) {
    case "comment": {
      const edited = entry.edited && { by: await named(view, entry.edited.by), at: entry.edited.at };
      const canManage = !actor.run && (isAdmin(actor) || author.id === actor.userId);
      return { ...base, ...entry, triggers: await toTriggers(view, entry.triggers), edited, canManage };
    }
    case "trigger":
      return { ...base, ...entry, triggers: await toTriggers(view, entry.triggers) };
    case "assigned":
      return { ...base, ...entry, assignee: entry.assignee && (await named(view, entry.assignee)) };
    case "dropped": {
      const { agentId, ...rest } = entry;
      return { ...base, ...rest, agent: await named(view, { type: "agent", id: agentId }) };
    }
    default:
      return { ...base, ...entry };
  }
}
