import type { DeliveryRow, MemberRow, TaskRow } from "../../store/schema.js";
import { jobIdOf, statement } from "../../store/statement.js";
import type { TaskInput } from "../../types/assignment.js";
import type { Delivery } from "../../types/delivery.js";
import { nameKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { head, listed } from "../../types/text.js";
import { type JobTransaction, oldestFirst } from "../transaction.js";

type ById = { jobId: string; id: number };

const all = statement<{ jobId: string }, TaskRow>((db, p) =>
  db.selectFrom("tasks").selectAll().where("jobId", "=", p.jobId).orderBy("id"),
);
const byKey = statement<{ jobId: string; key: string }, TaskRow>((db, p) =>
  db.selectFrom("tasks").selectAll().where("jobId", "=", p.jobId).where("key", "=", p.key),
);
const children = statement<ById, TaskRow>((db, p) =>
  db.selectFrom("tasks").selectAll().where("jobId", "=", p.jobId).where("parentId", "=", p.id),
);
const childrenWhere = (column: "endedAt" | "failure", is: "is" | "is not") =>
  statement<ById, TaskRow>((db, p) =>
    db
      .selectFrom("tasks")
      .selectAll()
      .where("jobId", "=", p.jobId)
      .where("parentId", "=", p.id)
      .where(column, is, null),
  );
const unfinishedChildren = childrenWhere("endedAt", "is");
const failedChildren = childrenWhere("failure", "is not");
const edge = (from: "taskId" | "onId", to: "taskId" | "onId") =>
  statement<ById, TaskRow>((db, p) =>
    db
      .selectFrom("dependencies")
      .innerJoin("tasks", (join) =>
        join.on("tasks.jobId", "=", jobIdOf("dependencies")).onRef("tasks.id", "=", `dependencies.${to}`),
      )
      .selectAll("tasks")
      .where("dependencies.jobId", "=", p.jobId)
      .where(`dependencies.${from}`, "=", p.id)
      .orderBy(`dependencies.${to}`),
  );
const dependencies = edge("taskId", "onId");
const dependents = edge("onId", "taskId");
const claimableOwned = statement<ById, TaskRow>((db, p) =>
  db
    .selectFrom("tasks")
    .selectAll()
    .where("jobId", "=", p.jobId)
    .where("ownerId", "=", p.id)
    .where("status", "=", "claimable"),
);

export const longestChainFirst = (left: TaskRow, right: TaskRow): number =>
  left.priority - right.priority || left.id - right.id;

export function allTasks(tx: JobTransaction): Promise<TaskRow[]> {
  return tx.tasks.where(all, {});
}

export async function findTask(tx: JobTransaction, name: string): Promise<TaskRow | undefined> {
  return (await tx.tasks.where(byKey, { key: nameKey(name.trim()) }))[0];
}

export async function taskNamed(tx: JobTransaction, name: string): Promise<TaskRow> {
  const task = await findTask(tx, name);
  if (task) return task;
  const names = (await allTasks(tx)).filter((each) => each.kind !== "review").map((each) => each.name);
  throw new Refusal("unknown_task", `There is no task "${head(name, 80)}". The tasks are: ${listed(names)}.`);
}

export async function childrenOf(tx: JobTransaction, task: TaskRow): Promise<TaskRow[]> {
  return (await tx.tasks.where(children, { id: task.id })).sort(oldestFirst);
}

export async function unfinishedChildrenOf(tx: JobTransaction, task: TaskRow): Promise<TaskRow[]> {
  // Below the root, every child comes with a member that is no teammate.
  const { members, teammates } = tx.job.counts;
  if (task.kind !== "root" && members === teammates + 1) return [];
  return (await tx.tasks.where(unfinishedChildren, { id: task.id })).sort(oldestFirst);
}

/** What keeps a task from completing: unfinished children, and failed team tasks that no replan has dealt with. */
export async function looseEndsOf(tx: JobTransaction, task: TaskRow): Promise<TaskRow[]> {
  const failed = await tx.tasks.where(failedChildren, { id: task.id });
  const undealt = failed.filter(({ kind, dealtWith }) => kind === "team" && !dealtWith);
  return [...(await unfinishedChildrenOf(tx, task)), ...undealt].sort(oldestFirst);
}

/** What a task depends on never changes, and each command has its own objects for rows. */
const knownDependencies = new WeakMap<TaskRow, readonly TaskRow[]>();

export async function dependenciesOf(tx: JobTransaction, task: TaskRow): Promise<readonly TaskRow[]> {
  if (task.kind !== "team") return [];
  const found = knownDependencies.get(task) ?? (await tx.tasks.where(dependencies, { id: task.id }));
  knownDependencies.set(task, found);
  return found;
}

export async function dependentsOf(tx: JobTransaction, task: TaskRow): Promise<TaskRow[]> {
  return task.kind === "team" ? tx.tasks.where(dependents, { id: task.id }) : [];
}

/** Everything that depends on a task, however indirectly. */
export async function downstreamOf(tx: JobTransaction, task: TaskRow): Promise<TaskRow[]> {
  const found = new Set([task]);
  for (const each of found) for (const dependent of await dependentsOf(tx, each)) found.add(dependent);
  return [...found].slice(1);
}

export async function claimableBy(tx: JobTransaction, member: MemberRow): Promise<TaskRow[]> {
  if (member.owned === 0 || member.taskId !== null) return [];
  return (await tx.tasks.where(claimableOwned, { id: member.id })).sort(longestChainFirst);
}

const deliveriesOfJob = statement<{ jobId: string }, DeliveryRow>((db, p) =>
  db.selectFrom("deliveries").selectAll().where("jobId", "=", p.jobId).orderBy("id"),
);

export function allDeliveries(tx: JobTransaction): Promise<DeliveryRow[]> {
  return tx.deliveries.where(deliveriesOfJob, {});
}

export async function acceptedDelivery(tx: JobTransaction, task: TaskRow): Promise<Delivery | null> {
  return task.acceptedId === null ? null : (await tx.deliveries.get(task.acceptedId)).delivery;
}

const deliveriesOf = statement<{ jobId: string; taskId: number }, DeliveryRow>((db, p) =>
  db.selectFrom("deliveries").selectAll().where("jobId", "=", p.jobId).where("taskId", "=", p.taskId),
);

/** Those of the task's present version. */
export async function refusedDeliveries(tx: JobTransaction, { id, version }: TaskRow): Promise<DeliveryRow[]> {
  const rows = await tx.deliveries.where(deliveriesOf, { taskId: id });
  return rows.filter(({ delivery }) => delivery.version === version && delivery.verdict !== "accepted");
}

export async function inputsOf(tx: JobTransaction, task: TaskRow): Promise<Record<string, TaskInput>> {
  const inputs: [string, TaskInput][] = [];
  for (const dependency of Object.keys(task.inputs).length > 0 ? await dependenciesOf(tx, task) : []) {
    const delivery = await acceptedDelivery(tx, dependency);
    if (!delivery) continue;
    const { version, summary, paths, output } = delivery;
    inputs.push([dependency.name, { version, summary, paths, ...(output !== undefined && { output }) }]);
  }
  return Object.fromEntries(inputs);
}

/** A task, then each task above it. */
export async function lineOf(tx: JobTransaction, task: TaskRow | null): Promise<TaskRow[]> {
  const line = task ? [task] : [];
  for (const { parentId } of line) if (parentId !== null) line.push(await tx.tasks.get(parentId));
  return line;
}

/** Past this many, a list is cut short anyway. */
const DESCRIBED = 30;

/** For each team task that keeps the job from completing, a phrase that says why. Causes come before their effects. */
export async function describeLooseEnds(tx: JobTransaction): Promise<string[]> {
  const isCause = ({ status }: TaskRow): number => Number(status === "failed" || status === "in_progress");
  const root = await tx.root();
  // With no lead to judge that a task can be done without, every one has to complete.
  const tasks = tx.job.setup.led
    ? await looseEndsOf(tx, root)
    : (await childrenOf(tx, root)).filter(({ kind, status }) => kind === "team" && status !== "completed");
  tasks.sort((left, right) => isCause(right) - isCause(left));
  const phrases: string[] = [];
  for (const [index, task] of tasks.entries()) {
    phrases.push(`"${task.name}" ${index < DESCRIBED ? await predicament(tx, task) : `is ${task.status}`}`);
  }
  return phrases;
}

async function predicament(tx: JobTransaction, task: TaskRow): Promise<string> {
  if (task.failure) return `failed (${head(task.failure.message, 300)})`;
  const owner = await ownerOf(tx, task);
  if (owner?.taskId === task.id && owner.turn.replyFrom) return `waits for a reply from "${owner.turn.replyFrom}"`;
  if (task.unmet > 0 && task.status !== "cancelled") {
    const unmet = (await dependenciesOf(tx, task)).filter(({ status }) => status !== "completed");
    return `waits for ${listed(
      unmet.map(({ name, status }) => `"${name}" (${status})`),
      5,
    )}`;
  }
  if (task.status === "claimable")
    return owner ? `waits for "${owner.name}" to be free` : "has no free member to take it";
  return `is ${task.status}`;
}

export async function ownerOf(tx: JobTransaction, task: TaskRow): Promise<MemberRow | null> {
  return task.ownerId === null ? null : tx.members.get(task.ownerId);
}

export async function taskOf(tx: JobTransaction, member: MemberRow): Promise<TaskRow | null> {
  return member.taskId === null ? null : tx.tasks.get(member.taskId);
}
