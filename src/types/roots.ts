/** Whether `path` is `root` or lies under it. Both are normalised POSIX paths, with `.` for the whole workspace. */
function isUnder(path: string, root: string): boolean {
  return root === "." || path === root || path.startsWith(`${root}/`);
}

export function isInside(path: string, roots: readonly string[]): boolean {
  return roots.some((root) => isUnder(path, root));
}

/** The paths that lie in both. */
export function intersectRoots(left: readonly string[], right: readonly string[]): string[] {
  const shared = [...left.filter((root) => isInside(root, right)), ...right.filter((root) => isInside(root, left))];
  return [...new Set(shared)];
}

export function rootsOverlap(left: readonly string[], right: readonly string[]): boolean {
  return left.some((root) => isInside(root, right)) || right.some((root) => isInside(root, left));
}
