import type { ChangedIssue, Issue, IssueJob, IssueListing, NamedTrigger, TimelineEntry } from "../../server/wire.js";
import { block, brief, type Line, type Span, type Tone, toned } from "../terminal/line.js";
import { table } from "../terminal/table.js";
import { spending } from "../views/figures.js";
import { waitOf } from "../views/task.js";

const TONES: Record<string, Tone> = { in_progress: "busy", in_review: "warn", blocked: "bad", done: "good" };

const OUTCOMES = {
  queued: "queued",
  coalesced: "added to its job that has not started",
  deferred: "deferred until its current job ends",
};

const CAUSES = { assignment: "called on the assignee", report: "reported back", fallback: "got no answer" };

/** In the reader's time zone. */
export function momentOf(at: number): string {
  return new Date(at).toLocaleString("sv").slice(0, 16);
}

export function statusOf({ status }: IssueListing): Span {
  return toned(TONES[status] ?? "dim", status);
}

function headline(issue: IssueListing): Span[] {
  const assignee = issue.assignee ? `, assigned to ${issue.assignee.name}` : "";
  const held = issue.held ? ", waiting for its dependencies" : "";
  return [toned("strong", `#${issue.number} ${issue.title}`), "  ", statusOf(issue), assignee + held];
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
    toned("dim", [issue.branch && `branch ${issue.branch}`, spending(issue.usage)].filter(Boolean).join(", ")),
    ...block(issue.body),
    ...section("Parent", related(issue.parent ? [issue.parent] : [])),
    ...section("Depends on", related(issue.dependencies)),
    ...section("Children", related(issue.children)),
    ...section("Timeline", issue.timeline.flatMap(entryLines)),
    ...section("Jobs", table(issue.jobs.map(jobRow), "  ")),
  ];
}
