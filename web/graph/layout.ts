import dagre from "@dagrejs/dagre";
import type { Task } from "../../src/server/wire";

/** On a phone the graph runs down the page, in smaller boxes, so that it can be read without zooming. */
export const LAYOUTS = {
  across: { box: { width: 200, height: 56 }, spacing: { rankdir: "LR", nodesep: 20, ranksep: 64 } },
  down: { box: { width: 128, height: 56 }, spacing: { rankdir: "TB", nodesep: 12, ranksep: 36 } },
} as const;

export type Direction = keyof typeof LAYOUTS;

export type Arrow = [from: string, to: string];
type Linked = Pick<Task, "name" | "kind" | "parent" | "dependsOn">;

function dependenciesOf({ name, dependsOn }: Linked): Arrow[] {
  return dependsOn.map((from) => [from, name]);
}

/** From each task to whatever needs its result: a dependent, or else the task that it is part of. */
export function arrowsOf(tasks: Linked[]): Arrow[] {
  const needed = new Set(tasks.flatMap(({ dependsOn }) => dependsOn));
  return tasks.flatMap((task) => [
    ...dependenciesOf(task),
    ...(task.parent === null || needed.has(task.name) ? [] : [[task.name, task.parent] as Arrow]),
  ]);
}

/** Adds the tasks that are fewest arrows away from those found, until there are `most`. */
function spread(found: Set<string>, arrows: Arrow[], most: number): Set<string> {
  const neighbours = new Map<string, string[]>(arrows.flat().map((name) => [name, []]));
  for (const [from, to] of arrows) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  for (const name of found) for (const next of neighbours.get(name) ?? []) if (found.size < most) found.add(next);
  return found;
}

/** The `most` tasks nearest to one. Dependencies come first, since through the root every task is near every other. */
export function nearest(start: string, tasks: Linked[], most: number): Set<string> {
  return spread(spread(new Set([start]), tasks.flatMap(dependenciesOf), most), arrowsOf(tasks), most);
}

export function placesOf(names: string[], arrows: Arrow[], direction: Direction): { x: number; y: number }[] {
  const { box, spacing } = LAYOUTS[direction];
  // Numbers stand in for names, which the library keeps as the keys of plain objects.
  const ids = new Map(names.map((name, index) => [name, String(index)]));
  const graph = new dagre.graphlib.Graph().setGraph({ ...spacing });
  for (const id of ids.values()) graph.setNode(id, { ...box });
  for (const [from, to] of arrows) graph.setEdge(ids.get(from) ?? "", ids.get(to) ?? "", {});
  dagre.layout(graph);
  return [...ids.values()].map((id) => ({ x: graph.node(id).x, y: graph.node(id).y }));
}
