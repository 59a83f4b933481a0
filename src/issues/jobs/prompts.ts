import type { BlockReason, TriggerOutcome } from "../../store/squad-schema.js";
import { lines, paragraphs } from "../../types/text.js";

// What agents on an issue are told.

const MENTIONS =
  "Only a mention written as a link wakes an agent or a squad, and issue_read has these ready to copy. " +
  "A plain @Name, or a mention in code or a quotation, is text. Mention a person to put the issue before them.";

export const WORKER = paragraphs(
  "You are working on an issue. issue_read shows its discussion, and issue_comment adds to it. " +
    "Your summary in complete is posted there for you, and whoever delegated is told when you finish.",
  `${MENTIONS} Never mention anyone just to thank or acknowledge them.`,
);

export const LEADER = paragraphs(
  "You lead a squad. You decide who does what, and do none of the work yourself.",
  lines(
    "1. Read the issue, and its discussion with issue_read.",
    "2. If work is needed, pick members by role and skill. Delegate with one short issue_comment that mentions them, " +
      "or with issue_create for parts that stand alone. Never do both for one member, and do not repeat the issue.",
    "3. Leave routine progress unanswered.",
    "4. Call squad_record, which ends your turn. Do not wait: you are woken when delegated work ends.",
  ),
  MENTIONS,
);

export const QUICK_CREATE =
  "Turn the request into one issue with issue_create: a short title, and a body that keeps every detail given and " +
  "invents none. It is assigned to your squad, and you are woken on it afterwards. Then call squad_record.";

export const OWNS_AS_LEADER =
  "Your squad is assigned this issue, so its status is yours: set in_progress when you delegate, in_review once all " +
  "of it is delivered, and blocked if it needs a person. Only a person marks it done.";
export const OWNS_AS_WORKER =
  "You are assigned this issue. It moves to in_review when you complete, and to blocked if you fail.";
export const CONSULTED = "This issue is not assigned to you, so you cannot change its status.";

export const FEEDBACK = {
  forLeader:
    "Delegate what this feedback needs. Each member that you wake is given all of it, and their summaries answer it. " +
    "The work is pushed once no job is open and the issue is in_review.",
  forOthers: "## Open feedback on the pull request\n\nDeal with the part of it that you were asked for.",
  isCut: "(Cut short. Until it has been answered, each job starts with all of it, under the issue's text.)",
};

export const RECORD_REMINDER = "Your turn ends only with squad_record. Call it now, with what you decided and why.";

export const TOOLS = {
  issue_read: "Read the issue: its text, status, children and discussion, and the mentions of those who took part.",
  issue_comment: "Post a Markdown comment on the issue. The result says whom its mentions woke.",
  issue_create:
    "Create a child of this issue. Its assignee starts once every issue in depends_on is in review or done. " +
    "Children share this issue's branch and budget.",
  quick_create: "Write the issue. It is assigned to your squad.",
  issue_status: "Move the issue to in_progress, blocked or in_review. Only its assignee may.",
  squad_record:
    "Record your decision and end your turn: action if you delegated, answered or moved the issue, " +
    "no_action if nothing was needed, failed if you could not decide.",
};

export const WHY_BLOCKED: Record<BlockReason, string> = {
  self_trigger: "an agent cannot wake itself",
  duplicate_delegation: "this turn has already given it the work another way",
  hop_limit: "agents have woken each other too often, and a person must speak first",
  not_allowed: "there is no such agent or squad, or it may not be invoked on this authority",
  archived: "it is archived",
  cannot_start: "its job could not start",
  dependencies: "the issue waits for its dependencies, so the comment is passed on once those are in review or done",
  backlog: "the issue is in the backlog, so the comment is passed on once it is moved to To do",
  closed: "the issue is done or cancelled, so the comment is passed on only if it is moved back to To do",
};

const WOKEN = {
  queued: "queued",
  coalesced: "added to a job of its own that has not started",
  deferred: "deferred until its current job ends",
};

export function describeTrigger({ target, outcome, reason, message }: TriggerOutcome): string {
  const result =
    outcome === "blocked" ? `blocked (${reason}): ${message ?? WHY_BLOCKED[reason ?? "not_allowed"]}` : WOKEN[outcome];
  return `${target.type} ${target.id}: ${result}`;
}

/** Keeps somebody's text apart from Muster's own, and its mentions from waking anyone if it is copied. */
export function quoted(text: string): string {
  return text.replace(/^/gm, "> ");
}
