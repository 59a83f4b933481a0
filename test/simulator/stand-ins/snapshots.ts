import type { FileState } from "../../../src/types/delivery.js";
import { isInside } from "../../../src/types/task.js";
import type { Snapshots } from "../../../src/workspace/snapshots/snapshots.js";
import { world } from "../world.js";

export * from "../../../src/workspace/snapshots/snapshots.js";

const stateOf = (blob: string | undefined): FileState | null => (blob === undefined ? null : { blob, mode: "100644" });

/** In place of git: a snapshot is a copy of the files in memory, and a file's content is its own id. */
export function openSnapshots({ dir }: { dir: string }): Snapshots {
  return {
    async take(roots) {
      await world.scheduler.sleep(world.random.between(0, 8));
      const files = [...world.files].map(([path, content]) => [path.slice(dir.length + 1), content] as const);
      return JSON.stringify(files.filter(([path]) => isInside(path, roots)).sort());
    },
    async changes(from, to, roots) {
      const [before, after] = [new Map<string, string>(JSON.parse(from)), new Map<string, string>(JSON.parse(to))];
      return [...new Set([...before.keys(), ...after.keys()])]
        .filter((path) => isInside(path, roots) && before.get(path) !== after.get(path))
        .map((path) => ({ path, before: stateOf(before.get(path)), after: stateOf(after.get(path)) }));
    },
    patch: async (changes) => changes.map(({ path }) => path).join("\n"),
    read: async ({ blob }) => Buffer.from(blob),
    size: async ({ blob }) => blob.length,
    keep: async () => {},
    async write(changes) {
      for (const { path, after } of changes) {
        if (after) world.files.set(`${dir}/${path}`, after.blob);
        else world.files.delete(`${dir}/${path}`);
      }
      return changes.map(({ path }) => path);
    },
  };
}
