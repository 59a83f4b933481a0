import type { Change, FileState } from "../types/delivery.js";

export function sameState(left: FileState | null, right: FileState | null): boolean {
  return left?.blob === right?.blob && left?.mode === right?.mode;
}

export function reverse(changes: readonly Change[]): Change[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

/** The net effect of `segments`, which are in time order, sorted by path. */
export function fold(segments: readonly (readonly Change[])[]): Change[] {
  const net = new Map<string, Change>();
  for (const change of segments.flat()) {
    net.set(change.path, { ...change, before: (net.get(change.path) ?? change).before });
  }
  return [...net.values()].filter(isReal).sort((left, right) => (left.path < right.path ? -1 : 1));
}

/** What is left of `all` once each file has been walked along those of `passed`, in time order, that chain on. */
export function ownChanges(all: readonly Change[], passed: readonly Change[]): Change[] {
  const own = new Map(all.map((change) => [change.path, change]));
  for (const step of passed) {
    const change = own.get(step.path);
    if (change && sameState(change.before, step.before)) own.set(step.path, { ...change, before: step.after });
  }
  return [...own.values()].filter(isReal);
}

function isReal(change: Change): boolean {
  return !sameState(change.before, change.after);
}
