import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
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

const AGENTS = ["@mariozechner/pi-coding-agent@0.73.1", "opencode-ai@1.19.5"];
const AGENTS_FOLDER = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "muster-bench-agents");
export const AGENT_MODULES = join(AGENTS_FOLDER, "node_modules");

/** They take 600 MB, so every checkout shares one copy. */
export function installAgents() {
  const mark = join(AGENTS_FOLDER, "installed");
  if (existsSync(mark) && readFileSync(mark, "utf8") === AGENTS.join(" ")) return;
  mkdirSync(AGENTS_FOLDER, { recursive: true });
  const flags = ["--prefix", AGENTS_FOLDER, "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"];
  execFileSync("npm", ["install", ...flags, ...AGENTS], { stdio: [0, 2, 2] });
  writeFileSync(mark, AGENTS.join(" "));
}
