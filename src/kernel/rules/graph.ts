/** Node `n` depends on the nodes `edges[n]`. Nothing here recurses, since a chain may be 20,000 long. */
export type Edges = readonly (readonly number[])[];

/** For each node, the length of the longest chain that starts at it; or a cycle, with its first node again at the end. */
export function measureChains(edges: Edges): { chains: number[] } | { cycle: number[] } {
  const dependents = edges.map(() => 0);
  for (const on of edges.flat()) dependents[on] = (dependents[on] ?? 0) + 1;

  const chains = edges.map(() => 1);
  const settled = [...edges.keys()].filter((node) => dependents[node] === 0);
  for (const node of settled) {
    for (const on of edges[node] ?? []) {
      chains[on] = Math.max(chains[on] ?? 1, (chains[node] ?? 1) + 1);
      dependents[on] = (dependents[on] ?? 0) - 1;
      if (dependents[on] === 0) settled.push(on);
    }
  }
  return settled.length === edges.length ? { chains } : { cycle: cycleAmong(edges, new Set(settled)) };
}

/** Every unsettled node has an unsettled dependent, so following those must come round. */
function cycleAmong(edges: Edges, settled: ReadonlySet<number>): number[] {
  const dependent = new Map<number, number>();
  for (const [node, ons] of edges.entries()) if (!settled.has(node)) for (const on of ons) dependent.set(on, node);

  const path = new Set<number>();
  let node = edges.findIndex((_, each) => !settled.has(each));
  for (; !path.has(node); node = dependent.get(node) ?? node) path.add(node);
  const walked = [...path];
  return [...walked.slice(walked.indexOf(node)), node].reverse();
}

/** Plays a graph without cycles through. Returns a node whose dependencies get done but that never `canRun`, if any. */
export function firstStuck(edges: Edges, canRun: (node: number, done: ReadonlySet<number>) => boolean): number | null {
  const dependents = edges.map((): number[] => []);
  for (const [node, ons] of edges.entries()) for (const on of ons) dependents[on]?.push(node);

  const unmet = edges.map((ons) => ons.length);
  const done = new Set<number>();
  const ready = new Set([...edges.keys()].filter((node) => unmet[node] === 0));
  for (let before = -1; before < done.size; ) {
    before = done.size;
    for (const node of ready) {
      if (!canRun(node, done)) continue;
      ready.delete(node);
      done.add(node);
      for (const dependent of dependents[node] ?? []) {
        unmet[dependent] = (unmet[dependent] ?? 0) - 1;
        if (unmet[dependent] === 0) ready.add(dependent);
      }
    }
  }
  return [...ready][0] ?? null;
}
