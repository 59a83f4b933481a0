import type { DependencyRow, MemberRow, TaskRow } from "../../store/schema.js";
import { insertRows } from "../../store/statement.js";
import type { Assignment } from "../../types/assignment.js";
import { nameKey } from "../../types/name.js";
import { type Place, Refusal } from "../../types/refusal.js";
import { head, listed } from "../../types/text.js";
import { findMember, teammateNames, teamOf } from "../queries/members.js";
import { dependenciesOf, findTask } from "../queries/tasks.js";
import { asJoined } from "../rules/escalation.js";
import { type Edges, firstStuck, measureChains } from "../rules/graph.js";
import { readiness } from "../rules/transitions.js";
import { type JobTransaction, ROOT_ID } from "../transaction.js";
import { checkName, checkNameIsFree, checkRoomFor, createMember, createTask, type Delegate } from "./create.js";

/** A member, with or without a task of its own name, or a task for its `owner` or the pool. */
export interface Declared {
  name: string;
  place: Place;
  member?: Delegate;
  task?: { assignment: Assignment; dependsOn: string[]; profile?: string; owner?: string };
}

type DeclaredTask = Declared & Required<Pick<Declared, "task">>;

/** What a new task depends on: other new tasks by their position, and tasks that exist. */
interface Links {
  fresh: number[];
  existing: TaskRow[];
}

/** Adds members and tasks under the root, all of them or none, and returns the tasks. */
export async function addToTeam(tx: JobTransaction, given: Declared[]): Promise<TaskRow[]> {
  const declared = given.map((each) => ({ ...each, name: checkName(each.name, [...each.place, "name"]) }));
  const tasks = declared.filter((each): each is DeclaredTask => each.task !== undefined);
  const joining = declared.filter((each) => each.member).length;
  checkRoomFor(tx, tasks.length, joining);
  await checkNamesAreNew(tx, declared);

  const links = await linksOf(tx, tasks);
  const edgesAmong = links.map(({ fresh }) => fresh);
  const measured = measureChains(edgesAmong);
  if ("cycle" in measured) {
    const path = measured.cycle.map((index) => tasks[index]?.name);
    const place = [...(tasks[measured.cycle[0] ?? 0]?.place ?? []), "depends_on"];
    const shown = path.length > 20 ? [...path.slice(0, 10), "…", ...path.slice(-9)] : path;
    throw new Refusal("cycle", `The dependencies form a cycle: ${shown.join(" → ")}. Remove one of them.`, place);
  }

  const joined = new Map<string, MemberRow>();
  for (const { name, member } of declared) if (member) joined.set(name, createMember(tx, name, "teammate", member));
  tx.count({ teammates: tx.job.counts.teammates + joining });
  const owners: (MemberRow | null)[] = [];
  for (const each of tasks) owners.push(joined.get(each.name) ?? (await namedOwner(tx, each)));
  await checkPoolIsServed(tx, tasks, owners, edgesAmong);

  const firstId = tx.job.counts.tasks + 1;
  const edges: DependencyRow[] = [];
  const created = tasks.map(({ name, task }, index) => {
    const { fresh = [], existing = [] } = links[index] ?? {};
    const statuses = [...fresh.map(() => "pending" as const), ...existing.map(({ status }) => status)];
    for (const onId of [...fresh.map((on) => firstId + on), ...existing.map(({ id }) => id)]) {
      edges.push({ jobId: tx.job.id, taskId: firstId + index, onId });
    }
    return createTask(tx, {
      name,
      kind: "team",
      parentId: ROOT_ID,
      owner: owners[index] ?? null,
      assignment: task.assignment,
      profileKey: nameKey(task.profile ?? ""),
      status: readiness(statuses),
      unmet: statuses.filter((status) => status !== "completed").length,
      priority: -(measured.chains[index] ?? 1),
      dependsOn: [...fresh.map((on) => tasks[on]?.name ?? ""), ...existing.map((on) => on.name)],
    });
  });
  await insertRows(tx.session, "dependencies", edges);
  await lengthenChains(
    tx,
    created.filter((_, index) => links[index]?.existing.length),
  );
  return created;
}

async function checkNamesAreNew(tx: JobTransaction, declared: Declared[]): Promise<void> {
  const seen = new Map<string, string>();
  const onlyTheLead = tx.job.counts.tasks === 1 && tx.job.counts.members === 1;
  const lead = await tx.lead();
  for (const { name, place } of declared) {
    const earlier = seen.get(nameKey(name));
    if (earlier !== undefined) {
      const which = earlier === name ? `"${name}" is declared twice` : `"${earlier}" and "${name}" are the same name`;
      throw new Refusal("duplicate_name", `${which}. Give each member and task its own.`, [...place, "name"]);
    }
    seen.set(nameKey(name), name);
    if (!onlyTheLead || nameKey(name) === lead.key) await checkNameIsFree(tx, name, [...place, "name"]);
  }
}

async function linksOf(tx: JobTransaction, tasks: DeclaredTask[]): Promise<Links[]> {
  const positions = new Map(tasks.map(({ name }, index) => [nameKey(name), index]));
  const all: Links[] = [];
  for (const { name, place, task } of tasks) {
    const [fresh, existing] = [new Set<number>(), new Set<TaskRow>()];
    for (const [index, on] of task.dependsOn.entries()) {
      const position = positions.get(nameKey(on.trim()));
      const known = position === undefined ? await findTask(tx, on) : undefined;
      if (position !== undefined) fresh.add(position);
      else if (known?.kind === "team") existing.add(known);
      else {
        const message = `"${name}" depends on "${head(on, 80)}", which is not a task of the team. Declare it, or correct the name.`;
        throw new Refusal("unknown_dependency", message, [...place, "depends_on", index]);
      }
    }
    all.push({ fresh: [...fresh], existing: [...existing] });
  }
  return all;
}

async function namedOwner(tx: JobTransaction, { name, place, task }: DeclaredTask): Promise<MemberRow | null> {
  if (task.owner === undefined) return null;
  const owner = await findMember(tx, task.owner);
  if (owner?.role !== "teammate" || owner.dismissed) {
    const names = listed(await teammateNames(tx, 30)) || "none";
    const message = `The owner of "${name}", "${head(task.owner, 80)}", is no member of the team. The members are: ${names}.`;
    throw new Refusal("unknown_member", message, [...place, "owner"]);
  }
  if (canServe(owner, task.assignment, nameKey(task.profile ?? ""))) return owner;
  const message = `"${owner.name}" cannot own "${name}", which needs a member${needsOf(task)}. Name another, or change the task.`;
  throw new Refusal("unfit_owner", message, [...place, "owner"]);
}

function needsOf({ profile, assignment }: DeclaredTask["task"]): string {
  return `${profile ? ` with the profile "${profile}"` : ""}${assignment.roots.length > 0 ? " that may write" : ""}`;
}

export function canServe(member: MemberRow, { roots }: Assignment, profileKey: string): boolean {
  const { profile, policy } = asJoined(member);
  return (roots.length === 0 || policy.roots.length > 0) && (!profileKey || profileKey === nameKey(profile.name));
}

async function checkPoolIsServed(
  tx: JobTransaction,
  tasks: DeclaredTask[],
  owners: (MemberRow | null)[],
  edges: Edges,
): Promise<void> {
  if (!owners.includes(null)) return;
  const teammates = (await teamOf(tx)).filter(({ role }) => role === "teammate");
  const owned = new Map<MemberRow | null, number[]>(teammates.map((member) => [member, []]));
  for (const [node, owner] of owners.entries()) owned.get(owner)?.push(node);
  const isServed = (node: number, done: ReadonlySet<number>): boolean => {
    const { assignment, profile = "" } = (tasks[node] as DeclaredTask).task;
    const isFree = (member: MemberRow): boolean => owned.get(member)?.every((own) => done.has(own)) ?? true;
    return (
      owners[node] !== null || teammates.some((each) => canServe(each, assignment, nameKey(profile)) && isFree(each))
    );
  };
  const stuck = tasks[firstStuck(edges, isServed) ?? -1];
  if (!stuck) return;
  const { name, place, task } = stuck;
  const message = `No member could take the task "${name}". Add a member${needsOf(task)}, with no task of its own that waits for it.`;
  throw new Refusal("unserved_pool", message, place);
}

/** New tasks make the chains that run through their older dependencies longer. */
async function lengthenChains(tx: JobTransaction, from: TaskRow[]): Promise<void> {
  for (const task of from) {
    for (const dependency of await dependenciesOf(tx, task)) {
      if (dependency.status === "completed" || dependency.priority < task.priority) continue;
      tx.tasks.update(dependency, { priority: task.priority - 1 });
      from.push(dependency);
    }
  }
}
