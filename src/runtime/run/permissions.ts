import { join } from "node:path";
import { loadRules } from "../../config/project.js";
import { decideApproval, requestApproval, waitFor } from "../../kernel/commands/approvals.js";
import { Waiting } from "../../kernel/commands/runs.js";
import { countInRound } from "../../kernel/commands/steps.js";
import { lineOf, ownerOf } from "../../kernel/queries/tasks.js";
import { asJoined } from "../../kernel/rules/escalation.js";
import type { ApprovalRow, Lock, MemberRow } from "../../store/schema.js";
import { decide } from "../../tools/gate.js";
import type { Request } from "../../tools/job-tool.js";
import { basePolicy, coversTool, intersect, narrow } from "../../tools/policy.js";
import type { Policy } from "../../types/policy.js";
import { intersectRoots } from "../../types/task.js";
import { memberFolder, projectFolder, type Scope } from "../../workspace/paths.js";
import { keptApart } from "../../workspace/worktree/apart.js";
import type { Run } from "./run.js";

/** What the settings allow at this moment. */
export async function livePolicy({ context, project, started: { job } }: Run): Promise<Policy> {
  const { home, env, options } = context;
  return basePolicy(
    await loadRules({ dir: project.dir, home, env, trust: options.trust ?? job.setup.trust ?? undefined }),
  );
}

/** A contender that takes over from the lead has no more power than that had. */
function leadsPolicy(live: Policy, lead: MemberRow): Policy {
  const own = narrow(live, lead.profile);
  return lead.profile.contenders?.at ? narrow(own, asJoined(lead).profile) : own;
}

/** What confines a member at this moment: its snapshot, the settings as they are now, and its task's ancestors. */
export async function scopeOf(run: Run): Promise<Scope> {
  const { context, project, env } = run;
  const { site, dir } = run.workspace;
  const { job } = run.started;
  const { home } = context;
  const live = await livePolicy(run);

  return run.act(async (tx, state) => {
    const { member } = state;
    // Nobody delegated to the lead, so the settings reach it whichever way they change. After attempts it runs as a
    // contender, whose profile alone lacks the limits of the job's.
    const own =
      member.role === "lead" && !tx.job.setup.pick ? leadsPolicy(live, member) : intersect(member.policy, live);
    const [task, ...ancestors] = await lineOf(tx, state.task);
    const outerRoots = ancestors.reduce(
      (roots, { assignment }) => intersectRoots(roots, assignment.roots),
      task?.writes && !tx.job.setup.planning ? own.roots : [],
    );
    const line = new Set([task, ...ancestors].map((each) => each?.id));
    // No sandbox may hold a command, so until the plan is approved no rule spares one its question.
    const inForce = (rules: string[]): string[] =>
      tx.job.setup.planning ? rules.filter((rule) => !/^(bash|\*)/i.test(rule)) : rules;
    const { branch } = tx.job.setup;
    const isApart = [task, ...ancestors].some((each) => each?.assignment.apart);
    const busy: Lock[] = [];
    for (const lock of tx.job.locks.filter((each) => each.site === site && !line.has(each.taskId))) {
      // A lock lasts until its run has ended, but a task whose work is accepted has nothing left to guard.
      if ((await tx.tasks.get(lock.taskId)).status !== "completed") busy.push(lock);
    }
    return {
      dir,
      project: { root: project.root, subfolder: project.subfolder },
      policy: {
        ...own,
        allow: own.allow.map(inForce),
        roots: intersectRoots(outerRoots, task?.assignment.roots ?? []),
      },
      outerRoots,
      busy,
      granted: inForce(tx.job.granted),
      readable: [...new Set(project.skills.map(({ folder }) => folder))],
      ...(isApart && branch && { apart: keptApart(dir, branch.name) }),
      home,
      seal: job.setup.seal,
      scratch: join(memberFolder(home, job.id, member.id), "scratch"),
      cache: join(projectFolder(home, job.dir), "cache"),
      env: run.agentEnv,
      personEnv: env,
      redact: run.redact,
      commandSeconds: project.settings.limits.commandSeconds,
    };
  });
}

const NOBODY_APPROVES = "Nobody is there to approve calls in this job.";

function denialOf({ answer, request }: ApprovalRow, ifDenied: Request["ifDenied"]): string {
  const why = answer ?? "The person gave no reason.";
  if (ifDenied) return ifDenied(why);
  return `This call needed approval (${request.reason}) and was denied. ${why} Go on without it, or report that the task needs it.`;
}

/** A member whose profile has no shell is still held to the checks that its delegator set. */
function withDelegatorsTools(run: Run, scope: Scope): Promise<Scope> {
  return run.act(async (tx, { member, task }) => {
    const delegator = task?.parentId ? await ownerOf(tx, await tx.tasks.get(task.parentId)) : null;
    if (!delegator) return scope;
    const { tools, deny } = delegator.policy;
    const lifted = member.profile.permissions?.deny.filter((rule) => coversTool(rule, "bash") && !deny.includes(rule));
    return {
      ...scope,
      policy: { ...scope.policy, tools, deny: scope.policy.deny.filter((rule) => !lifted?.includes(rule)) },
    };
  });
}

/** For each request, why it may not go ahead, or `null`. Throws `Waiting` while a person has yet to say. */
export async function permit(run: Run, scope: Scope, requests: Request[]): Promise<(string | null)[]> {
  const decisions = await Promise.all(
    requests.map(async ({ access, delegated }) =>
      decide(access, delegated ? await withDelegatorsTools(run, scope) : scope),
    ),
  );
  if (decisions.every(({ verdict }) => verdict === "allow")) return requests.map(() => null);

  const approver = run.context.options.approve;
  const answers = await run.act(async (tx, { member, task }) => {
    const answers: (ApprovalRow | string | null)[] = [];
    for (const [index, { name: tool, args }] of requests.entries()) {
      const decision = decisions[index];
      if (decision?.verdict === "deny" && decision.write && task) countInRound(tx, task, "refusedWrites");
      if (decision?.verdict !== "ask") {
        answers.push(decision?.verdict === "deny" ? decision.reason : null);
        continue;
      }
      const approval = await requestApproval(tx, member, { tool, args, reason: decision.reason, like: decision.like });
      if (approval.status === "pending" && approver === "all") await decideApproval(tx, approval, "approved");
      if (approval.status === "pending" && approver === "none") {
        await decideApproval(tx, approval, "denied", { answer: NOBODY_APPROVES });
      }
      answers.push(approval);
    }
    return answers;
  });

  return answers.map((answer, index) => {
    if (answer === null || typeof answer === "string") return answer;
    if (answer.status === "pending") throw new Waiting(waitFor(answer));
    return answer.status === "approved" ? null : denialOf(answer, requests[index]?.ifDenied);
  });
}
