import type { Project } from "../config/project.js";
import type { IssueJobRow, SquadMember, SquadRow } from "../store/squad-schema.js";
import { nameKey } from "../types/name.js";
import { lines, paragraphs } from "../types/text.js";
import { CONSULTED, LEADER, OWNS_AS_LEADER, OWNS_AS_WORKER, QUICK_CREATE, WORKER } from "./prompts.js";
import { mentionOf } from "./reading.js";
import { mayInvoke } from "./rights.js";
import { personOf } from "./scene.js";
import { ownsStatus } from "./speaker.js";
import { find, get, type View } from "./transaction.js";

export async function briefingOf(view: View, job: IssueJobRow, project: Project): Promise<string> {
  const agent = await get(view, "agents", job.agentId);
  const self = paragraphs(`You are ${agent.name}.`, agent.description);
  const owns = job.issueId !== null && ownsStatus(job, await get(view, "issues", job.issueId));
  if (!job.isLeader || job.squadId === null) return paragraphs(self, WORKER, owns ? OWNS_AS_WORKER : CONSULTED);

  const squad = await get(view, "squads", job.squadId);
  const isQuick = job.causes.some(({ type }) => type === "request");
  return paragraphs(
    self,
    isQuick ? QUICK_CREATE : LEADER,
    `## The squad: ${squad.name}`,
    squad.description,
    await rosterOf(view, squad, job, project),
    squad.instructions && `## The squad's instructions\n\n${squad.instructions}`,
    !isQuick && (owns ? OWNS_AS_LEADER : CONSULTED),
  );
}

async function rosterOf(view: View, squad: SquadRow, job: IssueJobRow, project: Project): Promise<string> {
  const person = await personOf(view, job.originatorId);
  const leader: Omit<SquadMember, "joinedAt"> = { type: "agent", id: job.agentId, role: "leader (you)" };
  const rows: string[] = [];
  for (const member of [leader, ...squad.roster.filter(({ id }) => id !== leader.id)]) {
    const agent = member.type === "agent" ? await find(view, "agents", member.id) : undefined;
    if (agent?.archived && member !== leader) continue;
    const profile = agent && project.profiles.get(nameKey(agent.profile ?? "default"));
    const skills = profile ? (profile.skills ?? project.skills.map(({ name }) => name)) : [];
    const isClosed = agent && !mayInvoke(person, agent);
    const facts = [
      agent ? "agent" : "person",
      member.role && `role: ${member.role}`,
      !isClosed && skills.length > 0 && `skills: ${skills.join(", ")}`,
      isClosed ? "private, so you cannot wake it for this issue" : agent?.description.replace(/\s+/g, " "),
    ];
    rows.push(`- ${await mentionOf(view, member)}: ${facts.filter(Boolean).join("; ")}`);
  }
  return lines(...rows);
}
