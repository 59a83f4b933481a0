import { existsSync, type Stats } from "node:fs";
import { posix } from "node:path";
import type { Change, FileState } from "../../types/delivery.js";
import { diskView, isDraft } from "../files.js";
import { type Git, gitFields } from "../git/git.js";
import { ignoredAmong } from "../git/listing.js";
import { filesAt, isRebuilt, KEPT } from "../ignored.js";
import { type Base, type Bases, isUnder, stateIn } from "./base.js";
import { isReal } from "./changes.js";
import { storeFile } from "./objects.js";

/** Once more files than this differ from the base, a new base is cheaper. */
const MOST_DIFFERING = 1000;
/** A file may change again within the resolution of its times. */
const UNSETTLED_MS = 2000;
/** Git compares every folder with every pattern, so from this many folders of one name on, the name stands for all. */
const ALIKE = 50;

/** Finds how a directory differs from a base, for about the cost of `git status`. One scan at a time. */
export class Scanner {
  private base: Base | undefined;
  /** For the files that the base lacks: whether git ignores them. */
  private readonly isIgnored = new Map<string, boolean>();
  private known = new Map<string, { stamp: string; state: FileState | null }>();
  /** The `.gitignore` files that differ from the base, as they were when it was built. */
  private rules: string | undefined;

  constructor(
    private readonly git: Git & { gitDir: string },
    private readonly bases: Bases,
    private readonly hidden: () => string[],
  ) {}

  async scan(): Promise<{ base: Base; files: Change[] }> {
    for (let isNew = !this.base; ; ) {
      const base = isNew || !this.base ? await this.rebuild() : this.base;
      const files = await this.compare(base, isNew);
      if (!existsSync(this.bases.indexOf(base))) {
        // Another process has built a newer one.
        this.use(this.bases.latest());
        isNew = false;
        continue;
      }
      const rules = files && JSON.stringify(files.filter(({ path }) => posix.basename(path) === ".gitignore"));
      this.rules ??= rules ?? undefined;
      if (files && rules === this.rules) return { base, files };
      isNew = true;
    }
  }

  private use(base: Base | undefined): void {
    [this.base, this.rules] = [base, undefined];
    this.isIgnored.clear();
  }

  private async rebuild(): Promise<Base> {
    const { base, recent } = await this.bases.build(this.hidden());
    this.use(base);
    for (const path of recent) this.isIgnored.set(path, isUnder(path, base.ignored));
    return base;
  }

  /** `null`: too much differs. */
  private async compare(base: Base, isNew: boolean): Promise<Change[] | null> {
    const most = isNew ? Infinity : MOST_DIFFERING;
    const git = { ...this.git, index: this.bases.indexOf(base) };
    const passed = new Set([...base.rebuilt, ...base.large, ...this.hidden()]);
    const [stale, others] = await Promise.all([
      gitFields(git, ["diff-files", "-z", "--raw", "--ignore-submodules"]),
      gitFields(git, ["ls-files", "-z", "--others", ...exclusionsOf(base, passed)]),
    ]);

    const differing = new Map<string, FileState | null>();
    for (let at = 0; at < stale.length; at += 2) {
      const [[mode = "", , blob = ""], path = ""] = [stale[at]?.slice(1).split(" ") ?? [], stale[at + 1]];
      differing.set(path, stateIn(base, path, { blob, mode }));
    }
    const skips = (path: string): boolean => passed.has(path) || path.endsWith("/.git") || isDraft(path);
    const added: string[] = [];
    for (const path of others.filter((each) => !skips(each))) {
      // Git does not enter a repository of which the index has no file.
      const inner = path.endsWith("/") ? filesAt(git.cwd, path.slice(0, -1), skips, most)?.keys() : [path];
      if (!inner) return null;
      for (const each of inner) added.push(each);
    }
    if (differing.size + added.length > most) return null;

    const unknown = added.filter((path) => !this.isIgnored.has(path) && !isUnder(path, base.ignored));
    const ignored = await ignoredAmong({ ...git, index: `${git.index}.none` }, unknown);
    for (const path of unknown) this.isIgnored.set(path, ignored.has(path));
    const isIgnored = (path: string): boolean => this.isIgnored.get(path) || isUnder(path, base.ignored);
    for (const path of added) if (!isIgnored(path) || !isRebuilt(path, base.sources)) differing.set(path, null);

    const look = diskView(git.cwd);
    const found = [...differing].map(([path, before]) => ({ path, before, stats: look(path) }));
    if (!isNew && found.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0) > KEPT.fileBytes) return null;
    const [files, known] = [[] as Change[], this.known];
    this.known = new Map();
    for (const { path, before, stats } of found) {
      const [stamp, earlier] = [stampOf(stats), known.get(path)];
      const after = stamp && earlier?.stamp === stamp ? earlier.state : await storeFile(git, path, stats);
      this.known.set(path, { stamp, state: after });
      files.push({ path, before, after, ...(isIgnored(path) && { kind: "ignored" }) });
    }
    return files.filter(isReal);
  }
}

/** Empty if it cannot be relied on. */
function stampOf(stats: Stats | undefined): string {
  if (!stats || stats.ctimeMs > Date.now() - UNSETTLED_MS) return "";
  return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** Keeps git out of the paths that no snapshot holds. */
function exclusionsOf(base: Base, paths: Set<string>): string[] {
  const kindOf = (path: string): string =>
    /(?<=^|\/)(node_modules|__pycache__)$|\.(o|class|pyc)$/.exec(path)?.[0].replace(".", "*.") ?? path;
  const counts = new Map<string, number>();
  for (const kind of [...base.rebuilt].map(kindOf)) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const patterns = [...paths].map((path) =>
    base.rebuilt.has(path) && (counts.get(kindOf(path)) ?? 0) >= ALIKE
      ? kindOf(path)
      : `/${path.replace(/[*?[\\ ]/g, "\\$&")}`,
  );
  return [...new Set(patterns)].map((pattern) => `--exclude=${pattern}`);
}
