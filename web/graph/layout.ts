import dagre from "@dagrejs/dagre";
import type { Task } from "../api/schema";

export const BOX = { width: 200, height: 56 };

export type Arrow = [from: string, to: string];
type Linked = Pick<Task, "name" | "kind" | "parent" | "dependsOn">;

/** From each task to whatever needs its result: a dependent, or else the task that it is part of. */
export function arrowsOf(tasks: Linked[]): Arrow[] {
  const needed = new Set(tasks.flatMap(({ dependsOn }) => dependsOn));
  return tasks.flatMap(({ name, parent, dependsOn }) => [
    ...dependsOn.map((from): Arrow => [from, name]),
    ...(parent === null || needed.has(name) ? [] : [[name, parent] as Arrow]),
  ]);
}

/** The `most` tasks that are fewest arrows away from one. */
export function nearest(start: string, arrows: Arrow[], most: number): Set<string> {
  const neighbours = new Map<string, string[]>();
  for (const [one, other] of arrows.flatMap(([from, to]): Arrow[] => [
    [from, to],
    [to, from],
  ])) {
    if (!neighbours.has(one)) neighbours.set(one, []);
    neighbours.get(one)?.push(other);
  }
  const found = new Set([start]);
  for (const name of found) for (const next of neighbours.get(name) ?? []) if (found.size < most) found.add(next);
  return found;
}

export function placesOf(names: string[], arrows: Arrow[]): { x: number; y: number }[] {
  // Numbers stand in for names, which the library keeps as the keys of plain objects.
  const ids = new Map(names.map((name, index) => [name, String(index)]));
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 20, ranksep: 64 });
  for (const id of ids.values()) graph.setNode(id, { ...BOX });
  for (const [from, to] of arrows) graph.setEdge(ids.get(from) ?? "", ids.get(to) ?? "", {});
  dagre.layout(graph);
  return [...ids.values()].map((id) => ({ x: graph.node(id).x, y: graph.node(id).y }));
}
