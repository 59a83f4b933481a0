import { isIPv6 } from "node:net";
import { domainToASCII } from "node:url";
import { Refusal } from "../types/refusal.js";
import { nearest } from "./near-miss.js";

const CANONICAL = new Map([
  ["bash", "Bash"],
  ["read", "Read"],
  ["edit", "Edit"],
  ["write", "Edit"],
  ["multiedit", "Edit"],
  ["notebookedit", "Edit"],
  ["agent", "Agent"],
  ["task", "Agent"],
  ["webfetch", "WebFetch"],
  ["fetch", "WebFetch"],
]);

/** Splits `Tool` or `Tool(specifier)`. What a specifier means is up to the permission gate. */
export function parseRule(text: string): { tool: string; specifier: string | null } {
  const broken = (remedy: string): Refusal =>
    new Refusal("bad_rule", `${JSON.stringify(text)} is not a permission rule. ${remedy}`);

  const [, name, inside] = /^([\p{L}\p{N}_.*-]+)\s*(?:\((.*)\))?$/su.exec(text.trim()) ?? [];
  if (name === undefined) throw broken('Write Tool or Tool(specifier), such as "Bash(git push *)" or "Read(.env)".');

  const tool = CANONICAL.get(name.toLowerCase());
  if (inside === undefined) return { tool: tool ?? name, specifier: null };

  const specifier = inside.trim();
  if (specifier === "") throw broken(`Put a pattern between the brackets, or write ${name} alone for every call.`);
  if (/^[^(]*\)[\s,]*\w+\(/.test(specifier)) throw broken("Give each rule a list item of its own.");

  // A mistyped deny rule would guard nothing and say nothing.
  const meant = tool ? undefined : nearest(name, CANONICAL.keys());
  if (meant) throw broken(`Did you mean ${CANONICAL.get(meant)}(${specifier})?`);
  if (tool === "WebFetch" && !hostPattern(specifier)) {
    throw broken("Name a host with no scheme, port or path, as in WebFetch(domain:example.com).");
  }
  return { tool: tool ?? name, specifier };
}

/** The hosts of a `WebFetch` rule, spelled as a URL spells them, or "" if the specifier names none. */
export function hostPattern(specifier: string): string {
  if (specifier === "*") return specifier;
  const host = /^domain:\s*([^\s/?#@\\]+)$/i.exec(specifier)?.[1]?.replace(/^\[|\]$|\.$/g, "") ?? "";
  if (isIPv6(host)) return domainToASCII(`[${host}]`).slice(1, -1);
  return /^[\w*.-]+$/.test(host) ? host.toLowerCase() : domainToASCII(host);
}

/** Whether a path pattern matches in any folder, as a bare name does. */
export function isAnyDepth(pattern: string): boolean {
  return /^(\*\*\/|(?!\.\.?\/)[^/]+\/?$)/.test(pattern);
}

/** A path as a pattern that matches nothing else. */
export function literal(path: string): string {
  return path.replace(/[*?[\\]/g, "\\$&");
}
