import type { NodeId } from "../../store/cluster-schema.js";
import type { JobRow, MemberRow } from "../../store/schema.js";
import { insertRows, statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import type { Assignment, BranchInput, Check } from "../../types/assignment.js";
import type { PullAction } from "../../types/event.js";
import { LEAD, ROOT } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import type { Budget, PullRequest } from "../../types/status.js";
import { isFinished } from "../../types/task.js";
import { NO_USAGE } from "../../types/transcript.js";
import type { Command } from "../kernel.js";
import { allMembers, waitingMembers } from "../queries/members.js";
import { acceptedDelivery, allTasks } from "../queries/tasks.js";
import { resultOfTurn, turnNumber } from "../queries/turn.js";
import { standstill } from "../rules/limits.js";
import { isAt, isBound } from "../rules/placement.js";
import { type JobTransaction, ROOT_ID } from "../transaction.js";
import { createMember, createTask, type Delegate, snapshotOf } from "./create.js";
import { releaseAllLocks } from "./locks.js";
import { notice } from "./messages.js";
import { clearSegments, segmentsOf } from "./segments.js";
import { endTurn, move } from "./tasks.js";

/** PostgreSQL cannot index much more. */
const LONGEST_KEY = 512;

export interface NewJob extends Pick<JobRow, "id" | "key" | "dir" | "setup" | "budget" | "concurrency"> {
  assignment: Assignment;
  lead: Delegate;
  /** What the lead is called. */
  leadName?: string;
  /** Others than the lead do its work, each in their own way, so it has no one model. */
  isMixed?: boolean;
}

export async function createJob(command: Command, fields: NewJob): Promise<JobTransaction> {
  const { assignment, lead, leadName = LEAD, isMixed, ...given } = fields;
  if ((given.key?.length ?? 0) > LONGEST_KEY) {
    throw new Refusal("over_limit", `The key is longer than ${LONGEST_KEY} characters. Use a hash of it.`, ["key"]);
  }
  const { now } = command.session;
  const ids = { tasks: 0, members: 0, runs: 0, messages: 0, deliveries: 0, approvals: 0, segments: 0 };
  const job: JobRow = {
    ...given,
    setup: { ...given.setup, turn: { number: 1, usage: NO_USAGE, segments: 0 } },
    usage: NO_USAGE,
    counts: { ...ids, teammates: 0, liveRuns: 0, working: 0, workedMs: 0, tickAt: now, personSpoke: 0 },
    seq: 0,
    locks: [],
    holder: null,
    heldUpBy: null,
    halt: null,
    backoffs: {},
    granted: [],
    paused: null,
    dueAt: null,
    createdAt: now,
    endedAt: null,
  };
  await insertRows(command.session, "jobs", [job]);

  const tx = command.adopt(job);
  const { runner, model = null } = lead.profile;
  const runsOn = runner === "model" ? model : (runner ?? null);
  tx.emit({ type: "job.created", goal: assignment.goal, dir: job.dir, model: isMixed ? null : runsOn });
  const owner = createMember(tx, leadName, "lead", lead);
  createTask(tx, { name: ROOT, kind: "root", parentId: null, owner, assignment });
  return tx;
}

/** Starts the root task without waking the lead: the team already knows what to do. */
export async function letTeamStart(tx: JobTransaction): Promise<void> {
  const root = await tx.root();
  await move(tx, root, "claim", { startedAt: root.startedAt ?? tx.now });
  tx.members.update(await tx.lead(), { wake: null, wakeAt: null });
}

/** Gives a finished job more work, which either its lead or its team starts on. `typed`: as the person put it. */
export async function reopenJob(
  tx: JobTransaction,
  instructions: string,
  first: "lead" | "team",
  typed = instructions,
): Promise<void> {
  if (tx.job.endedAt === null) {
    throw new Refusal(
      "job_unfinished",
      "This job has not ended. Tell its lead with `muster send lead TEXT`, or resume it.",
    );
  }
  const { setup, usage, counts } = tx.job;
  const turn = { number: (await turnNumber(tx)) + 1, usage, segments: counts.segments };
  tx.emit({ type: "turn.started", turn: turn.number, text: typed });
  tx.updateJob({
    endedAt: null,
    halt: null,
    files: null,
    setup: { ...setup, led: setup.led || first === "lead", turn, checked: setup.conversation && setup.checked },
    dismissedAt: null,
  });
  await move(tx, await tx.root(), "continue", { instructions });
  if (first === "team") await letTeamStart(tx);
}

/** Lifts what a person had to mend and sets new limits. `answering`: this process answers approvals by itself. */
export async function resumeJob(
  tx: JobTransaction,
  { concurrency = tx.job.concurrency, ...limits }: Budget & { concurrency?: number },
  answering: boolean,
): Promise<void> {
  if (isFinished((await tx.root()).status)) return;
  const given = Object.fromEntries(Object.entries(limits).filter(([, limit]) => limit !== undefined));
  tx.updateJob({ budget: { ...tx.job.budget, ...given }, concurrency, halt: null });
  tx.emit({ type: "job.resumed", budget: tx.job.budget });
  tx.stir();
  if (!answering) return;
  for (const member of await waitingMembers(tx)) if (member.wait?.kind !== "retry") tx.wake(member, "answer");
}

/** Ends every wait that a provider has asked for. */
export async function retryNow(tx: JobTransaction): Promise<void> {
  const lifted = Object.entries(tx.job.backoffs).map(([name, { reason }]) => [
    name,
    { at: tx.now, reason, lifted: true },
  ]);
  tx.updateJob({ backoffs: Object.fromEntries(lifted) });
  for (const member of await waitingMembers(tx)) {
    if (member.wait?.kind !== "retry") continue;
    tx.members.update(member, { wait: { ...member.wait, at: tx.now }, wakeAt: tx.now });
    tx.stir();
  }
}

/** Gives another model to the lead, to every member that has the lead's, and to those that will inherit it. */
export async function switchModel(tx: JobTransaction, model: string): Promise<void> {
  const { runner, model: before } = (await tx.lead()).profile;
  if (model === before) return;
  for (const member of await allMembers(tx)) {
    const { profile } = member;
    if (profile.runner === runner && profile.model === before)
      tx.members.update(member, { profile: { ...profile, model } });
  }
  if (runner === "model") tx.updateJob({ setup: { ...tx.job.setup, model } });
  notice(tx, `The job goes on with the model ${model}.`);
  await retryNow(tx);
}

/** In a job that has had no lead: whoever is given more work for it will run as this member does. */
export async function leadLike(tx: JobTransaction, { profile, policy }: MemberRow): Promise<void> {
  const { contenders, ...present } = profile;
  const successors = contenders?.all.slice(contenders.at + 1);
  tx.members.update(await tx.lead(), snapshotOf({ profile: present, policy, successors }));
}

/** Adds a person's checks to the job's own. */
export async function addChecks(tx: JobTransaction, commands: string[]): Promise<void> {
  const root = await tx.root();
  const isKnown = (command: string): boolean =>
    root.assignment.checks.some((check) => check.command === command && check.by === "person");
  const added = commands
    .filter((command) => command.trim() && !isKnown(command))
    .map((command): Check => ({ command, by: "person" }));
  if (added.length > 0)
    tx.tasks.update(root, { assignment: { ...root.assignment, checks: [...root.assignment.checks, ...added] } });
}

/** Changes the goal of a job that has not started. */
export async function setGoal(tx: JobTransaction, goal: string): Promise<void> {
  const root = await tx.root();
  tx.tasks.update(root, { assignment: { ...root.assignment, goal } });
}

/** Changes what a worktree job's branch builds on. */
export function setBranch(tx: JobTransaction, changes: { base?: string; inputs?: BranchInput[] }): void {
  const { setup } = tx.job;
  if (setup.branch) tx.updateJob({ setup: { ...setup, branch: { ...setup.branch, ...changes } } });
}

export function recordPullAction(
  tx: JobTransaction,
  action: PullAction,
  pullRequest: PullRequest | null,
  detail: string | null,
): void {
  tx.emit({ type: "pull.updated", action, pullRequest, detail });
}

/** Gives the whole workspace to a job that began with nothing to write. */
export async function letJobWrite(tx: JobTransaction): Promise<void> {
  const root = await tx.root();
  tx.tasks.update(root, { assignment: { ...root.assignment, roots: ["."] }, writes: true, site: null });
}

/** Sets a budget, and lets a job go on that the old one had stopped. Says whether the new one stops a job that could go on. */
export function setBudget(tx: JobTransaction, budget: JobRow["budget"]): boolean {
  const wasStopped = standstill(tx.job, "step") !== null;
  tx.updateJob({ budget });
  const isStopped = standstill(tx.job, "step") !== null;
  if (wasStopped && !isStopped) {
    tx.emit({ type: "job.resumed", budget });
    tx.stir();
  }
  return isStopped && !wasStopped;
}

/** For a change outside the kernel's rows that may let something start, or the job end. */
export function requestDispatch(tx: JobTransaction): void {
  tx.stir();
}

/** The job's last command, once its root task has finished and its last run has ended. */
export async function endJob(tx: JobTransaction): Promise<void> {
  const root = await tx.root();
  if (tx.job.endedAt !== null || tx.job.counts.liveRuns > 0 || !isFinished(root.status)) return;
  for (const member of await waitingMembers(tx)) await endTurn(tx, member);
  releaseAllLocks(tx);
  tx.updateJob({ endedAt: tx.now, dueAt: null, paused: null });
  const summary = root.status === "completed" ? ((await acceptedDelivery(tx, root))?.summary ?? null) : null;
  const turn = tx.job.setup.conversation && (await resultOfTurn(tx));
  if (turn && (turn.paths.length > 0 || turn.checked))
    tx.updateJob({ setup: { ...tx.job.setup, checked: turn.checked } });
  tx.emit({ type: "job.finished", status: root.status, summary, ...(turn && { turn }) });
}

/** Puts a job on a node's machine, with `dir` as its directory. False if it is no longer as it was `seen`. */
export async function moveJob(
  tx: JobTransaction,
  seen: Readonly<JobRow>,
  { node, dir, remote }: { node: NodeId; dir: string; remote: boolean },
): Promise<boolean> {
  const { place, counts } = tx.job;
  if (place?.stay !== seen.place?.stay || isBound(tx.job) || (place && counts.liveRuns > 0)) {
    return Boolean(place) && isAt(tx.job, node);
  }
  tx.updateJob({ dir, place: { home: node.home, host: node.host, remote, stay: (place?.stay ?? 0) + 1 } });
  if (!place) return true;
  tx.updateJob({ heldUpBy: null });
  await forgetSnapshots(tx);
  notice(tx, `The job moved from ${place.host} to ${dir} on ${node.host}.`);
  return true;
}

/**
 * What a child changed in its parent's worktree is known by snapshots, which stay behind. From here on those
 * changes count as the parent's, and are judged with its delivery. What an apply replaced stays behind too.
 */
async function forgetSnapshots(tx: JobTransaction): Promise<void> {
  await clearSegments(tx, ROOT_ID);
  for (const task of await allTasks(tx)) {
    if (task.kind !== "subagent" || task.site === task.id) continue;
    for (const segment of await segmentsOf(tx, task.id)) {
      if (segment.deliveryId === null) tx.segments.update(segment, { changes: [] });
    }
  }
}

const TABLES = [
  "events",
  "segments",
  "approvals",
  "deliveries",
  "messages",
  "runs",
  "members",
  "dependencies",
  "tasks",
  "prompts",
  "images",
] as const;
const deletions = [
  ...TABLES.map((table) =>
    statement<{ id: string }, unknown>((db, p) => db.deleteFrom(table).where("jobId", "=", p.id)),
  ),
  statement<{ id: string }, unknown>((db, p) => db.deleteFrom("jobs").where("id", "=", p.id)),
];

/** Removes every trace of a job that has ended and is locked. */
export async function deleteJob(session: Session, id: string): Promise<void> {
  for (const deletion of deletions) await session.run(deletion, { id });
}
