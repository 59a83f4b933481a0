import { startSubagent } from "../../kernel/commands/children.js";
import { type Attachment, attach } from "../../kernel/commands/conversation.js";
import type { Delegate } from "../../kernel/commands/create.js";
import { letTeamStart } from "../../kernel/commands/job.js";
import { notice } from "../../kernel/commands/messages.js";
import { ownerOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { Contender } from "../../store/schema.js";
import type { Assignment, Check, PickMode } from "../../types/assignment.js";
import { contenderName } from "../../types/profile.js";
import { Refusal } from "../../types/refusal.js";
import { listed } from "../../types/text.js";
import { contenderNamed, type Delegator, delegateTo, thinks, withSuccessors } from "../delegate.js";
import type { JobRequest } from "../protocol.js";

/** A job's attempts, before any exists. */
export interface Attempts {
  pick: PickMode;
  assignment: Assignment;
  contenders: Delegate[];
  /** It runs only if the job is given more work. The reviewer runs as it would. */
  lead: Contender;
  /** All that may come to run before the job ends. */
  members: Delegate[];
}

/** The attempts that a request asks for, or `null`. `lead` is how the job's lead would have run. */
export function draftAttempts(request: JobRequest, ofJob: Assignment, lead: Delegator): Attempts | null {
  const { plan } = request;
  const { attempts = plan?.attempts, pick: asked = plan?.pick } = request;
  if (attempts === undefined) {
    if (asked === undefined) return null;
    throw new Refusal("bad_attempts", "There is nothing to pick from. Give the job attempts too.", ["pick"]);
  }
  refuseConflicts(request);
  const { settings } = lead.project;
  const count = typeof attempts === "number" ? attempts : attempts.length;
  if (count > settings.limits.members) {
    const message = `That makes ${count} attempts, and a job may have ${settings.limits.members} members.`;
    throw new Refusal("over_limit", `${message} Use fewer, or raise limits.members in the settings.`, ["attempts"]);
  }

  const contenders = Array.from({ length: count }, (_, index) => {
    const place = ["attempts", index];
    const first = typeof attempts === "number" ? lead : contenderNamed(attempts[index] ?? "", lead, place);
    if (first.policy.roots.length > 0) return withSuccessors(first, lead);
    const message = `The profile "${first.profile.name}" is read-only, and an attempt has to change files. Name another.`;
    throw new Refusal("bad_attempts", message, place);
  });

  // As an attempt's own, the project's checks also run on one that has changed nothing.
  const checks =
    ofJob.checks.length > 0 ? ofJob.checks : settings.checks.map((command): Check => ({ command, by: "person" }));
  const pick = asked ?? "first";
  if (pick === "first" && checks.length === 0) {
    const advice = "Give a check with --check, or choose with --pick review or --pick ask.";
    throw new Refusal("no_check", `With no check, the first attempt to finish would only be the fastest. ${advice}`);
  }

  const hasModel = ({ profile }: Contender): boolean =>
    thinks(profile) && (profile.runner !== "model" || !!profile.model);
  const { profile, policy } = [lead, ...contenders].find(hasModel) ?? lead;
  const { reviewer = { name: "", description: "", instructions: "" } } = lead.project;
  const reviewers = pick === "review" ? [delegateTo({ ...reviewer, escalate: [] }, { ...lead, profile })] : [];
  const assignment: Assignment = { ...ofJob, checks, isolation: "worktree", apart: true };
  return { pick, assignment, contenders, lead: { profile, policy }, members: [...contenders, ...reviewers] };
}

function refuseConflicts({ plan, readOnly, planFirst, conversation, isolation }: JobRequest): void {
  const why = [
    (plan?.members?.length || plan?.tasks?.length) && "each attempt does the whole job, so there is no team",
    plan?.lead === true && "no lead runs beside them",
    readOnly && "a read-only job has no changes to compare",
    planFirst && "no lead runs that could propose a plan",
    conversation && "no lead runs that could hold a conversation",
    isolation === "shared" && "each needs a worktree, so the isolation cannot be shared",
  ].find(Boolean);
  if (!why) return;
  throw new Refusal("bad_attempts", `This job cannot have attempts: ${why}. Leave out one or the other.`, ["attempts"]);
}

export async function startAttempts(
  tx: JobTransaction,
  { assignment, contenders }: Attempts,
  attachments: Attachment[],
): Promise<void> {
  await letTeamStart(tx);
  const lineUp: string[] = [];
  for (const [index, delegate] of contenders.entries()) {
    const task = await startSubagent(tx, await tx.root(), `attempt-${index + 1}`, {
      assignment,
      delegate,
      callKey: null,
    });
    const owner = await ownerOf(tx, task);
    if (owner) await attach(tx, owner, attachments);
    lineUp.push(`${task.name} is ${contenderName(delegate.profile)}`);
  }
  notice(tx, `${listed(lineUp)}.`);
}
