import { createHash } from "node:crypto";
import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import ignore from "ignore";
import { isAnyDepth, literal, parseRule } from "../config/rule.js";
import type { Environment } from "../types/json.js";
import type { Policy, Seal } from "../types/policy.js";
import { Refusal } from "../types/refusal.js";

/** Where one call of a member takes place, and what confines it. Built afresh for every call. */
export interface Scope {
  /** The real, absolute path of the workspace: the user's directory or a worktree (which may lie under `home`). */
  dir: string;
  /** The project's root in the person's checkout, and the way from a root to the workspace. Unset: `dir` is the root. */
  project?: { root: string; subfolder: string };
  policy: Policy;
  /** How far an approved `writes` may reach: the parent's roots. */
  outerRoots: string[];
  /** Roots that other tasks are writing in now, the member's own running children among them. */
  busy: { task: string; roots: string[] }[];
  /** The person's ignored files that are too large to keep a copy of. A command needs `writes` for them. */
  unsaved?: string[];
  /** Rules that a person allowed for the rest of the job. They answer an ask and never lift a deny. */
  granted: string[];
  /** Folders outside the workspace that may be read without asking, such as skills. */
  readable: string[];
  /** For a task that is kept apart: where git would show it other tasks' work, and its own paths in there. */
  apart?: { closed: string[]; own: string[] };
  /** Muster's state, which agents can neither read nor write. */
  home: string;
  seal?: Seal;
  /** A folder private to this member, for temporary files and long output. It may not exist yet. */
  scratch: string;
  /** A folder private to the project, for package caches. It may not exist yet. */
  cache: string;
  /** The environment for commands, already without keys and tokens. */
  env: Environment;
  /** What a person's own checks and hooks get in its place. */
  personEnv?: Environment;
  /** Hides secrets in output that is cut or saved. */
  redact?(text: string): string;
  commandSeconds: number;
}

/** As many links as Linux follows before it calls a path a loop. */
const MAX_LINKS = 40;

/** What Muster loads as configuration, relative to the workspace. */
export const CONFIGURATION = [
  "muster.yaml",
  ".muster",
  ".mcp.json",
  ".claude/agents",
  ".claude/commands",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".claude/skills",
  ".codex/agents",
  ".agents/skills",
];

/** The configuration of each folder above the workspace in the project, as absolute paths. */
export function configurationAbove({ dir, project }: Pick<Scope, "dir" | "project">): string[] {
  const above = project?.subfolder ? project.subfolder.split("/") : [];
  const folders = above.map((_, index) => resolve(dir, "../".repeat(index + 1)));
  return folders.flatMap((folder) => CONFIGURATION.map((name) => join(folder, name)));
}

export interface ResolvedPath {
  absolute: string;
  /** With `/` between its parts, and `.` for the workspace itself. `null`: outside the workspace. */
  relative: string | null;
}

/** Where `path` really leads from `dir`: through every symlink, also one whose target does not exist yet. */
export async function resolvePath(dir: string, path: string): Promise<ResolvedPath> {
  if (path.includes("\0")) throw new Refusal("bad_path", `${JSON.stringify(path)} holds a NUL character. Remove it.`);
  const base = follow("/", dir);
  const absolute = follow(base, path);
  return { absolute, relative: relativeTo(base, absolute) };
}

/** Part by part, as the kernel does: `link/..` is the parent of the link's target. */
function follow(from: string, path: string): string {
  let current = isAbsolute(path) ? "/" : from;
  const parts = path.split("/").reverse();
  let links = 0;
  for (let part = parts.pop(); part !== undefined; part = parts.pop()) {
    if (part === "" || part === ".") continue;
    const next = part === ".." ? dirname(current) : join(current, part);
    const target = linkAt(next);
    if (target === null) {
      current = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new Refusal("bad_path", `"${path}" is a loop of symbolic links. Use another path.`);
    if (isAbsolute(target)) current = "/";
    parts.push(...target.split("/").reverse());
  }
  return current;
}

/** Every call resolves some twenty parts, and a trip to the thread pool and an error for each would show in a step. */
function linkAt(path: string): string | null {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : null;
  } catch {
    return null;
  }
}

/** `path` as seen from `folder` (both absolute and normal), or `null` if it is not in there. */
export function relativeTo(folder: string, path: string): string | null {
  if (path === folder) return ".";
  const prefix = folder.endsWith("/") ? folder : `${folder}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : null;
}

export function contains(folder: string, path: string): boolean {
  return relativeTo(folder, path) !== null;
}

/** Git's own files at any depth, and Muster's configuration: no agent may write these. */
export function isProtected(relative: string): boolean {
  // macOS ignores letter case and some invisible characters in names.
  const path = relative
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toLowerCase();
  return path.split("/").includes(".git") || CONFIGURATION.some((name) => contains(name, path));
}

export function within(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => contains(folder, path));
}

// Permission rules about paths.

/** A `Read(…)` or `Edit(…)` rule, ready to be put to absolute paths. */
export interface PathRule {
  text: string;
  /** For a pattern that starts at `//`, `~/` or `../`: the path before its first wildcard, and the parts from there on. */
  anchor?: { base: string; rest: string[] };
  matches(path: string, isFolder?: boolean): boolean;
}

type Place = Pick<Scope, "dir" | "env" | "project">;

/** Where patterns start: at the project's root around the workspace, and from a worktree also at the person's own. */
export function projectRoots({ dir, project }: Pick<Scope, "dir" | "project">): [string, ...string[]] {
  const own = project?.subfolder ? resolve(dir, project.subfolder.replace(/[^/]+/g, "..")) : dir;
  return project && project.root !== own ? [own, project.root] : [own];
}

/** Rules that deny or ask match generously: in any letter case, and a bare name also outside the project. */
export function restrictions(rules: readonly string[], tools: readonly string[], place: Place): PathRule[] {
  const about = rules.filter((text) => tools.includes(parseRule(text).tool));
  return about.flatMap((text) => compile(text, projectRoots(place), place.env, true));
}

export function allowances(rules: readonly string[], tool: string, place: Place): PathRule[] {
  const about = rules.filter((text) => parseRule(text).tool === tool);
  return about.flatMap((text) => compile(text, [projectRoots(place)[0]], place.env, false));
}

/** The rules with absolute paths, for a program that would start their patterns in its own directory. */
export function absoluteRules(rules: readonly string[], place: Place): string[] {
  return rules.map((text) => {
    const { tool, specifier: pattern } = parseRule(text);
    const isPath = pattern !== null && (tool === "Read" || tool === "Edit");
    if (!isPath || !place.project?.subfolder || isAnyDepth(pattern) || /^(\/\/|~\/)/.test(pattern)) return text;
    return `${tool}(/${join(literal(projectRoots(place)[0]), pattern)})`;
  });
}

function compile(text: string, roots: string[], env: Environment, generous: boolean): PathRule[] {
  const pattern = parseRule(text).specifier;
  if (!pattern) return [{ text, matches: () => true }];

  const starts = pattern.startsWith("../") ? roots : roots.slice(0, 1);
  const anchors = starts.flatMap((root) => anchorOf(pattern, root, env.HOME) ?? []);
  if (anchors.length > 0) return anchors.map((anchor) => anchored(text, anchor, generous));

  const test = matcher(pattern.replace(/^\.\//, "/"), generous);
  const folders = generous && isAnyDepth(pattern) ? [...roots, "/"] : roots;
  const matches = (path: string, isFolder = false): boolean => {
    const relative = folders.reduce<string | null>((found, folder) => found ?? relativeTo(folder, path), null);
    return relative !== null && test(relative, isFolder);
  };
  return [{ text, matches }];
}

function anchored(text: string, anchor: NonNullable<PathRule["anchor"]>, generous: boolean): PathRule {
  const below = matcher(`/${anchor.rest.join("/")}`, generous);
  const fold = (path: string): string => (generous ? path.toLowerCase() : path);
  // An allowance that followed a link would go wherever an agent pointed that link.
  const bases = generous ? [anchor.base, realOrSame(anchor.base)] : [anchor.base];
  const matches = (path: string, isFolder = false): boolean =>
    bases.some((base) => {
      const relative = relativeTo(fold(base), fold(path));
      return relative !== null && (anchor.rest.length === 0 || below(relative, isFolder));
    });
  return { text, anchor, matches };
}

function anchorOf(pattern: string, dir: string, home: string | undefined): PathRule["anchor"] {
  const start = /^(\/\/|~\/|(?=\.\.\/))/.exec(pattern)?.[0];
  if (start === undefined) return undefined;
  const from = start === "//" ? "/" : start === "~/" ? (home ?? "/nonexistent") : dir;
  const parts = pattern.slice(start.length).split("/").filter(Boolean);
  if (parts.at(-1) === "**") parts.pop();
  const wild = parts.findIndex((part) => /[*?[\\]/.test(part));
  const fixed = wild < 0 ? parts.length : wild;
  return { base: resolve(from, ...parts.slice(0, fixed)), rest: parts.slice(fixed) };
}

function matcher(pattern: string, ignorecase: boolean): (relative: string, isFolder: boolean) => boolean {
  const patterns = ignore({ ignorecase, allowRelativePaths: true }).add(pattern.replace(/^[!#]/, "\\$&"));
  return (relative, isFolder) => relative !== "." && patterns.ignores(isFolder ? `${relative}/` : relative);
}

export function realOrSame(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

const CREDENTIALS = [
  ...[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh", ".config/glab-cli"],
  ...[".netrc", ".git-credentials", ".config/git/credentials", ".pypirc", ".pgpass", ".cargo/credentials.toml"],
  ...[".password-store", ".vault-token", ".local/share/keyrings", "Library/Keychains"],
  ...[".claude", ".claude.json", ".codex", ".gemini", ".local/share/opencode"],
];

/** What no agent may read, whatever the rules say: Muster's state, what a seal hides, and the usual homes of credentials. */
export function privatePaths({ home, env, apart, seal }: Pick<Scope, "home" | "env" | "apart" | "seal">): string[] {
  const userHome = env.HOME;
  const credentials = userHome ? CREDENTIALS.map((name) => join(userHome, name)) : [];
  return [home, ...(seal?.hidden ?? []), ...credentials, ...(apart?.closed ?? [])].map(realOrSame);
}

/** The member's own folders, which stay readable where they lie inside a private one. */
export function ownPaths(scope: Scope): string[] {
  const { dir, scratch, cache, readable, apart, seal } = scope;
  return [dir, scratch, cache, ...readable, ...(apart?.own ?? []), ...(seal ? [seal.top] : [])].map(realOrSame);
}

// The layout of Muster's home.

export function jobFolder(home: string, jobId: string): string {
  return join(home, "jobs", jobId);
}

export function memberFolder(home: string, jobId: string, memberId: number): string {
  return join(jobFolder(home, jobId), "members", String(memberId));
}

/** What a project's jobs share: snapshots, package caches and memory. */
export function projectFolder(home: string, dir: string): string {
  return join(home, "projects", digestOf(dir));
}

/** Where the copies of a project lie in which the jobs of its evaluations run, each in a folder named after its job. */
export function copiesFolder(home: string, root: string): string {
  return join(projectFolder(home, root), "copies");
}

/** A folder's name for any text. */
export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
