import { existsSync, lstatSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Environment } from "../../types/json.js";
import { shellWord } from "../../types/text.js";
import { textOf } from "../files.js";
import { contains, realOrSame, relativeTo } from "../paths.js";
import { findProgram } from "../process.js";
import { entriesOf } from "../sandbox/carry.js";

// Installers write absolute paths. In a copy of the project these would lead back to the person's code.

/** Patterns for `find -path`, from the top of a folder of dependencies. */
export const MAY_NAME_CHECKOUT = [
  "*/.bin/*",
  "./.modules.yaml",
  "./.pnpm-workspace-state*",
  "./bin/*",
  "./pyvenv.cfg",
  "*.pth",
  "*.egg-link",
  "*/site-packages/*editable*.py",
  "*.dist-info/direct_url.json",
];
const ABSOLUTE_PATH = /(?<![\w./-])(\/[^\s'":/]+)+/g;
const LARGEST_SCRIPT = 1024 * 1024;
const LONGEST_SHEBANG = 127;

/** A folder and its copy. */
export interface Move {
  from: string;
  to: string;
}

function moved(path: string, moves: Move[]): string | undefined {
  const move = moves.find(({ from }) => contains(from, path));
  return move && join(move.to, relativeTo(move.from, path) ?? "");
}

/** The moves, and the same under the names that `paths` give their folders by way of a link. */
function withAliases(moves: Move[], paths: string[]): Move[] {
  const others = paths.filter((path) => !moved(path, moves));
  const folders = new Set(
    others.flatMap((path) => path.split("/").map((_, at, all) => all.slice(0, at + 1).join("/"))),
  );
  const aliases = [...folders].filter(isAbsolute).flatMap((alias) => {
    const real = realOrSame(alias);
    return moves.filter(({ from }) => from === real).map(({ to }) => ({ from: alias, to }));
  });
  return [...moves, ...aliases];
}

/** Makes `copy`, a link or a file, name the copies of the folders that `original` names. The first move that fits counts. */
export function relocateFile(original: string, copy: string, moves: Move[]): void {
  const stats = lstatSync(copy);
  if (stats.isSymbolicLink()) {
    const link = readlinkSync(copy);
    const meant = resolve(dirname(original), link);
    const target = moved(meant, withAliases(moves, [meant])) ?? meant;
    if (resolve(dirname(copy), link) === target) return;
    rmSync(copy);
    symlinkSync(target, copy);
    return;
  }
  const text = stats.size <= LARGEST_SCRIPT ? readFileSync(copy, "utf8") : "";
  const changed = text.includes("\0") ? text : relocateText(text, withAliases(moves, text.match(ABSOLUTE_PATH) ?? []));
  if (changed === text) return;
  rmSync(copy);
  writeFileSync(copy, withUsableShebang(changed, moves), { mode: stats.mode });
}

function relocateText(text: string, moves: Move[]): string {
  const url = (path: string): string => pathToFileURL(path).href;
  const forms = new Map(moves.flatMap(({ from, to }) => [[url(from), url(to)] as const, [from, to] as const]));
  const any = [...forms.keys()].map((form) => form.replace(/[^\w/]/g, "\\$&")).join("|");
  return text.replace(new RegExp(`(?<![\\w.-])(${any})(?![\\w.-])`, "g"), (form) => forms.get(form) ?? form);
}

/** The kernel takes no space in an interpreter's path, nor a long one. These lines are both shell and Python. */
function withUsableShebang(script: string, moves: Move[]): string {
  const [line = "", python = ""] = /^#!(.*\/python[\d.]*)\n/.exec(script) ?? [];
  const isUsable = line.length <= LONGEST_SHEBANG && !/\s/.test(python);
  if (isUsable || !moves.some(({ to }) => contains(to, python))) return script;
  return `#!/bin/sh\n'''exec' ${shellWord(python)} "$0" "$@"\n' '''\n${script.slice(line.length)}`;
}

/** Yarn's Plug'n'Play finds a package by a relative path, which for its cache leads out of the checkout. */
export function relocatePackageMap(original: string, copy: string, moves: Move[]): void {
  const rebase = (folder: string, path: string): string => {
    const meant = resolve(dirname(original), folder, path);
    return `${relative(resolve(dirname(copy), folder), moved(meant, moves) ?? meant)}/`;
  };
  const relocated = (location: string): string => {
    // A package with peer dependencies has a made-up path, in which a number stands for as many `..`.
    const [, folder, name, depth, rest] = /^(.*)\/(__virtual__\/[^/]+)\/(\d+)\/(.*)/.exec(location) ?? [];
    if (!folder) return location.startsWith("../") ? rebase(".", location) : location;
    const [, up = "", down] = /^((?:\.\.\/)*)(.*)/.exec(rebase(folder, "../".repeat(Number(depth)) + rest)) ?? [];
    return `${folder}/${name}/${up.length / "../".length}/${down}`;
  };
  writeFileSync(copy, readFileSync(copy, "utf8").replace(/(?<="packageLocation": ")[^"]+/g, relocated));
}

/** The variables to change, so that commands in the copy use its programs and its code. */
export function relocateVariables(env: Environment, move: Move): Environment {
  const inCopy = (path: string): string | undefined =>
    isAbsolute(path) && !contains(move.to, path) ? moved(realOrSame(path), [move]) : undefined;
  const entries = (name: string): string[] => env[name]?.split(delimiter) ?? [];
  const copied = (name: string): string[] =>
    entries(name).map((path) => [inCopy(path)].find((copy) => copy && existsSync(copy)) ?? path);
  const outside = pythonPrefixes(env).filter((prefix) => !existsSync(inCopy(prefix) ?? ""));
  const editable = outside.flatMap(editablePaths).flatMap((path) => inCopy(path) ?? []);

  const lists = {
    // The person's stay behind the copy's, which may lack a program that git ignores.
    PATH: entries("PATH").flatMap((path) => [inCopy(path) ?? [], path].flat()),
    PYTHONPATH: [...new Set([...entries("PYTHONPATH").map((path) => inCopy(path) ?? path), ...editable])],
    NODE_PATH: copied("NODE_PATH"),
    VIRTUAL_ENV: copied("VIRTUAL_ENV"),
    UV_PROJECT_ENVIRONMENT: copied("UV_PROJECT_ENVIRONMENT"),
  };
  const values = Object.entries(lists).map(([name, list]) => [name, list.join(delimiter)] as const);
  return Object.fromEntries(values.filter(([name, value]) => value !== (env[name] ?? "")));
}

/** Where the Pythons that a command may start keep their packages. None is run to find out: an agent may have changed it. */
function pythonPrefixes(env: Environment): string[] {
  const programs = ["python", "python3"].flatMap((name) => findProgram(name, env, "/") ?? []).map(dirname);
  const prefixes = programs.flatMap((folder) =>
    basename(folder) === "shims" ? childrenOf(join(folder, "../versions")) : dirname(folder),
  );
  const named = [env.VIRTUAL_ENV, env.CONDA_PREFIX, env.HOME && join(env.HOME, ".local")];
  return [...new Set([...prefixes, ...named.flatMap((path) => path || [])])];
}

/** The folders from which the editable installs under `prefix` are imported. */
function editablePaths(prefix: string): string[] {
  const files = childrenOf(join(prefix, "lib"))
    .filter((folder) => basename(folder).startsWith("python"))
    .flatMap((folder) => childrenOf(join(folder, "site-packages")));
  return files.flatMap((file) => {
    if (file.endsWith(".pth")) return textOf(file).split(/\r?\n/);
    const mapping = /^__editable__.*\.py$/.test(basename(file)) ? /^MAPPING\b.*/m.exec(textOf(file))?.[0] : undefined;
    return [...(mapping ?? "").matchAll(/'([\w.]+)': '([^']+)'/g)].map(([, module = "", path = ""]) =>
      resolve(path, ...module.split(".").map(() => "..")),
    );
  });
}

function childrenOf(folder: string): string[] {
  return entriesOf(folder).map(({ name }) => join(folder, name));
}
