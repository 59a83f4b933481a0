import type { Agent, Autopilot, AutopilotRun, IssueListing, Squad, Webhook } from "../../server/wire.js";
import { block, brief, type Line, toned } from "../terminal/line.js";
import { table } from "../terminal/table.js";
import { momentOf, statusOf } from "./issue-view.js";

export { changedLines, issueLines, outcomeLines, served } from "./issue-view.js";

function listing(head: string[], rows: Line[][], none: string): Line[] {
  return rows.length === 0 ? [none] : table([head.map((name) => toned("dim", name)), ...rows]);
}

export function issueTable(issues: IssueListing[], isFiltered: boolean): Line[] {
  const rows = issues.map((issue) => [
    `#${issue.number}`,
    statusOf(issue),
    issue.assignee?.name ?? "-",
    issue.openJobs > 0 ? String(issue.openJobs) : "-",
    [brief(issue.title, 80), toned("warn", issue.attention ? ` (needs you: ${issue.attention})` : "")],
  ]);
  return listing(
    ["ISSUE", "STATUS", "ASSIGNEE", "JOBS", "TITLE"],
    rows,
    isFiltered ? "No issues match." : 'No issues. Create one: muster issue create "TITLE"',
  );
}

export function agentTable(agents: Agent[]): Line[] {
  const rows = agents.map((each) => [
    each.name,
    each.status,
    each.visibility,
    each.profile ?? "-",
    brief(each.description, 60),
  ]);
  return listing(
    ["AGENT", "STATUS", "VISIBILITY", "PROFILE", "DESCRIPTION"],
    rows,
    "No agents. Create one: muster agent create NAME",
  );
}

export function squadTable(squads: Squad[]): Line[] {
  const rows = squads.map((squad) => [
    squad.name + (squad.archived ? " (archived)" : ""),
    squad.leader.name,
    brief(squad.members.map(({ name }) => name).join(", "), 80),
  ]);
  return listing(
    ["SQUAD", "LEADER", "MEMBERS"],
    rows,
    "No squads. Create one: muster squad create NAME --leader AGENT",
  );
}

export function squadLines({ name, archived, description, instructions, leader, members }: Squad): Line[] {
  const rows = [leader, ...members].map((each) => [
    each.name,
    each.type === "user" ? "person" : (each.status ?? "private"),
    each.role,
  ]);
  return [
    [toned("strong", name), archived ? ` is archived. Its issues and autopilots went to ${leader.name}.` : ""],
    ...block(description),
    ...table(rows, "  "),
    ...(instructions ? ["Instructions:", ...block(instructions)] : []),
  ];
}

export function autopilotTable(rules: Autopilot[]): Line[] {
  const rows = rules.map((rule) => [
    rule.name,
    rule.assignee.name,
    rule.cron === null ? "-" : `${rule.cron} (${rule.timeZone})`,
    rule.enabled ? (rule.nextAt === null ? "-" : momentOf(rule.nextAt)) : toned("warn", "off"),
    rule.hasWebhook ? "yes" : "no",
  ]);
  const none = "No autopilots. Create one: muster autopilot create NAME --assign SQUAD";
  return listing(["AUTOPILOT", "ASSIGNEE", "SCHEDULE", "NEXT", "WEBHOOK"], rows, none);
}

export function runTable(runs: AutopilotRun[]): Line[] {
  const rows = runs.map((run) => [
    momentOf(run.createdAt),
    run.source,
    run.outcome,
    run.reason ?? `issue ${run.issueId}`,
  ]);
  return listing(["WHEN", "SOURCE", "OUTCOME", "RESULT"], rows, "It has not fired yet.");
}

export function webhookLines({ path, secret }: Partial<Webhook>): Line[] {
  if (!secret) return ["The webhook is off."];
  return [`Send JSON to ${path} on the server. Sign it with this secret, which is shown only now:`, secret];
}
