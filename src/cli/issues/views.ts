import type {
  Agent,
  Autopilot,
  AutopilotRun,
  ChangedIssue,
  Issue,
  IssueJob,
  IssueListing,
  IssueWork,
  NamedTrigger,
  Squad,
  TimelineEntry,
  Webhook,
} from "../../server/wire.js";
import { table } from "../terminal/layout.js";
import { block, brief, type Line, type Span, type Tone, toned } from "../terminal/line.js";
import { count, spending } from "../views/figures.js";
import { pullLines } from "../views/pull-request.js";
import { waitOf } from "../views/task.js";

function listing(head: string[], rows: Line[][], none: string): Line[] {
  return rows.length === 0 ? [none] : table([head.map((name) => toned("dim", name)), ...rows]);
}

export function issueTable(issues: IssueListing[], isFiltered: boolean): Line[] {
  const rows = issues.map((issue) => [
    `#${issue.number}`,
    issue.projectName,
    statusOf(issue),
    issue.assignee?.name ?? "-",
    issue.openJobs > 0 ? String(issue.openJobs) : "-",
    [
      brief(issue.title, 80),
      troubleOf(issue),
      toned("warn", issue.attention ? ` (needs you: ${issue.attention})` : ""),
    ],
  ]);
  return listing(
    ["ISSUE", "PROJECT", "STATUS", "ASSIGNEE", "JOBS", "TITLE"],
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
  const rows = [leader, ...members.filter(({ id }) => id !== leader.id)].map((each) => [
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

function nextOf({ enabled, stopped, ownerName, nextAt, timeZone }: Autopilot): Line {
  if (stopped) return toned("warn", `stopped: ${ownerName} is disabled`);
  if (!enabled) return toned("warn", "off");
  return nextAt === null ? "-" : `${new Date(nextAt).toLocaleString("sv", { timeZone }).slice(0, 16)} ${timeZone}`;
}

export function autopilotTable(rules: Autopilot[]): Line[] {
  const rows = rules.map((rule) => [
    rule.name,
    rule.projectName,
    rule.assignee.name,
    rule.cron === null ? "-" : `${rule.cron} (${rule.timeZone})`,
    nextOf(rule),
    rule.hasWebhook ? "yes" : "no",
    rule.label ?? "-",
  ]);
  const troubles = rules.flatMap(({ name, trouble }): Line[] =>
    trouble ? [[toned("warn", `${name} cannot take in issues: `), brief(trouble, 500)]] : [],
  );
  const none = "No autopilots. Create one: muster autopilot create NAME --assign SQUAD";
  return [
    ...listing(["AUTOPILOT", "PROJECT", "ASSIGNEE", "SCHEDULE", "NEXT", "WEBHOOK", "LABEL"], rows, none),
    ...troubles,
  ];
}

export function runTable(runs: AutopilotRun[]): Line[] {
  const rows = runs.map((run) => [
    momentOf(run.createdAt),
    run.source === "label" ? `label on ${run.key}` : run.source,
    run.outcome,
    run.reason ?? `issue ${run.issueId}`,
  ]);
  return listing(["WHEN", "SOURCE", "OUTCOME", "RESULT"], rows, "It has not fired yet.");
}

export function webhookLines({ url, secret }: Partial<Webhook>): Line[] {
  if (!secret) return ["The webhook is off."];
  return [`Send JSON to ${url} and sign it with this secret, which is shown only now:`, secret];
}

const TONES: Record<string, Tone> = { in_progress: "busy", in_review: "warn", blocked: "bad", done: "good" };

const OUTCOMES = {
  queued: "queued",
  coalesced: "added to its job that has not started",
  deferred: "deferred until its current job ends",
};

const CAUSES = { assignment: "called on the assignee", report: "reported back", fallback: "got no answer" };

const PULL_NEWS = { opened: "received", stopped: "needs a person for", merged: "merged", closed: "closed" };

/** In the reader's time zone. */
export function momentOf(at: number): string {
  return new Date(at).toLocaleString("sv").slice(0, 16);
}

export function statusOf({ status }: IssueListing): Span {
  return toned(TONES[status] ?? "dim", status);
}

const TROUBLES = { asks: "waits for an answer", paused: "is paused", failed: "has failed" };

function troubleOf({ trouble }: IssueListing): Span {
  return toned("warn", trouble ? ` (${trouble.agentName} ${TROUBLES[trouble.kind]})` : "");
}

function headline(issue: IssueListing): Span[] {
  const assignee = issue.assignee ? `, assigned to ${issue.assignee.name}` : "";
  const held = issue.held ? ", waiting for its dependencies" : "";
  return [toned("strong", `#${issue.number} ${issue.title}`), "  ", statusOf(issue), assignee + held, troubleOf(issue)];
}

function triggerLine({ target, outcome, reason, message, fallback }: NamedTrigger): Line {
  const result =
    outcome === "blocked" ? toned("bad", `blocked (${reason}): ${brief(message ?? "", 400)}`) : OUTCOMES[outcome];
  return [`  → ${target.name}: `, result, fallback ? "; then the assignee, if it does not answer" : ""];
}

/** A command with no server only queues jobs. */
export function served(queuedHere: boolean): Line[] {
  return queuedHere ? [toned("dim", "Jobs on issues run while `muster serve` does.")] : [];
}

export function outcomeLines(triggers: NamedTrigger[], isLocal: boolean): Line[] {
  if (triggers.length === 0) return ["  It wakes nobody."];
  return [...triggers.map(triggerLine), ...served(isLocal && triggers.some(({ outcome }) => outcome === "queued"))];
}

export function changedLines(issue: ChangedIssue, isLocal: boolean): Line[] {
  return [headline(issue), ...(issue.triggers.length > 0 ? outcomeLines(issue.triggers, isLocal) : [])];
}

function story(entry: TimelineEntry): [string, ...Line[]] {
  const said = (text: string): string[] => block(text, "  | ");
  switch (entry.type) {
    case "comment": {
      const edited = entry.edited ? `, edited by ${entry.edited.by.name}` : "";
      return [`commented (${entry.id}${edited})`, ...said(entry.body), ...entry.triggers.map(triggerLine)];
    }
    case "decision":
      return [`decided: ${entry.outcome}`, ...said(entry.reason)];
    case "created":
      return ["created the issue"];
    case "edited":
      return [`changed its ${entry.fields.join(", ")}`];
    case "assigned":
      return [entry.assignee ? `assigned it to ${entry.assignee.name}` : "unassigned it"];
    case "status":
      return [`moved it to ${entry.to}`];
    case "trigger":
      return [CAUSES[entry.cause], ...entry.triggers.map(triggerLine)];
    case "applied":
      return [`applied its work to ${count(entry.files, "file")} of the checkout`];
    case "pull": {
      const name = entry.pullRequest ? `pull request #${entry.pullRequest.number}` : "a pull request";
      return [`${PULL_NEWS[entry.action]} ${name}`, ...(entry.detail ? said(entry.detail) : [])];
    }
    case "failure":
      return ["did not finish", ...said(entry.reason)];
    case "dropped":
      return [`· a job of ${entry.agent.name} was dropped (${entry.reason})`, ...said(entry.message)];
    case "notice":
      return ["was stopped", ...said(entry.message)];
  }
}

function entryLines(entry: TimelineEntry): Line[] {
  const { author, originator, createdAt } = entry;
  const authority = originator && originator.id !== author.id ? ` for ${originator.name}` : "";
  const [what, ...rest] = story(entry);
  return [
    [toned("dim", momentOf(createdAt)), " ", toned("strong", author.name), toned("dim", authority), ` ${what}`],
    ...rest,
  ];
}

function jobRow({ id, agentName, isLeader, status, paused }: IssueJob): Line[] {
  return [id, agentName + (isLeader ? " (leader)" : ""), status, paused ? toned("warn", waitOf(paused)) : ""];
}

export function issueLines(issue: Issue): Line[] {
  const section = (title: string, lines: Line[]): Line[] =>
    lines.length > 0 ? ["", toned("strong", title), ...lines] : [];
  const related = (issues: IssueListing[]): Line[] => issues.map((each) => ["  ", ...headline(each)]);
  return [
    headline(issue),
    toned(
      "dim",
      [`project ${issue.projectName}`, issue.branch && `branch ${issue.branch}`, spending(issue.usage)]
        .filter(Boolean)
        .join(", "),
    ),
    ...pullLines({ ...issue, endedAt: issue.updatedAt }),
    ...block(issue.body),
    ...section("Parent", related(issue.parent ? [issue.parent] : [])),
    ...section("Depends on", related(issue.dependencies)),
    ...section("Children", related(issue.children)),
    ...section("Timeline", issue.timeline.flatMap(entryLines)),
    ...section("Jobs", table(issue.jobs.map(jobRow), "  ")),
  ];
}

/** What goes with an issue's patch: how it was checked, and how to take it. */
export function workNotes({ deliveries, taken, cannotApply }: IssueWork, issue: string): Line[] {
  const results = deliveries.flatMap(({ agentName, issueNumber, checked, checks }): Line[] => [
    [`${agentName} on #${issueNumber}: `, checked ? toned("good", "checked") : toned("warn", "not checked")],
    ...checks.map(({ passed, command }) => [
      "  ",
      passed ? toned("good", "passed") : toned("bad", "failed"),
      ` ${brief(command, 100)}`,
    ]),
  ]);
  return [...results, taken ? `It has been ${taken}.` : (cannotApply ?? `To take it: muster issue apply ${issue}`)];
}
