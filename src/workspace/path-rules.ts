import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import ignore from "ignore";
import { parseRule } from "../config/rule.js";
import { relativeTo } from "./paths.js";
import type { Scope } from "./scope.js";

/** A `Read(…)` or `Edit(…)` rule, ready to be put to absolute paths. */
export interface PathRule {
  text: string;
  /** For a pattern that starts at `//`, `~/` or `../`: the path before its first wildcard, and the parts from there on. */
  anchor?: { base: string; rest: string[] };
  matches(path: string, isFolder?: boolean): boolean;
}

type Place = Pick<Scope, "dir" | "env">;

/** Rules that deny or ask match generously: in any letter case, and a bare name also outside the workspace. */
export function restrictions(rules: readonly string[], tools: readonly string[], place: Place): PathRule[] {
  return rules.filter((text) => tools.includes(parseRule(text).tool)).map((text) => compile(text, place, true));
}

export function allowances(rules: readonly string[], tool: string, place: Place): PathRule[] {
  return rules.filter((text) => parseRule(text).tool === tool).map((text) => compile(text, place, false));
}

function compile(text: string, { dir, env }: Place, generous: boolean): PathRule {
  const pattern = parseRule(text).specifier;
  if (!pattern) return { text, matches: () => true };

  const anchor = anchorOf(pattern, dir, env.HOME);
  if (anchor) {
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

  const test = matcher(pattern.replace(/^\.\//, "/"), generous);
  const anyDepth = generous && /^(\*\*\/|[^/]+\/?$)/.test(pattern);
  const matches = (path: string, isFolder = false): boolean => {
    const relative = relativeTo(dir, path) ?? (anyDepth ? relativeTo("/", path) : null);
    return relative !== null && test(relative, isFolder);
  };
  return { text, matches };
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

/** What no agent may read, whatever the rules say: Muster's state and the usual homes of credentials. */
export function privatePaths({ home, env }: Scope): string[] {
  const userHome = env.HOME;
  return [home, ...(userHome ? CREDENTIALS.map((name) => join(userHome, name)) : [])].map(realOrSame);
}

/** The member's own folders, which stay readable where they lie inside a private one. */
export function ownPaths(scope: Scope): string[] {
  return [scope.dir, scope.scratch, scope.cache, ...scope.readable].map(realOrSame);
}
