import type { Project } from "../../config/project.js";
import type { RunState } from "../../kernel/commands/runs.js";
import { isOutsider } from "../../kernel/rules/placement.js";
import { acpRunner } from "../../runners/acp/runner.js";
import { commandRunner } from "../../runners/command/runner.js";
import { functionRunner } from "../../runners/function/runner.js";
import { RunFault, type Runner } from "../../runners/runner.js";
import type { JobRow, MemberRow } from "../../store/schema.js";
import { ALL_DELIVERED } from "../../types/delivery.js";
import { head } from "../../types/text.js";
import type { Context } from "../context.js";
import { givenModel } from "../project.js";

/** Whether a member's work is done by something that reads no prose and picks no tools. */
export function isProgram(job: Readonly<JobRow>, { role, profile }: MemberRow): boolean {
  return profile.runner === "function" || profile.runner === "command" || (role === "lead" && !job.setup.led);
}

/** Whether a member's runner may write files by itself, and not through Muster's tools. */
export function writesItself({ job, member: { role, profile }, task }: RunState): boolean {
  if (role === "lead" && !job.setup.led) return false;
  return profile.runner === "function" ? task?.writes === true : isOutsider(profile);
}

function firstLine(text: string): string {
  return head(text.trim().split("\n")[0] ?? "", 72);
}

export async function runnerFor(
  context: Context,
  job: Readonly<JobRow>,
  member: MemberRow,
  { settings }: Project,
  closingWords?: string,
): Promise<Runner> {
  const { profile } = member;
  // The host stands in for the lead of a job that has none, once nothing under it is at work.
  if (member.role === "lead" && !job.setup.led) {
    return functionRunner(({ goal }) =>
      closingWords === undefined ? { summary: ALL_DELIVERED, title: firstLine(goal) } : { summary: closingWords },
    );
  }
  if (profile.runner === "command") return commandRunner(profile, settings.limits.summaryChars);
  if (profile.runner === "function") {
    const work = context.options.runners?.[profile.name];
    if (work) return functionRunner(work);
    const message = `"${member.name}" is done by the function "${profile.name}". Resume the job from the program that has it.`;
    throw new RunFault(message, { kind: "person" });
  }
  if (profile.runner !== "model") return acpRunner(profile);

  const name = profile.model ?? givenModel(context) ?? settings.model;
  if (name === undefined) {
    throw new RunFault(`"${member.name}" needs a model, and none is configured. Set one, then resume the job.`, {
      kind: "person",
    });
  }
  const { modelRunner } = await import("../../runners/model/runner.js");
  return modelRunner({
    model: name === givenModel(context) ? (context.options.model ?? name) : name,
    settings,
    env: context.env,
  });
}
