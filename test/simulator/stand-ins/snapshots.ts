import type { Change, FileState } from "../../../src/types/delivery.js";
import type { Snapshots } from "../../../src/workspace/snapshots/snapshots.js";
import { world } from "../world.js";

export * from "../../../src/workspace/snapshots/snapshots.js";

const stateOf = (blob: string | undefined): FileState | null => (blob === undefined ? null : { blob, mode: "100644" });
const statesIn = (files: Change[]) => new Map(files.map(({ path, after }) => [path, after]));

/** In place of git: a snapshot is a copy of the files in memory, and a file's content is its own id. */
export function openSnapshots({ dir }: { dir: string }): Snapshots {
  const blobOf = (path: string) => world.files.get(`${dir}/${path}`);
  const within = (path: string) => (path.startsWith(`${dir}/`) ? path.slice(dir.length + 1) : []);
  async function copy(base: string | null, paths: () => readonly string[]) {
    await world.scheduler.sleep(world.random.between(0, 8));
    return { base, files: paths().map((path) => ({ path, before: null, after: stateOf(blobOf(path)) })) };
  }
  return {
    take: () => copy("empty", () => [...world.files.keys()].flatMap(within).sort()),
    takeFiles: (paths) => copy(null, () => paths),
    async changes(from, to) {
      const [before, after] = [statesIn(from.files), statesIn(to.files)];
      return [...new Set([...before.keys(), ...after.keys()])]
        .filter((path) => before.get(path)?.blob !== after.get(path)?.blob)
        .map((path) => ({ path, before: before.get(path) ?? null, after: after.get(path) ?? null }));
    },
    extentOf: ({ files }) => ({ count: files.length, large: [] }),
    merge: async (base, ours, theirs) =>
      ours?.blob === base?.blob ? theirs : ours?.blob === theirs?.blob ? ours : undefined,
    patch: async (changes) => changes.map(({ path }) => path).join("\n"),
    read: async ({ blob }) => Buffer.from(blob),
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
