import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import type { Change, FileState } from "../../types/delivery.js";
import type { Environment } from "../../types/json.js";
import { withLock } from "../../types/lock.js";
import { diskView, foldersInside, replaceFile, withScratch } from "../files.js";
import { diffTrees, type Git, gitFields, type PatchOptions, patchOf, readBlob, runGit } from "../git/git.js";
import { ignoredAmong } from "../git/listing.js";
import { isRebuilt } from "../ignored.js";
import { digestOf } from "../paths.js";
import { type Base, Bases, isUnder, stateIn } from "./base.js";
import { isReal, type Merge, sorted } from "./changes.js";
import { merger, storeContent, storeFile } from "./objects.js";
import { writeChanges } from "./restore.js";
import { Scanner } from "./scanner.js";

/** Files as they were at one moment. It is plain data, and their content is in the snapshots' repository. */
export interface Snapshot {
  /** `null` for a snapshot of single files. */
  base: string | null;
  /** How they differ from the base. */
  files: Change[];
}

export interface Snapshots {
  /** The whole directory, with the person's ignored files. */
  take(): Promise<Snapshot>;
  takeFiles(paths: readonly string[]): Promise<Snapshot>;
  /** Both must be of the whole directory, or of the same files. */
  changes(from: Snapshot, to: Snapshot): Promise<Change[]>;
  /** How many files a snapshot covers, and the ignored paths that were too large for it. */
  extentOf(snapshot: Snapshot): { count: number; large: string[] };
  merge: Merge;
  patch(changes: readonly Change[], options?: PatchOptions): Promise<string>;
  read(state: FileState): Promise<Buffer>;
  /** Stores a file from elsewhere, so that it can be written. */
  keep(content: Buffer): Promise<void>;
  /** Takes each file from `before` to `after`, or none. Returns the paths that were not there already. */
  write(changes: readonly Change[], into?: string): Promise<string[]>;
}

interface Options {
  dir: string;
  /** Where the snapshots are kept. All jobs and processes of a project share it. */
  folder: string;
  env: Environment;
  /** Muster's state, left out if it lies inside `dir`. Defaults to `MUSTER_HOME`. */
  home?: string;
}

/** Overrules every `.gitattributes`, so that bytes are stored and restored as they are. */
const ATTRIBUTES = "* -text -filter -ident !eol !working-tree-encoding !diff\n";

/** Equal for two snapshots of a directory only if no file in them differs. */
export function stampOf(snapshot: Snapshot): string {
  return digestOf(JSON.stringify(snapshot));
}

/** Snapshots are kept in a repository of Muster's own, which borrows nothing from the user's. */
export function openSnapshots({ dir, folder, env, home = env.MUSTER_HOME }: Options): Snapshots {
  const [gitDir, temp] = [join(folder, "git"), join(folder, "temp")];
  const variables = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const git = { cwd: dir, env, gitDir, variables };
  // Reading needs no project folder, which may be gone by then.
  const store = { ...git, cwd: folder };
  const bases = new Bases(git, folder);
  const scanner = new Scanner(git, bases, () => foldersInside(dir, [folder, home]));
  let next: Promise<Snapshot> | undefined;

  async function create(): Promise<void> {
    if (existsSync(gitDir)) return;
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await withScratch(temp, async (cwd) => {
      await runGit({ cwd, env, variables }, ["init", "--bare", "--template=", "--object-format=sha1", "git"]);
      await replaceFile(join(cwd, "git/info/attributes"), ATTRIBUTES);
      await runGit({ cwd, env, variables }, ["config", "--file=git/config", "core.ignoreCase", "false"]);
      await rename(join(cwd, "git"), gitDir).catch((error) => {
        if (!existsSync(gitDir)) throw error;
      });
    });
  }

  /** All who ask during one scan share the next. */
  function take(): Promise<Snapshot> {
    next ??= withLock(`scanning ${folder}`, async () => {
      next = undefined;
      await create();
      const { base, files } = await scanner.scan();
      return { base: base.id, files };
    });
    return next;
  }

  async function takeFiles(paths: readonly string[]): Promise<Snapshot> {
    await create();
    const [look, files] = [diskView(dir), [] as Change[]];
    for (const path of paths) files.push({ path, before: null, after: await storeFile(git, path, look(path)) });
    return { base: null, files };
  }

  async function changesOfFiles(from: Snapshot, to: Snapshot): Promise<Change[]> {
    const changes = to.files.map((file, at) => ({ ...file, before: from.files[at]?.after ?? null })).filter(isReal);
    const paths = changes.map(({ path }) => path);
    const ignored = await ignoredAmong({ ...git, index: join(temp, "none") }, paths);
    return changes
      .map((change): Change => (ignored.has(change.path) ? { ...change, kind: "ignored" } : change))
      .filter(({ path, kind, before }) => !kind || before || !isRebuilt(path));
  }

  return {
    take,
    takeFiles,
    async changes(from, to) {
      if (from.base === null || to.base === null) return changesOfFiles(from, to);
      const [old, now] = [bases.read(from.base), bases.read(to.base)];
      const look = diskView(dir);
      const isLeftOut = ({ rebuilt, large }: Base, path: string): boolean =>
        isUnder(path, rebuilt) || isUnder(path, large);
      const changes: Change[] = [];
      // A file that enters or leaves the snapshots is neither created nor deleted, but may have changed as it left.
      for (const change of await differences(store, { ...from, base: old }, { ...to, base: now })) {
        const { path, before, after } = change;
        if (!before && isLeftOut(old, path)) continue;
        changes.push(
          after || !isLeftOut(now, path) ? change : { ...change, after: await storeFile(git, path, look(path)) },
        );
      }
      return changes.filter(isReal);
    },
    extentOf({ base }) {
      const { count = 0, large = [] } = base === null ? {} : bases.read(base);
      return { count, large: [...large] };
    },
    merge: merger(store, temp),
    patch: (list, options) => patchOf(store, temp, list, options),
    read: (state) => readBlob(store, state),
    async keep(content) {
      await create();
      await storeContent(gitDir, content);
    },
    write: async (list, cwd = dir) =>
      list.length === 0 ? [] : writeChanges({ git: { ...git, cwd }, prefix: "", temp }, list),
  };
}

type Loaded = { base: Base; files: Change[] };

async function differences(store: Git, from: Loaded, to: Loaded): Promise<Change[]> {
  const changes = await betweenBases(store, from.base, to.base);
  const isIgnored = (path: string, { base }: Loaded): boolean => isUnder(path, base.ignored);
  // Where the bases agree, either snapshot says what both have.
  for (const { path, before } of [...from.files, ...to.files]) {
    if (!changes.has(path)) changes.set(path, { path, before, after: before });
  }
  const [was, is] = [from, to].map(({ files }) => new Map(files.map((file) => [file.path, file])));
  for (const [path, change] of changes) {
    const [old, now] = [was?.get(path), is?.get(path)];
    const [before, after] = [old ? old.after : change.before, now ? now.after : change.after];
    const ignored = before ? old?.kind || isIgnored(path, from) : now?.kind || isIgnored(path, to);
    changes.set(path, { path, before, after, ...(ignored && { kind: "ignored" }) });
  }
  return sorted(changes);
}

async function betweenBases(store: Git, from: Base, to: Base): Promise<Map<string, Change>> {
  if (from.id === to.id) return new Map();
  const changes = new Map((await diffTrees(store, from.tree, to.tree)).map((change) => [change.path, change]));
  const chmodded = new Set(
    [...from.permissions.keys(), ...to.permissions.keys()].filter(
      (path) => !changes.has(path) && from.permissions.get(path) !== to.permissions.get(path),
    ),
  );
  for (const line of chmodded.size > 0 ? await gitFields(store, ["ls-tree", "-r", "-z", to.tree]) : []) {
    const tab = line.indexOf("\t");
    const [path, state] = [line.slice(tab + 1), { blob: line.slice(12, tab), mode: line.slice(0, 6) }];
    if (chmodded.has(path)) changes.set(path, { path, before: state, after: state });
  }
  for (const [path, { before, after }] of changes) {
    changes.set(path, { path, before: stateIn(from, path, before), after: stateIn(to, path, after) });
  }
  return changes;
}
