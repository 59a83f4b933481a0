import { existsSync, readFileSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { FileState } from "../../types/delivery.js";
import { ancestorsOf, diskView, replaceFile, textOf, withScratch } from "../files.js";
import { copyIndex, dropEntries, type Git, gitFields, runGit, stageFiles, staleEntries } from "../git/git.js";
import { listFiles } from "../git/listing.js";
import { sortIgnored, sourceFoldersOf } from "../ignored.js";
import { digestOf } from "../paths.js";

/** A whole directory as a git tree. A snapshot names one, and lists the few files that differ from it. */
export interface Base {
  id: string;
  tree: string;
  count: number;
  /** The topmost paths that git ignores. */
  ignored: Set<string>;
  /** Ignored paths that the tree leaves out: those that can be made again, and those too large to keep. */
  rebuilt: Set<string>;
  large: Set<string>;
  /** Folders of source code that are named like build output. */
  sources: Set<string>;
  /** Git knows only whether a file is executable, so permissions other than the umask gives are listed here. */
  umask: number;
  permissions: Map<string, number>;
}

/** Git compares times in whole seconds, so files that have only just changed are left to the snapshots. */
const RECENT = { ms: 2000, files: 500, bytes: 128 * 1024 };

export function isUnder(path: string, paths: ReadonlySet<string>): boolean {
  return paths.size > 0 && (paths.has(path) || ancestorsOf(path).some((folder) => paths.has(folder)));
}

/** A file of the base, with its permissions. */
export function stateIn({ umask, permissions }: Base, path: string, state: FileState | null): FileState | null {
  if (!state?.mode.startsWith("100") || umask < 0) return state;
  return { ...state, permissions: permissions.get(path) ?? usual(state.mode === "100755", umask) };
}

function usual(isExecutable: boolean, umask: number): number {
  return (isExecutable ? 0o777 : 0o666) & ~umask;
}

/** The bases of one directory. All jobs and processes share them, and only the latest has an index. */
export class Bases {
  private readonly folder: string;
  private last: Base | undefined;

  constructor(
    private readonly git: Git,
    private readonly top: string,
  ) {
    this.folder = join(top, "bases");
  }

  indexOf({ id }: Base): string {
    return join(this.folder, `${id}.index`);
  }

  read(id: string): Base {
    if (this.last?.id === id) return this.last;
    // Release 0.1.0 took a tree of a task's roots, and named it TREE-KEY.
    const [tree, isOld] = id.split("-");
    const ignored = isOld && textOf(join(this.top, "ignored", id)).split("\0");
    const stored = isOld
      ? { tree, count: 0, ignored, rebuilt: ignored, umask: -1 }
      : JSON.parse(readFileSync(join(this.folder, `${id}.json`), "utf8"));
    const sets = {
      ignored: new Set(stored.ignored),
      rebuilt: new Set(stored.rebuilt),
      large: new Set(stored.large),
      sources: new Set(stored.sources),
    };
    this.last = { ...stored, ...sets, id, permissions: new Map(stored.permissions) } as Base;
    return this.last;
  }

  latest(): Base | undefined {
    const id = textOf(join(this.folder, "latest"));
    return id && existsSync(join(this.folder, `${id}.index`)) ? this.read(id) : undefined;
  }

  /** Reads only the files whose size or times differ from the latest base. `recent` are those that it left out. */
  build(hidden: string[]): Promise<{ base: Base; recent: string[] }> {
    return withScratch(this.folder, async (scratch) => {
      const { cwd } = this.git;
      const git = { ...this.git, index: join(scratch, "index") };
      let latest = this.latest();
      // Another process may replace it just now.
      if (latest) await copyIndex(this.indexOf(latest), git.index).catch(() => (latest = undefined));
      const [{ files, ignored }, known, stale] = await Promise.all([
        listFiles({ ...git, index: join(scratch, "none") }, ["."], hidden),
        gitFields(git, ["ls-files", "-z"]),
        staleEntries(git),
      ]);
      const sources = sourceFoldersOf(files);
      const { kept, rebuilt, large } = sortIgnored(cwd, ignored, hidden, sources);
      const unknown = new Set([...files, ...kept]);
      const count = unknown.size;
      const unlisted = new Set(known.filter((path) => !unknown.delete(path)));
      const due = [...stale.filter((path) => !unlisted.has(path)), ...unknown];

      const umask = latest?.umask ?? process.umask();
      const permissions = new Map([...(latest?.permissions ?? [])].filter(([path]) => !unlisted.has(path)));
      const [look, since] = [diskView(cwd), Date.now() - RECENT.ms];
      const stats = new Map(due.map((path) => [path, look(path)]));
      const fresh = due.filter((path) => {
        const { ctimeMs = 0, size = 0 } = stats.get(path) ?? {};
        return ctimeMs > since && size <= RECENT.bytes;
      });
      const recent = fresh.length > RECENT.files ? [] : fresh;
      for (const path of recent) stats.delete(path);
      for (const [path, found] of stats) {
        const bits = (found?.mode ?? 0) & 0o7777;
        if (found?.isFile() && bits !== usual((bits & 0o100) !== 0, umask)) permissions.set(path, bits);
        else permissions.delete(path);
      }
      await dropEntries(git, [...unlisted]);
      await stageFiles(git, [...stats.keys()]);

      const tree = await runGit(git, ["write-tree"]);
      const text = JSON.stringify({
        tree,
        count,
        ignored,
        rebuilt,
        large,
        sources: [...sources],
        umask,
        permissions: [...permissions],
      });
      return { base: await this.publish(text, git.index), recent };
    });
  }

  private async publish(text: string, index: string): Promise<Base> {
    const id = digestOf(text);
    await replaceFile(join(this.folder, `${id}.json`), text);
    await rename(index, join(this.folder, `${id}.index`));
    await replaceFile(join(this.folder, "latest"), id);
    const others = (await readdir(this.folder)).filter((name) => name.endsWith(".index") && name !== `${id}.index`);
    for (const name of others) await rm(join(this.folder, name), { force: true });
    return this.read(id);
  }
}
