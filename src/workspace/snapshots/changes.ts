import { type Change, type FileState, sameState } from "../../types/delivery.js";

// Arithmetic on lists of changes.

type Version = FileState | null;

/** Brings what `theirs` did to `base` into `ours`. `undefined` if they conflict. */
export type Merge = (base: Version, ours: Version, theirs: Version) => Promise<Version | undefined>;

export function reverse(changes: readonly Change[]): Change[] {
  return changes.map((change) => ({ ...change, before: change.after, after: change.before }));
}

/** The net effect of `segments`, which are in time order, sorted by path. */
export function fold(segments: readonly (readonly Change[])[]): Change[] {
  const net = new Map<string, Change>();
  for (const change of segments.flat()) {
    net.set(change.path, { ...change, before: (net.get(change.path) ?? change).before });
  }
  return sorted(net);
}

/**
 * The net effect of a task's work in a directory where others write too. What they changed in a file between two of
 * its steps is on both sides of the result, so it is neither shown nor taken back, unless the two conflict.
 */
export async function netOf(
  steps: readonly { changes: Change[]; isUndo?: boolean }[],
  merge: Merge,
): Promise<Change[]> {
  const net = new Map<string, Change>();
  for (const { changes, isUndo } of steps) {
    for (const change of changes.filter(({ kind }) => kind !== "unclear")) {
      const { path, after } = change;
      const earlier = net.get(path);
      if (isUndo) net.delete(path);
      else if (!earlier) net.set(path, change);
      else {
        const merged = await merge(earlier.after, change.before, earlier.before);
        if (earlier.kind && change.kind) net.set(path, merged === undefined ? change : { ...change, before: merged });
        else {
          const isMixed = earlier.isMixed || merged === undefined;
          net.set(path, {
            path,
            before: merged === undefined ? earlier.before : merged,
            after,
            ...(isMixed && { isMixed }),
          });
        }
      }
    }
  }
  // An ignored file that the work has made is a by-product.
  return sorted(net).filter(({ kind, before }) => !kind || before);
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

export function isReal(change: Change): boolean {
  return !sameState(change.before, change.after);
}

export function sorted(changes: Map<string, Change>): Change[] {
  return [...changes.values()].filter(isReal).sort((left, right) => (left.path < right.path ? -1 : 1));
}

/**
 * Fits changes to the files as they are `now`, so that what others have done to them is kept. `conflicts` are the paths
 * for which that cannot be done, and whose changes replace whatever is there.
 */
export async function ontoPresent(
  changes: Change[],
  now: Change[],
  merge: Merge,
): Promise<{ fitted: Change[]; conflicts: string[] }> {
  const present = new Map(now.map(({ path, after }) => [path, after]));
  const [fitted, conflicts] = [[] as Change[], [] as string[]];
  for (const change of changes) {
    const before = present.get(change.path) ?? null;
    const isStuck = change.isMixed && !sameState(before, change.after);
    const merged = isStuck ? undefined : await merge(change.before, before, change.after);
    if (merged === undefined) conflicts.push(change.path);
    fitted.push({ ...change, before, after: merged === undefined ? change.after : merged });
  }
  return { fitted, conflicts };
}
