import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { ancestorsOf, textOf } from "../files.js";

// Which lock files say what has to be installed in the project, and what installs that with no network.
// Cargo, Go and Maven are absent: they read their caches at each build.

interface Installer {
  /** One of these is there once it has run. */
  leaves: string[];
  command(lock: string): string;
}

const NODE = ["node_modules", ".pnp.cjs"];
const npm: Installer = { leaves: NODE, command: () => "npm install --offline --no-save --no-audit --no-fund" };

const INSTALLERS: Record<string, Installer> = {
  "package-lock.json": npm,
  "npm-shrinkwrap.json": npm,
  "pnpm-lock.yaml": {
    leaves: NODE,
    command: () => "pnpm install --offline --frozen-lockfile --config.confirmModulesPurge=false",
  },
  "yarn.lock": {
    leaves: NODE,
    command: (lock) => `yarn install ${/^__metadata:/m.test(lock) ? "--immutable" : "--offline --frozen-lockfile"}`,
  },
  "bun.lock": { leaves: NODE, command: () => "bun install --frozen-lockfile" },
  "uv.lock": { leaves: [".venv"], command: () => "uv sync --offline --frozen --inexact" },
  "poetry.lock": { leaves: [".venv"], command: () => "poetry install --no-interaction" },
};
const OTHERS = /^(requirements.*\.txt|Pipfile\.lock|(Cargo|Gemfile|composer|pdm|mix|Podfile)\.lock|go\.sum)$/;

export function isLockFile(path: string): boolean {
  const name = posix.basename(path);
  return Object.hasOwn(INSTALLERS, name) || OTHERS.test(name);
}

/** The lock files with an installer: in the job's folder, above it, and beside the dependencies that were copied. */
export function lockFilesOf(top: string, prefix: string, copied: readonly string[]): string[] {
  const folders = new Set([".", ...ancestorsOf(`${prefix}x`), ...copied.map((path) => posix.dirname(path))]);
  const paths = [...folders].flatMap((folder) => Object.keys(INSTALLERS).map((name) => posix.join(folder, name)));
  return paths.filter((path) => existsSync(join(top, path)));
}

export function isInstalled(top: string, lockFile: string): boolean {
  const leaves = INSTALLERS[posix.basename(lockFile)]?.leaves ?? [];
  return leaves.some((name) => existsSync(join(top, posix.dirname(lockFile), name)));
}

/** What to run in the lock file's folder. */
export function installCommand(top: string, lockFile: string): string | undefined {
  return INSTALLERS[posix.basename(lockFile)]?.command(textOf(join(top, lockFile)));
}

/** Whether a change to this lock file leaves behind the packages of a virtual environment, which only pip can fetch. */
export function needsNetwork(lockFile: string): boolean {
  return /^requirements.*\.txt$/.test(posix.basename(lockFile));
}
