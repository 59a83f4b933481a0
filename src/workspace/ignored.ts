import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { ancestorsOf, statOf } from "./files.js";

// Which of the files that git ignores are the person's own, and which can be made again.

const DEPENDENCIES = "node_modules bower_components .venv venv .virtualenv site-packages vendor Pods .bundle deps";
const OUTPUT = `dist build _build target obj coverage htmlcov .nyc_output .build .next .nuxt .output .svelte-kit .angular
  .astro .docusaurus .dart_tool .stack-work dist-newstyle zig-out DerivedData CMakeFiles`;
const CACHES = `.cache __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .gradle .turbo .nx
  .vite .parcel-cache .pnpm-store .yarn .zig-cache .ccache .eslintcache .coverage .DS_Store
  .pnp.cjs .pnp.loader.mjs .pnp.data.json`;

const DEPENDENCY_NAMES = new Set(DEPENDENCIES.split(" "));
const OUTPUT_NAMES = new Set(OUTPUT.split(/\s+/));
const PLACEHOLDER = /\/\.(gitkeep|keep|gitignore)$/;
export const REBUILT_NAMES = new Set(`${DEPENDENCIES} ${OUTPUT} ${CACHES}`.split(/\s+/));
const REBUILT_PATTERN = /\.(o|a|so|dylib|class|pyc|tsbuildinfo|egg-info|log|sw[op])$|^(cmake-build|bazel)-/;

/** For an ignored path: whether it lies in an installed dependency. */
export function isDependency(path: string): boolean {
  return path.split("/").some((name) => DEPENDENCY_NAMES.has(name));
}

/** For an ignored path: whether an install or a build makes it again. The names of `sourceFolders` do not count. */
export function isRebuilt(path: string, sourceFolders?: ReadonlySet<string>): boolean {
  return path
    .split("/")
    .some(
      (name, at, names) =>
        (REBUILT_NAMES.has(name) || REBUILT_PATTERN.test(name)) &&
        !sourceFolders?.has(names.slice(0, at + 1).join("/")),
    );
}

/** The folders that are only named like output, such as `tools/build`: they hold `files` that git does not ignore. */
export function sourceFoldersOf(files: readonly string[]): Set<string> {
  const folders = new Set(files.filter((path) => !PLACEHOLDER.test(path)).map((path) => posix.dirname(path)));
  const all = [...folders].flatMap((folder) => [folder, ...ancestorsOf(folder)]);
  return new Set(all.filter((folder) => OUTPUT_NAMES.has(posix.basename(folder))));
}

/** These tools write an ignore file into their own folder, so a project's rules rarely name it. */
export function ignoresItself(path: string): boolean {
  return /(^|\/)(\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.nox|\.venv|htmlcov)$/.test(path);
}

/** The files at or under `path`, with their sizes. It enters nothing that `skips`, and gives `null` past `most` files. */
export function filesAt(
  top: string,
  path: string,
  skips: (path: string) => boolean,
  most = Infinity,
): Map<string, number> | null {
  const files = new Map<string, number>();
  const paths = [path];
  for (const next of paths) {
    const stats = skips(next) ? undefined : statOf(join(top, next));
    if (stats?.isFile() || stats?.isSymbolicLink()) files.set(next, Number(stats.size));
    if (files.size > most) return null;
    if (stats?.isDirectory()) for (const name of namesIn(join(top, next))) paths.push(`${next}/${name}`);
  }
  return files;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

const MIB = 1024 * 1024;
/** How much of the person's ignored files a snapshot holds. */
export const KEPT = { fileBytes: 32 * MIB, bytes: 256 * MIB, filesInFolder: 5000, files: 20_000 };
/** With more files that are too large, their folder is named instead, since a sandbox needs a mount for each. */
const LARGE_IN_FOLDER = 20;

export interface IgnoredFiles {
  kept: string[];
  rebuilt: string[];
  /** The person's, but too large to keep. So is the history of a repository. */
  large: string[];
}

/** Sorts what lies in the topmost ignored paths. The smallest files are kept first. */
export function sortIgnored(
  top: string,
  ignored: readonly string[],
  hidden: readonly string[],
  sourceFolders: ReadonlySet<string>,
): IgnoredFiles {
  const result: IgnoredFiles = { kept: [], rebuilt: [], large: [] };
  const found: { path: string; size: number; under: string }[] = [];
  for (const under of ignored) {
    const passed: string[] = [];
    const skips = (path: string): boolean =>
      hidden.includes(path) || ((isRebuilt(path, sourceFolders) || path.endsWith("/.git")) && passed.push(path) > 0);
    const files = filesAt(top, under, skips, KEPT.filesInFolder);
    if (!files) result.large.push(under);
    else for (const path of passed) (isRebuilt(path, sourceFolders) ? result.rebuilt : result.large).push(path);
    for (const [path, size] of files ?? []) found.push({ path, size, under });
  }

  let room = KEPT.bytes;
  const left = new Map<string, string[]>();
  for (const { path, size, under } of found.sort((one, other) => one.size - other.size)) {
    room -= size;
    if (room >= 0 && size <= KEPT.fileBytes && result.kept.length < KEPT.files) result.kept.push(path);
    else left.set(under, [...(left.get(under) ?? []), path]);
  }
  for (const [under, paths] of left) result.large.push(...(paths.length > LARGE_IN_FOLDER ? [under] : paths));
  return result;
}
