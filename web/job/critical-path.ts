import type { Task } from "../../src/server/wire";

type Timed = Pick<Task, "name" | "kind" | "parent" | "dependsOn" | "startedAt" | "endedAt">;

/** The chain that decided how long the job took: from the root, always back to whatever it waited for longest. */
export function criticalPath(tasks: Timed[]): Set<string> {
  const started = tasks.filter(({ startedAt }) => startedAt !== null);
  const byName = new Map(started.map((task) => [task.name, task]));
  const end = (task: Timed): number => task.endedAt ?? Infinity;
  const latest = (among: Timed[]): Timed | undefined =>
    among.reduce<Timed | undefined>((last, task) => (last && end(last) >= end(task) ? last : task), undefined);

  const path = new Set(tasks.filter(({ kind }) => kind === "root").map(({ name }) => name));
  let task = latest(started.filter(({ kind, parent }) => kind !== "review" && path.has(parent ?? "")));
  while (task) {
    path.add(task.name);
    task = latest(task.dependsOn.flatMap((name) => byName.get(name) ?? []));
  }
  return path;
}
