import type { Author, IssueRow, Party, TimelineRow } from "../store/squad-schema.js";
import { head, lines, paragraphs } from "../types/text.js";
import { writeMention } from "./mentions.js";
import { describeTrigger, quoted } from "./prompts.js";
import { assigneeOf, childrenOf, dependenciesOf, labelOf, openJobsOn, timelineOf } from "./queries.js";
import { editNote, nameOf } from "./scene.js";
import { get, type View } from "./transaction.js";

/** How much of the discussion one reading gives, counted from its end. */
const DISCUSSION_CHARS = 60_000;

export async function mentionOf(view: View, who: Party | Author): Promise<string> {
  const { type, id } = who;
  const name = await nameOf(view, who);
  return type === "autopilot" || type === "github" ? name : writeMention({ type, id }, name);
}

/** An issue as an agent reads it. */
export async function readIssue(view: View, issue: IssueRow): Promise<string> {
  const parent = issue.parentId === null ? undefined : await get(view, "issues", issue.parentId);
  const assignee = assigneeOf(issue);
  const facts = [`Status: ${issue.status}`, `Assignee: ${assignee ? await mentionOf(view, assignee) : "nobody"}`];
  facts.push(`Asked for by: ${await mentionOf(view, { type: "user", id: issue.originatorId })}`);
  const related = {
    Parent: parent ? [parent] : [],
    "Depends on": await dependenciesOf(view, issue.id),
    Child: await childrenOf(view, issue),
  };
  for (const [relation, issues] of Object.entries(related)) {
    for (const each of issues) facts.push(`${relation}: ${labelOf(each)} (${each.status})`);
  }
  for (const { agentId: id, status } of await openJobsOn(view, issue.id)) {
    facts.push(`Job: ${await nameOf(view, { type: "agent", id })} (${status})`);
  }
  const discussion = await discussionOf(view, issue);
  return paragraphs(
    `# ${labelOf(issue)}`,
    lines(...facts),
    issue.body,
    parent?.body && `## Its parent\n\n${head(parent.body, 4000)}`,
    discussion.length > 0 && "## Discussion",
    ...discussion,
  );
}

async function discussionOf(view: View, issue: IssueRow): Promise<string[]> {
  const shown: string[] = [];
  let room = DISCUSSION_CHARS;
  for (const row of (await timelineOf(view, issue.id)).toReversed()) {
    const text = await describe(view, row);
    room -= text.length;
    if (room < 0) return ["(Earlier entries are left out.)", ...shown];
    if (text) shown.unshift(text);
  }
  return shown;
}

async function describe(view: View, { id, author, entry }: TimelineRow): Promise<string> {
  const who = await mentionOf(view, author);
  switch (entry.type) {
    case "comment": {
      const blocked = entry.triggers.filter(({ outcome }) => outcome === "blocked");
      const said = `${who} commented (id ${id})${await editNote(view, author, entry)}:`;
      return lines(said, quoted(entry.body), ...blocked.map(describeTrigger));
    }
    case "decision":
      return lines(`${who} recorded ${entry.outcome}:`, quoted(entry.reason));
    case "failure":
      return lines(`${who} did not finish:`, quoted(entry.reason));
    case "status":
      return `${who} moved the issue to ${entry.to}.`;
    default:
      return "";
  }
}
