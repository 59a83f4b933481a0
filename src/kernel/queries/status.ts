import type { NodeId } from "../../store/cluster-schema.js";
import type { DependencyRow, MemberRow, RunRow, TaskRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { ApprovalRecord, JobStatus, MemberRecord, RunRecord, TaskRecord } from "../../types/status.js";
import { totalOf } from "../../types/transcript.js";
import { allApprovals } from "../commands/approvals.js";
import { memberStatus, waitingFor } from "../rules/standing.js";
import { type JobTransaction, LEAD_ID } from "../transaction.js";
import { jobsHoldingDirectories, toSummary } from "./jobs.js";
import { allMembers } from "./members.js";
import { whyUnserved } from "./nodes.js";
import { acceptedDelivery, allDeliveries, allTasks } from "./tasks.js";

type OfJob = { jobId: string };

const allRuns = statement<OfJob, RunRow>((db, p) =>
  db.selectFrom("runs").selectAll().where("jobId", "=", p.jobId).orderBy("id"),
);
const allDependencies = statement<OfJob, DependencyRow>((db, p) =>
  db.selectFrom("dependencies").selectAll().where("jobId", "=", p.jobId).orderBy("taskId").orderBy("onId"),
);

function groupBy<Row>(rows: Row[], keyOf: (row: Row) => number | null): (key: number) => Row[] {
  const groups = new Map<number | null, Row[]>();
  for (const row of rows) {
    const group = groups.get(keyOf(row));
    if (group) group.push(row);
    else groups.set(keyOf(row), [row]);
  }
  return (key) => groups.get(key) ?? [];
}

/** The whole job as people see it. `isGone` says whether a run's process is known to be dead. */
export async function jobStatus(
  tx: JobTransaction,
  isGone: (node: NodeId) => boolean = () => false,
): Promise<Omit<JobStatus, "folder" | "pullRequest">> {
  const { job } = tx;
  const [tasks, members, runs] = [await allTasks(tx), await allMembers(tx), await tx.runs.where(allRuns, {})];
  const deliveriesOf = groupBy(await allDeliveries(tx), ({ taskId }) => taskId);
  const edgesOf = groupBy(await tx.session.run(allDependencies, { jobId: job.id }), ({ taskId }) => taskId);
  const childrenOf = groupBy(tasks, ({ parentId }) => parentId);
  const ownedBy = groupBy(tasks, ({ ownerId }) => ownerId);

  const unservedFor = await whyUnserved(tx, isGone);
  const holders = job.heldUpBy ? await jobsHoldingDirectories(tx.session) : [];
  const isRivalPaused = holders.some(({ id, paused }) => id === job.heldUpBy && paused);

  // Ids count from 1 without a gap, so a row is found by its position.
  const at = <Row>(rows: Row[], id: number | null): Row | undefined => (id === null ? undefined : rows[id - 1]);
  const isShown = (memberId: number | null): boolean => job.setup.led || memberId !== LEAD_ID;
  const runOf = (member: MemberRow | undefined): RunRow | undefined => {
    const run = at(runs, member?.runId ?? null);
    return run && (run.leaseUntil ?? 0) > tx.now && !isGone(run.node) ? run : undefined;
  };

  const toTask = (task: TaskRow): TaskRecord => {
    const owner = at(members, task.ownerId);
    const dependencies = edgesOf(task.id).flatMap(({ onId }) => at(tasks, onId) ?? []);
    const { name, kind, status, version, failure, cancelReason, createdAt, startedAt, endedAt, assignment } = task;
    const around = { job, owner, running: runOf(owner) !== undefined, dependencies, children: childrenOf(task.id) };
    return {
      name,
      kind,
      parent: at(tasks, task.parentId)?.name ?? null,
      status,
      version,
      owner: owner && isShown(owner.id) ? owner.name : null,
      dependsOn: dependencies.map((each) => each.name),
      goal: assignment.goal,
      roots: assignment.roots,
      criteria: assignment.criteria,
      checks: assignment.checks.map(({ command }) => command),
      risk: assignment.risk ?? null,
      ...(assignment.apart && { apart: true }),
      failure,
      cancelReason,
      waitingFor: waitingFor(task, { ...around, unserved: unservedFor(owner), isRivalPaused }),
      deliveries: deliveriesOf(task.id).map(({ delivery }) => delivery),
      ...task.totals,
      usage: totalOf(task.totals.usage),
      createdAt,
      startedAt,
      endedAt,
    };
  };
  const toMember = (member: MemberRow): MemberRecord => ({
    name: member.name,
    role: member.role,
    status: memberStatus(member, runOf(member), ownedBy(member.id), job.endedAt !== null),
    profile: member.profile.name,
    runner: member.profile.runner ?? "model",
    model: member.profile.model ?? null,
    backend: member.profile.runner === "function" ? "in-process" : job.setup.backend,
    permissionMode:
      member.policy.roots.length > 0 && ownedBy(member.id).some(({ writes }) => writes) ? "read-write" : "read-only",
    sandbox: member.policy.sandbox,
  });
  const toRun = ({
    id,
    memberId,
    taskId,
    trigger,
    finishReason,
    steps,
    usage,
    startedAt,
    endedAt,
  }: RunRow): RunRecord => ({
    id: `${job.id}-${id}`,
    member: at(members, memberId)?.name ?? "",
    task: at(tasks, taskId)?.name ?? null,
    trigger,
    finishReason,
    steps,
    tokens: totalOf(usage).tokens,
    costUsd: usage.costUsd,
    startedAt,
    endedAt,
  });
  const approvals = (await allApprovals(tx)).map(
    ({ code, memberId, request, status, answer, createdAt }): ApprovalRecord => {
      return { id: code, member: at(members, memberId)?.name ?? "", ...request, status, answer, createdAt };
    },
  );

  const background = (job.background ?? [])
    .filter(({ stopping, node }) => !stopping && !isGone(node))
    .map(({ name, memberId, command, log, startedAt }) => {
      return { name, member: at(members, memberId)?.name ?? "", command, log, startedAt };
    });

  const root = await tx.root();
  const delivery = root.status === "completed" ? await acceptedDelivery(tx, root) : null;
  return {
    ...toSummary({ ...job, assignment: root.assignment, status: root.status, delivery }),
    summary: delivery?.summary ?? null,
    output: delivery?.output ?? null,
    isolation: job.setup.isolation,
    branch: job.setup.branch?.name ?? null,
    ...(job.setup.planning && { planning: true }),
    ...(background.length > 0 && { background }),
    budget: job.budget,
    seq: job.seq,
    // A review is a step of acceptance: it shows in the delivery that it judged, and among the members.
    tasks: tasks.filter(({ kind }) => kind !== "review").map(toTask),
    members: members.filter(({ id }) => isShown(id)).map(toMember),
    runs: runs.filter(({ memberId }) => isShown(memberId)).map(toRun),
    approvals,
  };
}
