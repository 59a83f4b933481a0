import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const changedAt = (path) => statSync(here(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

export function installPeers() {
  if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: here("."), stdio: [0, 2, 2] });
  }
  // Without a copy of its own, LangGraph finds Muster's: the same build of SQLite, and nothing to compile.
  rmSync(here("node_modules/better-sqlite3"), { recursive: true, force: true });
}
