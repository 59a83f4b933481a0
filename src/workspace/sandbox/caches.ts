import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../../types/json.js";
import { statOf } from "../files.js";
import { contains, realOrSame, type Scope, within } from "../paths.js";
import { entriesOf, merge, type Written, writtenIn } from "./carry.js";
import type { Confinement } from "./confinement.js";
import type { Overlay, Overlays } from "./overlay.js";

// A command uses what the person has downloaded. What it downloads itself is kept for the project alone.

interface Cache {
  /** The project's own folder for it. */
  name: string;
  /** The person's. */
  folder: string | undefined;
  /** Tells its tools where it is. */
  variables(folder: string): Environment;
  /** The entries that hold downloads. The others are programs and settings, which no command may leave to the next. */
  downloads?: string[];
  /** Entries of the person's that the project's own folder links to. */
  linked?: string[];
  worksReadOnly?: boolean;
  /** Its tool would choose another place in a sandbox. */
  mustBeNamed?: boolean;
}

/** Caches that lie in one of the others unless their variable moves them. */
const MOVED = ["GOMODCACHE", "GOCACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR", "YARN_CACHE_FOLDER", "CCACHE_DIR"];

function cachesOf(env: Environment, usesPnpm: boolean): Cache[] {
  const inHome = (path: string): string | undefined => env.HOME && join(env.HOME, path);
  const under = (folder: string | undefined, name: string): string | undefined => folder && join(folder, name);
  const isMac = process.platform === "darwin";
  const data = isMac ? inHome("Library") : env.XDG_DATA_HOME || inHome(".local/share");
  const named = (variable: string, usual?: string): Pick<Cache, "folder" | "variables"> => ({
    folder: env[variable] || usual,
    variables: (folder) => ({ [variable]: folder }),
  });
  return [
    { name: "xdg", ...named("XDG_CACHE_HOME", inHome(".cache")), linked: ["ms-playwright", "Cypress", "node"] },
    { name: "npm", ...named("npm_config_cache", env.NPM_CONFIG_CACHE || inHome(".npm")) },
    { name: "yarn-berry", ...named("YARN_GLOBAL_FOLDER", inHome(".yarn/berry")), worksReadOnly: true },
    {
      name: "pnpm-store",
      folder:
        env.pnpm_config_store_dir || env.npm_config_store_dir || under(env.PNPM_HOME || under(data, "pnpm"), "store"),
      // Before version 11, pnpm reads npm's variables, and npm warns of any that it does not know.
      variables: (folder) => ({ pnpm_config_store_dir: folder, ...(usesPnpm && { npm_config_store_dir: folder }) }),
      mustBeNamed: true,
    },
    {
      name: "cargo",
      ...named("CARGO_HOME", inHome(".cargo")),
      downloads: ["registry", "git"],
      linked: ["bin", "config.toml"],
      worksReadOnly: true,
    },
    {
      name: "go/pkg",
      folder: under(env.GOPATH?.split(delimiter)[0] || inHome("go"), "pkg"),
      variables: (folder) => ({ GOPATH: dirname(folder) }),
      worksReadOnly: true,
    },
    {
      name: "maven",
      folder: inHome(".m2/repository"),
      variables: (folder) => ({ MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} -Dmaven.repo.local=${folder}`.trim() }),
      worksReadOnly: true,
    },
    // On a Mac their usual place is another.
    ...MOVED.filter((variable) => env[variable] || (isMac && variable !== "GOMODCACHE")).map((variable) => ({
      name: variable.toLowerCase(),
      ...named(variable),
      worksReadOnly: variable === "GOMODCACHE",
    })),
  ];
}

/** With no network these tools would retry for minutes, or not look at their cache at all. */
const OFFLINE = {
  npm_config_prefer_offline: "true",
  npm_config_fetch_retries: "0",
  pnpm_config_prefer_offline: "true",
  pnpm_config_fetch_retries: "0",
  CARGO_NET_OFFLINE: "true",
  UV_OFFLINE: "1",
  PIP_RETRIES: "0",
};

export interface Caches {
  variables: Environment;
  /** The project's own folders. */
  writable: string[];
  /** The person's folders that are used as they are. */
  readable: string[];
  /** The person's folders, with the project's downloads laid over them. */
  covered: (Overlay & { at: string })[];
  /** Keeps what the command downloaded. */
  finish(): Promise<void>;
}

export async function openCaches(
  { dir, env, cache }: Scope,
  { network, hidden }: Pick<Confinement, "network" | "hidden">,
  command: string,
  overlays?: Overlays,
): Promise<Caches> {
  const keeping: (() => Promise<void>)[] = [];
  const result: Caches = {
    // A hard link cannot cross from a cache's mount to the workspace's.
    variables: { UV_LINK_MODE: "copy", ...(!network && OFFLINE) },
    writable: [],
    readable: [],
    covered: [],
    // A download that is lost is only made again.
    finish: async () => void (await Promise.allSettled(keeping.map((keep) => keep()))),
  };

  // Worktrees that shared Cargo's output would run each other's code.
  if (env.CARGO_TARGET_DIR && isAbsolute(env.CARGO_TARGET_DIR) && !contains(dir, env.CARGO_TARGET_DIR)) {
    Object.assign(result.variables, { CARGO_TARGET_DIR: undefined });
  }
  const usesPnpm = command.includes("pnpm") || existsSync(join(dir, "pnpm-lock.yaml"));
  for (const each of cachesOf(env, usesPnpm)) {
    const real = each.folder && isAbsolute(each.folder) ? realOrSame(each.folder) : undefined;
    if (real && contains(dir, real) && !contains(dir, env.HOME ?? "/")) continue;
    const persons = real && statOf(real)?.isDirectory() && !within(hidden, real) ? real : undefined;
    const own = join(realOrSame(cache), each.name);
    if (persons && (await overlays?.canCover(persons))) {
      const layer = layerOver(persons, join(realOrSame(cache), "layers", each.name));
      const overlay = (overlays as Overlays).over([layer, persons]);
      result.covered.push({ ...overlay, at: persons });
      keeping.push(() => keepDownloads({ from: overlay.upper, to: layer }, persons, each.downloads));
      if (each.mustBeNamed) Object.assign(result.variables, each.variables(persons));
    } else if (persons && each.worksReadOnly && !network && entriesOf(own).every((entry) => entry.isSymbolicLink())) {
      result.readable.push(persons);
    } else {
      mkdirSync(own, { recursive: true });
      if (persons && realOrSame(own) === own) link(each.linked ?? [], persons, own);
      result.writable.push(own);
      Object.assign(result.variables, each.variables(own));
    }
  }
  return result;
}

function link(names: string[], persons: string, own: string): void {
  for (const name of names.filter((each) => existsSync(join(persons, each)) && !statOf(join(own, each)))) {
    symlinkSync(join(persons, name), join(own, name));
  }
}

async function keepDownloads(top: Written, persons: string, downloads?: string[]): Promise<void> {
  async function keep(entry: Written): Promise<void> {
    const isFolder = (path: string): boolean => Boolean(statOf(path)?.isDirectory());
    // A folder that was removed and made again would hide the person's for good if it were moved whole.
    const hides = isFolder(entry.from) && isFolder(persons + entry.to.slice(top.to.length));
    if (!hides) return merge(entry, () => false);
    if (!isFolder(entry.to)) rmSync(entry.to, { force: true });
    mkdirSync(entry.to, { recursive: true });
    for (const inner of writtenIn(entry)) await keep(inner);
  }
  for (const entry of writtenIn(top)) {
    if (downloads?.some((name) => entry.to === join(top.to, name)) ?? true) await keep(entry);
  }
}

const RECHECK_MS = 10 * 60_000;
const checkedAt = new Map<string, number>();

/** The project's downloads, without those that the person has since fetched anew, such as a registry's index. */
function layerOver(persons: string, layer: string): string {
  mkdirSync(layer, { recursive: true });
  if (Date.now() - (checkedAt.get(layer) ?? 0) < RECHECK_MS) return layer;
  checkedAt.set(layer, Date.now());
  const entries = writtenIn({ from: layer, to: persons });
  for (const entry of entries) {
    const [own, theirs] = [statOf(entry.from), statOf(entry.to)];
    if (own?.isDirectory() && theirs?.isDirectory()) entries.push(...writtenIn(entry));
    else if (own?.isFile() && theirs && theirs.mtimeNs > own.mtimeNs) rmSync(entry.from, { force: true });
  }
  return layer;
}
