import type { Project } from "../../config/project.js";
import { letJobWrite, reopenJob } from "../../kernel/commands/job.js";
import { sendMessage } from "../../kernel/commands/messages.js";
import type { Command } from "../../kernel/kernel.js";
import { unfinishedChildrenOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { strictest } from "../../tools/gate/decision.js";
import { decideDelegation } from "../../tools/gate.js";
import { basePolicy, narrow } from "../../tools/policy.js";
import type { Environment, Json } from "../../types/json.js";
import type { Policy } from "../../types/policy.js";
import { Refusal } from "../../types/refusal.js";
import { isFinished } from "../../types/task.js";
import { lines, listed } from "../../types/text.js";
import { type Permitting, permitProfiles } from "../delegate.js";
import type { TeamSpec } from "../team/declare.js";
import { replanSchema, replanTeam } from "../team/plan-tools.js";
import { WAIT_NOW } from "../team/text.js";
import { TALKED_OUT, WAIT_NEXT } from "./text.js";

// What an MCP client does as a job's lead. It has no run, so its commands need no fence.

export interface Setting {
  project: Project;
  env: Environment;
}

/** A client cannot wait for an approval, so a rule that asks refuses. */
function permitting(project: Project, policy: Policy): Permitting {
  return {
    project,
    permit: async (requests) =>
      requests.map(({ access }) => {
        const decision = strictest(access.map(({ profile }) => decideDelegation(profile, { policy, granted: [] })));
        if (decision.verdict === "allow") return null;
        return lines(
          decision.reason,
          decision.verdict === "ask" && "Nobody can be asked from here. Use another profile.",
        );
      }),
  };
}

export function permitTeam({ project }: Setting, { members = [] }: TeamSpec): Promise<void> {
  const profiles = members.map(({ profile }) => profile);
  return permitProfiles(
    { name: "team_create", args: null },
    profiles,
    permitting(project, basePolicy(project.settings)),
  );
}

export async function replan(command: Command, jobId: string, { project, env }: Setting, args: Json): Promise<string> {
  const tx = await command.job(jobId);
  const [root, lead] = [await tx.root(), await tx.lead()];
  if (tx.job.endedAt !== null) await reopenJob(tx, "Its lead changed the plan.", "team");
  else await checkIsOpen(tx);

  const policy = narrow(basePolicy(project.settings), lead.profile);
  const { text } = await replanTeam(replanSchema.parse(args), {
    ...permitting(project, policy),
    scope: async () => ({ dir: project.dir, env, policy }),
    commit: async (work) => ({ text: await work(tx, { member: lead }), isError: false }),
  });
  if (!root.writes && (await unfinishedChildrenOf(tx, root)).some(({ writes }) => writes)) {
    await letJobWrite(tx);
  }
  return text.replace(WAIT_NOW, WAIT_NEXT);
}

export async function send(tx: JobTransaction, to: string, text: string): Promise<string> {
  await checkIsOpen(tx);
  const { reached, refused } = await sendMessage(tx, await tx.lead(), to, text);
  const left = refused.length > 0 && `Not sent to ${listed(refused)}. ${TALKED_OUT}`;
  return lines(reached.length > 0 && `Sent to ${listed(reached)}.`, left, WAIT_NEXT);
}

async function checkIsOpen(tx: JobTransaction): Promise<void> {
  if (!isFinished((await tx.root()).status) && !(await tx.lead()).turn.open) return;
  const advice = "Call team_wait for its result. After that, team_replan can revise a task or add one.";
  throw new Refusal("job_finished", `Nobody in job ${tx.job.id} is working any more. ${advice}`);
}
