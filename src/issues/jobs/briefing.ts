import type { Project } from "../../config/project.js";
import { readPullRequest } from "../../runtime/pull-requests.js";
import type {
  Author,
  Cause,
  IssueJobRow,
  IssueRow,
  Party,
  SquadMember,
  SquadRow,
  TimelineRow,
} from "../../store/squad-schema.js";
import { nameKey } from "../../types/name.js";
import { head, lines, listed, paragraphs } from "../../types/text.js";
import { mayInvoke, ownsStatus, type Person } from "../access.js";
import { isNote, writeMention } from "../comments/mentions.js";
import { assigneeOf, childrenOf, dependenciesOf, editNote, labelOf, nameOf, openJobsOn, personOf } from "../queries.js";
import { find, get, type View } from "../transaction.js";
import { seesAgent, seesEntry, visibleJobs, visibleTimeline } from "../visibility.js";
import {
  CONSULTED,
  describeTrigger,
  FEEDBACK,
  LEADER,
  OWNS_AS_LEADER,
  OWNS_AS_WORKER,
  QUICK_CREATE,
  quoted,
  WORKER,
} from "./prompts.js";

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
    const skills = profile
      ? (profile.skills ?? project.skills.flatMap(({ name, forModel }) => (forModel ? name : [])))
      : [];
    const isClosed = agent && !mayInvoke(person, agent);
    const facts = [
      agent ? "agent" : "person",
      member.role && `role: ${member.role}`,
      !isClosed && skills.length > 0 && `skills: ${listed(skills)}`,
      isClosed ? "private, so you cannot wake it for this issue" : agent?.description.replace(/\s+/g, " "),
    ];
    rows.push(`- ${await mentionOf(view, member)}: ${facts.filter(Boolean).join("; ")}`);
  }
  return lines(...rows);
}

/** What a job starts with: the issue, and whatever triggered it, as these read now. */
export async function goalOf(view: View, issue: IssueRow, job: IssueJobRow): Promise<string> {
  const causes: string[] = [];
  for (const cause of job.causes) causes.push(await describeCause(view, cause));
  return paragraphs(
    labelOf(issue),
    issue.body,
    "## Why you were woken",
    ...causes,
    await feedbackFor(view, issue, job),
  );
}

/** Whoever a leader passes a round of feedback on to needs all of it, and not only the leader's account. */
async function feedbackFor(view: View, { rootId }: IssueRow, job: IssueJobRow): Promise<string | false> {
  const isWokenByIt = job.causes.some((cause) => cause.type === "comment" && cause.by.type === "forge");
  if (isWokenByIt) return job.isLeader && FEEDBACK.forLeader;
  const { round, commentId = "" } = (await readPullRequest(view.session, rootId))?.body ?? {};
  const comment = round && (await find(view, "timeline", commentId));
  if (!comment || !(await seesEntry(view, await personOf(view, job.originatorId), comment))) return false;
  return paragraphs(FEEDBACK.forOthers, await describeComment(view, commentId));
}

async function describeCause(view: View, cause: Cause): Promise<string> {
  if (cause.type === "comment") return describeComment(view, cause.commentId);
  if (cause.type !== "assignment") return cause.text;
  const comments: string[] = [];
  for (const id of cause.commentIds ?? []) comments.push(await describeComment(view, id));
  return paragraphs("The issue was assigned to you.", ...comments);
}

async function describeComment(view: View, id: string): Promise<string> {
  const comment = await find(view, "timeline", id);
  if (comment?.entry.type !== "comment") throw new Error(`A job rests on ${id}, which is no comment.`);
  const { author, entry } = comment;
  if (isNote(entry.body)) return "";
  const who = `${await nameOf(view, author)} (${author.type})`;
  return lines(`${who} commented${await editNote(view, author, entry)}:`, quoted(entry.body));
}

/** How much of the discussion one reading gives, counted from its end. */
const DISCUSSION_CHARS = 60_000;
/** A round of feedback can be longer than that by itself. */
const FEEDBACK_CHARS = 8000;

async function mentionOf(view: View, who: Party | Author): Promise<string> {
  const { type, id } = who;
  const name = await nameOf(view, who);
  return type === "autopilot" || type === "github" || type === "forge" ? name : writeMention({ type, id }, name);
}

/** An issue as an agent reads it, which is no more than its originator may. */
export async function readIssue(view: View, issue: IssueRow, job: IssueJobRow): Promise<string> {
  const person = await personOf(view, job.originatorId);
  const parent = issue.parentId === null ? undefined : await get(view, "issues", issue.parentId);
  const assignee = assigneeOf(issue);
  const isSeen = assignee && (await seesAgent(view, person, assignee.id));
  const assigned = isSeen ? await mentionOf(view, assignee) : assignee ? "a private agent" : "nobody";
  const facts = [`Status: ${issue.status}`, `Assignee: ${assigned}`];
  facts.push(`Asked for by: ${await mentionOf(view, { type: "user", id: issue.originatorId })}`);
  const related = {
    Parent: parent ? [parent] : [],
    "Depends on": await dependenciesOf(view, issue.id),
    Child: await childrenOf(view, issue),
  };
  for (const [relation, issues] of Object.entries(related)) {
    for (const each of issues) facts.push(`${relation}: ${labelOf(each)} (${each.status})`);
  }
  for (const { agentId: id, status } of await visibleJobs(view, person, await openJobsOn(view, issue.id))) {
    facts.push(`Job: ${await nameOf(view, { type: "agent", id })} (${status})`);
  }
  const discussion = await discussionOf(view, issue, person);
  return paragraphs(
    `# ${labelOf(issue)}`,
    lines(...facts),
    issue.body,
    parent?.body && `## Its parent\n\n${head(parent.body, 4000)}`,
    discussion.length > 0 && "## Discussion",
    ...discussion,
  );
}

async function discussionOf(view: View, issue: IssueRow, person: Person | null): Promise<string[]> {
  const shown: string[] = [];
  let room = DISCUSSION_CHARS;
  for (const row of (await visibleTimeline(view, person, issue.id)).toReversed()) {
    const text = await describeEntry(view, row);
    room -= text.length;
    if (room < 0) return ["(Earlier entries are left out.)", ...shown];
    if (text) shown.unshift(text);
  }
  return shown;
}

async function describeEntry(view: View, { id, author, entry }: TimelineRow): Promise<string> {
  const who = await mentionOf(view, author);
  switch (entry.type) {
    case "comment": {
      const blocked = entry.triggers.filter(({ outcome }) => outcome === "blocked");
      const said = `${who} commented (id ${id})${await editNote(view, author, entry)}:`;
      const isCut = author.type === "forge" && entry.body.length > FEEDBACK_CHARS;
      if (isCut) return lines(said, quoted(head(entry.body, FEEDBACK_CHARS)), FEEDBACK.isCut);
      return lines(said, quoted(entry.body), ...blocked.map(describeTrigger));
    }
    case "decision":
      return lines(`${who} recorded ${entry.outcome}:`, quoted(entry.reason));
    case "failure":
      return lines(`${who} did not finish:`, quoted(entry.reason));
    case "pull":
      return entry.pullRequest ? `Pull request #${entry.pullRequest.number}: ${entry.action}.` : "";
    case "status":
      return `${who} moved the issue to ${entry.to}.`;
    default:
      return "";
  }
}
