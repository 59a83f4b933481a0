import { z } from "zod";
import { assignmentFields, memberSchema, poolTaskSchema, toAssignment } from "../../config/plan.js";
import { notice } from "../../kernel/commands/messages.js";
import { amendTask, cancelTask, disband, retireMembers, reviseTask } from "../../kernel/commands/replan.js";
import type { RunState } from "../../kernel/commands/runs.js";
import { addToTeam } from "../../kernel/commands/team.js";
import { restUntilWoken } from "../../kernel/commands/turns.js";
import { ownerOf, taskNamed, unfinishedChildrenOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import { specOf } from "../../tools/arguments.js";
import { defineJobTool, type JobTool } from "../../tools/job-tool.js";
import type { Json, JsonObject } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
import { rootsOverlap } from "../../types/task.js";
import { lines, listed } from "../../types/text.js";
import type { ToolResult } from "../../types/transcript.js";
import type { Scope } from "../../workspace/paths.js";
import { checkIsolation, confine, type Delegator, delegatorOf, type Permitting, permitProfiles } from "../delegate.js";
import { queuedBehind } from "../subagent/text.js";
import { declare, type TeamSpec } from "./declare.js";
import * as text from "./text.js";

const MEMBERS_AT_ONCE = 8;
const OVERLAPS_NAMED = 10;

const members = z.array(memberSchema).describe(text.TEAM_CREATE.members);
const tasks = z.array(poolTaskSchema).optional().describe(text.TEAM_CREATE.tasks);
const wait = z.boolean().optional().describe(text.TEAM_CREATE.wait);
const amendment = z.strictObject(assignmentFields).partial().extend({ name: z.string() });
type Amendment = z.infer<typeof amendment>;

/** As much of a call as planning uses. A lead that has no run can give this too. */
export interface PlanCall extends Permitting {
  scope(): Promise<Pick<Scope, "dir" | "env" | "policy">>;
  commit(work: (tx: JobTransaction, state: Pick<RunState, "member">) => Promise<string>): Promise<ToolResult>;
}

const namesOf = (rows: { name: string }[]): string => listed(rows.map(({ name }) => name));

/** Makes a change of plan in one command: first `before`, then the additions. */
async function change(
  tool: string,
  args: TeamSpec & { amend?: Amendment[]; retire?: string[]; wait?: boolean },
  call: PlanCall,
  before: (tx: JobTransaction, from: Delegator) => Promise<string[]>,
): Promise<ToolResult> {
  const joining = args.members ?? [];
  if (joining.length > MEMBERS_AT_ONCE) {
    const message = `One call takes at most ${MEMBERS_AT_ONCE} members, and this has ${joining.length}. Use fewer with a pool of tasks, or add more with team_replan.`;
    throw new Refusal("over_limit", message);
  }
  const profiles = joining.map(({ profile }) => profile);
  await permitProfiles({ name: tool, args: args as Json }, profiles, call);
  const scope = await call.scope();
  await checkIsolation(
    [...joining, ...(args.tasks ?? []), ...(args.amend ?? [])].map(({ isolation }) => isolation),
    scope,
  );
  return call.commit(async (tx, state) => {
    const from = await delegatorOf(tx, state, scope.policy, call);
    const done = await before(tx, from);
    const created = await addToTeam(tx, declare(args, "model", from));
    if (joining.length > 0) done.push(`Members added: ${namesOf(joining)}.`);
    if (created.length > 0) done.push(`Tasks added: ${namesOf(created)}.`);
    await retireMembers(tx, args.retire ?? []);
    if (args.retire?.length) done.push(`Retired: ${listed(args.retire)}.`);
    if (done.length === 0) throw new Refusal("empty_plan", "That changes nothing. Name at least one member or task.");
    if (args.wait) restUntilWoken(tx, state.member);
    return lines(...done, ...(await overlaps(tx, created)), !args.wait && text.WAIT_NOW);
  });
}

async function overlaps(tx: JobTransaction, created: TaskRow[]): Promise<string[]> {
  const shares = (task: TaskRow): boolean => task.writes && task.assignment.isolation !== "worktree";
  if (tx.job.setup.isolation !== "shared" || !created.some(shares)) return [];
  const writers = (await unfinishedChildrenOf(tx, await tx.root())).filter(shares);
  const notes: string[] = [];
  for (const task of created.filter(shares)) {
    const rival = writers.find(
      ({ id, assignment }) => id < task.id && rootsOverlap(assignment.roots, task.assignment.roots),
    );
    if (rival && notes.push(queuedBehind(task.name, rival.name)) === OVERLAPS_NAMED) break;
  }
  return notes;
}

async function teamTask(tx: JobTransaction, name: string): Promise<TaskRow> {
  const task = await taskNamed(tx, name);
  if (task.kind === "team") return task;
  const advice = task.kind === "root" ? "It is your own." : "Use task_steer or task_stop.";
  throw new Refusal("unknown_task", `"${task.name}" is not a task of the team. ${advice}`);
}

async function amend(tx: JobTransaction, { name, ...patch }: Amendment, from: Delegator): Promise<void> {
  const task = await teamTask(tx, name);
  const { checks, outputSchema, ...old } = task.assignment;
  const spec = { ...old, checks: checks.map(({ command }) => command), output_schema: outputSchema, ...patch };
  const asked = toAssignment(spec, "model", from.project.settings.limits, ["amend"]);
  // A check that is left as it was stays the person's, if it was theirs.
  asked.checks = asked.checks.map((check) => checks.find(({ command }) => command === check.command) ?? check);
  await amendTask(tx, task, confine(asked, from.policy, (await ownerOf(tx, task))?.policy, ["amend"]));
}

/** A lead may cancel any task, but not in silence if a person set its checks. */
function reportDroppedChecks(tx: JobTransaction, cancelled: TaskRow[]): void {
  for (const { name, assignment } of cancelled) {
    const checks = assignment.checks.filter(({ by }) => by === "person").map(({ command }) => `\`${command}\``);
    if (checks.length > 0)
      notice(tx, `The lead dropped "${name}", so your check of it will not run: ${listed(checks)}.`);
  }
}

/** Models are shown an assignment's fields explained once, in `task`, and not five more times. */
function inBrief(tool: JobTool): JobTool {
  const { properties, ...schema } = specOf(tool).inputSchema;
  const brief = Object.entries(properties as Record<string, JsonObject>).map(([name, { description, ...field }]) => {
    const bare = JSON.stringify(field, (key, value) =>
      /^(description|additionalProperties)$/.test(key) ? undefined : value,
    );
    return [name, { ...JSON.parse(bare), description }];
  });
  return { ...tool, inputSchema: { ...schema, properties: Object.fromEntries(brief) } };
}

const create = defineJobTool({
  name: "team_create",
  description: `${text.TEAM_CREATE.tool} ${text.TEAM_CREATE.assignments}`,
  schema: z.strictObject({ members, tasks, wait }),
  run: (args, call) => change("team_create", args, call, async () => []),
});

export const replanSchema = z.strictObject({
  cancel: z.array(z.string()).optional().describe(text.TEAM_REPLAN.cancel),
  revise: z
    .array(z.strictObject({ name: z.string(), instructions: z.string() }))
    .optional()
    .describe(text.TEAM_REPLAN.revise),
  amend: z.array(amendment).optional().describe(text.TEAM_REPLAN.amend),
  retire: z.array(z.string()).optional().describe(text.TEAM_REPLAN.retire),
  members: z.array(memberSchema).optional(),
  tasks: z.array(poolTaskSchema).optional(),
});

export function replanTeam(args: z.infer<typeof replanSchema>, call: PlanCall): Promise<ToolResult> {
  return change("team_replan", args, call, async (tx, from) => {
    const { cancel = [], revise = [], amend: amendments = [] } = args;
    const cancelled = new Set<TaskRow>();
    for (const name of cancel) {
      const task = await teamTask(tx, name);
      for (const each of [task, ...(await cancelTask(tx, task, "The lead cancelled it."))]) cancelled.add(each);
    }
    reportDroppedChecks(tx, [...cancelled]);
    for (const { name, instructions } of revise) await reviseTask(tx, await teamTask(tx, name), instructions);
    for (const each of amendments) await amend(tx, each, from);
    const parts = { Cancelled: [...cancelled], Revised: revise, Amended: amendments };
    return Object.entries(parts).flatMap(([verb, rows]) => (rows.length > 0 ? [`${verb}: ${namesOf(rows)}.`] : []));
  });
}

const replan = defineJobTool({
  name: "team_replan",
  description: text.TEAM_REPLAN.tool,
  schema: replanSchema.extend({ wait: z.boolean().optional() }),
  run: replanTeam,
});

const dissolve = defineJobTool({
  name: "team_disband",
  description: text.TEAM_DISBAND,
  schema: z.object({ reason: z.string() }),
  run: ({ reason }, call) =>
    call.commit(async (tx) => {
      const cancelled = await disband(tx, reason);
      reportDroppedChecks(tx, cancelled);
      return `The team is disbanded. Cancelled: ${namesOf(cancelled) || "nothing"}.`;
    }),
});

/** Only the lead has these: a team is flat. */
export const planTools: JobTool[] = [inBrief(create), inBrief(replan), dissolve];
