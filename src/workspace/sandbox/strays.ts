import { existsSync, lstatSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONFIGURATION } from "../paths.js";
import type { Scope } from "../scope.js";
import { textOf } from "./repository.js";

const ledgerOf = ({ scratch }: Scope): string => join(scratch, "strays");

/** Changes with any later write to it or under it, whoever makes it. `null`: it is gone. */
function stampOf(dir: string, name: string): string | null {
  const newest = (path: string): number => {
    const stats = lstatSync(path);
    const inner = stats.isDirectory() ? readdirSync(path) : [];
    return inner.reduce((at, each) => Math.max(at, newest(join(path, each))), stats.ctimeMs);
  };
  try {
    return `${name} ${newest(join(dir, name))}`;
  } catch {
    return null;
  }
}

/**
 * The configuration that this member's own commands created, and nobody has changed since. Acceptance refuses it, so
 * the member must be able to take it away again.
 */
export function straysOf(scope: Scope): string[] {
  const recorded = textOf(ledgerOf(scope)).split("\n");
  return CONFIGURATION.filter((name) =>
    recorded.some((stamp) => stamp.startsWith(`${name} `) && stamp === stampOf(scope.dir, name)),
  );
}

/** Call it before a command, and what it returns afterwards. */
export function watchStrays(scope: Scope): () => void {
  const { dir } = scope;
  const unguarded = [...straysOf(scope), ...CONFIGURATION.filter((name) => !existsSync(join(dir, name)))];
  return () => {
    const stamps = unguarded.flatMap((name) => stampOf(dir, name) ?? []);
    if (stamps.length > 0) writeFileSync(ledgerOf(scope), stamps.join("\n"));
    else rmSync(ledgerOf(scope), { force: true });
  };
}
